"""Starting a timm network from a user's file."""

import argparse
import os

import pytest
import safetensors.torch
import timm
import torch

from oculi import OculiError
from oculi.networks.registry import build_network


def start(name, file, size=64):
    return build_network(name, classes=3, size=size, options={}, weights=file).eval()


@pytest.mark.parametrize("name", ["test_resnet", "test_convnext"])
def test_a_file_in_half_precision_gives_the_donors_features_under_a_new_head(name, tmp_path):
    donor = timm.create_model(name).half().float().eval()
    halved = {key: item.half() for key, item in donor.state_dict().items()}
    safetensors.torch.save_file(halved, tmp_path / "weights.bin")
    network = start(name, tmp_path / "weights.bin")
    image = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(network.body.forward_features(image), donor.forward_features(image))
    assert network(image).shape == (1, 3)


@pytest.mark.parametrize("size", [160, 64])
def test_a_checkpoint_laid_out_as_retfounds_loads_at_any_size(size, tmp_path):
    """A masked autoencoder's: with a decoder, the run's settings, and no classifier."""
    donor = timm.create_model("test_vit", num_classes=0)
    decoder = {"mask_token": torch.zeros(1, 1, 8), "decoder_pred.weight": torch.zeros(8, 8)}
    weights = {f"module.{key}": item for key, item in (donor.state_dict() | decoder).items()}
    content = {"model": weights, "args": argparse.Namespace(lr=1e-3), "epoch": 800}
    torch.save(content, tmp_path / "checkpoint.pth")
    body = start("test_vit", tmp_path / "checkpoint.pth", size).body
    torch.testing.assert_close(body.blocks.state_dict(), donor.blocks.state_dict())
    torch.testing.assert_close(body.pos_embed[:, 0], donor.pos_embed[:, 0])


def test_code_in_a_file_is_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MakesAFolder()}, tmp_path / "objects.pth")
    with pytest.raises(OculiError, match="could run code"):
        start("test_vit", tmp_path / "objects.pth")
    assert not (tmp_path / "ran").exists()


def test_a_file_that_does_not_fit_or_is_damaged_is_refused(tmp_path):
    file = tmp_path / "resnet.pth"
    torch.save(timm.create_model("test_resnet").state_dict(), file)
    with pytest.raises(OculiError, match="of another network"):
        start("test_vit", file)
    with pytest.raises(OculiError, match="use --from"):
        start("wha-net", file)
    for content in (file.read_bytes()[:5000], b"", b"<html>Please sign in</html>"):
        file.write_bytes(content)
        with pytest.raises(OculiError, match=r"resnet\.pth"):
            start("test_resnet", file)
