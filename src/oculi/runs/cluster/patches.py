"""All that touches Ray's private names: three leaks that Ray has no setting for.

If a release of Ray renames one, patching raises, so Ray never starts without these.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock


@contextmanager
def patched_ray() -> Iterator[None]:
    with (
        # It starts even with no dashboard, and asks clouds' metadata hosts where it is running.
        mock.patch("ray._private.node.Node.start_api_server"),
        # The command line, with its file names, would be kept in the cluster's table of jobs.
        mock.patch("ray._private.utils.get_entrypoint_name", return_value="oculi predict"),
        # Notices, such as a worker's death, would fall among the records on standard output.
        mock.patch("ray._private.worker.print_to_stdstream", _print_notice),
    ):
        yield


def _print_notice(notice: dict[str, Any], ignore_prefix: bool) -> None:
    print("Ray:", *notice["lines"], file=sys.stderr)
