import io
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect

from oculi.web.server import Server

expect.set_options(timeout=60_000)


@contextmanager
def _serving(predictor, **options):
    server = Server(predictor, host="127.0.0.1", port=0, **options)
    thread = threading.Thread(target=server.start, daemon=True)
    thread.start()
    try:
        with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as server.client:
            server.client.get("/health").raise_for_status()
            yield server
    finally:
        server.should_exit = server.force_exit = True
        thread.join(60)


@pytest.fixture(scope="module")
def server(predictor):
    """A real server on a free loopback port, with an HTTP client as `client`."""
    with _serving(predictor) as server:
        yield server


@pytest.fixture
def serve(predictor):
    """Starts such a server with other options."""
    with ExitStack() as stack:
        yield lambda predictor=predictor, **options: stack.enter_context(
            _serving(predictor, **options)
        )


@pytest.fixture(scope="session")
def encode():
    def encode(pixels, kind="JPEG", **options):
        file = io.BytesIO()
        Image.fromarray(pixels).save(
            file, kind, **({"quality": 92} if kind == "JPEG" else {}), **options
        )
        return file.getvalue()

    return encode


@pytest.fixture(scope="session")
def jpeg(retina, encode):
    return encode(retina)


@pytest.fixture
def open_page(browser):
    """Opens a server's page. The test fails if a script throws, or if anything is asked of another address."""
    contexts, faults = [], []

    def open_page(server, **options):
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(60_000)
        page, own = contexts[-1].new_page(), (f"{server.url}/", f"blob:{server.url}/", "data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console",
            lambda message: (
                "Content Security Policy" in message.text and faults.append(message.text)
            ),
        )
        page.on(
            "request", lambda request: request.url.startswith(own) or faults.append(request.url)
        )
        page.goto(server.url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
