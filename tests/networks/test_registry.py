import pytest
import timm
import torch

from oculi.core.errors import OculiError
from oculi.models.architectures import ARCHITECTURES
from oculi.models.scans import ScanPreprocessing
from oculi.networks import MODNet, WHANet
from oculi.networks.registry import build_network, count_multiply_adds, count_parameters


def inputs(name, batch, size):
    image = torch.randn(batch, 3, size, size)
    paired = image, torch.randn(batch, *ScanPreprocessing().shape), torch.ones(batch, 2)
    return paired if name == "mod-net" else (image,)


def measure(name, size, options):
    network = build_network(name, classes=3, size=size, options=options)
    return count_parameters(network) / 1e6, count_multiply_adds(
        network, *inputs(name, 1, size)
    ) / 1e6


@pytest.mark.parametrize(
    ("options", "parameters", "multiply_adds"),
    [
        ({}, 2.147, 809.81),
        ({"wavelet": False}, 2.145, 803.69),
        ({"hair": False}, 1.941, 804.05),
        ({"wavelet": False, "hair": False}, 1.939, 797.93),
    ],
)
def test_wha_net_is_within_2_percent_of_the_papers_table_5(options, parameters, multiply_adds):
    assert measure("wha-net", 256, options) == pytest.approx((parameters, multiply_adds), rel=0.02)


@pytest.mark.parametrize("listed", ARCHITECTURES, ids=lambda item: item.name)
def test_listed_sizes_are_the_counted_ones(listed):
    parameters, multiply_adds = measure(listed.name, listed.size, listed.options)
    assert (round(parameters, 3), round(multiply_adds)) == (listed.parameters, listed.multiply_adds)


@pytest.mark.parametrize(
    ("name", "options"),
    [*((item.name, item.options) for item in ARCHITECTURES), ("wha-net", {"agents": False})],
)
def test_every_parameter_gets_a_gradient(name, options):
    torch.manual_seed(0)
    network = build_network(name, classes=3, size=128, options=options)
    network(*inputs(name, 2, 128))[0].square().sum().backward()
    assert [
        key for key, item in network.named_parameters() if item.grad is None or not item.grad.any()
    ] == []


def test_transfer_starts_as_mobilenet_itself(monkeypatch):
    donor = timm.create_model("mobilenetv2_100")
    image = torch.randn(2, 3, 64, 64)
    monkeypatch.setattr(timm, "create_model", lambda *_, **__: donor)
    network = build_network(
        "wha-net", classes=3, size=64, options={"plan": "mobilenet"}, pretrained=True
    )
    expected = donor.blocks[5][:2](donor.blocks[:5](donor.bn1(donor.conv_stem(image))))
    torch.testing.assert_close(network.features[:-1](image), expected, atol=2e-3, rtol=2e-3)


def test_a_misspelt_option_lists_the_real_ones():
    with pytest.raises(OculiError, match=r"wavlet.*wavelet"):
        build_network("wha-net", classes=3, size=64, options={"wavlet": False})


@pytest.mark.parametrize(
    "name", ["test_resnet", "test_vit", "swin_tiny_patch4_window7_224", "shufflenet_v2_x0_5"]
)
def test_a_borrowed_networks_map_is_hottest_where_the_evidence_is(name):
    torch.manual_seed(0)
    network = build_network(name, classes=3, size=128, options={}).eval()
    image = torch.zeros(2, 3, 128, 128)
    image[1, :, :32, 96:] = 3 * torch.randn(3, 32, 32)
    maps = network.diagnose(image).maps
    change = (maps[1] - maps[0]).abs().sum(0)
    row, column = divmod(int(change.argmax()), len(change))
    assert row < len(change) / 2 <= column


def test_frozen_layer_groups_of_a_timm_network_do_not_learn():
    network = build_network("test_vit", classes=3, size=32, options={"frozen": 3})
    fixed = {
        name.split(".")[1:3][-1]
        for name, item in network.named_parameters()
        if not item.requires_grad
    }
    assert fixed == {"cls_token", "pos_embed", "proj", "0", "1"}
    everything = build_network("test_vit", classes=3, size=32, options={"frozen": 99})
    assert everything.body.head.weight.requires_grad


def test_the_networks_are_plain_modules_that_give_logits():
    assert WHANet(num_classes=3)(torch.randn(2, 3, 256, 256)).shape == (2, 3)
    paired = MODNet(num_classes=4, blocks=[1], width=8).eval()
    image, volume, present = inputs("mod-net", 2, 64)
    torch.testing.assert_close(paired(image, volume), paired(image, volume, present))
    with pytest.raises(OculiError, match="takes 64 x 64 images"):
        WHANet(size=64)(torch.randn(1, 3, 96, 96))


def test_hair_adds_the_parameters_of_the_papers_table_5():
    added = count_parameters(WHANet()) - count_parameters(WHANet(hair=False))
    assert added / 1e6 == pytest.approx(2.147 - 1.941, abs=0.002)
