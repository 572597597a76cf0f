"""Rerun WHA-Net's tables on Kim's crops, with the paper's settings and pooled cross-validation.

    python benchmarks/wha_net_tables.py protocols DATA/kim/manifest.csv --out runs/wha-net

protocols  WHA-Net with pictures dealt into folds at random, as in the paper, and with patients
peers      table 3, from ImageNet weights for every network that has them
ablation   tables 4 and 5
sizes      the parameters and multiply-adds of those networks, which needs no training

At the paper's 256 px they need a GPU. On a CPU, give a smaller `--size` and fewer `--epochs`.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch
from experiments import Experiment, add_options, numbered, print_table, run_all

from oculi.networks.registry import count_multiply_adds, count_parameters
from oculi.training.data.sources import Row, collect_rows, cross_validation
from oculi.training.recipe import Recipe
from oculi.training.settings import resolve_recipe
from oculi.training.starting_network import blank_network

RECIPE = Path(__file__).parents[1] / "recipes/wha-net-paper.toml"
COPIES = 4
"""The paper's augmentation makes each epoch this many times the training set (section 4.1)."""

ABLATION = {
    "wha-net": {},
    "agent-hair": {"options": {"wavelet": False}},
    "agent-wtc": {"options": {"hair": False}},
    "agent": {"options": {"wavelet": False, "hair": False}},
    "mobilevitv3-xs": {"options": {"wavelet": False, "hair": False, "agents": False}},
}
PEERS = {
    "wha-net": {},
    "wha-net-imagenet": {"options": {"plan": "mobilenet"}, "pretrained": True},
    "mobilevitv3-xs": ABLATION["mobilevitv3-xs"],
    **{
        name: {"architecture": name, "pretrained": True}
        for name in (
            "densenet169",
            "tf_efficientnetv2_s",
            "shufflenet_v2_x1_0",
            "efficientvit_m4",
            "mobilenetv4_conv_medium",
            "repvit_m1_0",
        )
    },
}
COLUMNS = {
    "The paper's accuracy": "mean_one_vs_rest_accuracy",
    "Precision": "macro_precision",
    "Recall": "macro_recall",
    "Specificity": "macro_specificity",
}


def paper_recipe(
    changes: dict, size: int | None = None, epochs: int | None = None, samples: int | None = None
) -> Recipe:
    """Kim's files are already disc crops, so they are used whole."""
    schedule = {"epochs": epochs, "samples_per_epoch": samples}
    whole = {"preprocessing": {"view": "whole", "size": size}, "schedule": schedule}
    return resolve_recipe(RECIPE, whole | changes)


def experiment(
    name: str, changes: dict, rows: list[Row], options: argparse.Namespace
) -> Experiment:
    folds = cross_validation(rows, options.folds, seed=0)
    training_rows = sum(row.case.split == "train" for row in folds[0])
    if name in options.scratch:
        changes = changes | {"pretrained": False}
    recipe = paper_recipe(changes, options.size, options.epochs, COPIES * training_rows)
    return Experiment(name, recipe, numbered(folds))


def print_sizes() -> None:
    print("| Network | Parameters | Multiply-adds |\n|---|---|---|")
    for name, changes in (ABLATION | PEERS).items():
        recipe = paper_recipe(changes)
        network = blank_network(recipe, 3)
        image = torch.zeros(1, 3, recipe.preprocessing.size, recipe.preprocessing.size)
        parameters = count_parameters(network) / 1e6
        multiply_adds = count_multiply_adds(network, image) / 1e6
        print(f"| {name} | {parameters:.3f} M | {multiply_adds:.0f} M |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    tables = parser.add_subparsers(dest="table", required=True)
    tables.add_parser("sizes")
    for name in ("protocols", "peers", "ablation"):
        table = tables.add_parser(name)
        table.add_argument("manifest", type=Path)
        table.add_argument("--size", type=int, help="Default: the paper's 256 px")
        add_options(table)
    options = parser.parse_args()
    if options.table == "sizes":
        return print_sizes()

    # No setting is chosen from these results, so every row can take its turn in the folds.
    rows = collect_rows(options.manifest, paper_recipe({}))
    by_patient = [Row(replace(row.case, split="train"), row.source) for row in rows]
    by_picture = [
        Row(replace(row.case, patient=f"picture-{number}"), row.source)
        for number, row in enumerate(by_patient)
    ]
    if options.table == "protocols":
        experiments = [
            experiment("wha-net", {}, by_patient, options),
            experiment("wha-net-by-picture", {}, by_picture, options),
        ]
    else:
        networks = PEERS if options.table == "peers" else ABLATION
        experiments = [experiment(*network, by_patient, options) for network in networks.items()]
    run_all(experiments, options)
    print_table(experiments, [row.case for row in rows], options.out, COLUMNS)


if __name__ == "__main__":
    main()
