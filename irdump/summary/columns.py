"""Lays out the tables of a summary."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from irdump.errors import printable

_WIDEST_COLUMN = 100


def size_text(byte_count: int) -> str:
    for power, unit in reversed(list(enumerate(["KiB", "MiB", "GiB", "TiB"], 1))):
        if byte_count >= 1024**power:
            whole, tenths = divmod((byte_count * 10 + 1024**power // 2) // 1024**power, 10)
            return f"{whole:,}.{tenths} {unit}"
    return f"{byte_count} B"


def table(rows: Iterable[Sequence[str]]) -> list[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
