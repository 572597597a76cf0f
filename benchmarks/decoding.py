"""The time to read a photograph in each format, and the memory that the largest one takes.

    python benchmarks/decoding.py

Exits with 1 if the command or the server passes its bound of memory. Needs Linux.
"""

import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import imagecodecs
import numpy as np
from PIL import Image

from oculi.example import PHOTOGRAPH
from oculi.io.photograph import read_photograph

SIDE = 3456
"""12 megapixels."""
LARGEST_SIDE = 9950
SHORT_SIDE = 400
COMMAND_BOUND_MB = 900
SERVER_BOUND_MB = 1500

OCULI = [sys.executable, "-m", "oculi"]
PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def time_formats(folder: Path) -> None:
    image = Image.open(PHOTOGRAPH).resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    image.save(folder / "JPEG", "JPEG", quality=92)
    image.save(folder / "PNG", "PNG", compress_level=3)
    image.save(folder / "TIFF", "TIFF")
    image.save(folder / "TIFF, LZW", "TIFF", compression="tiff_lzw")
    deep = np.asarray(image) * np.uint16(257)
    (folder / "PNG, 16 bits").write_bytes(imagecodecs.png_encode(deep, level=3))
    for path in sorted(folder.iterdir()):
        seconds = min(processor_time(path) for _ in range(5))
        print(f"{path.name}: {1000 * seconds:.0f} ms")


def processor_time(path: Path) -> float:
    start = time.process_time()
    read_photograph(path, short_side=SHORT_SIDE)
    return time.process_time() - start


def save_largest(path: Path) -> None:
    """The example photograph as an RGBA PNG of 99 megapixels."""
    size = (LARGEST_SIDE, LARGEST_SIDE)
    image = Image.open(PHOTOGRAPH).convert("RGBA").resize(size, Image.Resampling.NEAREST)
    image.save(path, "PNG", compress_level=3)


def peak_of_command(path: Path) -> float:
    command = [*OCULI, "predict", str(path), "--out", str(path.with_name("results"))]
    output = subprocess.check_output([sys.executable, "-c", PRINT_PEAK, *command])
    return int(output) / 1000


def peak_of_server(path: Path) -> float:
    """While it answers two uploads at once."""
    command = [*OCULI, "serve", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]

            def upload(_: int) -> None:
                files = {"image": path.read_bytes()}
                answer = httpx.post(f"{address}/v1/predict", files=files, timeout=120)
                assert answer.json()["label"], answer.text

            with ThreadPoolExecutor(2) as threads:
                list(threads.map(upload, range(2)))
            status = Path(f"/proc/{server.pid}/status").read_text()
            return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1000
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        time_formats(Path(folder))
        largest = Path(folder) / "largest.png"
        save_largest(largest)
        command_mb = peak_of_command(largest)
        server_mb = peak_of_server(largest)
    print(f"99 megapixels through oculi predict --out: {command_mb:.0f} MB")
    print(f"Two at once through oculi serve: {server_mb:.0f} MB")
    sys.exit(command_mb > COMMAND_BOUND_MB or server_mb > SERVER_BOUND_MB)


if __name__ == "__main__":
    main()
