"""Softmax attention and agent attention over a square grid of tokens: WHA-Net, section 3.4."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class SoftmaxAttention(nn.Module):
    """Equations 8 and 9, with several heads. It keeps the shape (batch, tokens, width).

    >>> import torch
    >>> tuple(SoftmaxAttention(16, heads=4)(torch.zeros(2, 9, 16)).shape)
    (2, 9, 16)
    """

    def __init__(self, width: int, *, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.scale = (width // heads) ** -0.5
        self.to_qkv = nn.Linear(width, 3 * width)
        self.project = nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.to_qkv(tokens).chunk(3, dim=-1)  # each (batch, tokens, width)
        return self.project(self.attend(query, key, value))

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        scores = self.split(query * self.scale) @ self.split(key).mT
        return self.join(scores.softmax(-1) @ self.split(value))

    def split(self, tokens: Tensor) -> Tensor:
        """To (batch, heads, tokens, depth)."""
        return tokens.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def join(self, heads: Tensor) -> Tensor:
        return heads.transpose(1, 2).flatten(2)  # (batch, tokens, width)


class AgentAttention(SoftmaxAttention):
    """Equation 10: a few agents gather from all tokens, and broadcast back to them.

    The tokens lie on a square of side `grid`. The agents are their queries, pooled to a square of
    side `agent_grid`.

    >>> import torch
    >>> tuple(AgentAttention(16, heads=4, grid=8)(torch.zeros(2, 64, 16)).shape)
    (2, 64, 16)
    """

    def __init__(self, width: int, *, heads: int, grid: int, agent_grid: int = 4) -> None:
        super().__init__(width, heads=heads)
        self.grid = grid
        # Adaptive average pooling as a matrix, which exports at any grid size.
        one_hot = torch.eye(grid**2).unflatten(1, (grid, grid))
        pooling = (
            functional.adaptive_avg_pool2d(one_hot, min(agent_grid, grid)).flatten(1).T.contiguous()
        )
        self.pooling: Tensor
        self.register_buffer("pooling", pooling, persistent=False)  # (agents, tokens)
        agents, tokens = pooling.shape
        self.gather_bias = nn.Parameter(0.02 * torch.randn(heads, agents, tokens))  # B1
        self.broadcast_bias = nn.Parameter(0.02 * torch.randn(heads, tokens, agents))  # B2
        self.depthwise = nn.Conv2d(width, width, 3, padding=1, groups=width)

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        agents = self.split(self.pooling @ query * self.scale)  # (batch, heads, agents, depth)
        gathered = (agents @ self.split(key).mT + self.gather_bias).softmax(-1) @ self.split(value)
        broadcast = (self.split(query) @ agents.mT + self.broadcast_bias).softmax(-1) @ gathered
        value_map = value.unflatten(1, (self.grid, self.grid))  # (batch, grid, grid, width)
        value_map = value_map.permute(0, 3, 1, 2)
        return self.join(broadcast) + self.depthwise(value_map).flatten(2).mT
