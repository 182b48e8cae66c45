"""Writes a file or a folder under a temporary name, so that only a complete one gets the name that was asked for."""

from __future__ import annotations

import contextlib
import io
import os
import stat
from collections.abc import Iterable, Iterator

from irdump.errors import FileAccessError, printable

_MOST_LINKS = 40


class Partial:
    """A hidden `path` in a folder, for the caller to create. What is still there after the `with` block is removed."""

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, f".irdump-{os.urandom(8).hex()}.partial")

    def publish(self, target: str) -> None:
        """Rename it atomically to `target`, which is in the same folder."""
        os.replace(self.path, target)

    def __enter__(self) -> Partial:
        return self

    def __exit__(self, *_: object) -> None:
        _remove(self.path)


def _remove(path: str) -> None:
    if os.path.isdir(path):
        import shutil

        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(OSError):
            os.unlink(path)


def encoded(chunks: Iterable[str]) -> Iterable[bytes]:
    return (chunk.encode("utf-8", "backslashreplace") for chunk in chunks)


def write_file(path: str | os.PathLike[str], blocks: Iterable[bytes]) -> None:
    """Raises FileAccessError. Whatever goes wrong, in `blocks` too, an existing file stays as it was.

    A device, a pipe, or an open descriptor such as /dev/stderr cannot be replaced, and is written to.
    """
    path = os.fspath(path)
    if os.path.basename(path) in ("", os.curdir, os.pardir):
        raise FileAccessError(f"cannot write {printable(path)}: that names a folder, and the output is a file")
    try:
        if (descriptor := _descriptor(path)) is not None:
            _write_through(os.dup(descriptor), blocks)
        elif os.path.exists(path) and not os.path.isfile(path):
            _write_through(path, blocks)
        else:
            _replace(os.path.realpath(path), blocks)
    except OSError as error:
        raise FileAccessError.of("write", path, error) from None


def _descriptor(path: str) -> int | None:
    """N, if the path is /dev/fd/N or a link to it. Opening it anew would truncate a log that is appended to."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd") and os.path.lexists(path):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _write_through(file: str | int, blocks: Iterable[bytes]) -> None:
    # Closing the raw file drops what is buffered, so an interrupted command does not wait for a stalled reader.
    with open(file, "wb", buffering=0) as raw:
        stream = io.BufferedWriter(raw)
        stream.writelines(blocks)
        stream.flush()


def _replace(path: str, blocks: Iterable[bytes]) -> None:
    with Partial(os.path.dirname(path)) as partial:
        with open(partial.path, "xb") as stream:
            if os.path.exists(path):
                os.chmod(partial.path, mode_of(path))
            stream.writelines(blocks)
        partial.publish(path)


def mode_of(path: str) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


@contextlib.contextmanager
def writing_folder(target: str, mode: int, last: str) -> Iterator[str]:
    """Gives a private folder to fill, whose contents then become those of `target`, which is new or empty.

    A new folder gets `mode`. An existing one is filled and not replaced, since it may be a shell's working directory or
    a mount point, and Windows renames nothing onto a folder. It ends up no more readable than `mode`, and the entry
    named `last` arrives last. Raises OSError.
    """
    exists = os.path.isdir(target)
    parent = target if exists else os.path.dirname(target)
    with contextlib.suppress(FileExistsError):  # If it is a file, the next step says so.
        os.makedirs(parent)
    with Partial(parent) as partial:
        os.mkdir(partial.path, 0o700)
        yield partial.path
        if exists:
            if too_readable := mode_of(target) & ~mode & 0o055:
                os.chmod(target, mode_of(target) & ~too_readable)
            _move_entries(partial.path, target, last)
        else:
            os.chmod(partial.path, mode)
            partial.publish(target)


def _move_entries(source: str, target: str, last: str) -> None:
    """Move all of them, or none."""
    with contextlib.ExitStack() as undo:
        for name in sorted(os.listdir(source), key=lambda name: name == last):
            undo.callback(_remove, os.path.join(target, name))
            os.rename(os.path.join(source, name), os.path.join(target, name))
        undo.pop_all()
