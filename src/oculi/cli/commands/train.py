import sys
from pathlib import Path
from typing import Annotated

import typer

from oculi.cli.options import Columns, parse_columns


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
        typer.Option(metavar="FILE", help="Start --arch from this safetensors or PyTorch file."),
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
    clinical: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Also learn from this column, such as age. May be repeated."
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
    from oculi.cli.printing import printable
    from oculi.models.folder import open_model
    from oculi.trainer import train

    def say(line: str) -> None:
        print(printable(line), file=sys.stderr)

    model = train(
        data,
        out,
        arch=arch,
        recipe=recipe,
        start_from=start,
        pretrained=pretrained,
        weights=weights,
        harmless=harmless or None,
        urgent=urgent or None,
        clinical=clinical or None,
        columns=parse_columns(column),
        split=split,
        whole_image=whole_image,
        size=size,
        epochs=epochs,
        folds=folds,
        cross_validate=cross_validate,
        devices=devices,
        seed=seed,
        say=say,
    )
    print(model)
    if open_model(model).spec.task == "classification":
        splits = out / "splits.csv"
        say(f'Next: oculi evaluate "{splits}" --model "{model}" --out "{out / "evaluation"}"')
