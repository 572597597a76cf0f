import shutil
from dataclasses import replace

import pytest
from picture_files import zipped

from oculi import OculiError, load
from oculi.core.case import Case
from oculi.example import PHOTOGRAPH
from oculi.models.folder import BUNDLED
from oculi.runs.cluster.worker import NOT_SHARED, Job, PackedModel, answer_jobs


def test_a_worker_needs_no_copy_of_the_models_and_refuses_to_run_others(tmp_path):
    model = shutil.copytree(BUNDLED / "disc-edema", tmp_path / "mine/model")
    locator = shutil.copytree(BUNDLED / "disc-locator", tmp_path / "mine/locator")
    predictor = load(model, locator=locator, threshold=1)
    packed = PackedModel.pack(predictor)
    shutil.rmtree(tmp_path / "mine")
    jobs = [Job.of(Case(image=PHOTOGRAPH))]
    assert answer_jobs(jobs, packed.unpack()) == [predictor.predict(PHOTOGRAPH)]
    with pytest.raises(OculiError, match="in Oculi 99"):
        replace(packed, description=f"{predictor.model_id} in Oculi 99").unpack()


def test_a_job_carries_its_cases_identity_and_refusal(predictor):
    stated = Case(image=PHOTOGRAPH, patient="007", eye="OS", date="2027-01-04", row=2)
    unclear = Case(image=PHOTOGRAPH, row=3, faults={"eye": "the eye is not OD or OS"})
    records = answer_jobs([Job.of(stated), Job.of(unclear)], predictor)
    assert records == list(predictor.predict_many([stated, unclear]))
    assert (records[0].patient, records[1].status) == ("007", "error")


def test_a_worker_that_sees_another_file_at_the_path_does_not_grade_it(tmp_path, predictor):
    (tmp_path / "a.jpg").write_bytes(b"the driver's file")
    job = Job.of(Case(image=tmp_path / "a.jpg"))
    shutil.copy(PHOTOGRAPH, tmp_path / "a.jpg")
    [record] = answer_jobs([job], predictor)
    assert (record.status, record.reason) == ("error", NOT_SHARED)


def test_a_member_of_a_zip_is_graded_while_its_archive_is_the_drivers(tmp_path, predictor):
    (tmp_path / "x.zip").write_bytes(zipped({"a.jpg": PHOTOGRAPH.read_bytes()}))
    job = Job.of(Case(image=tmp_path / "x.zip/a.jpg"))
    assert answer_jobs([job], predictor)[0].label
    (tmp_path / "x.zip").write_bytes(zipped({"a.jpg": b"another file"}))
    assert answer_jobs([job], predictor)[0].reason == NOT_SHARED
