import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from picture_files import huge_png

from oculi.io.budget import Budget

READ_TWICE_AT_ONCE = """
import re, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from oculi.io.photograph import read_photograph
with ThreadPoolExecutor(2) as threads:
    list(threads.map(lambda _: read_photograph(sys.argv[1], short_side=400), range(2)))
print(re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_two_pictures_at_the_limit_take_the_memory_of_one(tmp_path):
    (tmp_path / "a.png").write_bytes(huge_png(9950))  # 396 MB when decoded
    command = [sys.executable, "-c", READ_TWICE_AT_ONCE, tmp_path / "a.png"]
    kilobytes = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    assert int(kilobytes) < 650_000


def test_work_shares_the_budget_and_never_passes_it():
    budget = Budget(10)
    together = threading.Barrier(2)
    running = []

    def work(cost):
        with budget.reserve(cost):
            running.append(cost)
            if cost == 5:
                together.wait(timeout=30)
            seen = list(running)
            running.remove(cost)
        return len(seen) == 1 or sum(seen) <= 10

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, [5, 5]))
        assert all(threads.map(work, [7, 3, 50, 6, 1] * 40))


def test_a_failure_gives_its_share_back():
    budget = Budget(1)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError), budget.reserve(1):
            _ = 1 / 0
