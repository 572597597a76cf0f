"""Start or join Ray, with all that reports or probes switched off. Import Ray only from here."""

import os

# Read as Ray loads, and inherited by the processes that it starts.
os.environ.update(
    RAY_USAGE_STATS_ENABLED="0",
    # On Linux too, this makes Ray use loopback and ask no route to a public DNS server.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    # Otherwise a thread that outlives a session starts a new Ray, with none of these precautions.
    RAY_ENABLE_AUTO_CONNECT="0",
    # Under `uv run`, Ray would upload the current folder.
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
)

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray
import ray.data

from oculi.core.errors import OculiError
from oculi.core.parallel import usable_cores
from oculi.runs.cluster.patches import patched_ray

LOCAL = "local"
_OBJECT_STORE_BYTES = 256 * 2**20  # it holds the models, paths and records, never pixels


@contextmanager
def ray_session(address: str) -> Iterator[None]:
    """`address` is a running cluster's HOST:PORT, "auto", or LOCAL for a Ray that ends with it."""
    options = _local_options() if address == LOCAL else {}
    with patched_ray():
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
