from pyarrow.parquet import ParquetFile

from oculi import Record
from oculi.reports import parquet


def test_records_come_back_from_groups_of_rows(predictor, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP", 4)
    records = [predictor.fail(f"{number}.jpg", "Empty") for number in range(10)]
    with (tmp_path / "r.parquet").open("wb") as file:
        parquet.write_parquet(records, file, ["a", "b"])
    table = ParquetFile(tmp_path / "r.parquet")
    assert table.num_row_groups == 3
    assert table.schema_arrow.metadata[b"oculi_format_version"] == b"2"
    assert [Record.from_dict(row) for row in table.read().to_pylist()] == records
