"""Each way to get answers for photographs. Making a trial starts its contender and warms it up."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.speed.bench import ENVIRONMENT, Bench, Trial, Worker, rate
from benchmarks.speed.files import as_dicom

OCULI = [Path(sys.executable).with_name("oculi")]
PEER = "Ultralytics, a process a core"


def cores() -> int:
    from oculi.core.parallel import usable_cores

    return usable_cores()


def through(workers: list[Worker], paths: list[Path]) -> Trial:
    """Each worker gets an equal run of the paths, and so of every photograph."""
    count = len(workers)

    def work(paths: list[Path]) -> None:
        for number, worker in enumerate(workers):
            worker.begin(paths[number * len(paths) // count : (number + 1) * len(paths) // count])
        for worker in workers:
            worker.wait()

    work(paths[:3] * count)
    return rate(len(paths), lambda: work(paths))


def peer(bench: Bench) -> list[Worker]:
    python = bench.peers / "bin/python"
    folder = bench.scratch / "peers"
    if not folder.exists():
        folder.mkdir()
        exporter = bench.worker("peers", "export", folder, python=python)
        exporter.do(None)
        exporter.process.communicate()
    return [bench.worker("peers", "predict", folder, python=python) for _ in range(cores())]


def run(*command: object) -> str:
    result = subprocess.run(
        list(map(str, command)), env=ENVIRONMENT, capture_output=True, text=True
    )
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} ended with {result.returncode}:\n{result.stderr}")
    return result.stdout


def command(bench: Bench, count: int, *arguments: object, out: bool = True) -> Trial:
    """From the command's start to its end, into a new folder so that nothing is resumed."""

    def trial() -> float:
        folder = bench.folder()
        figure = rate(count, lambda: run(*OCULI, *arguments, *(("--out", folder) if out else ())))()
        shutil.rmtree(folder)
        return figure

    return trial


def predict(bench: Bench, paths: list[Path], *options: str, out: bool = True) -> Trial:
    return command(
        bench, len(paths), "predict", paths[0].parent, "--format", "jsonl", *options, out=out
    )


def answer_times(path: Path, *options: object) -> list[float]:
    """Seconds from the command's start to each row of its table."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    started = time.perf_counter()
    with subprocess.Popen(
        [*OCULI, "predict", path, *options], env=ENVIRONMENT, text=True, **pipes
    ) as process:
        times = [time.perf_counter() - started for line in process.stdout if str(path) in line]
        messages = process.stderr.read()
    if process.returncode:
        sys.exit(f"oculi predict ended with {process.returncode}:\n{messages}")
    return times


def server(bench: Bench) -> Callable[[str, Path], None]:
    """A function that posts a photograph to a route of `oculi serve`."""
    import httpx

    from benchmarks.server_load import running_server

    url, _ = bench.running.enter_context(running_server())
    client = bench.running.enter_context(httpx.Client(base_url=url, timeout=600, trust_env=False))

    def post(route: str, path: Path) -> None:
        client.post(route, files={"image": (path.name, path.read_bytes())}).raise_for_status()

    for route in ("/v1/predict", "/page/card") * 2:
        post(route, bench.photographs[0])
    return post


def many_clients(bench: Bench, paths: list[Path]) -> Trial:
    post, pool = server(bench), bench.running.enter_context(ThreadPoolExecutor(2 * cores()))
    return rate(len(paths), lambda: list(pool.map(lambda path: post("/v1/predict", path), paths)))


def dicom_node(bench: Bench, paths: list[Path]) -> Trial:
    """Until the PACS holds every result. The camera and the PACS share the machine."""
    from pacs.rig import ONE_SET, NodeProcess, Pacs, call, wait_for
    from pydicom.uid import generate_uid

    pacs = bench.running.enter_context(closing(Pacs().come_up()))
    node = bench.running.enter_context(NodeProcess(bench.folder(), pacs.address))
    made = {source: as_dicom(source) for source in {path.resolve() for path in paths}}
    images = [made[path.resolve()] for path in paths]

    def work(images: list) -> None:
        pacs.deliveries.clear()
        with call(
            node.port, [(images[0].SOPClassUID, images[0].file_meta.TransferSyntaxUID)]
        ) as association:
            for image in images:
                image.SOPInstanceUID = image.file_meta.MediaStorageSOPInstanceUID = generate_uid()
                assert association.send_c_store(image).Status == 0, node.log()
        wait_for(lambda: len(pacs.deliveries) >= len(ONE_SET) * len(images))

    work(images[:2])
    return rate(len(images), lambda: work(images))
