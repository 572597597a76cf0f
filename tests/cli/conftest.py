import pytest
from typer.testing import CliRunner

from oculi.cli.main import app


@pytest.fixture
def oculi(tmp_path, monkeypatch):
    """Runs the command in this process, in `tmp_path`, and returns its standard output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    return run
