"""Who may call the server: no other web site, and other machines only with the token."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oculi.core.errors import OculiError

_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    """Judged by spelling alone: whoever owns a name chooses what it resolves to."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_exposure(host: str, token: str | None) -> None:
    """Refuse to serve other machines without a good token."""
    advice = (
        "Set OCULI_TOKEN to a secret, such as the output of: "
        'python -c "import secrets; print(secrets.token_hex())"'
    )
    if token is None and not is_loopback(host):
        raise OculiError(
            f'Other machines can reach "{host}", so serving there needs a token. {advice}'
        )
    if token is not None and not re.fullmatch(r"[!-~]{16,}", token):
        raise OculiError(
            f"A token is 16 or more ASCII letters, digits or signs, with no spaces. {advice}"
        )


class Guard:
    """Checks each request before its body is read. Only a POST carries patient data."""

    def __init__(self, app: ASGIApp, *, token: str | None) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        # A web site can point its own name at this machine, but cannot learn the token that way.
        if self.token is None and not is_loopback(re.sub(r":\d+$", "", host)):
            return _refuse(403, "Without a token, the Host header must be localhost or 127.0.0.1.")
        if not self._is_own_page(headers, host):
            return _refuse(403, "Pages from another origin may not call this server.")
        if scope["method"] not in ("GET", "HEAD") and not self._is_authorised(headers):
            detail = "Send the server's token in the header Authorization: Bearer TOKEN."
            return _refuse(401, detail, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_own_page(self, headers: Headers, host: str) -> bool:
        """Behind a proxy that rewrites Host, only the browser can tell. That needs a token."""
        if self.token is not None and headers.get("sec-fetch-site") == "same-origin":
            return True
        origin = headers.get("origin")
        return origin is None or origin.lower() in (f"http://{host}", f"https://{host}")

    def _is_authorised(self, headers: Headers) -> bool:
        if self.token is None:
            return True
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode(), self.token.encode())
        return is_right and scheme.lower() == "bearer"


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
