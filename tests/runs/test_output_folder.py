import errno
import os

import pytest

from oculi import OculiError
from oculi.runs.output_folder import OutputFolder


def visible(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".db")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def run(folder, command, files):
    with OutputFolder(folder, command) as output:
        for name, content in files.items():
            output.write(name, content)


def test_stale_files_go_and_nobody_elses(tmp_path):
    run(tmp_path, "evaluate", {"a.txt": "1", "figures/b.svg": "1", "old/c.svg": "1"})
    run(tmp_path, "audit", {"audit.json": "2"})
    (tmp_path / "figures" / "mine.svg").write_text("3")
    run(tmp_path, "evaluate", {"a.txt": "4"})
    assert visible(tmp_path) == {"a.txt": "4", "audit.json": "2", "figures/mine.svg": "3"}
    assert not (tmp_path / "old").exists()


def test_a_kept_file_stays_and_a_failed_run_removes_nothing(tmp_path):
    run(tmp_path, "audit", {"a": "1", "b": "1"})
    with pytest.raises(KeyboardInterrupt), OutputFolder(tmp_path, "audit"):
        raise KeyboardInterrupt
    assert visible(tmp_path) == {"a": "1", "b": "1"}
    with OutputFolder(tmp_path, "audit") as output:
        output.keep("a")
    assert visible(tmp_path) == {"a": "1"}


def test_a_users_file_is_refused_before_the_work_and_leaves_no_trace(tmp_path):
    (tmp_path / "audit.html").write_text("mine")
    with pytest.raises(OculiError, match=r"audit\.html exists and was not written by oculi audit"):
        OutputFolder(tmp_path, "audit", names=["audit.json", "audit.html"])
    assert os.listdir(tmp_path) == ["audit.html"]  # noqa: PTH208


def test_another_commands_file_is_neither_replaced_nor_removed(tmp_path):
    run(tmp_path, "evaluate", {"report.html": "theirs"})
    with OutputFolder(tmp_path, "predict") as output:
        output.remove("report.html")
        with pytest.raises(OculiError, match="not written by oculi predict"):
            output.write("report.html", "ours")
    assert visible(tmp_path) == {"report.html": "theirs"}


def test_a_full_disk_gives_one_line_and_leaves_the_earlier_file(tmp_path):
    def pieces():
        yield "half a"
        raise OSError(errno.ENOSPC, "No space left on device")

    run(tmp_path, "audit", {"audit.html": "whole"})
    with pytest.raises(OculiError, match=r"audit\.html: No space left on device\. Free some space"):
        run(tmp_path, "audit", {"audit.html": pieces()})
    assert visible(tmp_path) == {"audit.html": "whole"}


def test_two_runs_of_one_command_cannot_share_a_folder(tmp_path):
    with OutputFolder(tmp_path, "audit"), pytest.raises(OculiError, match="another run"):
        OutputFolder(tmp_path, "audit")
