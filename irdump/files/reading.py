"""Gets a file's bytes, and its text if it is text."""

from __future__ import annotations

import io
import os
import re
import sys
from typing import BinaryIO

from irdump.errors import FileAccessError, InputError
from irdump.files.archives import GZIP_START, as_shown
from irdump.protos.messages import MAX_BYTES

STANDARD_INPUT = "-"

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
TEXT_START = re.compile(rb"[a-z_]{4,} ?[{:]|# |// |#loc|\"builtin\.module")
"""No serialised graph starts like this."""
_ASCII_START = re.compile(r"[\t-~]{8}")


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else as_shown(path)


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
    return _decompress(data, file) if data.startswith(GZIP_START) else data


def _is_binary(data: bytes, encoding: str) -> bool:
    """A serialised message has an encoding too, as far as its first bytes tell."""
    if encoding == "utf-8":
        return bool(_CONTROL_BYTE.search(data, 0, 1024)) and not TEXT_START.match(data)
    has_no_byte_order_mark = encoding.endswith(("-le", "-be"))
    return has_no_byte_order_mark and not _ASCII_START.match(data[:32].decode(encoding, "replace"))


def as_text(data: bytes, file: str) -> str | None:
    """The text with plain line ends, or None if the bytes are binary."""
    from json import detect_encoding  # A binary graph does not pay for the import.

    encoding = detect_encoding(data)
    if _is_binary(data, encoding):
        return None
    try:
        text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "strict")
    except UnicodeDecodeError as error:
        raise InputError(
            f"it starts as {encoding} text, but byte {error.start:,} is not: {error.reason}", file=file
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
