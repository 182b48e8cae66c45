"""Finds the file on disk that a SARIF result can point to, whatever the report calls its model."""

from __future__ import annotations

import os
import pathlib
import urllib.parse

from irdump.errors import IrdumpError
from irdump.files.archives import GZIP_START, enclosing_archive
from irdump.files.checkpoints import checkpoint_files
from irdump.files.reading import as_text, read_bytes
from irdump.report.sarif import Artifact
from irdump.report.text_proto_lines import definition_lines


def artifact_of(file: str) -> Artifact:
    """`file` may be a member of an archive, a folder, a checkpoint's prefix, or not there at all."""
    if archive := enclosing_archive(file):
        member = os.path.relpath(file, archive)
        return Artifact(_uri(archive), "" if member == os.curdir else member)
    if os.path.isfile(file):
        text = _plain_text(file)
        return Artifact(_uri(file), lines=None if text is None else definition_lines(text))
    inner = (os.path.join(parent, name) for parent, _, names in sorted(os.walk(file)) for name in sorted(names))
    return Artifact(_uri(next(inner, None) or next(iter(checkpoint_files(file)), file)))


def _plain_text(file: str) -> str | None:
    try:
        with open(file, "rb") as stream:
            start = stream.read(1024)
        is_binary = start.startswith(GZIP_START) or as_text(start, file) is None
        return None if is_binary else as_text(read_bytes(file), file)
    except (OSError, IrdumpError):  # The report says why.
        return None


def _uri(file: str) -> str:
    """Relative, if it is below the working directory. Code scanning shows nothing in a file that is a link."""
    root = pathlib.Path.cwd()
    resolved, as_named = pathlib.Path(os.path.realpath(file)), pathlib.Path(os.path.abspath(file))
    for path in resolved, as_named:
        if path.is_relative_to(root):
            return urllib.parse.quote(os.fsencode(path.relative_to(root).as_posix()))
    return resolved.as_uri()
