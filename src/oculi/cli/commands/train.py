import sys
from pathlib import Path
from typing import Annotated

import typer

from oculi.extras import needs_extra


def command(
    data: Annotated[Path, typer.Argument(help="A manifest, or the folder that holds a recipe's manifests.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run's folder. The model is left in DIR/model.")],
    recipe: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings, as TOML.")] = None,
) -> None:
    """Train a model. Run the same command again to resume after an interruption."""
    with needs_extra("train"):
        from oculi.training.recipe import Recipe, read_recipe
        from oculi.training.run import train

    def report(epoch: dict[str, float]) -> None:
        print(", ".join(f"{name} {value:.4g}" for name, value in epoch.items()), file=sys.stderr)

    print(train(data, read_recipe(recipe) if recipe else Recipe(), out, on_epoch=report).path)
