import json
import re
import runpy
import tempfile

import numpy as np
import pytest
from commands import predict_records
from dicom_files import make_dicom, to_bytes
from hypothesis import given
from hypothesis import strategies as st
from pdf_files import page_text
from PIL import Image

from oculi import Disc

MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_PART = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a.jpg"\r\n\r\n'


def predict(server, content=b"x", name="a.jpg", **options):
    return server.client.post("/v1/predict", files={"image": (name, content)}, **options)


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
    for words in ("Zoë", "placed by the user", "../<b>visit 2</b>"):
        assert words in page_text(pdf.content)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"json": {}}, "multipart/form-data"),
        ({"files": {"name": (None, "a")}}, "field image"),
        ({"files": {"image": (None, "a.jpg")}}, "not text"),
        ({"files": {"file": ("a.jpg", b"x")}}, "no field file"),
        ({"files": [("image", ("a.jpg", b"x")), ("image", ("b.jpg", b"y"))]}, "twice"),
        ({"files": {"left.image": ("a.jpg", b"x")}}, "no field left.image"),
        ({"files": {"image": ("a.jpg", b"x")}, "data": {"names": "{colour}"}}, "pattern"),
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


def test_sixteen_clients_each_get_their_own_answers(pytestconfig):
    result = runpy.run_path(str(pytestconfig.rootpath / "benchmarks/server_load.py"))["measure"](
        16, 100
    )
    assert result["wrong_answers"] == 0
    assert set(result["statuses"]) == {200, 422}
