"""Train the bundled recipe without some of its sets, which then stand for unseen hospitals.

    python -m benchmarks.sibling DATA --without rfmid2 --out runs/without-rfmid2

Both stages of the bundled classifier are trained, and the sibling is left in OUT/disc-edema.
"""

import argparse
from pathlib import Path

from oculi.training.data.sources import collect_rows
from oculi.training.loop.progress import ProgressReport
from oculi.training.run import train
from oculi.training.settings import resolve_recipe

STAGES = ("disc-edema-first", "disc-edema")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", nargs="+", required=True, help="folders of DATA")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()

    parent = None
    for stage in STAGES:
        recipe = resolve_recipe(Path(f"recipes/{stage}.toml"), {"start_from": parent})
        sets = {Path(source.manifest).parent.name: source for source in recipe.data}
        if unknown := set(options.without) - set(sets):
            parser.error(f"the recipe has no set '{min(unknown)}'. It has: {', '.join(sets)}")
        kept = [source for folder, source in sets.items() if folder not in options.without]
        recipe = recipe.model_copy(update={"data": kept})
        rows = collect_rows(options.data, recipe)
        parent = str(train(rows, recipe, options.out / stage, callbacks=[ProgressReport()]).path)


if __name__ == "__main__":
    main()
