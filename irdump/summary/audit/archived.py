"""The members of an archive that another tool would unpack as something else than what was audited."""

from __future__ import annotations

import os
import posixpath
import stat
import struct
import tarfile
import zipfile
from collections import Counter
from collections.abc import Iterator

from irdump.errors import quote
from irdump.files.archives import archive_format, unpacked
from irdump.summary.audit.findings import Finding

_EXTRA_HEADER = struct.Struct("<HH")
_UNICODE_PATH_FIELD = 0x7075
"""A second name, after a version and a checksum. unzip and Python 3.12 and later go by it, and other tools do not."""
_UNICODE_PATH_START = 5


def ambiguous_members(archive: str) -> list[Finding]:
    causes = _in_zip(archive) if archive_format(archive) == "zip" else _in_tar(archive)
    return [Finding("unaudited", f"{cause}; unpack the archive to audit it") for cause in causes]


def _in_zip(archive: str) -> Iterator[str]:
    with zipfile.ZipFile(archive) as members:
        for member in members.infolist():
            if stat.S_ISLNK(member.external_attr >> 16):
                yield f"{quote(member.filename)} is a link"
            name = member.orig_filename
            spellings = name.encode(), name.encode("cp437", "replace")
            if any(other not in spellings for other in _unicode_paths(member.extra)):
                yield f"{quote(name)} has a second name"


def _unicode_paths(extra: bytes) -> Iterator[bytes]:
    start = 0
    while start + _EXTRA_HEADER.size <= len(extra):
        field, size = _EXTRA_HEADER.unpack_from(extra, start)
        start += _EXTRA_HEADER.size
        if field == _UNICODE_PATH_FIELD:
            yield extra[start + _UNICODE_PATH_START : start + size]
        start += size


def _in_tar(archive: str) -> Iterator[str]:
    """A hard link to a file of the archive is just a copy, unless one of the two is written again."""
    top = unpacked(archive)
    with tarfile.open(archive, "r:gz" if archive_format(archive) == "tar.gz" else "r:") as opened:
        members = opened.getmembers()
    uses = Counter(_normal(member.name) for member in members)
    for member in members:
        if member.issym() or member.islnk():
            is_copy = member.islnk() and uses[_normal(member.name)] == uses[_normal(member.linkname)] == 1
            if not (is_copy and os.path.isfile(f"{top}/{member.name}")):
                yield f"{quote(member.name)} is a link"


def _normal(name: str) -> str:
    return posixpath.normpath(name).lstrip("/")
