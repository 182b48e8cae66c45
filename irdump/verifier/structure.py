"""Every input names a result that exists, and every op type and attribute can be read."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator

from irdump.codes import Code
from irdump.errors import counted, quote
from irdump.ir import OPAQUE, Attributes, Diagnostic, Dictionary, Function, Integer, Operation, Region, Undecodable
from irdump.ir.attributes import walk_attribute
from irdump.ir.diagnostics import function_fault, node_fault
from irdump.ir.operations import GET_RESULT, UNRESOLVED
from irdump.tfg import dialect
from irdump.tfg.names import CONTROL_PORT, parse_input
from irdump.tfg.signatures import known_ports
from irdump.verifier.subject import BodyIndex, Subject

_RESERVED_ATTRIBUTES = frozenset({dialect.NAME, dialect.DEVICE})
_MAYBE_UNDECODABLE = frozenset({Undecodable, Dictionary, dict})


def check_structure(subject: Subject) -> Iterator[Diagnostic]:
    any_may_have_faults = _may_have_faults(subject)
    for body in subject.bodies:
        if body.out_of_order(body.region) or len(body.regions) > 1:
            yield from _Inputs(subject, body).check(body.region, set())
        for alike in body.kinds.values() if any_may_have_faults else ():
            for code, cause, attribute in _faults_of_kind(alike[0]):
                yield from (
                    Diagnostic(code, f"{op.label} {cause}", op, body.function, attribute=attribute) for op in alike
                )
        for op in body.of_types({GET_RESULT}) if GET_RESULT in body.op_types else ():
            yield from _check_get_result(op, body.function)


def undecodable(attributes: Attributes) -> Iterator[tuple[str, str]]:
    """Each attribute that could not be read, with the reason."""
    for key, value in attributes.items():
        if isinstance(value, Undecodable | dict):
            yield from ((key, part.reason) for part in walk_attribute(value) if isinstance(part, Undecodable))


def _may_have_faults(subject: Subject) -> bool:
    """One quick look at all the nodes together, since every dump checks them."""
    has_regions = any(len(body.regions) > 1 for body in subject.bodies)
    if has_regions or "" in subject.op_types or not subject.op_types.isdisjoint(dialect.RESERVED_OP_TYPES):
        return True
    mappings = {id(op.attributes): op.attributes for body in subject.bodies for op in body.operations}.values()
    value_types = {type(value) for attributes in mappings for value in attributes.values()}
    keys = itertools.chain.from_iterable(mappings)
    return not (_RESERVED_ATTRIBUTES.isdisjoint(keys) and _MAYBE_UNDECODABLE.isdisjoint(value_types))


def _faults_of_kind(op: Operation) -> Iterator[tuple[Code, str, str | None]]:
    if not op.op_type:
        yield "bad-op", "has no op", None
    elif op.op_type in dialect.RESERVED_OP_TYPES and op.op_type not in dialect.REGION_OPS:
        yield "bad-op", f"has the op {quote(op.op_type)}, a name that the dialect keeps for itself", None
    elif op.regions and op.op_type not in dialect.REGION_OPS:
        yield "bad-op", f"has regions, which {quote(op.op_type)} does not take", None
    for key, reason in undecodable(op.attributes):
        yield "malformed-attribute", f"has an attribute {quote(key)} that cannot be read: {reason}", key
    for key in _RESERVED_ATTRIBUTES:
        if op.attributes.get(key, "") != "":
            yield "bad-attribute", f"has an attribute {quote(key)}, a name that the dialect keeps for itself", key


def _check_get_result(op: Operation, function: Function | None) -> Iterator[Diagnostic]:
    if op.input_types != [OPAQUE] or op.result_types != (OPAQUE,) or op.controls:
        yield Diagnostic("bad-op", f"get_result must take one {OPAQUE} and give one", op, function, operand=0)
    elif not isinstance(op.attributes.get("name"), str) or not isinstance(op.attributes.get("number"), Integer):
        yield Diagnostic("bad-op", "get_result needs a string `name` and an i32 `number`", op, function)
    elif op.inputs[0].op.op_type == GET_RESULT:
        yield Diagnostic("bad-op", "get_result must pick from a node, not from another get_result", op, function)


class _Inputs:
    """Checks the inputs within one body."""

    def __init__(self, subject: Subject, body: BodyIndex) -> None:
        self._subject = subject
        self._body = body

    @functools.cached_property
    def _by_name(self) -> dict[str, Operation]:
        return {op.name: op for op in (*self._body.region.arguments, *self._body.operations) if op.name}

    def check(self, region: Region, visible: set[Operation]) -> Iterator[Diagnostic]:
        members = (*region.arguments, *region.operations)
        visible.update(members)
        for op in self._body.out_of_order(region):
            yield from self._faults(op, visible)
        for nested in [nested for op in region.operations for nested in op.regions]:
            yield from self.check(nested, visible)
        if region is not self._body.region:
            visible.difference_update(members)

    def _faults(self, op: Operation, visible: set[Operation]) -> Iterator[Diagnostic]:
        edges = [*op.inputs, *((source, CONTROL_PORT) for source in op.controls)]
        for position, (source, port) in enumerate(edges):
            if source.op_type == UNRESOLVED:
                function = self._body.function
                if function and op is function.terminator and not source.name:
                    yield _unreturned(function, position, len(op.inputs))
                else:
                    yield self._unresolved(op, position, source.name)
            elif source not in visible:
                yield self._fault("missing-input", op, position, f"uses {source.label}, which is not in its graph")
            elif port >= len(source.result_types):
                yield self._past_the_end(op, position, source, port)

    def _unresolved(self, op: Operation, position: int, spelling: str) -> Diagnostic:
        name = parse_input(spelling)
        source = self._by_name.get(name.node)
        if source is None:
            suggestion = self._subject.suggest(name.node, self._body, filter(op.name.__ne__, self._by_name))
            verb = "waits for" if position >= len(op.inputs) else "reads"
            cause = f"{verb} {quote(name.node)}, but no node has that name"
            advice = suggestion or "restore that node, or remove the nodes that depend on it"
            return self._fault("missing-input", op, position, cause, advice)
        if name.port == CONTROL_PORT:
            return self._fault("function-return", op, position, f"gives the control edge {quote(spelling)} as a result")
        if not name.output:
            return self._past_the_end(op, position, source, name.port)
        outputs = self._output_counts(source)
        cause = f"reads {quote(spelling)}, but {source.label} has no output {quote(name.output)}"
        if name.output in outputs:
            held = counted(outputs[name.output], "tensor")
            cause = f"reads {quote(spelling)}, but the output {quote(name.output)} of {source.label} has {held}"
        advice = f"its outputs are {', '.join(map(quote, outputs))}" if outputs else ""
        return self._fault("bad-result", op, position, cause, advice)

    def _output_counts(self, op: Operation) -> dict[str, int]:
        signature = self._subject.registry.find(op.op_type)
        outputs = known_ports(signature.outputs if signature else (), op.attributes)
        return {arg.name: len(positions) for arg, positions in outputs}

    def _past_the_end(self, op: Operation, position: int, source: Operation, port: int) -> Diagnostic:
        cause = f"reads result {port} of {source.label}, which has {counted(len(source.result_types), 'result')}"
        return self._fault("bad-result", op, position, cause, "results count from 0")

    def _fault(self, code: Code, op: Operation, position: int, cause: str, advice: str = "") -> Diagnostic:
        return node_fault(code, op, self._body.function, cause, operand=position, help=advice)


def _unreturned(function: Function, position: int, data_count: int) -> Diagnostic:
    if position < data_count:
        what, key, names = "output", "ret", [result.name for result in function.results[position : position + 1]]
    else:
        what, key, names = "control output", "control_ret", function.control_outputs[position - data_count :][:1]
    cause = f"declares the {what} {quote(''.join(names))}, but its `{key}` map has no such key"
    return function_fault("function-return", function, cause)
