"""How a GraphDef spells an input, and how new nodes and functions get names of their own."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from irdump.ir import Value

CONTROL_PORT = -1


class InputName(NamedTuple):
    """`node`, `node:1`, `^node`, or inside a function `node:output:1`."""

    node: str
    output: str
    port: int
    """Counts within `output` if there is one. `CONTROL_PORT` for a control input."""


def parse_input(spelling: str) -> InputName:
    """Split an input as TensorFlow does, which takes `^x:0` for a result of a node named `^x`."""
    name, colon, digits = spelling.rpartition(":")
    if colon and name and digits.isascii() and digits.isdigit() and len(digits) < 20:
        port = int(digits)
    elif spelling.startswith("^"):
        name, port = spelling[1:], CONTROL_PORT
    else:
        name, port = spelling, 0
    node, _, output = name.partition(":")
    return tuple.__new__(InputName, (node, output, port))  # Half the time of calling the class.


def tensor_name(value: Value) -> str:
    """As a graph's inputs spell it: `node` or `node:1`."""
    return f"{value.op.name}:{value.port}" if value.port else value.op.name


class UniqueNames:
    """Hands out names that are not taken: `x`, then `x_1`, `x_2`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._last_suffix: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            suffix = self._last_suffix[wanted] = self._last_suffix.get(wanted, 0) + 1
            name = f"{wanted}_{suffix}"
        self._taken.add(name)
        return name
