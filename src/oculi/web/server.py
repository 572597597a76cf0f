"""The application, and the socket that it listens on."""

import socket
from importlib.metadata import version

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


def create_app(
    predictor: Predictor, *, token: str | None = None, limits: Limits | None = None
) -> FastAPI:
    app = FastAPI(
        title="Oculi",
        version=version("oculi"),
        description=DISCLAIMER,
        docs_url=None,  # FastAPI's own pages load scripts from the internet
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    intake = app.state.intake = Intake(limits or Limits())
    app.include_router(api_routes(predictor, intake))
    app.include_router(page_routes(predictor, intake))
    app.mount("/static", StaticFiles(packages=[("oculi.web", "static")]))
    app.add_middleware(Guard, token=token)
    if token:
        schema = app.openapi()  # FastAPI keeps this object, and serves it
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
    return app


class Server(uvicorn.Server):
    """Listens from the moment that it is made, so `url` is known even for port 0. Call `start`."""

    def __init__(
        self,
        predictor: Predictor,
        *,
        host: str,
        port: int,
        token: str | None = None,
        limits: Limits | None = None,
    ) -> None:
        check_exposure(host, token)
        self.app = create_app(predictor, token=token, limits=limits)
        # No access log: a caller may put a patient's id in a URL.
        super().__init__(
            uvicorn.Config(self.app, log_level="error", access_log=False, ws="none", lifespan="off")
        )
        host = host.strip("[]")
        try:
            self.socket = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise OculiError(
                f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host."
            ) from None
        # Connections inherit this. Without it, each answer waits 40 ms for the client's acknowledgement.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.socket.getsockname()[1]}"

    def start(self) -> None:
        """Serve until interrupted, or until `should_exit` is set. Requests under way are finished first."""
        self.run([self.socket])
