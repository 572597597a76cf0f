"""A CPU training step as two half-batches side by side.

A small network's operations are too short to share well among cores. Two threads that each take
half of the batch and half of the cores wait for each other once a step instead.
"""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor, nn

from oculi.training.recipe import Recipe
from oculi.training.tasks.task import Batch


def gains_by_halving(recipe: Recipe) -> bool:
    """Whether this recipe's steps should be taken in halves.

    Batch norm sees each half alone, so small batches stay whole. So do those of other networks:
    MOD-Net's wide convolutions share cores well, and timm's dropout would draw in no set order.
    """
    return recipe.schedule.batch_size >= 16 and recipe.architecture in ("wha-net", "disc-locator")


class HalfBatches:
    """Computes a batch's gradients on two threads, whose order does not change the result.

    The second thread has a twin of the network, with the same parameters and its own buffers, so
    batch norm keeps the first half's statistics.
    """

    def __init__(self, network: nn.Module, losses: Callable[[nn.Module, Batch], Tensor]) -> None:
        shared = {id(parameter): parameter for parameter in network.parameters()}
        self.networks = (network, copy.deepcopy(network, memo=shared))
        self.losses = losses
        self.parameters = [item for item in network.parameters() if item.requires_grad]
        self.gradients: tuple[tuple[Tensor, ...], ...] = ()  # for each half, for each parameter
        self.threads = torch.get_num_threads()
        self.pool = ThreadPoolExecutor(min(self.threads, 2))
        torch.set_num_threads(max(self.threads // 2, 1))

    def differentiate(self, batch: Batch) -> Tensor:
        """Return the batch's mean loss, and keep its gradients for `set_gradients`."""
        size = len(batch["image"])

        def run(half: int) -> tuple[Tensor, tuple[Tensor, ...]]:
            part = {key: item.chunk(2)[half] for key, item in batch.items()}
            loss = self.losses(self.networks[half], part).sum() / size
            return loss.detach(), torch.autograd.grad(loss, self.parameters, materialize_grads=True)

        losses, self.gradients = zip(*self.pool.map(run, (0, 1)), strict=True)
        return losses[0] + losses[1]

    def set_gradients(self) -> None:
        for parameter, first, second in zip(self.parameters, *self.gradients, strict=True):
            # The fused optimizer needs a gradient laid out in memory as its parameter is.
            parameter.grad = torch.add(first, second, out=torch.empty_like(parameter))

    def close(self) -> None:
        self.pool.shutdown()
        torch.set_num_threads(self.threads)
