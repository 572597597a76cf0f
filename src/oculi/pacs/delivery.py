"""The storage SCU: offer each result to the PACS until it takes it."""

import threading
from collections.abc import Collection

from pydicom import uid
from pynetdicom import Association
from pynetdicom.status import code_to_category

from oculi.pacs.logs import describe, log
from oculi.pacs.network import TUNE_SOCKET, application_entity
from oculi.pacs.peers import Destination
from oculi.pacs.queue import Parcel, Queue
from oculi.pacs.results import SOP_CLASSES

BATCH = 90
LONGEST_WAIT_FOR_PACS, LONGEST_WAIT_AFTER_REFUSAL = 30, 900
"""Seconds. Each wait starts at one and doubles."""
ALREADY_STORED = 0x0111


class Courier:
    """Sends the results in a queue, all but the `skipped` kinds."""

    def __init__(
        self,
        queue: Queue,
        pacs: Destination,
        *,
        title: str,
        skipped: Collection[str],
        stopping: threading.Event,
    ) -> None:
        self._queue, self._pacs, self._skipped, self._stopping = queue, pacs, skipped, stopping
        self._failed_calls = 0
        self._entity = application_entity(title)
        for kind, sop_class in SOP_CLASSES.items():
            if (
                kind not in skipped
            ):  # a context for each syntax, or the PACS may pick the one that needs recoding
                self._entity.add_requested_context(sop_class, uid.ExplicitVRLittleEndian)
                self._entity.add_requested_context(sop_class, uid.ImplicitVRLittleEndian)

    def deliver_due(self) -> bool:
        """Send one association's worth. Returns whether anything was due."""
        if not (parcels := self._queue.due(BATCH)):
            return False
        if (association := self._call()) is None:
            self._stopping.wait(_backoff(self._failed_calls - 1, LONGEST_WAIT_FOR_PACS))
            return True
        try:
            for parcel in parcels:
                self._deliver(association, parcel)
                if self._stopping.is_set() or not association.is_established:
                    break
        finally:
            association.release()
        return True

    def _call(self) -> Association | None:
        pacs = self._pacs
        try:
            association = self._entity.associate(
                pacs.host, pacs.port, ae_title=pacs.title, evt_handlers=[TUNE_SOCKET]
            )
        except (OSError, UnicodeError) as error:
            trouble = f"cannot be found ({describe(error)})"
        else:
            if association.is_established:
                if self._failed_calls:
                    log.info("The PACS answers again")
                self._failed_calls = 0
                return association
            trouble = "does not answer"
            if association.is_rejected:
                trouble = f"rejects the call: does it know the title {self._entity.ae_title}?"
            elif association.rejected_contexts:
                trouble = "takes none of the kinds of result"
        if self._failed_calls % 20 == 0:
            log.warning("Results are kept and will be tried again. The PACS %s %s", pacs, trouble)
        self._failed_calls += 1
        return None

    def _deliver(self, association: Association, parcel: Parcel) -> None:
        if parcel.kind not in self._skipped and (refusal := self._send(association, parcel)):
            wait = _backoff(parcel.refusals, LONGEST_WAIT_AFTER_REFUSAL)
            self._queue.postpone(parcel, wait)
            log.warning(
                "%s: the %s was not stored: %s. Next try in %d s",
                parcel.image,
                parcel.kind,
                refusal,
                wait,
            )
        elif self._queue.settle(parcel):
            log.info("%s: delivered and removed", parcel.image)

    def _send(self, association: Association, parcel: Parcel) -> str | None:
        """Returns why the PACS does not have it. The PACS's own comment is left out: it may name the patient."""
        if all(
            context.abstract_syntax != SOP_CLASSES[parcel.kind]
            for context in association.accepted_contexts
        ):
            return f"the PACS does not take this kind (--skip {parcel.kind} leaves it out)"
        try:
            status = association.send_c_store(
                self._queue.result_path(parcel.image, parcel.kind)
            ).get("Status")
        except Exception as error:  # one damaged file must not hold up the others
            return describe(error)
        if status is None:
            association.abort()
            return "the PACS did not reply"
        is_stored = status == ALREADY_STORED or code_to_category(status) in ("Success", "Warning")
        return None if is_stored else f"status 0x{status:04X}"


def _backoff(failures: int, longest: int) -> int:
    return min(1 << min(failures, 20), longest)
