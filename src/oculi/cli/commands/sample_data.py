from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write them.")],
) -> None:
    """Write small synthetic sets for trying every command."""
    from oculi.datasets.samples.sets import README, write_samples

    write_samples(folder)
    print(README, end="")
