"""`oculi listen`: the DICOM node."""

import signal
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oculi.cli import options
from oculi.core.errors import OculiError
from oculi.extras import needs_extra


class Kind(StrEnum):
    pdf = "pdf"
    overlay = "overlay"
    sr = "sr"


class Direction(StrEnum):
    receive = "receive"
    send = "send"


def command(
    pacs: Annotated[
        str, typer.Option(metavar="TITLE@HOST:PORT", help="The PACS that results are sent to.")
    ],
    queue: Annotated[
        Path,
        typer.Option(metavar="DIR", help="Where images wait until their results are delivered."),
    ],
    moved_from: Annotated[
        str | None,
        typer.Option(
            metavar="TITLE@HOST:PORT",
            help="The PACS's old address, if the queue was last used with that one.",
        ),
    ] = None,
    title: Annotated[str, typer.Option(metavar="AE_TITLE", help="This node's AE title.")] = "OCULI",
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="The address to listen on. Any but loopback needs --allow."
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free port.")
    ] = 11112,
    allow: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TITLE@IP_ADDRESS",
            help="A caller that may send, such as CAMERA@10.0.0.7. Repeatable.",
        ),
    ] = None,
    tls_cert: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Receive and send by TLS, with this PEM certificate."),
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its private key, if in a file of its own.")
    ] = None,
    tls_ca: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Who must have signed the callers' and PACS's certificates."
        ),
    ] = None,
    plain: Annotated[
        Direction | None,
        typer.Option(help="With --tls-cert, a direction that goes without TLS."),
    ] = None,
    skip: Annotated[
        list[Kind] | None,
        typer.Option(help="A kind of result that the PACS does not take. Repeatable."),
    ] = None,
    model: options.Model = "disc-edema",
    locator: options.Locator = None,
    threshold: options.Threshold = None,
) -> None:
    """Run a DICOM node: receive photographs, and send their results to a PACS."""
    from oculi.pacs.peers import Caller, Destination, address_to_bind, check_title
    from oculi.pacs.tls import client_context, server_context

    destination = Destination.parse(pacs)
    old_destination = Destination.parse(moved_from) if moved_from else None
    callers = [Caller.parse(text) for text in allow or ()]
    title = check_title(title)
    host = address_to_bind(host, callers)
    skipped = set(skip or ())
    if skipped == set(Kind):
        raise OculiError("With every kind of result skipped, nothing would be sent.")
    receiving_tls = None
    sending_tls = None
    if tls_cert and tls_ca:
        if plain != Direction.receive:
            receiving_tls = server_context(tls_cert, tls_key, tls_ca)
        if plain != Direction.send:
            sending_tls = client_context(tls_cert, tls_key, tls_ca)
    elif tls_cert or tls_key or tls_ca or plain:
        raise OculiError("TLS needs both --tls-cert and --tls-ca.")
    with needs_extra("pacs"):
        from oculi.pacs.node import running_node
    from oculi.core.record import DISCLAIMER
    from oculi.pacs.logs import log, log_to_standard_error
    from oculi.pipeline.predictor import load

    predictor = load(model, locator=locator, threshold=threshold)
    log_to_standard_error()
    log.info("%s Model: %s", DISCLAIMER, predictor.model_id)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    node = running_node(
        predictor,
        queue,
        destination,
        title=title,
        host=host,
        port=port,
        callers=callers,
        skipped=skipped,
        moved_from=old_destination,
        receiving_tls=receiving_tls,
        sending_tls=sending_tls,
    )
    with suppress(KeyboardInterrupt), node:
        while True:
            time.sleep(1)
    log.info("Stopped. What is left in the queue is taken up at the next start")
