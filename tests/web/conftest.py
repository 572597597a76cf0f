import io
import shutil
import subprocess
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from eyes import drawn_eye
from PIL import Image
from playwright.sync_api import expect

from oculi.web.server import Server

expect.set_options(timeout=60_000)


@contextmanager
def _serving(predictor, *, verify=True, **options):
    server = Server(predictor, host="127.0.0.1", port=0, **options)
    server.thread = threading.Thread(target=server.start, daemon=True)
    server.thread.start()
    try:
        with httpx.Client(
            base_url=server.url, timeout=120, trust_env=False, verify=verify
        ) as server.client:
            server.client.get("/health").raise_for_status()
            yield server
    finally:
        server.should_exit = server.force_exit = True
        server.thread.join(60)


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


@pytest.fixture(scope="session")
def swollen(encode):
    return encode(drawn_eye("edema"))


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """The paths of a self-signed certificate for 127.0.0.1, and of its key."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl on PATH")
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
        "-subj /CN=oculi -addext subjectAltName=IP:127.0.0.1 -out cert.pem -keyout key.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


@pytest.fixture
def open_page(browser):
    """Opens a page. The test fails if a script throws, or calls another address."""
    contexts = []
    faults = []

    def open_page(server, *, path="", **options):
        own = (f"{server.url}{path}", f"blob:{server.url}/", "data:")

        def check_message(message):
            if "Content Security Policy" in message.text:
                faults.append(message.text)

        def check_request(request):
            if not request.url.startswith(own):
                faults.append(request.url)

        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(60_000)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", check_message)
        page.on("request", check_request)
        page.goto(f"{server.url}{path}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
