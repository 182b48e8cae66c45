"""Gets a file's bytes, and its text if it is text."""

from __future__ import annotations

import codecs
import os
import re
import sys
from typing import BinaryIO

from irdump.errors import FileAccessError, InputError
from irdump.protos.messages import MAX_BYTES

STANDARD_INPUT = "-"

_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_TEXT_START = re.compile(rb"[a-z_]{4,} ?[{:]|# |// ")
"""No serialised graph starts like this."""


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else path


def _too_large(file: str, when: str = "") -> InputError:
    return InputError(f"{when}it is larger than 2 GiB, which is protobuf's limit and ours", file=file)


def _read_limited(stream: BinaryIO, file: str) -> bytes:
    blocks, size = [], 0
    while block := stream.read(1 << 24):
        blocks.append(block)
        if (size := size + len(block)) > MAX_BYTES:
            raise _too_large(file)
    return b"".join(blocks)


def _decompress(data: bytes, file: str) -> bytes:
    import gzip
    import io
    import zlib

    try:
        # Measured first, so that a small file that inflates past the limit never fills memory.
        if len(data) * 1032 > MAX_BYTES:  # Deflate cannot do better than 1032 to 1.
            with gzip.open(io.BytesIO(data)) as stream:
                size = 0
                while block := stream.read(1 << 22):
                    if (size := size + len(block)) > MAX_BYTES:
                        raise _too_large(file, "decompressed, ")
        return gzip.decompress(data)
    except EOFError:
        raise InputError(f"the gzip stream is truncated at byte {len(data):,}", file=file) from None
    except (OSError, zlib.error) as error:
        raise InputError(f"the gzip stream is damaged: {error}", file=file) from None


def read_bytes(path: str) -> bytes:
    """The contents of a file or of standard input, decompressed if they are gzip."""
    file = display_name(path)
    try:
        if path == STANDARD_INPUT:
            data = _read_limited(sys.stdin.buffer, file)
        else:
            with open(path, "rb") as stream:
                size = os.fstat(stream.fileno()).st_size
                if size > MAX_BYTES:
                    raise _too_large(file)
                data = stream.read() if size else _read_limited(stream, file)
    except OSError as error:
        raise FileAccessError.of("open", file, error) from None
    return _decompress(data, file) if data.startswith(b"\x1f\x8b") else data


def as_text(data: bytes, file: str) -> str | None:
    """The text with plain line ends, or None if the bytes are binary."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)
    if encoding is None and (unmarked := re.match(rb"(?:[\t-~]\0){8}|(\0[\t-~]){8}", data)):
        encoding = "utf-16-be" if unmarked[1] else "utf-16-le"
    if encoding is None and _CONTROL_BYTE.search(data, 0, 1024) and not _TEXT_START.match(data):
        return None
    try:
        text = data.decode(encoding or "utf-8", "surrogateescape" if encoding in (None, "utf-8-sig") else "strict")
    except UnicodeDecodeError as error:
        raise InputError(
            f"it starts as {encoding} text, but byte {error.start:,} is not: {error.reason}", file=file
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
