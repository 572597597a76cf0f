"""What the accuracy benchmarks share: their options, and a table of counts with intervals."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from scipy.stats import binomtest

from oculi import Record

EDEMA = "edema"
FLAT = "no_swelling"
PSEUDO = "pseudopapilledema"


def parse_options(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="disc-edema")
    parser.add_argument("--locator", help="default: the model's own")
    parser.add_argument("--split", choices=("val", "test"), default="val")
    return parser.parse_args()


def print_heading() -> None:
    print("| Measure | Count | Share | 95% interval |\n|---|---|---|---|")


def print_count(name: str, outcomes: Iterable[bool]) -> None:
    """One row of the table, with Wilson's interval. Nothing is printed for no outcomes."""
    outcomes = list(outcomes)
    hits = int(sum(outcomes))
    total = len(outcomes)
    if total:
        low, high = binomtest(hits, total).proportion_ci(method="wilson")
        interval = f"{100 * low:.1f} to {100 * high:.1f}"
        print(f"| {name} | {hits} of {total} | {hits / total:.1%} | {interval} |", flush=True)


def is_cleared(record: Record) -> bool:
    return record.triage == "routine"


def is_edema(record: Record) -> bool:
    return record.label == EDEMA
