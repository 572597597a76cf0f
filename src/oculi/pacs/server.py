"""The node's listening socket, up to the moment that a caller starts to speak DICOM."""

import socket
import socketserver
import ssl
import threading
from typing import Any

from pynetdicom.transport import ThreadedAssociationServer

from oculi.pacs.logs import log
from oculi.pacs.tls import describe_handshake

SECONDS_TO_SPEAK = 30
TLS_HANDSHAKE = b"\x16"
"""The first byte that a TLS client sends."""


class Server(ThreadedAssociationServer):
    """Waits for each caller's first bytes and handshake in that caller's own thread.

    pynetdicom shakes hands in the thread that accepts calls, where one silent caller would hold up
    all the others. It also counts a silent one, such as a monitor's probe, as an association.
    """

    daemon_threads = True
    request_queue_size = 64

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def shutdown(self) -> None:
        socketserver.BaseServer.shutdown(self)
        self.server_close()

    def get_request(self) -> tuple[socket.socket, Any]:
        return socketserver.TCPServer.get_request(self)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        if connection := self._open(request, client_address[0]):
            super().process_request_thread(connection, client_address)
        else:
            request.close()

    def _open(self, connection: socket.socket, address: str) -> socket.socket | None:
        """The connection to speak DICOM on, or None if the caller is silent or refused."""
        connection.settimeout(SECONDS_TO_SPEAK)
        try:
            first_byte = connection.recv(1, socket.MSG_PEEK)
        except OSError:
            return None
        if not first_byte:
            return None
        speaks_tls = first_byte == TLS_HANDSHAKE
        context: ssl.SSLContext | None = self.ssl_context
        if context is None and not speaks_tls:
            return connection
        if context is None:
            cause = "it uses TLS, and the node does not"
        elif not speaks_tls:
            cause = "it does not use TLS"
        else:
            try:
                return context.wrap_socket(connection, server_side=True)
            except OSError as error:
                cause = f"TLS failed: {describe_handshake(error)}"
        log.warning("Rejected a caller at %s: %s", address, cause)
        return None
