"""TLS for the node. Each side proves itself with a certificate."""

import ssl
from pathlib import Path
from typing import Any

from oculi.core.errors import OculiError

_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20"
"""For TLS 1.2. All of those of TLS 1.3 are safe."""


class ClientContext(ssl.SSLContext):
    """Remembers why its last handshake failed, which pynetdicom does not pass on."""

    failure: str | None = None


class _ClientSocket(ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        assert isinstance(self.context, ClientContext)
        try:
            super().do_handshake(block)
        except OSError as error:
            self.context.failure = describe_handshake(error)
            raise


def server_context(certificate: Path, key: Path | None, authority: Path) -> ssl.SSLContext:
    """For receiving. A caller must show a certificate that `authority` has signed.

    For example, `server_context(Path("node.crt"), Path("node.key"), Path("hospital-ca.crt"))`.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _configure(context, certificate, key, authority)
    return context


def client_context(certificate: Path, key: Path | None, authority: Path) -> ClientContext:
    """For sending. The PACS's certificate must be signed by `authority`, and name its host.

    It takes the same files as `server_context`.
    """
    context = ClientContext(ssl.PROTOCOL_TLS_CLIENT)
    context.sslsocket_class = _ClientSocket
    _configure(context, certificate, key, authority)
    return context


def describe_handshake(error: OSError) -> str:
    """Why a handshake failed, in OpenSSL's words."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, TimeoutError):
        return "the handshake timed out"
    reason = getattr(error, "reason", None) or error.strerror or "unknown cause"
    return reason.replace("_", " ").lower()


def _configure(
    context: ssl.SSLContext, certificate: Path, key: Path | None, authority: Path
) -> None:
    def refuse_password() -> Any:  # OpenSSL would prompt for it, and a service would hang
        raise OculiError(f"{key or certificate} needs a password. Give the node a key with none.")

    for path in filter(None, (certificate, key, authority)):
        try:
            path.open("rb").close()
        except OSError as error:
            raise OculiError(f"Cannot read {path}: {error.strerror}.") from None
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(_CIPHERS)
    context.verify_mode = ssl.CERT_REQUIRED
    try:
        context.load_cert_chain(certificate, key, password=refuse_password)
    except ssl.SSLError:
        raise OculiError(
            f"{certificate} and {key or '--tls-key'} must be a PEM certificate and its private key."
        ) from None
    try:
        context.load_verify_locations(authority)
    except ssl.SSLError:
        raise OculiError(f"{authority} holds no PEM certificate.") from None
