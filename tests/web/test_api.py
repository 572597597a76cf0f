import json
import re
import runpy
import socket
import tempfile
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from commands import predict_records, run_oculi, without
from dicom_files import make_dicom, to_bytes
from hypothesis import given
from hypothesis import strategies as st
from pdf_files import page_text
from PIL import Image

from oculi import Disc, OculiError
from oculi.io.discovery import RESULTS_MARKER, find_pictures
from oculi.web.guard import check_exposure
from oculi.web.intake import Limits
from oculi.web.page import choose_pictures

TOKEN = "0123456789abcdef"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_PART = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a.jpg"\r\n\r\n'


def predict(server, content=b"x", name="a.jpg", **options):
    return server.client.post("/v1/predict", files={"image": (name, content)}, **options)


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


def test_the_answer_is_the_command_lines_record(server, retina, encode, jpeg, tmp_path):
    sideways = Image.Exif()
    sideways[274] = 6
    files = {
        "홍길동 é.jpg": jpeg,
        "turned.jpg": encode(np.rot90(retina), exif=sideways),
        "scan.tif": encode(retina, "TIFF"),
        "IM0001": to_bytes(make_dicom(retina)),
        "black.png": encode(retina * 0, "PNG"),
        "cut.jpg": jpeg[:5000],
        "empty.jpg": b"",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    responses = [predict(server, content, name) for name, content in files.items()]
    assert [response.json() for response in responses] == predict_records(
        *files, cwd=tmp_path, status=1
    )
    assert [response.status_code for response in responses] == [200] * 5 + [422] * 2


def test_a_given_box_replaces_the_locators(server, predictor, jpeg):
    box = {"cx": 120.0, "cy": 310.0, "width": 90.0, "height": 100.0}
    fields = {"disc": json.dumps(box), "name": "../<b>visit 2</b>"}
    record = predict(server, jpeg, data=fields).json()
    assert record == predictor.predict(jpeg, disc=Disc(**box), name=fields["name"]).to_dict()
    assert record["disc"] == box
    pdf = server.client.post(
        "/v1/referral", files={"image": ("a.jpg", jpeg)}, data=fields | {"patient": "Zoë"}
    )
    assert "Patient Zoë Disc box Placed by the user Source ../<b>visit 2</b>" in page_text(
        pdf.content
    )


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"json": {}}, "multipart/form-data"),
        ({"files": {"name": (None, "a")}}, "field image"),
        ({"files": {"image": (None, "a.jpg")}}, "not text"),
        ({"files": {"file": ("a.jpg", b"x")}}, "no field file"),
        ({"files": [("image", ("a.jpg", b"x")), ("image", ("b.jpg", b"y"))]}, "twice"),
        ({"files": {"volume": ("a.e2e", b"CMDb")}}, "off the disk"),
        ({"content": b"no boundary", "headers": MULTIPART}, "damaged"),
        *(
            ({"files": {"image": ("a.jpg", b"x")}, "data": {"disc": disc}}, "disc")
            for disc in (
                "1,2",
                '{"cx":NaN,"cy":1,"width":9,"height":9}',
                '{"cx":1,"cy":1,"width":-1,"height":99}',
            )
        ),
    ],
)
def test_a_wrong_call_gets_400_and_its_cause(server, request_, cause):
    response = server.client.post("/v1/predict", **request_)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


@given(
    st.lists(
        st.sampled_from([FILE_PART, b"\r\n--b--\r\n", b"\r\n", b"--b\r\n"]) | st.binary(max_size=20)
    )
)
def test_no_damaged_body_is_a_server_error(server, pieces):
    assert server.client.post(
        "/v1/predict", content=b"".join(pieces), headers=MULTIPART
    ).status_code in (400, 422)


def test_a_large_upload_never_reaches_a_temporary_file(server, jpeg, monkeypatch, tmp_path):
    monkeypatch.setattr(
        tempfile, "tempdir", str(tmp_path / "missing")
    )  # any temporary file would now fail
    response = predict(server, jpeg + bytes(3_000_000))
    assert response.json()["label"] == "no_swelling"
    assert response.headers["Cache-Control"] == "no-store"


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
    ],
)
def test_host_and_origin_headers_must_be_the_servers_own(server, headers, status):
    assert predict(server, headers=headers).status_code == status


def test_with_a_token_every_post_needs_it(serve):
    server = serve(token=TOKEN)
    for route in ("/v1/predict", "/v1/referral", "/page/card", "/page/folder"):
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


def test_the_schema_describes_the_record_and_the_fields(server):
    schema = server.client.get("/openapi.json").json()
    schemas = schema["components"]["schemas"]
    assert set(schemas["Record"]["properties"]) == set(predict(server).json())
    body = schema["paths"]["/v1/predict"]["post"]["requestBody"]["content"]["multipart/form-data"][
        "schema"
    ]
    assert (
        body["properties"]["image"]["format"] == body["properties"]["volume"]["format"] == "binary"
    )
    references = set(re.findall(r'"\$ref": "([^"]+)"', json.dumps(schema)))
    assert references <= {f"#/components/schemas/{name}" for name in schemas}


def test_a_folder_gives_the_files_that_the_command_line_reads(tmp_path):
    names = [
        "10.jpg",
        "2.jpg",
        "b/IM1",
        "Thumbs.db",
        "._2.jpg",
        "notes.TXT",
        ".git/a.jpg",
        "x.webp",
    ]
    names = [
        f"in/{name}" for name in [*names, f"out/overlays/{RESULTS_MARKER}", "out/overlays/a.jpg"]
    ]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [tmp_path / names[index] for index in choose_pictures(names)] == list(
        find_pictures(tmp_path / "in")
    )


def test_sixteen_clients_each_get_their_own_answers(pytestconfig):
    result = runpy.run_path(str(pytestconfig.rootpath / "benchmarks/server_load.py"))["measure"](
        16, 100
    )
    assert result["wrong_answers"] == 0
    assert set(result["statuses"]) == {200, 422}
