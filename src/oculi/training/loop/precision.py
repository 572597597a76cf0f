"""Training in 16-bit numbers, on hardware that multiplies them faster than 32-bit ones."""

from typing import Literal

import torch
from torch import Tensor, nn


def best_precision() -> Literal["32-true", "bf16-mixed", "16-mixed"]:
    """Lightning's name for it. Hardware that only emulates bfloat16 does so slowly."""
    if torch.cuda.is_available():
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "bf16-mixed" if is_native else "16-mixed"
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


def bfloat16_where_native(device: torch.device) -> torch.autocast:
    """For passes that Lightning does not run. Like its own setting, it holds for one thread."""
    return torch.autocast(device.type, torch.bfloat16, enabled=best_precision() == "bf16-mixed")


def keep_slow_layers_in_32_bits(network: nn.Module) -> None:
    """A CPU takes 7 to 50 times as long over a strided depthwise filter's gradient in bfloat16."""
    for layer in network.modules():
        if type(layer) is nn.Conv2d and layer.groups > 1 and max(layer.stride) > 1:
            layer.__class__ = _Conv2dIn32Bits


class _Conv2dIn32Bits(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)
