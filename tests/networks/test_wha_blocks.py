"""Each block against its equation, written a second way."""

import itertools

import numpy as np
import pytest
import pywt
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate2d
from scipy.special import softmax
from torch import nn

from oculi.networks.blocks.agent_mvit import AgentMViT, fold, unfold
from oculi.networks.blocks.attention import AgentAttention, SoftmaxAttention
from oculi.networks.blocks.excitation import SpatialChannelExcitation
from oculi.networks.blocks.inverted_residual import HAIR, InvertedResidual
from oculi.networks.blocks.wavelet import WaveletConvolution, haar_transform, inverse_haar_transform
from oculi.networks.classifier import PooledHead


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def array(tensor):
    return tensor.detach().numpy()


@given(channels=st.integers(1, 4), height=st.integers(1, 5), width=st.integers(1, 5))
def test_haar_equals_pywavelets_and_inverts(channels, height, width):
    features = torch.randn(2, channels, 2 * height, 2 * width)
    bands = haar_transform(features)
    low, details = pywt.dwt2(array(features), "haar")
    np.testing.assert_allclose(
        bands.unflatten(1, (channels, 4)), np.stack([low, *details], axis=2), atol=1e-5
    )
    torch.testing.assert_close(inverse_haar_transform(bands), features)


def test_wavelet_block_follows_equations_3_to_7():
    block, features = WaveletConvolution(3), torch.randn(1, 3, 16, 16)

    def filtered(low, level, channel):
        low, details = pywt.dwt2(low, "haar")
        kernels = array(block.band_filters[level].weight)[4 * channel : 4 * channel + 4, 0]
        return low, [
            correlate2d(band, kernel, "same")
            for band, kernel in zip([low, *details], kernels, strict=True)
        ]

    expected = np.einsum("oi,ihw->ohw", array(block.base.weight)[..., 0, 0], array(features[0]))
    for channel in range(3):
        low, y1 = filtered(array(features[0, channel]), 0, channel)
        _, y2 = filtered(low, 1, channel)
        z2 = pywt.idwt2((y2[0], y2[1:]), "haar")
        expected[channel] += pywt.idwt2((y1[0] + z2, y1[1:]), "haar")
    np.testing.assert_allclose(array(block(features)[0]), expected, atol=1e-5)


def test_scse_adds_a_channel_gate_and_a_position_gate():
    block, features = SpatialChannelExcitation(12, reduction=3), 4 * torch.randn(1, 12, 5, 6)
    x = array(features[0])

    def dense(layer, values):
        return values @ array(layer.weight)[..., 0, 0].T + array(layer.bias)

    hidden = dense(block.squeeze, x.mean((1, 2)))
    by_channel = np.clip(dense(block.excite, hidden / (1 + np.exp(-hidden))) / 6 + 0.5, 0, 1)
    by_position = np.clip(dense(block.spatial, x.transpose(1, 2, 0))[..., 0] / 6 + 0.5, 0, 1)
    np.testing.assert_allclose(
        array(block(features)[0]), x * by_channel[:, None, None] + x * by_position, atol=1e-5
    )


def test_hair_is_torchvisions_inverted_residual_with_scse_after_the_depthwise_layer():
    from torchvision.models.mobilenetv2 import InvertedResidual as Reference

    block = InvertedResidual(8, 8, stride=1, expansion=4, activation=nn.ReLU6, attention=True)
    reference = Reference(8, 8, 1, 4)
    own = [value for name, value in block.state_dict().items() if not name.startswith("attention")]
    reference.load_state_dict(dict(zip(reference.state_dict(), own, strict=True)))
    reference.conv.insert(2, block.attention)
    features = torch.randn(2, 8, 6, 6)
    torch.testing.assert_close(block(features), reference(features))


def test_softmax_attention_equals_torchs():
    block, reference = SoftmaxAttention(16, heads=4), nn.MultiheadAttention(16, 4, batch_first=True)
    reference.load_state_dict(
        dict(zip(reference.state_dict(), block.state_dict().values(), strict=True))
    )
    tokens = torch.randn(2, 9, 16)
    torch.testing.assert_close(block(tokens), reference(tokens, tokens, tokens)[0])


def test_agent_attention_follows_equation_10():
    block, tokens = AgentAttention(8, heads=2, grid=4, agent_grid=2), torch.randn(1, 16, 8)
    nn.init.normal_(block.gather_bias)
    nn.init.normal_(block.broadcast_bias)
    q, k, v = np.split(array(block.to_qkv(tokens)[0]), 3, axis=1)
    a = q.reshape(2, 2, 2, 2, 8).mean((1, 3)).reshape(4, 8)
    z = np.zeros((16, 8), np.float32)
    for head, part in enumerate((slice(0, 4), slice(4, 8))):
        b1, b2 = array(block.gather_bias[head]), array(block.broadcast_bias[head])
        for token, agent in itertools.product(range(16), range(4)):
            gathered = softmax(k[:, part] @ a[agent, part] / 2 + b1[agent]) @ v[:, part]
            z[token, part] += softmax(a[:, part] @ q[token, part] / 2 + b2[token])[agent] * gathered
    for channel in range(8):
        kernel, bias = (
            array(block.depthwise.weight)[channel, 0],
            array(block.depthwise.bias)[channel],
        )
        z[:, channel] += correlate2d(v[:, channel].reshape(4, 4), kernel, "same").ravel() + bias
    torch.testing.assert_close(block(tokens)[0], block.project(torch.from_numpy(z)))


def test_unfold_groups_pixels_by_their_place_in_a_patch_and_fold_undoes_it():
    features = torch.randn(2, 3, 6, 6)
    tokens = unfold(features, 2)
    torch.testing.assert_close(tokens[4 + 1], features[1, :, 0::2, 1::2].flatten(1).T)
    torch.testing.assert_close(fold(tokens, 2, 6), features)


@pytest.mark.parametrize("size", [8, 7])
def test_agent_mvit_carries_a_change_from_corner_to_corner(size):
    block = AgentMViT(8, width=16, layers=1, size=size, agents=True).eval()
    features = torch.randn(1, 8, size, size, requires_grad=True)
    block(features)[..., 0, 0].sum().backward()
    assert features.grad[..., -1, -1].abs().sum() > 0


def test_the_heads_maps_are_grad_cam():
    head, features = PooledHead(6, 3), torch.randn(1, 6, 4, 4, requires_grad=True)
    diagnosis = head.diagnose(features)
    (gradient,) = torch.autograd.grad(diagnosis.logits[0, 1], features)
    grad_cam = (gradient.mean((2, 3), keepdim=True) * features).sum(1)
    torch.testing.assert_close(diagnosis.maps[:, 1] / 16, grad_cam)


def test_hair_ends_its_projection_with_the_activation():
    block = HAIR(8, 16, activation=nn.ReLU)
    assert block(torch.randn(2, 8, 6, 6)).min() == 0
