import base64
import io
import tempfile

import numpy as np
import pytest
from commands import predict_records
from dicom_files import make_dicom, to_bytes
from pdf_files import page_text, poppler
from PIL import Image
from playwright.sync_api import expect
from volume_files import make_tomogram, make_volume
from web_pages import attach, table

import oculi
from oculi.core.case import Case
from oculi.datasets.manifest import write_manifest
from oculi.pipeline.pairing import NO_IMAGE, NO_VOLUME
from oculi.reports.overlay import shown_scan
from oculi.reports.wording import percent
from oculi.training.data.sources import collect_rows
from oculi.training.run import train
from oculi.training.settings import resolve_recipe

TINY = {
    "architecture": "mod-net",
    "options": {"blocks": [1], "width": 16},
    "preprocessing": {"size": 32, "volume": {"slices": 4, "depth": 32, "width": 48}},
    "schedule": {"epochs": 1, "samples_per_epoch": 32, "batch_size": 8},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, retina):
    """Cases `0.png` with `0.npy` and so on, and in `run` a barely trained paired model."""
    folder, cases = tmp_path_factory.mktemp("pairs"), []
    for number in range(12):
        Image.fromarray(retina[number::12, number::12]).save(folder / f"{number}.png")
        np.save(folder / f"{number}.npy", make_volume(12, seed=number))
        split = "val" if number < 4 else "train"
        cases.append(
            Case(
                folder / f"{number}.png",
                folder / f"{number}.npy",
                "ab"[number % 2],
                str(number),
                split=split,
            )
        )
    write_manifest(cases, folder / "manifest.csv")
    recipe = resolve_recipe(None, TINY)
    train(collect_rows(folder, recipe), recipe, folder / "run")
    return folder


@pytest.fixture(scope="module")
def paired(folder):
    return oculi.load(folder / "run")


def test_a_pair_gets_the_command_lines_record_and_a_pdf(serve, paired, folder, monkeypatch):
    client = serve(paired).client
    files = {
        field: (name, (folder / name).read_bytes())
        for field, name in (("image", "0.png"), ("volume", "0.npy"))
    }
    expected = predict_records("0.png", "--volume", "0.npy", "--model", "run", cwd=folder)
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "missing"))
    assert [client.post("/v1/predict", files=files).json()] == expected
    alone = client.post("/v1/predict", files={"volume": files["volume"]}).json()
    assert alone["input"] == "0.npy" and NO_IMAGE in alone["reason"]
    assert (
        client.post("/v1/predict", files=files | {"volume": ("0.npy", b"broken")}).status_code
        == 422
    )
    box = {"disc": '{"cx": 9, "cy": 9, "width": 9, "height": 9}'}
    assert "takes no disc" in client.post("/v1/predict", files=files, data=box).json()["detail"]

    pdf = client.post("/v1/referral", files=files).content
    assert "File: 0.png Volume: 0.npy" in page_text(pdf)
    assert poppler("pdfimages", pdf, "-list").count("jpeg") == 4


def test_a_photograph_and_a_volume_of_different_eyes_are_refused(serve, paired, retina):
    image, volume = (
        make_dicom(retina, ImageLaterality="L"),
        make_tomogram(make_volume(), ImageLaterality="R"),
    )
    response = serve(paired).client.post(
        "/v1/predict", files={"image": to_bytes(image), "volume": to_bytes(volume)}
    )
    assert response.status_code == 422
    assert "left eye" in response.json()["reason"]


def test_a_referral_of_the_wrong_eye_is_refused_and_not_printed_as_no_result(serve, paired, retina):
    volume = to_bytes(make_tomogram(make_volume(), ImageLaterality="R"))
    files = {"image": to_bytes(make_dicom(retina)), "volume": volume}
    response = serve(paired).client.post("/v1/referral", files=files, data={"eye": "Left"})
    assert response.status_code == 400
    assert "left eye, but the volume the right eye" in response.json()["detail"]


def test_the_page_adds_a_volume_and_scrolls_through_it(open_page, serve, paired, folder):
    page = open_page(serve(paired))
    page.set_input_files("#files", [folder / "0.png", folder / "1.png", folder / "2.npy"])
    first, other, alone = (
        page.get_by_role("article", name=name) for name in ("0.png", "1.png", "2.npy")
    )
    expect(page.get_by_role("article")).to_have_count(3)
    expect(alone.get_by_role("slider", name="B-scan")).to_be_visible()
    expect(first).to_contain_text(NO_VOLUME)
    attach(first, "Add volume file", folder / "0.npy")
    expect(first.locator(".name")).to_have_text("0.png + 0.npy")
    expect(other.locator(".scans")).to_be_hidden()

    examination = paired.examine(Case(folder / "0.png", folder / "0.npy"))
    scans = examination.scans
    expect(first.locator(".chosen .percent")).to_have_text(percent(examination.record.confidence))
    shown = f"B-scan {scans.numbers[shown_scan(scans)]}"
    expect(first.locator(".scans .number")).to_have_text(shown)
    assert ("0.png", "0.npy") in [(row["input"], row["volume"]) for row in table(page)]
    for key in ("Home", "ArrowRight"):
        first.get_by_role("slider", name="B-scan").press(key)
    first.locator(".scans .mount").hover()
    page.mouse.wheel(0, 100)
    expect(first.locator(".scans .number")).to_have_text(f"B-scan {scans.numbers[2]}")
    jpeg = base64.b64decode(first.locator(".scans .plain").get_attribute("src").partition(",")[2])
    shown = np.asarray(Image.open(io.BytesIO(jpeg)).convert("L"), float)
    assert np.abs(scans.pictures - shown).mean(axis=(1, 2)).argmin() == 2

    first.get_by_role("button", name="Remove the volume").click()
    expect(first).to_contain_text(NO_VOLUME)
    expect(first.locator(".scans")).to_be_hidden()
