"""Rerun MOD-Net's tables by pooled cross-validation, with one recipe for every network.

    python benchmarks/mod_net_ablation.py DATA/fundus-oct/manifest.csv \\
        --recipe recipes/fundus-oct.toml --out runs/mod-net --networks ablation

ablation  table 3 with FTCA in every block, beside plain concatenation and each modality alone
peers     tables 1 and 2: the peers that timm has, one for each modality, joined by concatenation
settings  the recipe as it is, and with a larger photograph and less left to learn

Single networks may be named too. The folds leave out the manifest's `test` rows, so they can be
chosen by. `--test` instead trains each network once, on the manifest's own split, and scores those.
"""

import argparse
from pathlib import Path

from experiments import Experiment, add_options, numbered, print_table, run_all

from oculi.training.data.sources import collect_rows, cross_validation
from oculi.training.recipe import Recipe
from oculi.training.settings import merge, resolve_recipe


def throughout(**options: bool) -> dict:
    """A frozen stage has no FTCA, so none is frozen."""
    return {"options": {"frozen": 0, **options}}


def alone(modality: str) -> dict:
    branches = {"preprocessing": {"volume": {"branches": modality}}}
    return throughout() | branches | {"modality_dropout": [0, 0]}


def larger_photograph(*, frozen: int, learning_rate: float) -> dict:
    return {
        "options": {"frozen": frozen},
        "preprocessing": {"size": 288},
        "modality_dropout": [0.25, 0.1],
        "schedule": {"epochs": 5, "learning_rate": learning_rate},
    }


GROUPS = {
    "ablation": {
        "mod-net": throughout(),
        "ftca-alone": throughout(dff=False),
        "dff-alone": throughout(ftca=False),
        "concatenation": throughout(ftca=False, dff=False),
        "image-only": alone("image"),
        "volume-only": alone("volume"),
    },
    "peers": {
        "mod-net": throughout(),
        **{
            name: {"architecture": "concatenation", "options": {"branch": name}}
            for name in (
                "vgg16_bn",
                "resnet50",
                "efficientnet_b3",
                "swin_tiny_patch4_window7_224",
                "davit_tiny",
                "convnextv2_tiny",
            )
        },
    },
    "settings": {
        "recipe": {},
        "two-stages-fixed": larger_photograph(frozen=2, learning_rate=6e-4),
        "all-stages-fixed": larger_photograph(frozen=3, learning_rate=2e-3),
    },
}
NETWORKS = {name: changes for group in GROUPS.values() for name, changes in group.items()}
COLUMNS = {
    "Precision": "weighted_precision",
    "F1": "weighted_f1",
    "Mean recall": "macro_recall",
    "Mean AUC": "macro_auc",
}


def recipe_of(name: str, options: argparse.Namespace) -> Recipe:
    changes = merge(NETWORKS[name], {"schedule": {"epochs": options.epochs}})
    if name in options.scratch:
        changes["pretrained"] = False
    if "architecture" in changes:  # a peer takes none of MOD-Net's options
        recipe = resolve_recipe(options.recipe, changes)
        return recipe.model_copy(update={"options": changes["options"]})
    return resolve_recipe(options.recipe, changes | {"weights": options.weights})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", type=Path, required=True)
    parser.add_argument("--networks", nargs="+", choices=GROUPS | NETWORKS, default=["ablation"])
    parser.add_argument("--weights", help="A ResNet's file for MOD-Net, in place of a download")
    parser.add_argument("--test", action="store_true")
    add_options(parser)
    options = parser.parse_args()

    rows = collect_rows(options.data, resolve_recipe(options.recipe, {}))
    if options.test:
        runs = {"final": rows}
    else:
        rows = [row for row in rows if row.case.split in ("train", "val")]
        runs = numbered(cross_validation(rows, options.folds, seed=0))
    names = dict.fromkeys(name for asked in options.networks for name in GROUPS.get(asked, [asked]))
    experiments = [Experiment(name, recipe_of(name, options), runs) for name in names]
    run_all(experiments, options)
    print_table(experiments, [row.case for row in rows], options.out, COLUMNS)


if __name__ == "__main__":
    main()
