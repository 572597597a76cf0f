"""The faster forms of a CPU step against plain autograd."""

import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.utils.data import DataLoader

from oculi.networks.blocks.wavelet import WaveletConvolution
from oculi.training.data.sampling import ThreadedLoader
from oculi.training.loop.fast_wavelet import use_fast_wavelets
from oculi.training.loop.half_batches import HalfBatches
from oculi.training.loop.precision import keep_slow_layers_in_32_bits


@given(channels=st.integers(1, 5), height=st.integers(1, 3), width=st.integers(1, 3))
def test_the_fast_wavelet_has_the_plain_ones_outputs_and_gradients(channels, height, width):
    torch.manual_seed(0)
    plain = nn.Sequential(WaveletConvolution(channels)).double()
    fast = copy.deepcopy(plain)
    use_fast_wavelets(fast)
    assert type(fast[0]) is not type(plain[0])
    assert list(fast.state_dict()) == list(plain.state_dict())
    features = torch.randn(
        2, channels, 4 * height, 4 * width, dtype=torch.double, requires_grad=True
    )
    pull = torch.randn_like(features)
    actual, expected = (
        (
            block(features),
            torch.autograd.grad(block(features), [features, *block.parameters()], pull),
        )
        for block in (fast, plain)
    )
    torch.testing.assert_close(actual, expected)


@pytest.mark.parametrize("size", [16, 17])
def test_halves_give_the_whole_batchs_loss_and_gradients(size):
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Conv2d(3, 4, 3), nn.SiLU(), nn.Conv2d(4, 4, 3), nn.Flatten(), nn.Linear(16, 3)
    )
    network[0].requires_grad_(False)
    network.to(memory_format=torch.channels_last)
    batch = {"image": torch.randn(size, 3, 6, 6), "label": torch.randint(3, (size,))}
    loss = nn.CrossEntropyLoss(reduction="none")
    whole = loss(network(batch["image"]), batch["label"]).mean()
    learning = list(network.parameters())[2:]
    threads = torch.get_num_threads()

    halves = HalfBatches(network, lambda net, part: loss(net(part["image"]), part["label"]))
    torch.testing.assert_close(halves.differentiate(batch), whole.detach())
    halves.set_gradients()
    halves.close()
    torch.testing.assert_close(
        [item.grad for item in learning], torch.autograd.grad(whole, learning)
    )
    assert torch.get_num_threads() == threads


def test_only_strided_depthwise_filters_stay_in_32_bits_and_they_keep_their_weights():
    torch.manual_seed(0)
    plain = nn.ModuleList(nn.Conv2d(8, 8, 3, stride, groups=8) for stride in (2, 1))
    kept = copy.deepcopy(plain)
    keep_slow_layers_in_32_bits(kept)
    torch.testing.assert_close(kept.state_dict(), plain.state_dict())
    features = torch.randn(2, 8, 9, 9).bfloat16()
    exact = [layer(features.float()).bfloat16() for layer in plain]
    with torch.autocast("cpu", torch.bfloat16):
        strided, unstrided = (layer(features) for layer in kept)
    assert torch.equal(strided, exact[0])
    assert not torch.equal(unstrided, exact[1])


def test_threads_make_the_same_batches_in_the_same_order():
    samples, order = [{"label": number} for number in range(50)], range(1, 50, 2)
    torch.testing.assert_close(
        *(list(kind(samples, 4, sampler=order)) for kind in (ThreadedLoader, DataLoader))
    )


def test_no_draws_make_no_batches():
    assert list(ThreadedLoader([{"label": 0}], 4, sampler=range(0))) == []
