"""What the node's two ends of the network share."""

import socket

from pynetdicom import AE, _config, evt
from pynetdicom.events import Event

from oculi.pacs.uids import IMPLEMENTATION_NAME, IMPLEMENTATION_UID

_config.LOG_HANDLER_LEVEL = (
    "none"  # else every message is formatted for pynetdicom's log, UIDs and all
)


def application_entity(title: str) -> AE:
    entity = AE(title)
    entity.implementation_class_uid, entity.implementation_version_name = (
        IMPLEMENTATION_UID,
        IMPLEMENTATION_NAME,
    )
    entity.maximum_pdu_size = 1 << 20
    entity.connection_timeout, entity.acse_timeout, entity.dimse_timeout, entity.network_timeout = (
        10,
        30,
        60,
        120,
    )
    return entity


def _tune_socket(event: Event) -> None:
    """pynetdicom would wait for ever on a peer that stalls within a PDU, and Nagle's algorithm delays each reply."""
    connection = event.assoc.dul.socket.socket  # type: ignore[union-attr]
    if connection is not None:
        connection.settimeout(event.assoc.network_timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


TUNE_SOCKET = (evt.EVT_CONN_OPEN, _tune_socket)
