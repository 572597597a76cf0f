import pytest

from oculi.datasets.loading import load_cases
from oculi.datasets.samples.sets import write_fundus_set


@pytest.fixture(scope="package")
def sheet(tmp_path_factory):
    """Both eyes of nine synthetic patients."""
    folder = tmp_path_factory.mktemp("fundus")
    write_fundus_set(folder, patients=9)
    return folder / "labels.xlsx"


@pytest.fixture(scope="package")
def cases(sheet):
    return load_cases(sheet)
