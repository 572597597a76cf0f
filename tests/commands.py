"""Run the `oculi` command as a user would."""

import json
import subprocess
import sys


def run_oculi(*arguments, status=0, cwd=None, before=""):
    """`before` is Python to run first in the same process."""
    program = f"{before}\nfrom oculi.cli.main import main\nmain()"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, timeout=600)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def predict_records(*arguments, **options):
    output = run_oculi("predict", *arguments, "--format", "jsonl", **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def without(*modules):
    """Python for `before` that makes these modules look uninstalled."""
    return f"""
import importlib.machinery
find_spec = importlib.machinery.PathFinder.find_spec
def find_unless_hidden(name, *rest):
    return None if name in {modules!r} else find_spec(name, *rest)
importlib.machinery.PathFinder.find_spec = find_unless_hidden
"""
