"""Oculi reads eye images and helps diagnose them. It is research software, not a medical device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oculi.core.errors import OculiError

if TYPE_CHECKING:
    from oculi.core.disc import Disc
    from oculi.core.record import Record
    from oculi.core.triage import Triage
    from oculi.evaluating import evaluate
    from oculi.pipeline.follow_up import compare
    from oculi.pipeline.patients import PatientAnswer
    from oculi.pipeline.predictor import Predictor, load
    from oculi.trainer import train

__all__ = [
    "Disc",
    "OculiError",
    "PatientAnswer",
    "Predictor",
    "Record",
    "Triage",
    "compare",
    "evaluate",
    "load",
    "train",
]

_MODULES = {
    "Disc": "core.disc",
    "Record": "core.record",
    "Triage": "core.triage",
    "PatientAnswer": "pipeline.patients",
    "Predictor": "pipeline.predictor",
    "compare": "pipeline.follow_up",
    "evaluate": "evaluating",
    "load": "pipeline.predictor",
    "train": "trainer",
}


def __getattr__(name: str) -> Any:
    """Import ONNX Runtime and OpenCV on first use, so that `oculi --help` is quick."""
    if name not in _MODULES:
        raise AttributeError(f"module 'oculi' has no attribute '{name}'")
    return getattr(import_module(f"oculi.{_MODULES[name]}"), name)
