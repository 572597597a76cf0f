import numpy as np
import pytest
import safetensors.torch
import torch
from timm.models.resnet import BasicBlock, ResNet
from torch.nn import functional

from oculi import OculiError
from oculi.networks.blocks.channel_spatial import ChannelSpatialAttention
from oculi.networks.blocks.dff import DualFeatureFusion
from oculi.networks.blocks.fourier import FourierConvolution, SpectralTransform
from oculi.networks.blocks.ftca import FTCA
from oculi.networks.mod_net import MODNet
from oculi.networks.resnet_transfer import load_resnet

SMALL = {"num_classes": 3, "slices": 4, "blocks": (1, 1), "width": 8}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def close(actual, expected):
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("size", [(8, 8), (7, 7), (4, 9), (5, 2), (1, 1)])
def test_the_spectral_transform_equals_one_made_of_ffts(size):
    block, features = SpectralTransform(3).eval(), torch.randn(2, 3, *size)
    spectrum = torch.fft.rfft2(features, norm="ortho")
    mixed = block.mix(torch.stack([spectrum.real, spectrum.imag], dim=2).flatten(1, 2))
    close(
        block(features),
        torch.fft.irfft2(torch.complex(mixed[:, 0::2], mixed[:, 1::2]), size, norm="ortho"),
    )


def test_equations_7_and_8_reach_far_only_from_global_to_global():
    block, features = FourierConvolution(8).eval(), torch.randn(1, 8, 9, 9)
    slopes = torch.autograd.functional.jacobian(lambda x: block(x)[0, :, 0, 0], features)[
        :, 0
    ].abs()
    near, far = (
        slopes[..., 0, 0],
        slopes[..., 4:, 4:].amax((2, 3)),
    )  # (output channel, input channel)
    assert (near[:6, 6:] > 0).all() and (near[6:, :6] > 0).all() and (near.diagonal() > 0).all()
    assert (far[6:, 6:] > 0).all()
    assert not far[:6].any() and not far[:, :6].any()


def attention_by_the_paper(block, features):
    """Equations 9 to 12 for one (channels, height, width) map, in NumPy, with each gate doubled."""
    w0, b0, w1, kernel = (parameter.detach().numpy() for parameter in block.parameters())

    def gate(value):
        return 2 / (1 + np.exp(-value))

    def mlp(vector):
        return w1 @ np.maximum(w0 @ vector + b0, 0)

    refined = gate(mlp(features.mean((1, 2))) + mlp(features.max((1, 2))))[:, None, None] * features
    pooled = np.pad([refined.mean(0), refined.max(0)], ((0, 0), (3, 3), (3, 3)))
    for y, x in np.ndindex(features.shape[1:]):
        refined[:, y, x] *= gate((kernel[0] * pooled[:, y : y + 7, x : x + 7]).sum())
    return torch.from_numpy(refined)


def test_attention_equals_equations_9_to_12():
    block, features = ChannelSpatialAttention(8), torch.randn(2, 8, 5, 6)
    close(block(features)[1], attention_by_the_paper(block, features[1].numpy()))


def test_ftca_is_the_product_of_its_attentions_and_can_start_as_the_identity():
    block, features = FTCA(8).eval(), torch.randn(1, 8, 5, 6)
    by_frequency = 2 * block.fourier(features).sigmoid()
    close(
        block(features)[0],
        attention_by_the_paper(block.attention, features[0].numpy()) * by_frequency[0],
    )
    block.start_as_identity()
    close(block(features), features)


@torch.no_grad()
def test_dff_equals_equation_13_and_can_start_as_concatenation():
    block, (image, volume) = DualFeatureFusion(16).eval(), torch.randn(2, 1, 16, 4, 5)
    w_i, w_v = (
        sum(scale(features) for scale in branch.scales)
        + branch.whole(functional.adaptive_max_pool2d(features, 1))
        for branch, features in ((block.image, image), (block.volume, volume))
    )
    gate = torch.sigmoid(
        functional.conv2d(torch.relu(w_i + w_v), block.gate.weight, block.gate.bias)
    )
    fused = 2 * torch.cat([gate * image, (1 - gate) * volume], dim=1)
    close(block(image, volume)[0], attention_by_the_paper(block.attention, fused[0].numpy()))
    block.start_as_identity()
    close(block(image, volume), torch.cat([image, volume], dim=1))


def inputs():
    return torch.randn(2, 3, 32, 32), torch.randn(2, 4, 16, 48)


@pytest.mark.parametrize("options", [{}, {"ftca": False}, {"dff": False}, {"branches": "volume"}])
def test_every_parameter_learns_and_the_maps_add_up_to_the_logits(options):
    network = MODNet(**SMALL, **options)
    logits, maps, _ = network.diagnose(*inputs(), torch.ones(2, 2))
    close(maps.mean((3, 4)).sum(1) + network.head.bias, logits)
    logits.square().sum().backward()
    assert [name for name, item in network.named_parameters() if not item.grad.any()] == []


def test_an_absent_modality_has_no_say():
    network, (image, volume), present = (
        MODNet(**SMALL).eval(),
        inputs(),
        torch.tensor([[1.0, 0], [0, 1]]),
    )
    before = network.diagnose(image, volume, present)
    volume[0], image[1] = 5, 5
    close(network(image, volume, present), before.logits)
    assert not before.maps[0, 1].any() and not before.maps[1, 0].any()


def test_frozen_stages_keep_their_statistics():
    network = MODNet(**SMALL, frozen=1).train()
    before = {name: item.clone() for name, item in network.state_dict().items()}
    network(*inputs(), torch.ones(2, 2))
    changed = {name for name, item in network.state_dict().items() if not item.equal(before[name])}
    assert changed and not any("stem" in name or "stages.0" in name for name in changed)


@torch.no_grad()
def test_a_transferred_branch_computes_what_the_resnet_does(tmp_path):
    donor = ResNet(BasicBlock, (2, 1, 1, 1), zero_init_last=False)
    donor.conv1.weight.copy_((torch.randn(64, 8) @ torch.randn(8, 147) / 30).view(64, 3, 7, 7))
    image, volume = inputs()
    donor(image)  # gives batch norm statistics of its own
    safetensors.torch.save_file(donor.eval().state_dict(), tmp_path / "resnet.safetensors")
    network = MODNet(num_classes=2, slices=4, blocks=(2, 1, 1, 1)).eval()
    load_resnet(network, tmp_path / "resnet.safetensors")
    close(network.branches["image"](image), donor.forward_features(image))
    grey = volume[:, :1]
    close(
        network.branches["volume"](grey.repeat(1, 4, 1, 1)),
        donor.forward_features(grey.repeat(1, 3, 1, 1)),
    )
    with pytest.raises(OculiError, match="do not fit"):
        load_resnet(MODNet(**SMALL), tmp_path / "resnet.safetensors")
