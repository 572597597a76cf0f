import shutil
from dataclasses import replace

import pytest
from pyarrow.parquet import ParquetFile

from oculi import OculiError, Record, load
from oculi.runs.cluster import parquet
from oculi.runs.cluster.worker import NOT_SHARED
from oculi.runs.cluster.worker import Job
from oculi.runs.cluster.worker import Shipment
from oculi.core.case import Case
from oculi.example import PHOTOGRAPH
from oculi.models.folder import BUNDLED


def test_a_worker_needs_no_copy_of_the_model_and_refuses_to_run_another(tmp_path):
    model = shutil.copytree(BUNDLED / "disc-edema", tmp_path / "model")
    predictor = load(model, threshold=1)
    shipment = Shipment.pack(predictor, model=model, locator="disc-locator")
    shutil.rmtree(model)
    assert Job.of(Case(image=PHOTOGRAPH)).answer(shipment.unpack()) == predictor.predict(PHOTOGRAPH)
    with pytest.raises(OculiError, match="in Oculi 99"):
        replace(shipment, identity=f"{predictor.model_id} in Oculi 99").unpack()


def test_a_worker_that_sees_another_file_at_the_path_does_not_grade_it(tmp_path, predictor):
    (tmp_path / "a.jpg").write_bytes(b"the driver's file")
    job = Job.of(Case(image=tmp_path / "a.jpg"))
    shutil.copy(PHOTOGRAPH, tmp_path / "a.jpg")
    record = job.answer(predictor)
    assert (record.status, record.reason) == ("error", NOT_SHARED)


def test_parquet_is_written_in_groups_and_appears_only_when_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP", 4)
    records = [Record(input=f"{number}.jpg", status="error", reason="Empty", model="m") for number in range(10)]
    for _ in parquet.copy_to_parquet(records, tmp_path / "r.parquet", ["a", "b"]):
        assert not (tmp_path / "r.parquet").exists()
    file = ParquetFile(tmp_path / "r.parquet")
    assert file.num_row_groups == 3
    assert [Record.from_dict(row) for row in file.read().to_pylist()] == records
