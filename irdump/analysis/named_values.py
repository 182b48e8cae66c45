"""Looks up the tensors that a model or a user names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from irdump.ir import Operation, Value
from irdump.tfg.names import parse_input


def named_values(nodes: Mapping[str, Operation], names: Iterable[str]) -> list[Value]:
    """A node's name stands for its first result, with or without a `^`. A name of no node is left out."""
    return [Value(nodes[node], max(port, 0)) for node, _, port in map(parse_input, names) if node in nodes]
