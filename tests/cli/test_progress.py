"""Long work shows a bar on a terminal, and nowhere else."""

import contextlib
import os
import pathlib
import pty
import re
import shutil
import sys
import threading

import pytest

import irdump
from irdump import progress
from irdump.cli import output, progress_bar
from irdump.cli.main import main
from irdump.files import model_copy
from tests.support import EXAMPLES, run

ERASED = "\r\x1b[K\x1b[?25h"
TASKS = [
    ("verify m", "reading the weights"),
    ("diff m m", "reading the weights"),
    ("variables m --stats", "checking the weights"),
    ("variables m --stats", "summing up the weights"),
    ("variables m -o out.npz", "writing the weights"),
    ("freeze m -o out.pb", "reading the weights"),
    ("freeze m -o out.pb", "writing the graph"),
    ("fix m -o out", "reading the weights"),
    ("fix m -o out", "copying the model"),
    ("export m --into m -o out", "copying the model"),
    ("opt m -p none --saved-model -o out", "copying the model"),
    ("info m.zip", "unpacking the archive"),
    ("dump m.tar.gz", "unpacking the archive"),
]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress_bar, "DELAY_SECONDS", 0)
    shutil.copytree(EXAMPLES / "scaler", "m")
    for form in "zip", "gztar":
        shutil.make_archive("m", form, "m")


def on_a_terminal(work):
    """What it writes to a stderr that is a pseudo-terminal."""
    controller, terminal = pty.openpty()
    shown = []

    def read():
        with contextlib.suppress(OSError):  # Linux reports the end as an error.
            while data := os.read(controller, 4096):
                shown.append(data)

    reader = threading.Thread(target=read)
    reader.start()
    with open(terminal, "w") as stream, contextlib.redirect_stderr(stream):
        work()
    reader.join()
    os.close(controller)
    return b"".join(shown).decode()


def shown_by(command, status=0):
    def work():
        assert (main(command.split(), prog_name="irdump", standalone_mode=False) or 0) == status

    return on_a_terminal(work)


def left_on_the_screen(shown):
    return re.sub(rf"(\r\x1b\[\?25l[^\r\n]*)*{re.escape(ERASED)}", "", shown)


@pytest.mark.parametrize(("command", "title"), TASKS)
def test_a_bar_advances_and_is_erased(command, title, capfd):
    shown = shown_by(command)
    assert max(map(int, re.findall(rf"{title}  \[[#-]+\] +(\d+)%", shown))) > 0
    assert left_on_the_screen(shown) == ""
    assert title not in capfd.readouterr().out


def test_short_work_shows_nothing(monkeypatch):
    monkeypatch.setattr(progress_bar, "DELAY_SECONDS", 3600)
    assert shown_by("verify m.zip") == ""


def test_a_pipe_a_dumb_terminal_and_a_library_call_get_no_bar(monkeypatch):
    assert run("verify", "m.zip").stderr == ""
    assert shown_by("verify m") != ""
    assert on_a_terminal(lambda: irdump.verify(irdump.load("m"))) == ""
    monkeypatch.setenv("TERM", "dumb")
    assert shown_by("verify m.zip") == ""


def test_a_plain_dump_does_not_import_the_bar(monkeypatch):
    monkeypatch.setitem(sys.modules, progress_bar.__name__, None)
    assert shown_by("dump m") == ""


def test_a_warning_and_an_error_get_a_clean_line():
    def work():
        with progress_bar.showing_progress(), progress.task("working", 10):
            progress.advance(5)
            output.warn_of("careful")
            progress.advance(5)

    assert left_on_the_screen(on_a_terminal(work)) == "irdump: warning: careful\r\n"
    os.truncate("m.tar.gz", os.path.getsize("m.tar.gz") - 9)
    assert left_on_the_screen(shown_by("dump m.tar.gz", 1)).startswith("m.tar.gz: error[unreadable]")


def test_a_large_file_is_counted_in_blocks_and_keeps_its_mode(monkeypatch):
    monkeypatch.setattr(model_copy, "_LARGE_FILE_BYTES", 1)
    large, copy = pathlib.Path("m/large"), pathlib.Path("out/large")
    large.write_bytes(bytes(range(256)) * 8192)
    large.chmod(0o640)
    percentages = list(map(int, re.findall(r"copying the model .*?(\d+)%", shown_by("fix m -o out"))))
    assert len(set(percentages)) > 4 and percentages[-1] >= 99
    assert (copy.read_bytes(), copy.stat().st_mode) == (large.read_bytes(), large.stat().st_mode)
