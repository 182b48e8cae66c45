"""Lifts the long hex constants out of TFG text while its file is read, so that their digits are never held.

A frozen model's text is nearly all digits, and the fresh memory to hold them takes a third of the time of a dump.
"""

from __future__ import annotations

import binascii
import io
import os
from typing import TextIO

_OPENING = 'dense<"0x'
_BLOCK_DIGITS = 1 << 16


class LiftedConstants:
    """The bytes of each constant, by the mark that stands for its digits in the text."""

    def __init__(self) -> None:
        self._data: dict[str, bytes] = {}
        self.unclaimed: set[str] = set()
        """The marks that the parser has not met as constants. What looked like one may be a string or a comment."""

    def __bool__(self) -> bool:
        return bool(self._data)

    def lift(self, block: str, stream: TextIO) -> str:
        """The block, which has just been read. A constant that it ends in is read to its end, and becomes a mark.

        Raises ValueError if that constant is not pairs of hex digits.
        """
        pieces: list[str] = []
        while block.endswith(_OPENING, 0, start := block.rfind('"') + len('"0x')):
            mark = f"@{os.urandom(8).hex()}"
            pieces += block[:start], mark
            self._data[mark], block = _read_digits(block[start:], stream)
            self.unclaimed.add(mark)
        return "".join([*pieces, block])

    def claim(self, text: str, start: int, end: int) -> bytes | None:
        """The constant whose mark is `text[start:end]`, if that is a mark."""
        if not text.startswith("@", start):
            return None
        self.unclaimed.discard(text[start:end])
        return self._data.get(text[start:end])


def _read_digits(block: str, stream: TextIO) -> tuple[bytes, str]:
    """The bytes up to the closing quote, and the text that has been read from that quote on."""
    data = io.BytesIO()
    block += stream.read(len(block) % 2)
    while (end := block.find('"')) < 0:
        data.write(binascii.a2b_hex(block))
        if not (block := stream.read(_BLOCK_DIGITS)):
            raise ValueError("the constant has no end")
    data.write(binascii.a2b_hex(block[:end]))
    return data.getvalue(), block[end:]
