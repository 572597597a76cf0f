"""Rerun WHA-Net's tables 3, 4 and 5 on Kim's crops, with one budget for every network.

    python benchmarks/wha_net_tables.py DATA/kim/manifest.csv --out runs/tables

It resumes where it stopped. Latency is measured at the end, so leave the computer idle then.
"""

import argparse
import statistics
import timeit
from pathlib import Path

import numpy as np
import torch
from scipy.stats import bootstrap

import oculi
from oculi.core.case import Case
from oculi.models.folder import ModelFolder, open_model
from oculi.models.runtime import Network
from oculi.networks.registry import count_multiply_adds
from oculi.training.data.sources import collect_rows
from oculi.training.export.model_folder import load_network
from oculi.training.loop.progress import ProgressReport
from oculi.training.run import train
from oculi.training.settings import resolve_recipe

NETWORKS = {
    "WHA-Net": ("wha-net", {}),
    "Agent + HAIR": ("wha-net", {"wavelet": False}),
    "Agent + WTC": ("wha-net", {"hair": False}),
    "Agent baseline": ("wha-net", {"wavelet": False, "hair": False}),
    "MobileViTv3-XS": ("wha-net", {"wavelet": False, "hair": False, "agents": False}),
    "ShuffleNetV2 x1.0": ("shufflenet_v2_x1_0", {}),
    "EfficientViT-M4": ("efficientvit_m4", {}),
    "MobileNetV4-M": ("mobilenetv4_conv_medium", {}),
    "RepViT-M1.0": ("repvit_m1_0", {}),
    "DenseNet-169": ("densenet169", {}),
    "EfficientNetV2-S": ("efficientnetv2_s", {}),
}


def interval(scores: np.ndarray, cases: list[Case], *, sign: str = "") -> str:
    """The mean in points, with a 95% interval from resampling patients."""
    patients = np.unique([case.patient for case in cases], return_inverse=True)[1]
    samples = np.bincount(patients, scores), np.bincount(patients)
    low, high = bootstrap(
        samples,
        lambda a, n, axis: a.sum(axis) / n.sum(axis),
        paired=True,
        method="percentile",
        rng=0,
    ).confidence_interval
    return f"{100 * scores.mean():{sign}.1f} ({100 * low:{sign}.1f} to {100 * high:{sign}.1f})"


def cost(model: ModelFolder) -> str:
    image = np.zeros((3, model.spec.preprocessing.size, model.spec.preprocessing.size), np.float32)
    multiply_adds = count_multiply_adds(load_network(model), torch.from_numpy(image)[None])
    network = Network(model)
    seconds = statistics.median(
        timeit.repeat(lambda: network([{"image": image}]), number=1, repeat=40)
    )
    return f"{model.spec.parameters / 1e6:.2f} M | {multiply_adds / 1e6:.0f} M | {1000 * seconds:.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--recipe", type=Path, default=Path(__file__).parents[1] / "recipes/wha-net-tables.toml"
    )
    options = parser.parse_args()

    models = {}
    for name, (architecture, switches) in NETWORKS.items():
        recipe = resolve_recipe(options.recipe, {"architecture": architecture, "options": switches})
        rows, run = collect_rows(options.manifest, recipe), options.out / name.replace(" ", "")
        is_done = (run / "model").exists()
        models[name] = (
            open_model(run) if is_done else train(rows, recipe, run, callbacks=[ProgressReport()])
        )

    cases = [row.case for row in rows if row.case.split == "test"]
    print(
        "| Network | Parameters | Multiply-adds | Latency | Accuracy, % | Against WHA-Net, points |"
    )
    print("|---" * 6 + "|")
    correct = {}
    for name, model in models.items():
        records = oculi.load(model.path).predict_many(case.image for case in cases)
        correct[name] = np.array(
            [record.label == case.label for record, case in zip(records, cases, strict=True)], float
        )
        difference = (
            ""
            if name == "WHA-Net"
            else interval(correct[name] - correct["WHA-Net"], cases, sign="+")
        )
        print(
            f"| {name} | {cost(model)} | {interval(correct[name], cases)} | {difference} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
