"""The server on a network: its limits, its guard, TLS, and how it stops."""

import mimetypes
import select
import socket
import ssl
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from commands import run_oculi, without

from oculi import OculiError
from oculi.web.guard import check_exposure
from oculi.web.intake import Limits
from oculi.web.server import Server

TOKEN = "0123456789abcdef"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_PART = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a.jpg"\r\n\r\n'


def predict(server, **options):
    return server.client.post("/v1/predict", files={"image": ("a.jpg", b"x")}, **options)


@contextmanager
def unfinished_upload(server, length, start=b""):
    """A connection that has declared `length` bytes and sent only `start`."""
    with socket.create_connection(server.socket.getsockname(), timeout=120) as connection:
        head = f"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
        connection.sendall(
            f"{head}Content-Type: {MULTIPART['Content-Type']}\r\n\r\n".encode() + start
        )
        yield connection


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_oversized_upload_is_refused_before_it_is_sent(serve):
    server = serve(limits=Limits(upload=1_000_000))
    with unfinished_upload(server, 1_000_001) as connection:
        assert connection.recv(99).startswith(b"HTTP/1.1 413")
    undeclared = iter([FILE_PART, *[bytes(100_000)] * 30])
    response = server.client.post("/v1/predict", content=undeclared, headers=MULTIPART)
    assert response.status_code == 413
    assert "limit of 1 MB" in response.json()["detail"]


@pytest.mark.parametrize(("limits", "uploads"), [(Limits(queue=2), 2), (Limits(upload=1000), 4)])
def test_a_queue_full_of_requests_or_bytes_says_when_to_retry(serve, limits, uploads):
    server = serve(limits=limits)
    sizes = server.app.state.intake.sizes
    with ExitStack() as stack:
        for _ in range(uploads):
            stack.enter_context(unfinished_upload(server, 1000, FILE_PART.ljust(999)))
        wait_until(lambda: list(sizes.values()) == [999] * uploads)
        response = predict(server)
        assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
        assert server.client.get("/health").json()["status"] == "ok"
    wait_until(lambda: not sizes)
    assert predict(server).status_code == 422


def test_a_stalled_upload_loses_its_place(serve):
    with unfinished_upload(serve(limits=Limits(silence=0.05)), 1000) as connection:
        assert connection.recv(99).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 422),
        ({"Host": "[::1]:8000"}, 422),
        ({"Host": "other.invalid", "Origin": "http://other.invalid"}, 403),
        ({"Host": "localhost.other.invalid"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:9000"}, 403),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "https://other.invalid", "Sec-Fetch-Site": "same-origin"}, 403),
    ],
)
def test_host_and_origin_headers_must_be_the_servers_own(server, headers, status):
    assert predict(server, headers=headers).status_code == status


def test_with_a_token_every_post_needs_it(serve):
    server = serve(token=TOKEN)
    for route in ("/v1/predict", "/v1/patients", "/v1/referral", "/page/card", "/page/archive"):
        for wrong in (
            {},
            {"Authorization": f"Bearer {TOKEN}0"},
            {"Authorization": "Bearer é".encode()},
        ):
            assert server.client.post(route, headers=wrong).status_code == 401
    assert (
        predict(
            server, headers={"Authorization": f"Bearer {TOKEN}", "Host": "clinic.invalid"}
        ).status_code
        == 422
    )
    assert server.client.get("/openapi.json").json()["security"] == [{"token": []}]


def test_only_loopback_is_served_without_a_token():
    for host in ("127.0.0.1", "::1", "localhost"):
        check_exposure(host, None)
    for host in ("0.0.0.0", "::", "", "clinic.invalid"):
        with pytest.raises(OculiError, match="needs a token"):
            check_exposure(host, None)
        check_exposure(host, TOKEN)


def test_the_command_names_what_keeps_it_from_starting(server, monkeypatch):
    port = server.socket.getsockname()[1]
    assert (
        f"port {port}: Address already in use"
        in run_oculi("serve", "--port", port, status=2).stderr
    )
    assert (
        "oculi[serve]"
        in run_oculi("serve", "--port", port, before=without("uvicorn"), status=2).stderr
    )
    monkeypatch.setenv("OCULI_TOKEN", "short")
    assert "16 or more" in run_oculi("serve", "--port", port, status=2).stderr


@pytest.mark.parametrize("limits", [Limits(grace=0.2), Limits(slowest=1, deadline=0.2)])
def test_an_upload_that_trickles_and_is_never_silent_loses_its_place(serve, limits):
    server = serve(limits=limits)
    with unfinished_upload(server, 100_000, FILE_PART) as connection:
        for _ in range(1500):  # far less than the silence that would also end it
            if select.select([connection], [], [], 0.02)[0]:
                break
            connection.sendall(b"x")
        connection.settimeout(0)
        assert connection.recv(99).startswith(b"HTTP/1.1 408")
    wait_until(lambda: not server.app.state.intake.sizes)


def test_a_steady_upload_earns_its_time():
    assert Limits().patience(received=200_000_000, elapsed=400) > 0


def test_a_stopping_server_waits_for_no_upload(serve, monkeypatch):
    monkeypatch.setattr("oculi.web.server.SECONDS_TO_FINISH", 0.1)
    server = serve(limits=Limits(grace=3600, silence=3600))
    with unfinished_upload(server, 1000, FILE_PART) as connection:
        wait_until(lambda: server.app.state.intake.sizes)
        server.should_exit = True
        assert connection.recv(99).startswith(b"HTTP/1.1 503")
        wait_until(lambda: not server.thread.is_alive())


def test_with_a_certificate_only_https_is_spoken(serve, certificate, jpeg):
    trusted = ssl.create_default_context(cafile=certificate[0])
    server = serve(certificate=certificate[0], key=certificate[1], verify=trusted)
    assert server.url.startswith("https://127.0.0.1:")
    assert server.client.post("/v1/predict", files={"image": jpeg}).status_code == 200
    with pytest.raises(httpx.TransportError):
        httpx.get(server.url.replace("https", "http"), trust_env=False)


def test_a_bad_certificate_is_named(predictor, certificate, tmp_path):
    for files, cause in [
        ({"certificate": tmp_path / "missing.pem"}, "missing.pem.*No such file"),
        ({"certificate": certificate[0]}, "not a matching pair"),
        ({"key": certificate[1]}, "--tls-cert"),
    ]:
        with pytest.raises(OculiError, match=cause):
            Server(predictor, host="127.0.0.1", port=0, **files)


def test_scripts_are_sent_as_scripts_whatever_the_system_calls_them(serve):
    mimetypes.add_type("text/plain", ".js")  # as Windows' registry may
    response = serve().client.get("/static/main.js")
    assert response.headers["Content-Type"].startswith("text/javascript")
