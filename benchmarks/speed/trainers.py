"""The contenders in training. A job is a number of steps.

    python -m benchmarks.speed.trainers oculi|plain DATA OUT BATCH_SIZE

Both train the bundled classifier's network, at its input size, on the same disc crops.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.speed.jobs import jobs

ROLE, DATA, OUT, BATCH = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
ENDLESS = 10**6


def turns() -> Iterator[int]:
    """Waits before a step until a job asks for it."""
    for steps in jobs():
        yield from range(steps)


def with_oculi() -> None:
    """What `oculi train DATA` runs. Crops are prepared once, before the first step."""
    from oculi.training.run import train  # noqa: I001  (before torch, as in the command)
    from oculi.training.settings import resolve_recipe
    from oculi.training.data.sources import collect_rows

    import lightning

    class Pace(lightning.Callback):
        steps = turns()

        def on_train_batch_start(self, *_: Any) -> None:
            if next(self.steps, None) is None:
                os._exit(0)

    recipe = resolve_recipe(
        None, {"schedule": {"epochs": 1, "samples_per_epoch": ENDLESS, "batch_size": BATCH}}
    )
    train(collect_rows(DATA / "manifest.csv", recipe), recipe, OUT, callbacks=[Pace()])


def plainly() -> None:
    """The loop of torch's tutorials, with the paper's augmentation, which is the cheaper."""
    import torch
    from torch.utils.data import DataLoader, RandomSampler
    from torchvision import datasets, transforms

    from oculi.models.folder import DEFAULT_MODEL, open_model
    from oculi.networks.registry import build_network

    info = open_model(DEFAULT_MODEL).spec
    size = info.preprocessing.size
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = build_network(
        info.architecture, classes=len(info.classes), size=size, options=info.options
    ).to(device)
    changes = [
        transforms.RandomResizedCrop(size, scale=(0.7, 1)),
        transforms.RandomRotation(20),
        transforms.RandomHorizontalFlip(),
        transforms.ColorJitter(0.2, 0.2, 0.2, 0.05),
        transforms.ToTensor(),
    ]
    pictures = datasets.ImageFolder(DATA, transforms.Compose(changes))
    batches = DataLoader(pictures, BATCH, sampler=RandomSampler(pictures, num_samples=ENDLESS))
    optimizer = torch.optim.AdamW(network.parameters(), lr=5e-4)
    for (images, labels), _ in zip(batches, turns(), strict=False):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(images.to(device)), labels.to(device)).backward()
        optimizer.step()


{"oculi": with_oculi, "plain": plainly}[ROLE]()
