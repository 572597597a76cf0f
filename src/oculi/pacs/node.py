"""The DICOM node: a receiver, an analyst and a courier, which meet only in the queue."""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from oculi.pacs.analysis import analyse_next
from oculi.pacs.delivery import Courier
from oculi.pacs.logs import describe, log
from oculi.pacs.peers import Caller, Destination, address_to_bind
from oculi.pacs.queue import Queue
from oculi.pacs.receiver import Receiver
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
) -> Iterator[int]:
    """Run a node on the queue in `folder`, and give its port. On leaving, it finishes the image and object in hand."""
    address, stopping = address_to_bind(host, callers), threading.Event()
    with ExitStack() as stack:
        queue = stack.enter_context(closing(Queue(folder)))
        log.info(
            "The queue holds %d images to analyse, %d results to deliver and %d failed images",
            *queue.counts(),
        )
        receiver = Receiver(queue, title=title, address=address, port=port, callers=callers)
        courier = Courier(queue, pacs, title=title, skipped=skipped, stopping=stopping)
        jobs = {
            queue.has_images: lambda: analyse_next(queue, predictor),
            queue.has_results: courier.deliver_due,
        }
        for has_work, step in jobs.items():
            worker = threading.Thread(target=_repeat, args=(step, has_work, stopping), daemon=True)
            worker.start()
            stack.callback(worker.join)
            stack.callback(has_work.set)
        stack.callback(stopping.set)
        stack.callback(receiver.close)
        log.info(
            "Listening as %s on %s, port %d. Results go to %s", title, address, receiver.port, pacs
        )
        yield receiver.port


def _repeat(step: Callable[[], bool], has_work: threading.Event, stopping: threading.Event) -> None:
    """`step` returns whether it found work. No error ends the loop: the node would take images and answer none."""
    while not stopping.is_set():
        has_work.clear()
        try:
            if not step():
                has_work.wait(1)
        except Exception as error:
            log.error("Work is held up, and will be tried again: %s", describe(error))
            stopping.wait(5)
