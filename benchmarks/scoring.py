"""Time and memory to score random answers in three classes, with every interval.

python benchmarks/scoring.py 100000
"""

import argparse
import time
import tracemalloc

import numpy as np

from oculi.evaluation.intervals import score
from oculi.evaluation.outcomes import Outcomes


def random_outcomes(cases: int) -> Outcomes:
    """Two cases for each patient."""
    random = np.random.default_rng(0)
    probabilities = random.dirichlet([1, 1, 1], cases)
    return Outcomes(
        classes=["a", "b", "c"],
        truth=random.integers(3, size=cases),
        answer=probabilities.argmax(1),
        probabilities=probabilities,
        confident=probabilities.max(1) > 0.9,
        triage=random.integers(4, size=cases),
        patient=np.arange(cases) // 2,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int)
    outcomes = random_outcomes(parser.parse_args().cases)
    tracemalloc.start()
    start = time.process_time()
    score(outcomes)
    seconds = time.process_time() - start
    peak = tracemalloc.get_traced_memory()[1]
    print(f"{len(outcomes):,} answers: {seconds:.1f} s of CPU, and {peak / 1e6:.0f} MB at the peak")


if __name__ == "__main__":
    main()
