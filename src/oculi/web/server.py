"""The application, and the socket that it listens on."""

import asyncio
import contextlib
import mimetypes
import socket
import ssl
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from oculi.core.errors import OculiError
from oculi.core.record import DISCLAIMER
from oculi.pipeline.predictor import Predictor
from oculi.web.api import api_routes
from oculi.web.guard import Guard, check_exposure
from oculi.web.intake import Intake, Limits
from oculi.web.page import page_routes

SECONDS_TO_FINISH = 2
"""Once the server is told to stop, requests under way have this long."""

_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(
    predictor: Predictor, *, token: str | None = None, limits: Limits | None = None
) -> FastAPI:
    """The page and the API, as an ASGI application.

    For example, to mount it in a larger application:

        app = create_app(oculi.load(), token=os.environ["OCULI_TOKEN"])
    """
    app = FastAPI(
        title="Oculi",
        version=version("oculi"),
        description=DISCLAIMER,
        docs_url=None,  # FastAPI's own pages load scripts from the internet
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    intake = Intake(limits or Limits())
    app.state.intake = intake
    app.include_router(api_routes(predictor, intake))
    app.include_router(page_routes(predictor, intake))
    # Python reads these from Windows' registry, where a script may be text that no browser runs.
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(packages=[("oculi.web", "static")]))
    app.add_middleware(Guard, token=token)
    if token:
        schema = app.openapi()  # FastAPI keeps this object, and serves it
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
    return app


class Server(uvicorn.Server):
    """Listens from the moment that it is made, so `url` is known even for port 0.

    With a `certificate` it speaks HTTPS only. `key` is needed unless that file holds the key too.

        Server(oculi.load(), host="127.0.0.1", port=8000).start()
    """

    def __init__(
        self,
        predictor: Predictor,
        *,
        host: str,
        port: int,
        token: str | None = None,
        limits: Limits | None = None,
        certificate: Path | None = None,
        key: Path | None = None,
    ) -> None:
        check_exposure(host, token)
        if key and not certificate:
            raise OculiError("A key goes with a certificate: give --tls-cert too.")
        self.app = create_app(predictor, token=token, limits=limits)
        config = uvicorn.Config(
            self.app,
            log_level="error",
            access_log=False,  # a caller may put a patient's id in a URL
            ws="none",
            lifespan="off",
            ssl_certfile=certificate,
            ssl_keyfile=key,
            ssl_ciphers="ECDHE+AESGCM:ECDHE+CHACHA20",
        )
        try:
            config.load()
        except OSError as error:
            cause = (
                "it is not a matching pair" if isinstance(error, ssl.SSLError) else error.strerror
            )
            raise OculiError(
                f"Cannot use the certificate {certificate} with the key {key or 'in it'}: {cause}. "
                "Give both as PEM files."
            ) from None
        super().__init__(config)
        self.socket = _listen(host.strip("[]"), port)
        address = f"[{host.strip('[]')}]" if ":" in host else host
        scheme = "https" if certificate else "http"
        self.url = f"{scheme}://{address}:{self.socket.getsockname()[1]}"

    def start(self) -> None:
        """Serve until interrupted, or until `should_exit` is set."""
        self.run([self.socket])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Stop within seconds. Left alone, Uvicorn waits for the slowest client."""
        self.app.state.intake.stop(within=SECONDS_TO_FINISH)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SECONDS_TO_FINISH + 1):
                await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise OculiError(
            f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host."
        ) from None
    # Connections inherit this. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
