import shutil

import pydicom
from commands import predict_records, run_oculi
from dicom_files import make_dicom, to_bytes


def test_dicom_results_are_written_once_and_never_taken_for_inputs(tmp_path, retina):
    source = make_dicom(retina, PatientID="17", ImageLaterality="L")
    (tmp_path / "eye").write_bytes(to_bytes(source))
    call, folder = (tmp_path, "--out", tmp_path / "out"), tmp_path / "out" / "dicom"

    def written():
        return {path.name: path.stat().st_mtime_ns for path in folder.glob("*.dcm")}

    records = predict_records(*call)
    assert predict_records(*call, "--dicom") == records
    first = written()
    assert [pydicom.dcmread(folder / name).StudyInstanceUID for name in first] == [
        source.StudyInstanceUID
    ] * 3
    assert predict_records(*call, "--dicom") == records and written() == first
    shutil.rmtree(folder)
    predict_records(*call, "--dicom")
    assert written().keys() == first.keys()


def test_dicom_needs_a_folder_of_its_own(tmp_path, retina):
    (tmp_path / "dicom").mkdir()
    (tmp_path / "dicom" / "eye").write_bytes(to_bytes(make_dicom(retina)))
    assert "needs --out" in run_oculi("predict", tmp_path, "--dicom", status=2).stderr
    assert (
        "not written by oculi"
        in run_oculi("predict", tmp_path, "--dicom", "--out", tmp_path, status=2).stderr
    )
    assert [path.name for path in tmp_path.rglob("*")] == ["dicom", "eye"]
