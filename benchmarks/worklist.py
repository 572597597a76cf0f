"""How large a worklist gets, and how long Chromium takes to open it.

    python benchmarks/worklist.py [PATIENTS...]

Each patient has two records, which are copies of the example photograph's, with its overlay.
"""

import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

import oculi
from oculi.example import PHOTOGRAPH
from oculi.reports.explanation import model_note
from oculi.reports.overlay import draw_overlay, encode_jpeg
from oculi.reports.worklist import Worklist

OPENINGS = 3
AFTER_THE_NEXT_PAINT = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def write_worklist(predictor: oculi.Predictor, patients: int, folder: Path) -> Path:
    policy = predictor.spec.policy
    examination = predictor.examine(PHOTOGRAPH)
    overlay = encode_jpeg(draw_overlay(examination, policy))
    worklist = Worklist(folder, policy)
    for number in range(patients):
        records = [
            replace(examination.record, input=f"{number}_{eye}.jpg", patient=str(number), eye=eye)
            for eye in ("OD", "OS")
        ]
        overlays = {id(record): record.input for record in records}
        for name in overlays.values() if number < 1000 else ():
            # A browser decodes identical pictures only once, so each gets its own last bytes.
            (folder / name).write_bytes(overlay + name.encode())
        [answer] = predictor.by_patient(records)
        worklist.add(answer, overlays)
    page = folder / "report.html"
    page.write_text("".join(worklist.render(model_note(predictor))), encoding="utf-8")
    return page


def main() -> None:
    predictor = oculi.load()
    print("| Patients | Page | Opens in, slowest of three |\n|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for patients in map(int, sys.argv[1:] or [1000, 50_000]):
            with tempfile.TemporaryDirectory() as folder:
                path = write_worklist(predictor, patients, Path(folder))
                seconds = []
                for _ in range(OPENINGS):
                    page = browser.new_page()
                    start = time.perf_counter()
                    page.goto(path.as_uri())
                    page.evaluate(AFTER_THE_NEXT_PAINT)
                    seconds.append(time.perf_counter() - start)
                    page.close()
                megabytes = path.stat().st_size / 1e6
            print(f"| {patients:,} | {megabytes:.0f} MB | {max(seconds):.1f} s |")


if __name__ == "__main__":
    main()
