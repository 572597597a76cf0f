"""Oculi reads eye images and helps diagnose them. It is research software, not a medical device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oculi.errors import OculiError

if TYPE_CHECKING:
    from oculi.inference.geometry import Disc
    from oculi.inference.predictor import Predictor, load
    from oculi.inference.record import Record

__all__ = ["Disc", "OculiError", "Predictor", "Record", "load"]


def __getattr__(name: str) -> Any:
    """Import ONNX Runtime and OpenCV on first use, so that `oculi --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'oculi' has no attribute '{name}'")
    return getattr(import_module("oculi.inference.predictor"), name)
