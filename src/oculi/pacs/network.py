"""What the node's two ends of the network share."""

import socket
from functools import partial

from pynetdicom import AE, _config, evt
from pynetdicom.events import Event

from oculi.pacs.uids import IMPLEMENTATION_NAME, IMPLEMENTATION_UID

LARGEST_PDU = 1024**2

# `_config` is pynetdicom's documented settings module. By default it logs every message's UIDs.
_config.LOG_HANDLER_LEVEL = "none"
# A file that is sent by its path goes as it is, and is not parsed and encoded again.
_config.STORE_SEND_CHUNKED_DATASET = True
# Devices pad their titles with NUL, and not with the spaces that the standard asks for.
_validate_title = _config.VALIDATORS["AE"]
_config.VALIDATORS["AE"] = lambda title: _validate_title(without_padding(title))


def without_padding(title: str) -> str:
    r"""An AE title up to its first NUL, and without spaces around it.

    >>> without_padding("CAMERA \0\0")
    'CAMERA'
    """
    return title.partition("\0")[0].strip()


def application_entity(title: str) -> AE:
    """Oculi's end of an association, with the limits that the conformance page states."""
    entity = AE(title)
    entity.implementation_class_uid = IMPLEMENTATION_UID
    entity.implementation_version_name = IMPLEMENTATION_NAME
    entity.maximum_pdu_size = LARGEST_PDU
    entity.connection_timeout = 10
    entity.acse_timeout = 30
    entity.dimse_timeout = 60
    entity.network_timeout = 120
    return entity


def _tune_socket(event: Event) -> None:
    transport = event.assoc.dul.socket
    if transport is None or transport.socket is None:
        return
    connection = transport.socket
    # pynetdicom would wait for ever on a peer that stalls within a PDU.
    connection.settimeout(event.assoc.network_timeout)
    # Nagle's algorithm would delay each reply.
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # pynetdicom reads 4 KB at a time, and after each waits for the interpreter lock, which the
    # threads that analyse may hold for milliseconds.
    transport.recv = partial(_receive, connection)  # type: ignore[method-assign]


def _receive(connection: socket.socket, nr_bytes: int) -> bytearray:
    """So many bytes, or fewer if the peer hangs up."""
    received = bytearray()
    while len(received) < nr_bytes:
        piece = connection.recv(min(nr_bytes - len(received), LARGEST_PDU))
        if not piece:
            break
        received += piece
    return received


TUNE_SOCKET = (evt.EVT_CONN_OPEN, _tune_socket)
