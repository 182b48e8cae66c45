"""What can be wrong with the files of a checkpoint."""

from __future__ import annotations

import os
from typing import Literal, TypeAlias

from irdump.errors import InputError, printable, quote
from irdump.file_marks import FETCH_FROM_LFS

Fault: TypeAlias = Literal["missing", "unreadable", "pointer", "short", "checksum", "entry"]

COPY_AGAIN = "copy or download the checkpoint again, or save it again"
COPY_ALL = "a checkpoint is its .index and all of its .data files; copy them together"
_HELP: dict[Fault, str] = {
    "missing": COPY_ALL,
    "unreadable": "check the file and its permissions",
    "pointer": FETCH_FROM_LFS,
}


class CheckpointError(InputError):
    """A file of a checkpoint is missing, damaged, or in a format that is not supported."""

    code = "checkpoint-file"


class OldFormatError(CheckpointError):
    """The checkpoint is in the V1 format. TensorFlow still restores that, so it is unsupported and not damaged."""

    def __init__(self, path: str) -> None:
        super().__init__(
            f"{printable(os.path.basename(path))} is a checkpoint in the old single-file format (V1), "
            "which is not supported",
            file=path,
            help="restore it in TensorFlow and save it again, which writes an .index and .data files",
        )


class TableError(ValueError):
    """The bytes are not a table. The text says why."""


class DamagedTensorError(CheckpointError):
    """One tensor cannot be read. `problem` continues a sentence that starts with the file's name."""

    def __init__(self, fault: Fault, file: str, key: str, problem: str) -> None:
        cause = f"cannot read {quote(key)}: {printable(os.path.basename(file))} {problem}"
        super().__init__(cause, file=file, help=_HELP.get(fault, COPY_AGAIN))
        self.fault = fault
