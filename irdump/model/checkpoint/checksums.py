"""CRC32C, as tables and shards store it."""

from __future__ import annotations

import google_crc32c


def extend(crc: int, data: bytes) -> int:
    """The CRC of what `crc` covers, followed by `data`. That of no bytes is 0."""
    extended: int = google_crc32c.extend(crc, data)
    return extended


def masked(crc: int) -> int:
    """The stored form. It is rotated and offset, so that a CRC can cover other CRCs."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
