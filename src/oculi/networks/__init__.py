"""The two papers' networks and their blocks, as plain torch modules.

>>> import torch
>>> network = WHANet(num_classes=3, size=64)
>>> tuple(network(torch.zeros(2, 3, 64, 64)).shape)
(2, 3)
"""

from oculi.networks.blocks.agent_mvit import AgentMViT
from oculi.networks.blocks.attention import AgentAttention, SoftmaxAttention
from oculi.networks.blocks.channel_spatial import ChannelSpatialAttention
from oculi.networks.blocks.dff import DualFeatureFusion
from oculi.networks.blocks.excitation import SpatialChannelExcitation
from oculi.networks.blocks.fourier import FourierConvolution
from oculi.networks.blocks.ftca import FTCA
from oculi.networks.blocks.inverted_residual import HAIR, InvertedResidual
from oculi.networks.blocks.separable_stem import SeparableStem
from oculi.networks.blocks.wavelet import WaveletConvolution
from oculi.networks.classifier import Diagnosis
from oculi.networks.mod_net import MODNet
from oculi.networks.residual_branch import ResidualBlock
from oculi.networks.wha_net import WHANet

__all__ = [
    "FTCA",
    "HAIR",
    "AgentAttention",
    "AgentMViT",
    "ChannelSpatialAttention",
    "Diagnosis",
    "DualFeatureFusion",
    "FourierConvolution",
    "InvertedResidual",
    "MODNet",
    "ResidualBlock",
    "SeparableStem",
    "SoftmaxAttention",
    "SpatialChannelExcitation",
    "WHANet",
    "WaveletConvolution",
]
