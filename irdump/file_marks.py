"""The names and bytes by which a checkpoint's files and a Git LFS pointer are known. Each dump imports this."""

from __future__ import annotations

import os
import re

INDEX_SUFFIX = ".index"
ANY_SHARD = "-?????-of-?????"
"""A glob for the end of a shard's name. In the single-file format (V1), it follows the prefix itself."""
INDEX_OR_SHARD = re.compile(r"(?s)(.*)\.(?:index|data-[0-9]{5}-of-[0-9]{5})")
"""Its group is the prefix."""
OLD_SHARD = re.compile(r"-[0-9?]{5}-of-[0-9]{5}\Z")
"""The end of a shard's name in the V1 format. The state file has question marks for the number."""

TABLE_END = bytes.fromhex("57fb808b247547db")
"""Of a checkpoint's index, and of a checkpoint in the single-file format (V1)."""
LFS_POINTER_START = b"version https://git-lfs"
FETCH_FROM_LFS = "run `git lfs pull`"


def index_path(prefix: str) -> str:
    return prefix + INDEX_SUFFIX


def shard_path(prefix: str, number: int, count: int) -> str:
    return f"{prefix}.data-{number:05}-of-{count:05}"


def is_table(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            file.seek(-len(TABLE_END), os.SEEK_END)
            return file.read() == TABLE_END
    except OSError:
        return False
