"""Runs a program so that TensorFlow dumps its graphs after each pass."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Mapping, Sequence

from irdump.dump.folder import INDEX_FILE
from irdump.errors import FileAccessError, UsageError, printable
from irdump.files.suffixes import has_graph_suffix
from irdump.files.writing import write_file


def dump_environment(folder: str, inherited: Mapping[str, str]) -> dict[str, str]:
    """The variables to set. What the user has asked of TensorFlow already is kept, where it does no harm."""

    def joined(name: str, ours: str) -> str:
        return ",".join(filter(None, [ours, inherited.get(name)]))

    return {
        # Absolute, since the program may change its directory.
        "TF_DUMP_GRAPH_PREFIX": os.path.abspath(folder),
        "TF_DUMP_GRAPH_NAME_FILTER": inherited.get("TF_DUMP_GRAPH_NAME_FILTER") or "*",
        "TF_DUMP_GRAPH_GROUPS": joined("TF_DUMP_GRAPH_GROUPS", "main,graph_opt_pass"),
        # With MLIR, the stock wheel writes empty files.
        "TF_DUMP_GRAPH_FMT": "BIN" if inherited.get("TF_DUMP_GRAPH_FMT", "").upper() == "BIN" else "TXT",
        # Grappler dumps only at this level of logging. The log itself, thousands of lines, is kept quiet.
        "TF_CPP_VMODULE": joined("TF_CPP_VMODULE", "meta_optimizer=4"),
        "TF_CPP_MIN_LOG_LEVEL": inherited.get("TF_CPP_MIN_LOG_LEVEL") or "1",
    }


def capture(folder: str, command: Sequence[str]) -> tuple[int, int]:
    """Run `command` with `folder`, new or empty, for its dumps. Returns its exit status and the number of dumps."""
    try:
        os.makedirs(folder, exist_ok=True)
        if os.listdir(folder):
            raise UsageError(f"{printable(folder)} is not empty, and two runs' dumps would mix; name a new folder")
    except OSError as error:
        raise FileAccessError.of("write", folder, error) from None
    try:
        program = subprocess.Popen(command, env=os.environ | dump_environment(folder, os.environ))
    except OSError as error:
        raise FileAccessError.of("run", command[0], error) from None
    try:
        while program.returncode is None:
            # Ctrl-C reaches the program too, and is the usual way to end a training run once its graphs are dumped.
            with contextlib.suppress(KeyboardInterrupt):
                program.wait()
    finally:
        program.terminate()  # Any other signal may have come to this process alone.
    return program.returncode if program.returncode >= 0 else 128 - program.returncode, _write_index(folder)


def _write_index(folder: str) -> int:
    """Put down the order while the modification times still have it, if they are fine enough. Returns the count."""
    try:
        dumps = sorted((entry.stat().st_mtime_ns, entry.name) for entry in os.scandir(folder))
    except OSError as error:
        raise FileAccessError.of("open the folder", folder, error) from None
    dumps = [(time, name) for time, name in dumps if has_graph_suffix(name)]
    if dumps and len({time for time, _ in dumps}) == len(dumps):
        write_file(os.path.join(folder, INDEX_FILE), [os.fsencode(name) + b"\n" for _, name in dumps])
    return len(dumps)
