"""Runs a row's commands in turns, as whole processes, and checks what they write."""

import functools
import hashlib
import os
import pathlib
import subprocess
import tempfile
import time
from typing import NamedTuple

from tests.benchmark.programs import TFREF


class Run(NamedTuple):
    seconds: float
    megabytes: float


class Measurement(NamedTuple):
    """A run of each command for each turn. `fault` says what is wrong with the outputs, if anything is."""

    ours: list[Run]
    theirs: list[Run]
    fault: str = ""


def measure(row, folder, *, turns, seconds):
    """Takes at least that many turns, for at least that long. Raises CalledProcessError if a command fails."""
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as scratch:
        our_output, their_output = pathlib.Path(scratch, "ours.pb"), pathlib.Path(scratch, "theirs.pb")
        deadline = time.monotonic() + seconds
        while len(ours) < turns or time.monotonic() < deadline:
            run = _run(row.ours, folder, our_output, row.status)
            ours.append(run._replace(seconds=float(our_output.read_text())) if row.times_itself else run)
            if row.peer:
                theirs.append(_run(row.peer, folder, their_output))
        return Measurement(ours, theirs, _fault(row, folder, our_output, their_output))


def _run(command, folder, output, status=0):
    with output.open("wb") as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=stdout, stderr=stderr)
        _, wait_status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        if process.returncode != status:
            stderr.seek(0)
            raise subprocess.CalledProcessError(process.returncode, command, stderr=stderr.read())
    return Run(seconds, usage.ru_maxrss / 1024)


def _fault(row, folder, ours, theirs):
    if row.check == "same text" and _digest(ours) != _digest(theirs):
        return "the texts differ"
    if row.check == "same graph" and _printed(folder, TFREF, ours) != _printed(folder, TFREF, theirs):
        return "the graphs differ"
    if row.check == "changes its input":
        for command, output in (row.ours, ours), (row.peer, theirs):
            if _digest(output) == _printed(folder, *command[:3], "-p", "none"):
                return f"no change to `{command[2]}`"
    return ""


def _digest(path):
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@functools.cache
def _printed(folder, *command):
    """The digest of what a command prints."""
    with tempfile.NamedTemporaryFile() as file:
        _run(command, folder, pathlib.Path(file.name))
        return _digest(pathlib.Path(file.name))
