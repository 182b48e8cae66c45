"""How the text spells strings, names and floats."""

from __future__ import annotations

import codecs
import contextlib
import functools
import math
import re
from collections.abc import Iterator

from irdump.ir import DType
from irdump.ir.attributes import string_to_bytes
from irdump.ir.tensors import float_from_bits, float_to_bits

STRING_LITERAL = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
BARE_IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_$.]*"
BARE_OP_TYPE = r"[A-Za-z0-9_$](?:[A-Za-z0-9_$.+*&|~>'-]|/(?!/))*"
"""Wider than MLIR's identifiers, because TensorFlow prints the name of a called function as it is."""

_is_bare_identifier = re.compile(BARE_IDENTIFIER).fullmatch
_BYTE_ESCAPES = {byte: f"\\{byte:02X}" for byte in range(256) if not 0x20 <= byte < 0x7F or byte == ord('"')}
_BYTE_ESCAPES[ord("\\")] = "\\\\"
_UNSAFE_IN_NAME = re.compile('["\\\\\x00-\x1f\x7f-\x9f\udc80-\udcff]')
_ESCAPE_START = re.compile(r"\\(?<!\\\\)")
_SHORT_BYTES = 64
_BLOCK_BYTES = 1 << 15
"""A long string is converted in blocks, so that the steps between take no fresh memory."""


@functools.cache
def _escape_columns() -> list[bytes]:
    """Tables of the first, the second and the third character of each byte's spelling, with NUL for none."""
    spellings = "".join(_BYTE_ESCAPES.get(byte, chr(byte)).ljust(3, "\0") for byte in range(256)).encode()
    return [spellings[column::3] for column in range(3)]


def bytes_literal_pieces(data: bytes) -> Iterator[str]:
    """Several times quicker than `str.translate`, but for a short string."""
    if len(data) < _SHORT_BYTES:
        yield bytes_literal(data)
        return
    yield '"'
    for start in range(0, len(data), _BLOCK_BYTES):
        block = data[start : start + _BLOCK_BYTES]
        spelled = bytearray(3 * len(block))
        for column, table in enumerate(_escape_columns()):
            spelled[column::3] = block.translate(table)
        yield spelled.translate(None, b"\0").decode()
    yield '"'


def bytes_literal(data: bytes) -> str:
    if len(data) < _SHORT_BYTES:
        return f'"{data.decode("latin-1").translate(_BYTE_ESCAPES)}"'
    return "".join(bytes_literal_pieces(data))


def string_literal(text: str) -> str:
    if text.isascii() and text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return bytes_literal(string_to_bytes(text))


def name_literal(name: str) -> str:
    """A node's name or device. TensorFlow prints these raw; we escape just what would corrupt the text."""
    return f'"{_UNSAFE_IN_NAME.sub(lambda unsafe: string_literal(unsafe[0])[1:-1], name)}"'


def key_literal(key: str) -> str:
    """An attribute's key, or a symbol after its `@`."""
    return key if (key.isidentifier() and key.isascii()) or _is_bare_identifier(key) else string_literal(key)


def _from_hex_escapes(data: bytes) -> bytes:
    return codecs.escape_decode(data.replace(b"\\", b"\\x"))[0]


def _unescaped(text: str) -> bytes:
    data = rb"\5C".join(string_to_bytes(text).split(rb"\\"))  # Each backslash that is left starts an escape.
    with contextlib.suppress(ValueError):  # The printer writes no other named escape.
        return _from_hex_escapes(data)
    try:
        return _from_hex_escapes(data.replace(rb"\n", rb"\0A").replace(rb"\t", rb"\09").replace(rb"\"", rb"\22"))
    except ValueError:
        raise ValueError(r"unknown escape in a string: use \\, \", \n, \t, or \ and two hex digits") from None


def unquote(literal: str) -> bytes:
    """The bytes of a string literal. Raises ValueError at an unknown escape."""
    if "\\" not in literal:
        return string_to_bytes(literal[1:-1])
    blocks, start = [], 1
    while escape := _ESCAPE_START.search(literal, start + _BLOCK_BYTES):
        blocks.append(_unescaped(literal[start : escape.start()]))
        start = escape.start()
    return b"".join([*blocks, _unescaped(literal[start:-1])])


def _digits(magnitude: float, precision: int) -> tuple[str, int]:
    """Significant digits and their power of ten. LLVM truncates before it rounds, so `%e` would differ."""
    number, denominator = magnitude.as_integer_ratio()
    exponent = 1 - denominator.bit_length()
    number *= 5**-exponent
    surplus_bits = number.bit_length() - (196 * precision + 58) // 59
    if surplus_bits > 0:
        dropped = surplus_bits * 59 // 196
        number //= 10**dropped
        exponent += dropped
    dropped = len(str(number)) - precision
    if dropped > 0:
        number = (number // 10 ** (dropped - 1) + 5) // 10
        exponent += dropped
    digits = str(number)
    significant = digits.rstrip("0")
    return significant, exponent + len(digits) - len(significant)


def float_literal(bits: int, dtype: DType) -> str:
    """Six digits where they read back exactly, else all that the type needs, else the bit pattern."""
    value = float_from_bits(bits, dtype)
    if not math.isfinite(value):
        return f"0x{bits:X}"
    sign = "-" if math.copysign(1, value) < 0 else ""
    if not value:
        return f"{sign}0.000000e+00"
    digits, exponent = _digits(abs(value), 6)
    short = f"{sign}{digits[0]}.{digits[1:]:0<6}e{exponent + len(digits) - 1:+03}"
    if float_to_bits(float(short), dtype) == bits:
        return short
    precision = 17 if dtype.size == 8 else 9
    digits, exponent = _digits(abs(value), precision)
    whole_digits = exponent + len(digits)
    if exponent > 3 or whole_digits > precision or whole_digits < -2:
        return f"{sign}{digits[0]}.{digits[1:] or 0}E{whole_digits - 1:+}"
    if exponent >= 0:
        return f"0x{bits:X}"
    if whole_digits > 0:
        return f"{sign}{digits[:whole_digits]}.{digits[whole_digits:]}"
    return f"{sign}0.{'0' * -whole_digits}{digits}"
