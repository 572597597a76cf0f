"""WHA-Net: wavelet convolution, hybrid attention and agent attention for optic disc edema.

From "WHA-Net: A Low-Complexity Hybrid Model for Accurate Pseudopapilledema Classification in Fundus
Images".
"""

from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn

from oculi.core.errors import OculiError
from oculi.networks.blocks.agent_mvit import AgentMViT
from oculi.networks.blocks.convolution import ConvNorm
from oculi.networks.blocks.inverted_residual import InvertedResidual
from oculi.networks.blocks.wavelet import WaveletConvolution
from oculi.networks.classifier import Classifier, Diagnosis, PooledHead
from oculi.networks.screening_heads import ScreeningHeads


@dataclass(frozen=True)
class Stage:
    """`hair` HAIR blocks, `plain` inverted residuals, then Agent-MViT if it has `layers`."""

    channels: int
    stride: int
    activation: type[nn.Module]
    expansion: int = 4
    hair: int = 1
    plain: int = 0
    width: int = 0
    layers: int = 0
    activated_projection: bool = False
    """Whether a HAIR block ends with its activation (section 3.3)."""

    def residuals(self, inputs: int, *, attention: bool) -> list[nn.Module]:
        return [
            InvertedResidual(
                self.channels if index else inputs,
                self.channels,
                stride=1 if index else self.stride,
                expansion=self.expansion,
                activation=self.activation,
                attention=attention and index < self.hair,
                activated_projection=attention and index < self.hair and self.activated_projection,
            )
            for index in range(self.hair + self.plain)
        ]


@dataclass(frozen=True)
class Plan:
    stem: int
    stages: tuple[Stage, ...]

    def channels_by_stride(self) -> list[int]:
        """The channels of the last stage at each size, the finest first."""
        pairs = pairwise(self.stages)
        finished = [stage.channels for stage, following in pairs if following.stride > 1]
        return [*finished, self.stages[-1].channels]

    def first_convolution(self) -> ConvNorm:
        return ConvNorm(3, self.stem, kernel=3, stride=2, activation=self.stages[0].activation)


PLANS = {
    # With the one plain block where it is, HAIR adds the 0.206 M parameters of table 5.
    "paper": Plan(
        stem=16,
        stages=(
            Stage(32, 1, nn.SiLU, activated_projection=True),
            Stage(48, 2, nn.SiLU, plain=1, activated_projection=True),
            Stage(96, 2, nn.SiLU, width=96, layers=2, activated_projection=True),
            Stage(160, 2, nn.Hardswish, width=120, layers=4, activated_projection=True),
            Stage(160, 2, nn.Hardswish, width=144, layers=3, activated_projection=True),
        ),
    ),
    # The same widths, with MobileViT's linear projections and scSE in every block.
    "mobilevit": Plan(
        stem=16,
        stages=(
            Stage(32, 1, nn.SiLU),
            Stage(48, 2, nn.SiLU, hair=2),
            Stage(96, 2, nn.SiLU, width=96, layers=2),
            Stage(160, 2, nn.Hardswish, width=120, layers=4),
            Stage(160, 2, nn.Hardswish, width=144, layers=3),
        ),
    ),
    # MobileNetV2's widths, repeats and activation, so that its ImageNet weights fit.
    "mobilenet": Plan(
        stem=32,
        stages=(
            Stage(16, 1, nn.ReLU6, expansion=1),
            Stage(24, 2, nn.ReLU6, expansion=6, plain=1),
            Stage(32, 2, nn.ReLU6, expansion=6, plain=2, width=48, layers=1),
            Stage(64, 2, nn.ReLU6, expansion=6, plain=3),
            Stage(96, 1, nn.ReLU6, expansion=6, plain=2, width=96, layers=1),
            Stage(160, 2, nn.ReLU6, expansion=6, plain=1, width=128, layers=1),
        ),
    ),
}


class WHANet(Classifier):
    """The network of the paper's figure 2, from (batch, 3, size, size) to (batch, num_classes).

    Args:
        num_classes: How many logits it gives.
        size: The side of its images, a multiple of 32. The attention's biases are made for it.
        plan: Its widths and depths: `paper`, `mobilevit`, or `mobilenet`, whose convolutions
            can take ImageNet weights.
        wavelet: Whether it has the wavelet block. This and the next two are the switches of
            tables 4 and 5.
        hair: Whether it has HAIR blocks, or else only plain inverted residuals.
        agents: Whether attention goes through agents, or else is plain softmax attention.
        screening_heads: Adds Oculi's outputs for picture quality and a fine heat map.

    >>> import torch
    >>> diagnosis = WHANet(num_classes=3, size=64).diagnose(torch.zeros(2, 3, 64, 64))
    >>> tuple(diagnosis.logits.shape), tuple(diagnosis.maps.shape)
    ((2, 3), (2, 3, 2, 2))
    """

    def __init__(
        self,
        num_classes: int = 3,
        *,
        size: int = 256,
        plan: str = "paper",
        wavelet: bool = True,
        hair: bool = True,
        agents: bool = True,
        screening_heads: bool = False,
    ) -> None:
        super().__init__()
        if plan not in PLANS:
            raise OculiError(f"WHA-Net has no plan '{plan}'. Choose from: {', '.join(PLANS)}.")
        if size % 32:
            raise OculiError(f"WHA-Net takes images whose side is a multiple of 32, not {size}.")
        self.size = size
        channels = PLANS[plan].stem
        side = size // 2
        blocks: list[nn.Module] = [PLANS[plan].first_convolution()]
        if wavelet:
            blocks.append(WaveletConvolution(channels))
        for stage in PLANS[plan].stages:
            blocks += stage.residuals(channels, attention=hair)
            channels = stage.channels
            side //= stage.stride
            if stage.layers:
                blocks.append(
                    AgentMViT(
                        channels, width=stage.width, layers=stage.layers, size=side, agents=agents
                    )
                )
        self.features = nn.Sequential(*blocks, ConvNorm(channels, 640, activation=nn.SiLU))
        self.head = PooledHead(640, num_classes)
        widths = [*PLANS[plan].channels_by_stride()[-4:-1], 640]
        self.screening_heads = (
            ScreeningHeads(widths, classes=num_classes) if screening_heads else None
        )

    def feature_levels(self, image: Tensor) -> list[Tensor]:
        """The last feature map at each of the strides 4, 8, 16 and 32."""
        by_size = {}
        features = image
        for block in self.features:
            features = block(features)
            by_size[features.shape[-1]] = features
        return list(by_size.values())[-4:]

    def diagnose(self, image: Tensor) -> Diagnosis:
        """The logits, Grad-CAM's maps at a stride of 32, and the pooled features."""
        if image.shape[-2:] != (self.size, self.size):
            raise OculiError(
                f"This WHA-Net takes {self.size} x {self.size} images, not {tuple(image.shape)}. "
                "Resize them, or build it with another size."
            )
        return self.head.diagnose(self.features(image))
