"""Start or join Ray, with everything that reports or probes switched off. Import Ray only through this module."""

import os

# Read as Ray loads, and inherited by the processes that it starts.
os.environ.update(
    RAY_USAGE_STATS_ENABLED="0",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on Linux too: use loopback, and ask no route to a public DNS server
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",  # under `uv run`, Ray would upload the current folder
)

import logging
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import ray
import ray.data

from oculi.core.errors import OculiError
from oculi.core.parallel import usable_cores

LOCAL = "local"
_OBJECT_STORE_BYTES = 256 * 2**20  # it holds the models, paths and records, never pixels


@contextmanager
def ray_session(address: str) -> Iterator[None]:
    """`address` is LOCAL for a Ray that lives as long as the session, or a running cluster's HOST:PORT, or "auto"."""
    options = _local_options() if address == LOCAL else {}
    # Ray has no setting for these three.
    with (
        # It starts even with no dashboard, and asks clouds' metadata hosts even with usage reporting off.
        mock.patch("ray._private.node.Node.start_api_server"),
        # The command line, with its file names, would be kept in the cluster's table of jobs.
        mock.patch("ray._private.utils.get_entrypoint_name", return_value="oculi predict"),
        # Notices, such as a worker's death, would fall among the records on standard output.
        mock.patch("ray._private.worker.print_to_stdstream", _print_notice),
    ):
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise OculiError(f"Ray ({address}): {' '.join(str(error).split())}") from None
        try:
            logging.getLogger("ray.data").setLevel(logging.CRITICAL)
            context = ray.data.DataContext.get_current()
            context.enable_progress_bars = False
            context.execution_options.preserve_order = True
            yield
        finally:
            ray.shutdown()


def _print_notice(notice: dict[str, Any], ignore_prefix: bool) -> None:
    print("Ray:", *notice["lines"], file=sys.stderr)


def _local_options() -> dict[str, Any]:
    # Ray runs whatever code reaches its ports, and this machine's other users can reach loopback.
    os.environ["RAY_AUTH_MODE"] = "token"
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    return {
        "num_cpus": usable_cores(),
        "resources": {"TPU": 0},  # describing a TPU means asking a metadata host
        "object_store_memory": _OBJECT_STORE_BYTES,
        "include_dashboard": False,
    }
