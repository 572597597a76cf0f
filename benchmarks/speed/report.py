"""The results as Markdown, JSON and a plot."""

import json
import platform
import re
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from PIL import Image

from benchmarks.speed.bench import Bench, Result
from benchmarks.speed.contenders import cores

FORMAT_VERSION = 1


def describe_run(bench: Bench) -> dict[str, Any]:
    """An ungradable photograph is less work, so the number that Oculi grades is reported too."""
    import oculi

    predictor, info = oculi.load(), Path("/proc/cpuinfo")
    processor = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    megapixels = [
        Image.open(path).width * Image.open(path).height / 1e6 for path in bench.photographs
    ]
    return {
        "processor": processor[1] if processor else platform.machine(),
        "cores": cores(),
        "model": predictor.model_id,
        "versions": {name: version(name) for name in ("oculi", "onnxruntime", "torch")},
        "photographs": len(megapixels),
        "graded": sum(
            record.label is not None for record in predictor.predict_many(bench.photographs)
        ),
        "megapixels": [round(min(megapixels), 1), round(max(megapixels), 1)],
        "scale": bench.scale,
    }


def write_report(folder: Path, run: dict[str, Any], results: list[Result]) -> str:
    """Returns the Markdown."""
    smallest, largest = run["megapixels"]
    caption = (
        f"{run['cores']} cores of {run['processor']}. The first set has {run['photographs']} "
        f"photographs of {smallest} to {largest} megapixels, {run['graded']} of them gradable."
    )
    lines = [
        caption,
        "",
        "| Measure | Contender | Median | Range | Against |",
        "|---|---|---:|---:|---|",
    ]
    for result in results:
        rivals = [
            other
            for other in results
            if other.measure == result.measure and other.is_rival > result.is_rival
        ]
        against = "; ".join(f"{result.median / other.median:.2f}x" for other in rivals)
        spread = (
            f"{min(result.rounds):.1f} to {max(result.rounds):.1f}"
            if len(result.rounds) > 1
            else ""
        )
        measure = f"{result.measure} ({result.unit})"
        cells = [measure, result.contender, f"{result.median:.1f}", spread, against]
        lines.append(f"| {' | '.join(cells)} |")
    table = "\n".join(lines)
    rows = [asdict(result) | {"median": result.median} for result in results]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "speed.md").write_text(table + "\n", encoding="utf-8")
    content = {"format_version": FORMAT_VERSION, **run, "results": rows}
    (folder / "speed.json").write_text(json.dumps(content, indent=2), encoding="utf-8")
    plot(folder / "speed.png", caption, results)
    return table


def plot(path: Path, caption: str, results: list[Result]) -> None:
    """A panel for each unit. Oculi is blue and its rivals grey; whiskers span the rounds."""
    from matplotlib.figure import Figure

    units = dict.fromkeys(result.unit for result in results)
    panels = [[result for result in results if result.unit == unit] for unit in units]
    figure = Figure(
        figsize=(9, 0.8 + 0.28 * len(results) + 0.6 * len(panels)), layout="constrained"
    )
    grid = figure.subplots(
        len(panels), squeeze=False, height_ratios=[len(panel) for panel in panels]
    )
    for axes, panel in zip(grid[:, 0], panels, strict=True):
        medians = [result.median for result in panel]
        whiskers = [
            [abs(end(result.rounds) - result.median) for result in panel] for end in (min, max)
        ]
        colours = ["#a3a9b0" if result.is_rival else "#2a6fb0" for result in panel]
        bars = axes.barh(
            range(len(panel)), medians, xerr=whiskers, color=colours, error_kw={"linewidth": 0.8}
        )
        axes.bar_label(bars, [f"{median:.1f}" for median in medians], padding=4, fontsize=9)
        axes.set_yticks(
            range(len(panel)),
            [f"{result.measure}: {result.contender}" for result in panel],
            fontsize=9,
        )
        axes.set_xlabel(
            f"{panel[0].unit} ({'more' if ' a second' in panel[0].unit else 'less'} is better)",
            fontsize=9,
        )
        axes.set_ylim(len(panel) - 0.4, -0.6)
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"Oculi in blue, rivals in grey.\n{caption}", fontsize=9)
    figure.savefig(path, dpi=120)
