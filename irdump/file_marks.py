"""The bytes by which a checkpoint's table and a Git LFS pointer are known. Light, since each dump looks for them."""

from __future__ import annotations

import os

TABLE_END = bytes.fromhex("57fb808b247547db")
"""Of a checkpoint's index, and of a checkpoint in the single-file format (V1)."""
LFS_POINTER_START = b"version https://git-lfs"
FETCH_FROM_LFS = "run `git lfs pull`"


def is_table(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            file.seek(-len(TABLE_END), os.SEEK_END)
            return file.read() == TABLE_END
    except OSError:
        return False
