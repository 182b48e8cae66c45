"""What a checkpoint's files are called, given its prefix."""

from __future__ import annotations

import re

INDEX_SUFFIX = ".index"
ANY_SHARD = "-?????-of-?????"
"""A glob for the end of a shard's name. In the old format (V1), it follows the prefix itself."""

PART = re.compile(r"(?s)(.*)\.(?:index|data-[0-9]{5}-of-[0-9]{5})")
"""The path of an index or a shard. Its group is the prefix."""
OLD_SHARD = re.compile(r"-[0-9?]{5}-of-[0-9]{5}\Z")
"""The end of a shard's name in the old format. The state file has question marks for the number."""


def index_path(prefix: str) -> str:
    return prefix + INDEX_SUFFIX


def shard_path(prefix: str, number: int, count: int) -> str:
    return f"{prefix}.data-{number:05}-of-{count:05}"
