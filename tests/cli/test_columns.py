"""Each command takes a sheet with its own headings."""

import json

from commands import predict_records, run_oculi

from oculi.example import PHOTOGRAPH


def test_predict_and_audit_read_the_named_columns(tmp_path):
    (tmp_path / "fotos").mkdir()
    (tmp_path / "fotos" / "a.jpg").write_bytes(PHOTOGRAPH.read_bytes())
    sheet = tmp_path / "studie.csv"
    sheet.write_text("Foto;Nr;Befund;Tag\na.jpg;007;flach;25.01.2024\n")
    names = ("image=Foto", "patient=Nr", "label=Befund", "date=Tag")
    options = [word for name in names for word in ("--column", name)]
    (record,) = predict_records(sheet, *options)
    assert record["input"] == str(tmp_path / "fotos" / "a.jpg")
    assert (record["patient"], record["date"]) == ("007", "2024-01-25")
    found = json.loads(run_oculi("audit", sheet, *options, "--format", "json").stdout)
    assert found["labels"] == {"flach": 1}


def test_training_takes_the_named_columns_and_the_shares(tmp_path):
    from oculi.cli.options import parse_columns
    from oculi.training.data.sources import collect_rows
    from oculi.training.settings import resolve_recipe

    for number in range(20):
        (tmp_path / f"{number}.jpg").touch()
    rows = "".join(f"{number}.jpg,flach,{number}\n" for number in range(20))
    (tmp_path / "studie.csv").write_text(f"Foto,Befund,Nr\n{rows}")
    columns = parse_columns(["image=Foto", "label=Befund", "patient=Nr"])
    recipe = resolve_recipe(None, {"columns": columns, "split": "50/25/25"})
    splits = [row.case.split for row in collect_rows(tmp_path / "studie.csv", recipe)]
    assert [splits.count(split) for split in ("train", "val", "test")] == [10, 5, 5]
