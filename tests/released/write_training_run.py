"""Writes `training/` with release 0.1.0: a model, and the same run stopped in its third epoch.

PYTHONPATH=RELEASE/src python tests/released/write_training_run.py
"""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).parent / "training"


def write_data(folder):
    """Bright and dark pictures. BMP files have one size on any computer, as the run requires."""
    folder.mkdir(exist_ok=True)
    rows = ["image,label,patient"]
    for number in range(24):
        noise = np.random.default_rng(number).uniform(0.7, 1.3, (64, 64, 1))
        colour = (190, 150, 90) if number % 2 else (120, 50, 30)
        Image.fromarray((noise * colour).astype(np.uint8)).save(folder / f"{number}.bmp")
        rows.append(f"{number}.bmp,{'edema' if number % 2 else 'normal'},{number}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder / "manifest.csv"


def main():
    import lightning
    from oculi.training.sources import collect_rows

    from oculi.training.run import train
    from oculi.training.settings import resolve_recipe

    class Stop(lightning.Callback):
        def on_train_batch_end(self, trainer, *_):
            if trainer.global_step == 20:
                raise InterruptedError

    scratch = Path("/tmp/released-run")
    scratch.mkdir()
    recipe = resolve_recipe(HERE / "recipe.toml", {})
    rows = collect_rows(write_data(scratch / "data"), recipe)
    train(rows, recipe, scratch / "finished")
    shutil.copytree(scratch / "finished/model", HERE / "finished/model")
    shutil.copy(scratch / "finished/history.csv", HERE / "finished")
    with suppress(InterruptedError):
        train(rows, recipe, scratch / "interrupted", callbacks=[Stop()])
    unneeded = shutil.ignore_patterns("cache", "splits.csv")
    shutil.copytree(scratch / "interrupted", HERE / "interrupted", ignore=unneeded)
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
