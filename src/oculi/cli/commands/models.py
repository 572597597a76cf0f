from typing import Annotated

import typer


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME_OR_DIR]", help="Print this model's whole card.")
    ] = None,
) -> None:
    """List the bundled models and the architectures, or show one model's card."""
    from rich.console import Console
    from rich.markdown import Markdown
    from rich.table import Table

    from oculi.models.architectures import ARCHITECTURES
    from oculi.models.folder import CARD, bundled_names, open_model

    console = Console(markup=False, highlight=False)
    if name:
        console.print(Markdown((open_model(name).path / CARD).read_text(encoding="utf-8")))
        return
    console.print("Bundled models", style="bold underline")
    for model in map(open_model, bundled_names()):
        spec = model.spec
        console.print(f"\n{spec.name}", style="bold")
        console.print(f"{spec.summary} For research use.")
        size = f"{spec.parameters / 1e6:.2f} M parameters, {spec.preprocessing.size} px"
        console.print(f"Network: {spec.architecture}, {size}")
        if spec.classes:
            console.print(f"Classes: {', '.join(spec.classes)}")
        console.print(f"Data: {'; '.join(item.name for item in spec.data)}")
        console.print(f"Card, with results and limits: oculi models {spec.name}")

    console.print("\nArchitectures\n", style="bold underline")
    table = Table(
        "Name", "Options", "Input", "Parameters", "Multiply-adds", box=None, pad_edge=False
    )
    for item in ARCHITECTURES:
        settings = ", ".join(f"{key} = {value}" for key, value in item.options.items())
        table.add_row(
            item.name,
            settings,
            f"{item.size} px",
            f"{item.parameters:.3f} M",
            f"{item.multiply_adds} M",
        )
    console.print(table)
