"""Records as Parquet."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any, BinaryIO

import pyarrow as arrow
from pyarrow.parquet import ParquetWriter

from oculi.core.disc import Disc
from oculi.core.parallel import batched
from oculi.core.record import FIRST_FIELDS, Finding, Record

FORMAT_VERSION = 2
"""It has the columns of format 1, in the same places, and then the record's other fields."""
ROW_GROUP = 10_000


def write_parquet(records: Iterable[Record], file: BinaryIO, classes: list[str]) -> None:
    """Write rows that have a record's own shape, a group at a time."""
    schema = _schema(classes)
    with ParquetWriter(file, schema) as writer:
        for group in batched(records, ROW_GROUP):
            rows = [
                {name: _encodable(value) for name, value in record.to_dict().items()}
                for record in group
            ]
            writer.write_table(arrow.Table.from_pylist(rows, schema))


def _schema(classes: list[str]) -> arrow.Schema:
    types = {
        "confidence": arrow.float64(),
        "probabilities": arrow.struct([(name, arrow.float64()) for name in classes]),
        "disc": arrow.struct([(field.name, arrow.float64()) for field in fields(Disc)]),
        "frame": arrow.int32(),
    }

    def typed(names: Iterable[str]) -> list[tuple[str, arrow.DataType]]:
        return [(name, types.get(name, arrow.string())) for name in names]

    types["other_discs"] = arrow.list_(arrow.struct(typed(each.name for each in fields(Finding))))
    names = dict.fromkeys([*FIRST_FIELDS, *(field.name for field in fields(Record))])
    return arrow.schema(typed(names), metadata={"oculi_format_version": str(FORMAT_VERSION)})


def _encodable(value: Any) -> Any:
    """A file's name need not be UTF-8. It is escaped as in `results.csv`."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
