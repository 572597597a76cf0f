"""The storage SCP: admit a caller, put its images in the queue, and only then acknowledge them."""

import sqlite3
import ssl
from collections.abc import Sequence

from pydicom import Dataset, uid
from pynetdicom import build_context, evt
from pynetdicom.association import ServiceUser
from pynetdicom.events import Event
from pynetdicom.presentation import PresentationContext
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from oculi.core.errors import OculiError, UnreadableError
from oculi.io.dicom import TRANSFER_SYNTAXES
from oculi.pacs.logs import describe, log
from oculi.pacs.network import TUNE_SOCKET, application_entity, without_padding
from oculi.pacs.peers import Caller
from oculi.pacs.queue import Queue
from oculi.pacs.refusals import REFUSAL_LOGGERS
from oculi.pacs.server import Server
from oculi.pacs.source import read_source
from oculi.pacs.uids import IMPLEMENTATION_UID

STORAGE_CLASSES = (
    uid.OphthalmicPhotography8BitImageStorage,
    uid.OphthalmicPhotography16BitImageStorage,
    uid.VLPhotographicImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.OphthalmicTomographyImageStorage,
)
MAX_BYTES = 1_000_000_000
MAX_ASSOCIATIONS = 16
SUCCESS = 0x0000
OUT_OF_RESOURCES = 0xA700
CANNOT_UNDERSTAND = 0xC000
CALLER_NOT_RECOGNISED = (0x01, 0x01, 0x03)
"""A rejection's result (permanent), source (the service user) and reason."""


class Receiver:
    """Listens from the moment it is made. With no `callers`, it admits all who can reach it."""

    def __init__(
        self,
        queue: Queue,
        *,
        title: str,
        address: str,
        port: int,
        callers: Sequence[Caller],
        tls: ssl.SSLContext | None,
    ) -> None:
        self._queue = queue
        self._callers = callers
        # Deflate is turned down, since it would hide an object's size from the limit.
        self._syntaxes = [syntax for syntax in TRANSFER_SYNTAXES if not syntax.is_deflated]
        self._entity = application_entity(title)
        self._entity.maximum_associations = MAX_ASSOCIATIONS
        self._entity.add_supported_context(Verification)
        handlers: list[evt.EventHandlerType] = [
            TUNE_SOCKET,
            (evt.EVT_REQUESTED, self._negotiate),
            *REFUSAL_LOGGERS,
            (evt.EVT_PDU_RECV, self._check_size),
            (evt.EVT_C_STORE, self._store),
        ]
        try:
            server = self._entity.make_server(
                (address, port), ssl_context=tls, evt_handlers=handlers, server_class=Server
            )
        except OSError as error:
            raise OculiError(
                f"Cannot listen on {address}, port {port}: {error.strerror}."
            ) from None
        assert isinstance(server, Server)
        server.start()
        self._server = server
        self.port: int = server.server_address[1]

    def close(self) -> None:
        self._server.shutdown()
        self._entity.shutdown()

    def _negotiate(self, event: Event) -> None:
        """pynetdicom carries on if this raises, so the storage classes are offered only last."""
        association = event.assoc
        peer = association.requestor
        title = without_padding(peer.primitive.calling_ae_title)  # type: ignore[union-attr]
        if refusal := self._refuse_caller(title, peer):
            log.warning("Rejected %a at %s: %s", title, peer.address, refusal)
            association.acse.send_reject(*CALLER_NOT_RECOGNISED)
            association.kill()
            return
        association.acceptor.supported_contexts = [
            build_context(Verification),
            *(self._offer(sop_class, peer.requested_contexts) for sop_class in STORAGE_CLASSES),
        ]

    def _refuse_caller(self, title: str, peer: ServiceUser) -> str | None:
        is_listed = any(caller.matches(title, peer.address) for caller in self._callers)
        if self._callers and not is_listed:
            return "it is not among the allowed callers"
        if peer.implementation_class_uid == IMPLEMENTATION_UID:
            return "it is an Oculi node, whose --pacs must name the archive"
        return None

    def _offer(self, sop_class: str, proposals: list[PresentationContext]) -> PresentationContext:
        """Syntaxes go in the caller's order: it knows what it can send without recoding."""
        proposed = [
            syntax
            for context in proposals
            if context.abstract_syntax == sop_class
            for syntax in context.transfer_syntax
        ]
        usable = [syntax for syntax in proposed if syntax in self._syntaxes]
        return build_context(sop_class, usable or self._syntaxes)  # type: ignore[arg-type]

    def _check_size(self, event: Event) -> None:
        message = event.assoc.dimse.message
        if message and message.data_set and message.data_set.tell() > MAX_BYTES:
            log.warning(
                "Aborted a transfer from %s: past %d MB",
                event.assoc.requestor.address,
                MAX_BYTES // 10**6,
            )
            event.assoc.dimse.message = None
            event.assoc.dul.socket.close()  # type: ignore[union-attr]

    def _store(self, event: Event) -> Dataset:
        content = event.encoded_dataset()
        address = event.assoc.requestor.address
        try:
            if read_source(content).is_own_output:
                log.info("Passed over one of Oculi's own overlays from %s", address)
            else:
                log.info("%s: received from %s", self._queue.add_image(content), address)
        except UnreadableError as error:
            return _refuse_image(address, CANNOT_UNDERSTAND, str(error))
        except (OSError, sqlite3.Error) as error:
            return _refuse_image(address, OUT_OF_RESOURCES, describe(error))
        response = Dataset()
        response.Status = SUCCESS
        return response


def _refuse_image(address: str, status: int, reason: str) -> Dataset:
    log.error("Refused an image from %s: %s", address, reason)
    response = Dataset()
    response.Status = status
    response.ErrorComment = reason[:64]
    return response
