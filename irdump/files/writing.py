"""Writes a file so that it is replaced only by a complete one."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterable

from irdump.errors import FileAccessError


def temporary_path(beside: str) -> str:
    """A hidden name in the same folder, from which a rename is atomic."""
    return os.path.join(os.path.dirname(beside), f".irdump-{os.urandom(8).hex()}.partial")


def encoded(chunks: Iterable[str]) -> Iterable[bytes]:
    return (chunk.encode("utf-8", "backslashreplace") for chunk in chunks)


def write_file(path: str | os.PathLike[str], blocks: Iterable[bytes]) -> None:
    """Raises FileAccessError. Whatever goes wrong, in `blocks` too, an existing file stays as it was."""
    path = os.fspath(path)
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe cannot be replaced.
            with open(path, "wb") as stream:
                stream.writelines(blocks)
        else:
            _replace(os.path.realpath(path), blocks)
    except OSError as error:
        raise FileAccessError.of("write", path, error) from None


def _replace(path: str, blocks: Iterable[bytes]) -> None:
    partial = temporary_path(path)
    try:
        with open(partial, "xb") as stream:
            if os.path.exists(path):
                os.chmod(partial, stat.S_IMODE(os.stat(path).st_mode))
            stream.writelines(blocks)
        os.replace(partial, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(partial)
        raise
