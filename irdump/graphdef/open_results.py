"""Infers the results of nodes that have no usable signature from the way in which they are used."""

from __future__ import annotations

from irdump.graphdef.node_kinds import NodeKinds
from irdump.ir import OPAQUE, DType, Function, Graph, Operation, Value
from irdump.ir.operations import RETURN
from irdump.tfg import dialect
from irdump.tfg.names import InputName
from irdump.tfg.signatures import SignatureError


class OpenResults:
    """A node has as many results as are used, each of the type that its first typed user expects."""

    def __init__(self, kinds: NodeKinds) -> None:
        self._kinds = kinds
        self._used: dict[Operation, list[InputName]] = {}
        self._counts: dict[Operation, dict[str, int]] = {}

    def add(self, op: Operation) -> None:
        self._used[op], self._counts[op] = [], {}

    def value(self, op: Operation, name: InputName) -> Value | None:
        """A provisional value, whose port only `settle` understands. None if it is past the limit on results."""
        counts = self._counts[op]
        growth = name.port + 1 - counts.get(name.output, 0)
        if growth > 0:
            if not self._kinds.can_afford(growth - 1):
                return None
            counts[name.output] = name.port + 1
        self._used[op].append(name)
        return Value(op, len(self._used[op]) - 1)

    def settle(self, body: Graph | Function) -> None:
        """Give the nodes their results, and their users the final values."""
        if not self._used:
            return
        starts = {op: self._lay_out(op, body) for op in self._used}
        types = {op: list(op.result_types) for op in self._used}
        for user in body.walk():
            if not any(value.op in starts for value in user.inputs):
                continue
            expected = self._expected_dtypes(user, body)
            user.inputs = inputs = list(user.inputs)
            for position, (op, provisional) in enumerate(inputs):
                if op in starts:
                    name = self._used[op][provisional]
                    port = starts[op][name.output] + name.port
                    inputs[position] = Value(op, port)
                    if types[op][port] is OPAQUE and position < len(expected):
                        types[op][port] = expected[position].base.tensor
        for op, inferred in types.items():
            op.result_types = tuple(inferred)

    def _lay_out(self, op: Operation, body: Graph | Function) -> dict[str, int]:
        """Number the results, and return where each named output starts."""
        counts = self._counts[op]
        names: list[str] = []
        starts = {"": 0}
        for output in sorted(filter(None, counts)):
            starts[output] = len(names)
            names += [output] * counts[output]
        names += [""] * (counts.get("", 0) - len(names))
        op.result_types = (OPAQUE,) * len(names)
        if isinstance(body, Function) and any(names):
            op.attributes = {**op.attributes, dialect.OUTPUT_NAMES: tuple(names)}
        return starts

    def _expected_dtypes(self, user: Operation, body: Graph | Function) -> list[DType]:
        if user.op_type == RETURN and isinstance(body, Function):
            return [result.type.dtype for result in body.results]
        signature = self._kinds.registry.find(user.op_type)
        try:
            return signature.input_dtypes(user.attributes) if signature else []
        except SignatureError:
            return []
