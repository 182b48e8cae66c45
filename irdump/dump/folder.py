"""Puts a dump in the dump folder, under a name of its own, by TensorFlow's conventions."""

from __future__ import annotations

import contextlib
import io
import os
import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import BinaryIO

from irdump.dump.sink import logger
from irdump.files.writing import Partial

INDEX_FILE = "irdump_index.txt"
"""Lists a folder's dumps in the order in which they were made, a name a line."""

_ILLEGAL_IN_NAME = re.compile(r'[/\\\[\]*?:"<>|\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]|^\.')
_LONGEST_NAME = 200

_recorded: ContextVar[list[str]] = ContextVar("recorded")


@contextlib.contextmanager
def recording_dumps() -> Iterator[list[str]]:
    """The paths of the dumps that this thread writes in the block. A dump that fails only logs a warning."""
    token = _recorded.set([])
    try:
        yield _recorded.get()
    finally:
        _recorded.reset(token)


def dump_folder(dirname: str | os.PathLike[str] | None) -> str | None:
    """The folder to dump to, or `-` for the log. None, after a warning, if there is neither."""
    folder = os.fspath(dirname or "") or os.environ.get("TF_DUMP_GRAPH_PREFIX")
    missing = "no folder is given and TF_DUMP_GRAPH_PREFIX is not set"
    if folder and folder.lower() in ("sponge", "test_undeclared_outputs_dir"):
        missing = f"the folder is {folder!r} and TEST_UNDECLARED_OUTPUTS_DIR is not set"
        folder = os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR")
    if not folder:
        logger.warning("nothing is dumped, because %s", missing)
    return folder or None


def write_dump(folder: str, name: str, suffix: str, write: Callable[[BinaryIO], object]) -> str | None:
    """Have `write` fill a new file, and return its path. No file is left if it fails or writes nothing."""
    stem = _ILLEGAL_IN_NAME.sub("_", name).encode()[:_LONGEST_NAME].decode(errors="ignore") or "_"
    if folder == "-":
        buffer = io.BytesIO()
        write(buffer)
        # As a warning, since logging hides anything less unless it is set up.
        logger.warning("%s%s:\n%s", stem, suffix, buffer.getvalue().decode(errors="backslashreplace"))
        return None
    os.makedirs(folder, exist_ok=True)
    with Partial(folder) as partial:
        with open(partial.path, "xb") as file:
            if write(file) is False:
                return None
        if not os.path.getsize(partial.path):
            logger.warning("%s is not dumped, because the dump is empty", stem)
            return None
        path = _claim(os.path.join(folder, stem), suffix)
        try:
            partial.publish(path)
        except BaseException:
            os.unlink(path)  # The claim is an empty file.
            raise
    _recorded.get([]).append(path)
    _add_to_index(path)
    return path


def _claim(stem: str, suffix: str) -> str:
    """Create the first free one of `stem`, `stem_1`, ... The file system decides, so processes cannot clash."""

    def path(number: int) -> str:
        return f"{stem}_{number}{suffix}" if number else f"{stem}{suffix}"

    number = 0
    while True:
        try:
            open(path(number), "xb").close()
        except FileExistsError:
            # Stride past the taken ones, so that thousands of dumps of one name do not each try them all.
            stride = 1
            while os.path.lexists(path(number + stride)):
                number, stride = number + stride, stride * 2
            number += 1
        else:
            return path(number)


def _add_to_index(path: str) -> None:
    folder, name = os.path.split(path)
    try:
        with open(os.path.join(folder, INDEX_FILE), "ab", buffering=0) as index:  # One appending write is atomic.
            index.write(os.fsencode(name) + b"\n")
    except OSError as error:
        logger.warning("%s is missing from %s: %s", name, INDEX_FILE, error)
