"""Just enough of protobuf's wire format to frame messages, and to say where a file stops making sense."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Protocol

VARINT, FIXED64, LENGTH_DELIMITED, FIXED32 = 0, 1, 2, 5
_ONE_BYTE = [bytes([value]) for value in range(0x80)]


class Source(Protocol):
    """Bytes, or a file that is read in slices."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> bytes: ...


class WireError(ValueError):
    """The bytes are not a message. `needed` is how long they would have to be, if they are merely cut short."""

    def __init__(self, offset: int, needed: int = 0) -> None:
        super().__init__(f"invalid field at byte {offset}")
        self.offset = offset
        self.needed = needed


class Field(NamedTuple):
    """A field, whose payload is `data[start:end]`."""

    number: int
    wire_type: int
    start: int
    end: int


def encode_varint(value: int) -> bytes:
    """A negative value takes ten bytes, as an int64 does."""
    if 0 <= value < 0x80:
        return _ONE_BYTE[value]
    value &= (1 << 64) - 1
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def decode_varint(data: Source, offset: int) -> tuple[int, int]:
    """The value, and the offset after it."""
    value = 0
    for count, byte in enumerate(data[offset : offset + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, offset + count + 1
    raise WireError(offset, needed=len(data) + 1 if offset + 10 > len(data) else 0)


def fields(data: Source, start: int = 0, end: int | None = None) -> Iterator[Field]:
    """The fields of the message in `data[start:end]`, without looking into them."""
    end = len(data) if end is None else end
    while start < end:
        tag, payload = decode_varint(data, start)
        number, wire_type = tag >> 3, tag & 7
        if not number or wire_type not in (VARINT, FIXED64, LENGTH_DELIMITED, FIXED32):
            raise WireError(start)
        if wire_type == VARINT:
            stop = decode_varint(data, payload)[1]
        elif wire_type == LENGTH_DELIMITED:
            length, payload = decode_varint(data, payload)
            stop = payload + length
        else:
            stop = payload + (8 if wire_type == FIXED64 else 4)
        if stop > end:
            raise WireError(start, needed=stop)
        yield Field(number, wire_type, payload, stop)
        start = stop
