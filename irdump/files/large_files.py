"""Reads a large file without holding all its bytes, since fresh memory costs more time than reading does."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from irdump.errors import FileAccessError
from irdump.files.reading import STANDARD_INPUT, TEXT_START, display_name
from irdump.protos.messages import MAX_BYTES
from irdump.protos.weights import LiftedTensors, lift_weights

if TYPE_CHECKING:
    from irdump.text.parsing.lifted_constants import LiftedConstants

_LARGE_BYTES = 1 << 20
_TFG_STARTS = b"module ", b'"builtin.module'


def is_large(path: str) -> bool:
    with contextlib.suppress(OSError):
        return path != STANDARD_INPUT and _LARGE_BYTES < os.path.getsize(path) <= MAX_BYTES
    return False


@contextlib.contextmanager
def _opened(path: str) -> Iterator[io.BufferedReader]:
    try:
        with open(path, "rb") as stream:
            yield stream
    except OSError as error:
        raise FileAccessError.of("open", display_name(path), error) from None


def read_large_text(path: str, *, lifts: bool = True) -> tuple[str, LiftedConstants | None]:
    """`as_text` of a file that is plainly text, else "". If it is TFG text, its long constants may be lifted out."""
    with _opened(path) as binary, io.TextIOWrapper(binary, "utf-8", "surrogateescape") as stream:
        if not TEXT_START.match(binary.peek()):
            return "", None
        text, constants = "", None
        if lifts and binary.peek().startswith(_TFG_STARTS):
            from irdump.text.parsing.lifted_constants import LiftedConstants

            constants = LiftedConstants()
        with contextlib.suppress(ValueError):
            for block in iter(lambda: stream.read(max(1 << 16, binary.tell() // 64)), ""):
                # CPython grows the string in place, where `join` would need twice the memory.
                text += block if constants is None else constants.lift(block, stream)
            return text, constants
    return read_large_text(path, lifts=False)


class _FileBytes:
    """Reads each slice when it is asked for."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream = stream
        self._size = os.fstat(stream.fileno()).st_size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        self._stream.seek(span.start)
        return self._stream.read(span.stop - span.start)


def read_without_weights(path: str) -> tuple[bytes, LiftedTensors] | None:
    """`lift_weights` of a file."""
    with _opened(path) as stream:
        return lift_weights(_FileBytes(stream))
