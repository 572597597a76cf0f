"""The peer, and the only file that imports Ultralytics. It runs in an environment of its own.

    python -m benchmarks.speed.peers export|predict FOLDER

The networks are built from their yaml files, so nothing is downloaded. Untrained, the detector
finds nothing, and the classifier gets a crop of a disc's size from the middle.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.speed.jobs import jobs

ROLE, FOLDER = sys.argv[1], Path(sys.argv[2])
os.environ.update(
    YOLO_OFFLINE="true",
    YOLO_AUTOINSTALL="false",
    YOLO_VERBOSE="false",
    YOLO_CONFIG_DIR=str(FOLDER),
    ORT_DISABLE_TELEMETRY="1",
)

import cv2  # noqa: E402
import numpy as np  # noqa: E402
import onnxruntime  # noqa: E402
import torch  # noqa: E402
from ultralytics import YOLO  # noqa: E402
from ultralytics.utils import ROOT  # noqa: E402

Pipeline = Callable[[str], object]


def settle(network: torch.nn.Module, size: int) -> None:
    """Give batch norms real statistics, or activations fade to denormal numbers, which are slow."""
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        network.train()(torch.rand(2, 3, size, size))
    network.eval()


def build(family: str, name: str, *, classes: int, size: int) -> YOLO:
    """The nano network with our number of classes, which is less work than COCO's or ImageNet's."""
    lines = (ROOT / "cfg/models" / family).read_text(encoding="utf-8").splitlines()
    path = FOLDER / f"disc-{name}.yaml"
    path.write_text(
        "\n".join(f"nc: {classes}" if line.startswith("nc:") else line for line in lines),
        encoding="utf-8",
    )
    model = YOLO(path)
    settle(model.model, size)
    return model


def export() -> None:
    os.chdir(FOLDER)
    build("26/yolo26.yaml", "yolo26n", classes=1, size=320).export(format="onnx", imgsz=320)
    build("26/yolo26-cls.yaml", "yolo26n-cls", classes=3, size=224).export(format="onnx", imgsz=224)


def crop(picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    return picture[
        height // 3 : 2 * height // 3, width // 2 - height // 6 : width // 2 + height // 6
    ]


def peer() -> Pipeline:
    """One decode, YOLO26n at 320 px, then YOLO26n-cls at 224 px, under ONNX Runtime on one core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession  # Ultralytics has no setting for its sessions' threads
    onnxruntime.InferenceSession = lambda path, *_, **rest: session(path, options, **rest)
    cv2.setNumThreads(1)
    detector = YOLO(FOLDER / "disc-yolo26n.onnx", task="detect")
    classifier = YOLO(FOLDER / "disc-yolo26n-cls.onnx", task="classify")

    def run(path: str) -> object:
        torch.set_num_threads(1)
        picture = cv2.imread(path)
        detector(picture, imgsz=320, device="cpu")
        return classifier(crop(picture), imgsz=224, device="cpu")[0].probs

    return run


if ROLE == "export":
    for _ in jobs():
        export()
else:
    pipeline = peer()
    for paths in jobs():
        for path in paths:
            pipeline(path)
