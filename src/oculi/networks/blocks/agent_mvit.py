"""The Agent-MViT block: WHA-Net, section 3.4, on MobileViTv3's plan."""

import torch
from torch import Tensor, nn

from oculi.networks.blocks.attention import AgentAttention, SoftmaxAttention
from oculi.networks.blocks.convolution import ConvNorm

HEADS = 4


def unfold(features: Tensor, patch: int) -> Tensor:
    """Make one sequence of the pixels that share a position within their patch.

    From (batch, channels, size, size) to (batch * patch ** 2, patches, channels).
    """
    batch, channels, size, _ = features.shape
    grid = size // patch
    patches = features.reshape(batch, channels, grid, patch, grid, patch).permute(0, 3, 5, 2, 4, 1)
    return patches.reshape(batch * patch**2, grid**2, channels)


def fold(tokens: Tensor, patch: int, size: int) -> Tensor:
    """Undo `unfold`, to (batch, channels, size, size)."""
    grid = size // patch
    channels = tokens.shape[-1]
    patches = tokens.reshape(-1, patch, patch, grid, grid, channels).permute(0, 3, 1, 4, 2, 5)
    return patches.reshape(-1, size, size, channels).permute(0, 3, 1, 2)


class TransformerLayer(nn.Module):
    """Attention and an MLP, each after a layer norm and with a residual connection (figure 9b)."""

    def __init__(self, width: int, attention: nn.Module) -> None:
        super().__init__()
        self.attention = nn.Sequential(nn.LayerNorm(width), attention)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.attention(tokens)
        return tokens + self.mlp(tokens)


class AgentMViT(nn.Module):
    """Local features by convolution, global ones by attention, fused and added to the input.

    With `agents` off it is MobileViTv3's block. `size` is the side of the feature map, and `width`
    that of the transformer's `layers`.

    >>> import torch
    >>> tuple(AgentMViT(8, width=16, layers=1, size=8)(torch.zeros(2, 8, 8, 8)).shape)
    (2, 8, 8, 8)
    """

    def __init__(
        self, channels: int, *, width: int, layers: int, size: int, agents: bool = True
    ) -> None:
        super().__init__()
        self.patch = 2 if size % 2 == 0 else 1
        grid = size // self.patch

        def attention() -> nn.Module:
            return (
                AgentAttention(width, heads=HEADS, grid=grid)
                if agents
                else SoftmaxAttention(width, heads=HEADS)
            )

        self.local = nn.Sequential(
            ConvNorm(channels, channels, kernel=3, groups=channels, activation=nn.SiLU),
            nn.Conv2d(channels, width, 1, bias=False),
        )
        self.transformer = nn.Sequential(
            *(TransformerLayer(width, attention()) for _ in range(layers)), nn.LayerNorm(width)
        )
        self.project = ConvNorm(width, channels, activation=nn.SiLU)
        self.fuse = ConvNorm(width + channels, channels, activation=nn.SiLU)

    def forward(self, features: Tensor) -> Tensor:
        local = self.local(features)  # (batch, width, size, size)
        tokens = self.transformer(unfold(local, self.patch))
        overall = self.project(fold(tokens, self.patch, features.shape[-1]))
        return features + self.fuse(torch.cat([local, overall], dim=1))

    def start_as_identity(self) -> None:
        nn.init.zeros_(self.fuse.norm.weight)
