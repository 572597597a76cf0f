import json
import subprocess
import sys
from pathlib import Path

import pydicom
import pytest
from dicom_files import as_jpeg_baseline, patient_photograph, to_bytes
from pacs.programs import dciodvfy_errors, find_program
from pacs.rig import ONE_SET, source_uid


@pytest.fixture(scope="module")
def images(retina):
    left = as_jpeg_baseline(patient_photograph(retina, SpecificCharacterSet="ISO_IR 100"))
    right = patient_photograph(
        retina[:, ::-1].copy(),
        SpecificCharacterSet="ISO_IR 100",
        StudyInstanceUID=left.StudyInstanceUID,
        ImageLaterality="R",
    )
    other = patient_photograph(
        retina // 40, PatientName="Hong^Gildong=洪^吉洞=홍^길동", PatientID="MRN-2"
    )
    return [left, right, other]


@pytest.fixture(scope="module", params=["plain", "tls"])
def folder(request, images, certificates, tmp_path_factory):
    orthanc, ip = find_program("Orthanc", "orthanc"), find_program("ip", "iproute2")
    confined = [
        find_program("unshare", "util-linux"),
        "--map-root-user",
        "--net",
        "--pid",
        "--kill-child",
    ]
    if subprocess.run([*confined, ip, "link", "set", "lo", "up"], capture_output=True).returncode:
        pytest.skip(
            "Orthanc cannot be confined to loopback: this system allows no network namespace"
        )
    folder = tmp_path_factory.mktemp("orthanc")
    (folder / "sent").mkdir()
    for number, image in enumerate(images):
        (folder / "sent" / str(number)).write_bytes(to_bytes(image))
    command = [
        *confined,
        sys.executable,
        Path(__file__).with_name("orthanc_round_trip.py"),
        orthanc,
        ip,
        folder,
        *([certificates] if request.param == "tls" else []),
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
    return folder


def test_orthanc_files_each_result_under_its_patient_study_and_eye(folder, images):
    summary = json.loads((folder / "summary.json").read_text())
    filed = [(tags, pydicom.dcmread(folder / "held" / tags["file"])) for tags in summary["filed"]]
    for image, eye in zip(images, ["left eye", "right eye", "left eye"], strict=True):
        own = [
            (tags, result) for tags, result in filed if source_uid(result) == image.SOPInstanceUID
        ]
        assert sorted(result.SOPClassUID for _, result in own) == ONE_SET
        for tags, _ in own:
            assert (tags["PatientName"], tags["PatientID"]) == (
                str(image.PatientName),
                image.PatientID,
            )
            assert tags["StudyInstanceUID"] == image.StudyInstanceUID
            assert eye in tags["SeriesDescription"]
    assert [
        summary["statistics"][f"Count{level}"] for level in ("Patients", "Studies", "Instances")
    ] == [2, 2, 12]
    assert (
        summary["log"].count("no second result")
        == summary["log"].count("Oculi's own overlays")
        == 3
    )


def test_dciodvfy_finds_no_error_in_what_orthanc_holds(folder):
    assert [dciodvfy_errors(path) for path in folder.glob("held/*")] == [[]] * 9
