"""Records as Parquet."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import pyarrow as arrow
from pyarrow.parquet import ParquetWriter

from oculi.core.disc import Disc
from oculi.core.record import Record

FORMAT_VERSION = 1
ROW_GROUP = 10_000


def copy_to_parquet(records: Iterable[Record], path: Path, classes: list[str]) -> Iterator[Record]:
    """Pass the records on. The file has a record's own shape, and appears only once it is whole."""
    numbers = {
        "confidence": arrow.float64(),
        "probabilities": arrow.struct([(name, arrow.float64()) for name in classes]),
        "disc": arrow.struct([(field.name, arrow.float64()) for field in fields(Disc)]),
    }
    columns = [(field.name, numbers.get(field.name, arrow.string())) for field in fields(Record)]
    schema = arrow.schema(columns, metadata={"oculi_format_version": str(FORMAT_VERSION)})
    partial, rows = path.with_name(f".{path.name}.partial"), []
    with partial.open("wb") as file, ParquetWriter(file, schema) as writer:
        for record in records:
            rows.append({key: _encodable(value) for key, value in record.to_dict().items()})
            if len(rows) == ROW_GROUP:
                writer.write_table(arrow.Table.from_pylist(rows, schema))
                rows.clear()
            yield record
        writer.write_table(arrow.Table.from_pylist(rows, schema))
    partial.replace(path)


def _encodable(value: Any) -> Any:
    """A file's name need not be UTF-8. It is escaped as in `results.csv`."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
