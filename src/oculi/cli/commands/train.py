from pathlib import Path
from typing import Annotated

import typer

from oculi.cli.options import Columns, parse_columns
from oculi.extras import needs_extra


def command(
    data: Annotated[
        Path,
        typer.Argument(help="A manifest, class folders, or the folder of a recipe's manifests."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The run's folder. The model is left in DIR/model.")
    ],
    arch: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Train a new wha-net, mod-net, disc-locator or any timm network."
        ),
    ] = None,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings as TOML. Options override it.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="MODEL",
            help="Fine-tune this. Default without --arch or --recipe: disc-edema.",
        ),
    ] = None,
    pretrained: Annotated[
        bool, typer.Option("--pretrained", help="Download ImageNet weights to start from.")
    ] = False,
    weights: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Start mod-net from a ResNet in this safetensors file."),
    ] = None,
    harmless: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLASS",
            help="A class that needs no action. May be repeated. Default: one named like 'normal'.",
        ),
    ] = None,
    urgent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLASS", help="A class to be seen today. Repeat it, the most urgent first."
        ),
    ] = None,
    column: Columns = None,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="TRAIN/VAL/TEST", help="Shares, where DATA gives no split. Default: 70/15/15."
        ),
    ] = None,
    whole_image: Annotated[
        bool, typer.Option("--whole-image", help="Classify whole pictures, not discs.")
    ] = False,
    size: Annotated[
        int | None, typer.Option(metavar="PX", help="The input's side, a multiple of 32.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N")] = None,
    folds: Annotated[
        int | None, typer.Option(metavar="K", min=2, help="Also cross-validate in K folds.")
    ] = None,
    cross_validate: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Also cross-validate, leaving out each value in turn."),
    ] = None,
    devices: Annotated[
        int | None, typer.Option(metavar="N", help="GPUs or CPU processes. Default: every GPU.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N")] = None,
) -> None:
    """Train a model. Run the same command again to resume after an interruption."""
    with needs_extra("train"):
        from oculi.cli.training import train_and_report
        from oculi.training.settings import resolve_recipe

    options = {
        "architecture": arch,
        "start_from": start,
        "pretrained": pretrained or None,
        "weights": weights,
        "preprocessing": {"view": "whole" if whole_image else None, "size": size},
        "schedule": {"epochs": epochs},
        "policy": {"harmless": harmless or None, "urgent": urgent or None},
        "columns": parse_columns(column),
        "split": split,
        "devices": devices,
        "seed": seed,
    }
    train_and_report(
        data, resolve_recipe(recipe, options, out=out), out, folds=folds, column=cross_validate
    )
