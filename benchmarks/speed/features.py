"""How long each of the other commands takes, from its start, as a user calls it."""

import shutil
import subprocess
import time
from pathlib import Path

from benchmarks.speed.bench import ENVIRONMENT, Bench, Result, Trial, seconds
from benchmarks.speed.contenders import OCULI, run


def features(bench: Bench) -> list[Result]:
    photograph = bench.photographs[0]
    paths = bench.copies(240)
    samples = bench.folder()
    run(*OCULI, "sample-data", samples)

    def command(*arguments: object) -> Trial:
        return lambda: seconds(lambda: run(*OCULI, *arguments, "--out", bench.folder()))

    pairs = _manifest(bench, paths[:24])
    trials = {
        "oculi compare --out, two photographs": command("compare", photograph, photograph),
        f"oculi calibrate, {len(paths)} photographs": command("calibrate", _manifest(bench, paths)),
        "oculi predict --out, 12 patients": command("predict", pairs),
        "The same with --pdf": command("predict", pairs, "--pdf"),
        "oculi watch, from a saved file to its row": _watch(bench, photograph),
    }
    tutorial = ("train", samples / "fundus/labels.xlsx", "--from", "disc-edema", "--epochs", 3)
    return [
        *bench.compare("Commands", "seconds", trials),
        *bench.compare("The tutorial", "seconds", {"Fine-tuning": command(*tutorial)}, rounds=1),
    ]


def _manifest(bench: Bench, paths: list[Path]) -> Path:
    """Two eyes to a patient. The labels mean nothing."""
    manifest = bench.folder() / "manifest.csv"
    rows = [
        f"{path},no_swelling,{number // 2},{('OD', 'OS')[number % 2]}"
        for number, path in enumerate(paths)
    ]
    manifest.write_text("\n".join(["image,label,patient,eye", *rows]), encoding="utf-8")
    return manifest


def _watch(bench: Bench, photograph: Path) -> Trial:
    camera = bench.folder()
    arguments = ["watch", camera, "--out", bench.folder(), "--format", "jsonl"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    watcher = subprocess.Popen([*OCULI, *arguments], env=ENVIRONMENT, **pipes)
    bench.running.enter_context(watcher)
    bench.running.callback(watcher.terminate)

    def trial() -> float:
        shutil.copyfile(photograph, camera / f"{time.time_ns()}.jpg")
        return seconds(watcher.stdout.readline)

    trial()  # it has started once this returns
    return trial
