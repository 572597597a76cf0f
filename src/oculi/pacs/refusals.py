"""Log what pynetdicom refuses on the node's behalf, with the cause, so that it can be mended."""

from collections import defaultdict

from pydicom.uid import UID
from pynetdicom import evt
from pynetdicom.events import Event
from pynetdicom.pdu import A_ASSOCIATE_RJ

from oculi.pacs.logs import log

_BY_THE_SERVICE_USER = 0x01
_SYNTAXES_NOT_SUPPORTED = 0x04
_INVALID_PDU = "Evt19"
_AWAITING_CLOSE = "Sta13"


def _log_refused_classes(event: Event) -> None:
    """One line for each cause: some callers propose a hundred classes, whatever they will send."""
    association = event.assoc
    accepted = {context.abstract_syntax for context in association.accepted_contexts}
    proposals = {
        context.context_id: context for context in association.requestor.requested_contexts
    }
    refused = defaultdict(list)
    for context in association.rejected_contexts:
        if context.abstract_syntax in accepted:
            continue
        cause = "the node does not take this kind of object"
        if context.result == _SYNTAXES_NOT_SUPPORTED:
            syntaxes = map(_name, proposals[context.context_id].transfer_syntax)
            cause = f"the node cannot decode {', '.join(syntaxes)}"
        refused[cause].append(_name(context.abstract_syntax))
    for cause, classes in refused.items():
        names = ", ".join(dict.fromkeys(classes))
        log.warning("Refused %s from %s: %s", names, association.requestor.address, cause)


def _log_rejection(event: Event) -> None:
    """Such as for too many associations. The node's own rejections are logged as they are made."""
    pdu = event.pdu
    if isinstance(pdu, A_ASSOCIATE_RJ) and pdu.source != _BY_THE_SERVICE_USER:
        address = event.assoc.requestor.address
        log.warning("Rejected a caller at %s: %s", address, pdu.reason_str.lower())


def _log_malformed_message(event: Event) -> None:
    if event.fsm_event == _INVALID_PDU and event.current_state != _AWAITING_CLOSE:
        log.warning(
            "Rejected a caller at %s: it sent what is not DICOM, or a title that is not ASCII",
            event.assoc.requestor.address,
        )


def _name(uid: UID | None) -> str:
    """A caller may send any text as a UID."""
    return uid.name if uid and uid.is_valid else "an invalid UID"


REFUSAL_LOGGERS = (
    (evt.EVT_ACCEPTED, _log_refused_classes),
    (evt.EVT_PDU_SENT, _log_rejection),
    (evt.EVT_FSM_TRANSITION, _log_malformed_message),
)
