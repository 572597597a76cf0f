"""The storage SCU: offer each result to the PACS until it takes it."""

import threading
from collections.abc import Collection, Iterator
from itertools import islice

from pydicom import dcmread, uid
from pynetdicom import Association
from pynetdicom.status import code_to_category

from oculi.pacs.logs import describe, log
from oculi.pacs.network import TUNE_SOCKET, application_entity
from oculi.pacs.queue import Queue, QueuedResult
from oculi.pacs.results import SOP_CLASSES
from oculi.pacs.tls import ClientContext

RESULTS_PER_ASSOCIATION = 90
SECONDS_TO_LINGER = 0.25
LONGEST_WAIT_FOR_PACS = 30
"""Seconds. Each wait starts at one and doubles."""
LONGEST_WAIT_AFTER_REFUSAL = 900
FAILED_CALLS_PER_WARNING = 20
ALREADY_STORED = 0x0111


class Sender:
    """Sends a queue's results, all but the `skipped` kinds, to the PACS that it belongs to."""

    def __init__(
        self,
        queue: Queue,
        *,
        title: str,
        tls: ClientContext | None,
        skipped: Collection[str],
        stopping: threading.Event,
    ) -> None:
        self._queue = queue
        self._tls = tls
        self._skipped = skipped
        self._stopping = stopping
        self._failed_calls = 0
        self._entity = application_entity(title)
        for kind, sop_class in SOP_CLASSES.items():
            if kind not in skipped:
                # A context for each syntax, or the PACS may pick the one that needs recoding.
                self._entity.add_requested_context(sop_class, uid.ExplicitVRLittleEndian)
                self._entity.add_requested_context(sop_class, uid.ImplicitVRLittleEndian)

    def deliver_due(self) -> bool:
        """Send one association's worth of results. Returns whether any was due."""
        if not self._queue.due_results(1):
            return False
        association = self._call()
        if association is None:
            self._stopping.wait(_backoff(self._failed_calls - 1, LONGEST_WAIT_FOR_PACS))
            return True
        try:
            for result in islice(self._coming_results(), RESULTS_PER_ASSOCIATION):
                if self._stopping.is_set() or not association.is_established:
                    break
                self._deliver(association, result)
        finally:
            association.release()
        return True

    def _coming_results(self) -> Iterator[QueuedResult]:
        """Those that are due, and those that follow soon enough to spare another call."""
        while not self._stopping.is_set():
            self._queue.has_results.clear()
            results = self._queue.due_results(RESULTS_PER_ASSOCIATION)
            if not results and not self._queue.has_results.wait(SECONDS_TO_LINGER):
                return
            yield from results

    def _call(self) -> Association | None:
        pacs = self._queue.destination
        if self._tls:
            self._tls.failure = None
        try:
            association = self._entity.associate(
                pacs.host,
                pacs.port,
                ae_title=pacs.title,
                tls_args=(self._tls, pacs.host) if self._tls else None,
                evt_handlers=[TUNE_SOCKET],
            )
        except (OSError, UnicodeError) as error:
            self._count_failed_call(f"cannot be found ({describe(error)})")
            return None
        if not association.is_established:
            self._count_failed_call(self._explain_failure(association))
            return None
        if self._failed_calls:
            log.info("The PACS answers again")
        self._failed_calls = 0
        return association

    def _explain_failure(self, association: Association) -> str:
        if association.is_rejected:
            return f"rejects the call: does it know the title {self._entity.ae_title}?"
        if association.rejected_contexts:
            return "takes none of the kinds of result"
        if self._tls is None:
            return "does not answer"
        if self._tls.failure:
            return f"fails TLS: {self._tls.failure}"
        # In TLS 1.3, a client learns only after the handshake that it is not trusted.
        return "does not answer, or does not trust the node's certificate"

    def _count_failed_call(self, trouble: str) -> None:
        if self._failed_calls % FAILED_CALLS_PER_WARNING == 0:
            pacs = self._queue.destination
            log.warning("Results are kept and will be tried again. The PACS %s %s", pacs, trouble)
        self._failed_calls += 1

    def _deliver(self, association: Association, result: QueuedResult) -> None:
        refusal = None if result.kind in self._skipped else self._send(association, result)
        if refusal:
            wait = _backoff(result.refusals, LONGEST_WAIT_AFTER_REFUSAL)
            self._queue.postpone(result, wait)
            message = "%s: the %s was not stored: %s. Next try in %d s"
            log.warning(message, result.image, result.kind, refusal, wait)
        elif self._queue.remove_result(result):
            log.info("%s: delivered and removed", result.image)

    def _send(self, association: Association, result: QueuedResult) -> str | None:
        """Returns why the PACS does not have it. Its own comment may name a patient: it is cut."""
        syntaxes = [
            context.transfer_syntax[0]
            for context in association.accepted_contexts
            if context.abstract_syntax == SOP_CLASSES[result.kind]
        ]
        if not syntaxes:
            return f"the PACS does not take this kind (--skip {result.kind} leaves it out)"
        path = self._queue.result_path(result.image, result.kind)
        needs_recoding = uid.ExplicitVRLittleEndian not in syntaxes
        try:
            reply = association.send_c_store(dcmread(path) if needs_recoding else path)
        except Exception as error:  # one damaged file must not hold up the others
            return describe(error)
        status = reply.get("Status")
        if status is None:
            association.abort()
            return "the PACS did not reply"
        is_stored = status == ALREADY_STORED or code_to_category(status) in ("Success", "Warning")
        return None if is_stored else f"status 0x{status:04X}"


def _backoff(failures: int, longest: int) -> int:
    """1, 2, 4 ... seconds, up to `longest`."""
    return min(2 ** min(failures, 20), longest)
