"""`oculi serve`: the web page and the HTTP API."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from oculi.cli import options
from oculi.extras import needs_extra


def command(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="Any but loopback needs a token in the variable OCULI_TOKEN."
        ),
    ] = "127.0.0.1",
    model: options.Model = "disc-edema",
    locator: options.Locator = None,
    threshold: options.Threshold = None,
    max_upload: Annotated[
        int | None,
        typer.Option(
            metavar="MB", min=1, help="The largest request. Default: 256, or 512 with volumes."
        ),
    ] = None,
    max_queue: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most requests held at once.")
    ] = 64,
    upload_timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, help="The longest that one upload may take.")
    ] = 600,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Speak HTTPS, with this PEM certificate.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its private key, if in a file of its own.")
    ] = None,
) -> None:
    """Serve the web page and the HTTP API."""
    with needs_extra("serve"):
        import python_multipart  # noqa: F401  (Starlette would miss it only at the first upload)

        from oculi.web.intake import MB, Limits
        from oculi.web.server import Server
    from oculi.pipeline.predictor import load

    predictor = load(model, locator=locator, threshold=threshold)
    max_upload = max_upload or (512 if predictor.takes_volume else 256)
    server = Server(
        predictor,
        host=host,
        port=port,
        token=os.environ.get("OCULI_TOKEN") or None,
        limits=Limits(upload=max_upload * MB, queue=max_queue, deadline=upload_timeout),
        certificate=tls_cert,
        key=tls_key,
    )
    print(f"Oculi is at {server.url} (Ctrl+C stops it)", file=sys.stderr, flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        server.start()
