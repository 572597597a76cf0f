"""The DICOM node: it receives, analyses and sends in threads that meet only in the queue."""

import ssl
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from oculi.core.parallel import MOST_THREADS, usable_cores
from oculi.pacs.analysis import Analyser
from oculi.pacs.logs import describe, log
from oculi.pacs.peers import Caller, Destination, address_to_bind
from oculi.pacs.queue import Queue
from oculi.pacs.receiver import Receiver
from oculi.pacs.sender import Sender
from oculi.pacs.tls import ClientContext
from oculi.pipeline.predictor import Predictor


@contextmanager
def running_node(
    predictor: Predictor,
    folder: Path,
    pacs: Destination,
    *,
    title: str,
    host: str,
    port: int,
    callers: Sequence[Caller] = (),
    skipped: Collection[str] = (),
    moved_from: Destination | None = None,
    receiving_tls: ssl.SSLContext | None = None,
    sending_tls: ClientContext | None = None,
) -> Iterator[int]:
    """Run a node on the queue in `folder`, and give its port.

    The arguments are the options of `oculi listen`. On leaving, the node finishes the work in hand.

        pacs = Destination.parse("ARCHIVE@127.0.0.1:4242")
        with running_node(oculi.load(), folder, pacs, title="OCULI", host="::1", port=0) as port:
            input(f"Listening on port {port}. Press Enter to stop.")
    """
    address = address_to_bind(host, callers)
    stopping = threading.Event()
    with ExitStack() as stack:
        queue = stack.enter_context(closing(Queue(folder, pacs, moved_from=moved_from)))
        log.info(
            "The queue holds %d images to analyse, %d results to deliver and %d failed images",
            *queue.counts(),
        )
        sender = Sender(queue, title=title, tls=sending_tls, skipped=skipped, stopping=stopping)
        receiver = Receiver(
            queue, title=title, address=address, port=port, callers=callers, tls=receiving_tls
        )
        analyser = Analyser(queue, predictor)
        jobs = [(analyser.analyse_next, queue.has_images)] * min(usable_cores(), MOST_THREADS)
        jobs.append((sender.deliver_due, queue.has_results))
        for step, has_work in jobs:
            worker = threading.Thread(target=_repeat, args=(step, has_work, stopping), daemon=True)
            worker.start()
            stack.callback(worker.join)
            stack.callback(has_work.set)
        stack.callback(stopping.set)
        stack.callback(receiver.close)
        receives, sends = (
            "by TLS" if tls else "unencrypted" for tls in (receiving_tls, sending_tls)
        )
        log.info("Images arrive %s, and results leave %s", receives, sends)
        log.info(
            "Listening as %s on %s, port %d. Results go to %s", title, address, receiver.port, pacs
        )
        yield receiver.port


def _repeat(step: Callable[[], bool], has_work: threading.Event, stopping: threading.Event) -> None:
    """Run `step`, which returns whether it found work, until the node stops.

    No error ends the loop, or the node would go on taking images and answer none.
    """
    while not stopping.is_set():
        has_work.clear()
        try:
            if not step():
                has_work.wait(1)
        except Exception as error:
            log.error("Work is held up, and will be tried again: %s", describe(error))
            stopping.wait(5)
