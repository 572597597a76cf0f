"""Rerun MOD-Net's ablation beside single modalities and plain concatenation, with one recipe for every network.

    python benchmarks/mod_net_ablation.py DATA/fundus-oct/manifest.csv --recipe recipes/fundus-oct.toml --out runs/a

It resumes where it stopped. Each network costs about as much as the recipe itself.
"""

import argparse
from pathlib import Path

import numpy as np
from wha_net_tables import interval

import oculi
from oculi.evaluation.intervals import score
from oculi.evaluation.outcomes import Outcomes
from oculi.reports import evaluation_wording as wording
from oculi.training.data.sources import collect_rows
from oculi.training.loop.progress import ProgressReport
from oculi.training.recipe import Recipe
from oculi.training.run import train
from oculi.training.settings import resolve_recipe

VARIANTS = {
    "mod-net": {},
    "ftca-alone": {"options": {"dff": False}},
    "dff-alone": {"options": {"ftca": False}},
    "concatenation": {"options": {"ftca": False, "dff": False}},
    "image-only": {"preprocessing": {"volume": {"branches": "image"}}, "modality_dropout": [0, 0]},
    "volume-only": {
        "preprocessing": {"volume": {"branches": "volume"}},
        "modality_dropout": [0, 0],
    },
}


def choose_recipes(
    file: Path, variants: list[str], branches: list[str], epochs: int | None
) -> dict[str, Recipe]:
    shared = {"schedule": {"epochs": epochs}}
    recipes = {name: resolve_recipe(file, VARIANTS[name] | shared) for name in variants}
    for name in branches:
        changes = {"architecture": "concatenation", "options": {"branch": name}}
        recipes[f"concatenation-{name}"] = resolve_recipe(file, shared).model_copy(update=changes)
    return recipes


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument(
        "--branches",
        nargs="*",
        default=[],
        metavar="TIMM_NAME",
        help="More concatenation baselines",
    )
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--split", choices=("val", "test"), default="test")
    options = parser.parse_args()

    print(
        "| Network | Parameters | Accuracy, % | Against the first, points | Mean AUC |\n"
        + "|---" * 5
        + "|"
    )
    first = None
    for name, recipe in choose_recipes(
        options.recipe, options.variants, options.branches, options.epochs
    ).items():
        rows, run = collect_rows(options.data, recipe), options.out / name
        if not (run / "model").exists():
            train(rows, recipe, run, callbacks=[ProgressReport()])
        predictor, cases = (
            oculi.load(run),
            [row.case for row in rows if row.case.split == options.split],
        )
        records = list(predictor.predict_many(cases))
        correct = np.array(
            [record.label == case.label for record, case in zip(records, cases, strict=True)], float
        )
        difference = "" if first is None else interval(correct - first, cases, sign="+")
        first = correct if first is None else first
        auc = score(Outcomes.of(cases, records, predictor.spec.classes)).overall["macro_auc"]
        cells = (
            name,
            f"{predictor.spec.parameters / 1e6:.1f} M",
            interval(correct, cases),
            difference,
        )
        area = f"{wording.number(auc.value, 'auc')} {wording.interval(auc, 'auc')}"
        print(f"| {' | '.join(cells)} | {area} |", flush=True)


if __name__ == "__main__":
    main()
