"""What happens around `oculi predict --ray`.

It runs in namespaces of its own, so every process in sight is the test's.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

SMALL_WINDOWS = """
from oculi.cli.main import main
from oculi.runs.cluster import executor
executor.WINDOW = 70
main()
"""


def is_at_work(process):
    return (process / "cmdline").read_bytes().startswith(b"ray::Map")


def kill_a_worker():
    """Stopped first, so that it is certain to die in the middle of a task."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if is_at_work(process):
                os.kill(int(process.name), signal.SIGSTOP)
                time.sleep(0.1)
                is_caught = is_at_work(process)
                os.kill(int(process.name), signal.SIGKILL if is_caught else signal.SIGCONT)
                if is_caught:
                    return True
    return False


def lose_a_worker(*arguments):
    """Once answers have begun to arrive."""
    command = subprocess.Popen([sys.executable, "-c", SMALL_WINDOWS, "predict", *arguments])
    table = Path("out/results.csv")
    while not (table.exists() and table.read_bytes().count(b"\n") > 1 and kill_a_worker()):
        assert command.poll() is None, "the run ended before it lost a worker"
        time.sleep(0.02)
    return command.wait()


def join_a_cluster(*arguments):
    """The cluster's processes start in another folder than the command does."""
    from oculi.runs.cluster.session import LOCAL, ray, ray_session

    here = Path.cwd()
    os.chdir("/")
    with ray_session(LOCAL):
        address = ray.get_runtime_context().gcs_address
        status = subprocess.call(
            [sys.executable, "-m", "oculi", "predict", "--ray", address, *arguments], cwd=here
        )
        assert len(ray._private.state.jobs()) == 2, "the command did not use this cluster"
    with suppress(ray.exceptions.RaySystemError):
        ray.put("as a thread that outlives the session might")
    assert not ray.is_initialized(), "Ray started again by itself"
    return status


if __name__ == "__main__":
    sys.exit(globals()[sys.argv[1]](*sys.argv[2:]))
