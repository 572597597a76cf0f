"""Many clients at once against `oculi serve`, a tenth of their files broken.

    python benchmarks/server_load.py [--clients 16] [--requests 1000]

Each answer must be the record that the library gives for that very file. Exits with 1 if one is
not, or if the server's memory grows. Needs `ps`.
"""

import argparse
import io
import json
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np
from PIL import Image

import oculi
from oculi.example import PHOTOGRAPH

GROWTH_ALLOWED = 0.1


def make_files(count: int) -> tuple[list[bytes], list[bytes]]:
    """Photographs of different sizes, so that no two have one answer, and broken files."""
    good = []
    for side in np.linspace(600, 2000, count).astype(int):
        file = io.BytesIO()
        Image.open(PHOTOGRAPH).resize((side, side)).save(file, "JPEG", quality=97)
        good.append(file.getvalue())
    noise = np.random.default_rng(0).bytes(1_500_000)
    return good, [
        b"",
        b"not a picture",
        noise,
        good[-1][: len(good[-1]) // 2],
        bytes(128) + b"DICM" + noise[:999],
    ]


@contextmanager
def running_server() -> Iterator[tuple[str, int]]:
    """The server's address and process id. It must print no more: no file name, no traceback."""
    command = [sys.executable, "-m", "oculi", "serve", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        greeting, printed = process.stdout.readline(), []
        reader = threading.Thread(target=lambda: printed.extend(process.stdout))
        reader.start()
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", greeting)
            if address:
                yield address[0], process.pid
        finally:
            process.terminate()
            reader.join()
    if printed or not address:
        sys.exit(f"The server printed: {greeting}{''.join(printed)}")


def resident_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024 / 1e6


def measure(clients: int, requests: int) -> dict:
    good, broken = make_files(min(requests // 10, 37))
    predictor = oculi.load()
    records = {content: predictor.predict(content).to_dict() for content in good + broken}
    assert len({json.dumps(records[content]) for content in good}) == len(good)
    memory: list[list[float]] = [[] for _ in range(5)]

    with (
        running_server() as (url, pid),
        httpx.Client(base_url=url, timeout=600, trust_env=False) as client,
    ):

        def call(number: int) -> tuple[int, bool]:
            content = (
                broken[number // 10 % len(broken)] if number % 10 == 9 else good[number % len(good)]
            )
            name, for_page = f"patient {number}.jpg", number % 3 == 0
            response = client.post(
                "/page/card" if for_page else "/v1/predict", files={"image": (name, content)}
            )
            if number % max(requests // 50, 1) == 0:
                memory[5 * number // requests].append(resident_mb(pid))
            expected = records[content] | {"input": name}
            if response.status_code != (
                422 if expected["status"] == "error" and not for_page else 200
            ):
                return response.status_code, False
            return response.status_code, (
                response.json()["record"] if for_page else response.json()
            ) == expected

        started = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            answers = list(pool.map(call, range(requests)))
        seconds = time.perf_counter() - started

    return {
        "statuses": Counter(status for status, _ in answers),
        "wrong_answers": sum(not is_right for _, is_right in answers),
        "peak_mb_in_each_fifth": [round(max(samples)) for samples in memory],
        "requests_a_second": round(requests / seconds, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--requests", type=int, default=1000)
    result = measure(**vars(parser.parse_args()))
    print(json.dumps(result))
    peaks = result["peak_mb_in_each_fifth"]
    sys.exit(result["wrong_answers"] > 0 or peaks[-1] > (1 + GROWTH_ALLOWED) * max(peaks[:2]))


if __name__ == "__main__":
    main()
