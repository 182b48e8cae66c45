"""A node has the inputs that its op takes, in number, dtype and ref-ness, and the results that its op gives."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irdump.analysis.order import topological_order
from irdump.analysis.uses import Uses
from irdump.codes import Code
from irdump.errors import counted, quote
from irdump.ir import OPAQUE, Attributes, Diagnostic, DType, Operation, TensorType, Value
from irdump.ir.operations import ARGUMENT, GET_RESULT
from irdump.ir.types import RESOURCE, dtype_text
from irdump.tfg import dialect
from irdump.tfg.signatures import ArgDef, OpSignature, SignatureError, ports, slots
from irdump.verifier.attributes import as_exported
from irdump.verifier.subject import BodyIndex, Subject

_VARIABLE_UPDATES = ("Assign", "Apply", "Scatter", "CountUpTo")


class _Layout:
    """The tensors that a list of an op's inputs or outputs comes to under one node's attributes."""

    def __init__(self, args: Sequence[ArgDef], attributes: Attributes) -> None:
        """Raises SignatureError, as `dtypes` does."""
        self.args = args
        self.attributes = attributes
        self.ports = ports(args, attributes)
        self.count = sum(len(positions) for _, positions in self.ports)
        self.has_refs = any(arg.is_ref for arg in args)
        self.known_to_fit: tuple[TensorType, ...] | None = None
        """Nodes share their result types, so most need no second look."""

    @functools.cached_property
    def dtypes(self) -> list[DType]:
        """Lazy, since a node with two inputs may claim a million."""
        return [dtype.base for arg in self.args for dtype in arg.dtypes(self.attributes)]

    @functools.cached_property
    def slots(self) -> list[ArgDef]:
        return slots(self.args, self.attributes)


class _Mismatch(NamedTuple):
    position: int
    arg: ArgDef
    wanted: DType
    spreads: bool
    """Whether the attribute behind `wanted` gives a result its type too."""


def check_inputs(subject: Subject) -> Iterator[Diagnostic]:
    layouts = _Layouts()
    for body in subject.bodies:
        if body.function and body.function.is_generic:
            yield from _generic_picks(subject, body)
        else:
            yield from _Checker(subject, body, layouts).check()


class _Layouts:
    """One pair of layouts for all the kinds of an op that agree on the attributes that decide them."""

    def __init__(self) -> None:
        self._deciding: dict[OpSignature, list[str]] = {}
        self._known: dict[tuple[object, ...], tuple[_Layout, _Layout]] = {}

    def of(self, signature: OpSignature, attributes: Attributes) -> tuple[_Layout, _Layout]:
        if signature not in self._deciding:
            args = (*signature.inputs, *signature.outputs)
            names = {name for arg in args for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)}
            self._deciding[signature] = sorted(names - {""})
        key = (signature, *map(attributes.get, self._deciding[signature]))
        if key not in self._known:
            exported = as_exported(signature, attributes)
            self._known[key] = _Layout(signature.inputs, exported), _Layout(signature.outputs, exported)
        return self._known[key]

    def decides(self, signature: OpSignature, fault: Diagnostic) -> bool:
        """Whether this fault makes the layouts of its node meaningless."""
        return fault.code == "control-flow" or fault.attribute in self._deciding[signature]


class _Checker:
    def __init__(self, subject: Subject, body: BodyIndex, layouts: _Layouts) -> None:
        self._subject = subject
        self._body = body
        self._layouts = layouts
        self._mismatches: dict[Operation, list[_Mismatch]] = {}
        self._suspects: set[Operation] = set()
        """Those whose results may be of another type than was meant."""

    def check(self) -> Iterator[Diagnostic]:
        blamed = self._subject.blamed
        for signature, alike in self._subject.known_kinds(self._body):
            try:
                inputs, outputs = self._layouts.of(signature, alike[0].attributes)
                if blamed:
                    decides = functools.partial(self._layouts.decides, signature)
                    self._suspects.update(op for op in alike if any(map(decides, blamed.get(op, ()))))
                    alike = [op for op in alike if op not in self._suspects]
                yield from self._check_kind(alike, inputs, outputs)
            except SignatureError as error:
                self._suspects.update(alike)
                for op in alike:
                    if op not in blamed:
                        cause = f"{op.label} has inputs or results that cannot be worked out: {error}"
                        yield Diagnostic("bad-attribute", cause, op, self._body.function, attribute=error.attribute)
        if self._mismatches:
            yield from self._first_mismatches()

    def _check_kind(self, alike: list[Operation], inputs: _Layout, outputs: _Layout) -> Iterator[Diagnostic]:
        has_whole_lists = self._subject.module.origin.whole_output_inputs
        for op in alike:
            if op.result_types is not outputs.known_to_fit:
                if fault := self._result_fault(op, outputs):
                    self._suspects.add(op)
                    yield fault
                else:
                    outputs.known_to_fit = op.result_types
            if op in has_whole_lists:
                continue
            if len(op.inputs) != inputs.count:
                yield self._count_fault(op, inputs)
                continue
            try:
                is_sound = [source.result_types[port].dtype for source, port in op.inputs] == inputs.dtypes
            except IndexError:
                is_sound = False
            if (not is_sound or inputs.has_refs) and (found := list(self._compare(op, inputs, outputs))):
                self._mismatches[op] = found

    def _compare(self, op: Operation, inputs: _Layout, outputs: _Layout) -> Iterator[_Mismatch]:
        for position, (value, arg, wanted) in enumerate(zip(op.inputs, inputs.slots, inputs.dtypes, strict=True)):
            is_wrong = value.dtype.base is not wanted or (arg.is_ref and not self._may_be_ref(value))
            if is_wrong and value.type is not OPAQUE:
                deciding = arg.type_attr or arg.type_list_attr
                spreads = bool(deciding) and any(
                    deciding in (out.type_attr, out.type_list_attr) for out in outputs.args
                )
                yield _Mismatch(position, arg, wanted, spreads and value.dtype.base is not wanted)

    def _may_be_ref(self, value: Value) -> bool:
        op = value.op
        if op.op_type == ARGUMENT:
            return dialect.IS_REF in op.attributes or value.dtype.is_ref
        signature = self._subject.registry.find(op.op_type)
        try:
            return not signature or self._layouts.of(signature, op.attributes)[1].slots[value.port].is_ref
        except (SignatureError, IndexError):
            return True

    def _first_mismatches(self) -> Iterator[Diagnostic]:
        """One a node, and none where the source is at fault already. A value that is wrong for many counts once."""
        suspects = self._suspects
        faults = itertools.chain.from_iterable(self._subject.blamed.get(op, ()) for op in self._body.operations)
        ambiguous = {fault.operation.name for fault in faults if fault.operation and fault.code == "duplicate-name"}
        groups: dict[tuple[Value, DType, bool], list[tuple[Operation, _Mismatch]]] = {}
        for op in itertools.chain.from_iterable(map(topological_order, self._body.region.regions())):
            for mismatch in self._mismatches.get(op, ()):
                value = op.inputs[mismatch.position]
                if value.op not in suspects and value.op.name not in ambiguous:
                    groups.setdefault((value, mismatch.wanted, mismatch.arg.is_ref), []).append((op, mismatch))
                    if mismatch.spreads:
                        suspects.add(op)
                    break
        for (op, mismatch), *others in groups.values():
            yield self._type_fault(op, mismatch, [other for other, _ in others])

    def _type_fault(self, op: Operation, mismatch: _Mismatch, others: list[Operation]) -> Diagnostic:
        position, arg, wanted, _ = mismatch
        value = op.inputs[position]
        source, found = value.op, dtype_text(value.dtype)
        label = f"{found}, expected {dtype_text(wanted.ref if arg.is_ref else wanted)}"
        notes: list[str] = []
        is_constant = source.op_type == "Const"
        if (arg.is_ref and value.dtype.base is wanted) or (wanted is RESOURCE and is_constant):
            code: Code = "ref-input"
            what = "a constant" if is_constant else f"a plain value, from {source.op_type.removeprefix('tfg.')}"
            cause = f"needs a variable as input {position}, but {source.label} is {what}"
            notes, advice = self._variable_advice(op, is_constant)
        else:
            code = "input-type"
            giver = f"result {value.port} of {source.label}" if len(source.result_types) > 1 else source.label
            cause = f"takes {dtype_text(wanted)} as input {position} ({quote(arg.name)}), but {giver} is {found}"
            deciding = arg.type_attr or arg.type_list_attr
            can_cast = wanted.size and value.dtype.size and not arg.is_ref
            advice = "put a Cast in between" if can_cast else "check which node it should read"
            advice += f", or correct the attribute {quote(deciding)}" if deciding else ""
            if source.op_type != ARGUMENT and not self._subject.registry.find(source.op_type):
                notes.append(f"{quote(source.op_type)} is unknown, so that type is the one that another user takes")
        if others:
            notes.append(f"it is just as wrong for {counted(len(others), 'more node')}, such as {others[0].label}")
        function = self._body.function
        return Diagnostic(
            code, f"{op.label} {cause}", op, function, operand=position, label=label, notes=tuple(notes), help=advice
        )

    def _variable_advice(self, op: Operation, is_constant: bool) -> tuple[list[str], str]:
        """For a use that has no fix. A fix brings its own advice."""
        if not is_constant:
            return [], "read the variable itself: an Identity or a Switch gives only a copy of its value"
        advice = "freeze the original model with `irdump freeze`, which rewrites every use"
        if op.op_type == "RefSwitch":
            return ["the graph was frozen with its training branches in it"], advice
        if any(word in op.op_type for word in _VARIABLE_UPDATES):
            return ["the graph was frozen with its training updates in it"], advice
        return ["freezing made the variable a constant, but left this use"], advice

    def _count_fault(self, op: Operation, inputs: _Layout) -> Diagnostic:
        def describe(arg: ArgDef, count: int) -> str:
            deciding = arg.number_attr or arg.type_list_attr
            return f"{quote(arg.name)} ({count:,}, by the attribute {quote(deciding)})" if deciding else quote(arg.name)

        listed = ", ".join(describe(arg, len(positions)) for arg, positions in inputs.ports)
        is_surplus = len(op.inputs) > inputs.count
        return Diagnostic(
            "input-count",
            f"{op.label} has {counted(len(op.inputs), 'input')}, but {op.op_type} takes {inputs.count:,}",
            op,
            self._body.function,
            operand=inputs.count if is_surplus else None,
            notes=(f"it takes {listed}",) if listed else (),
            help="an input that only orders nodes is written ^name" if is_surplus else "add what is missing",
        )

    @functools.cached_property
    def _uses(self) -> Uses:
        return Uses(self._body.region)

    def _result_fault(self, op: Operation, outputs: _Layout) -> Diagnostic | None:
        """Only text and edits can state other results than the op gives. A GraphDef has no place for them."""
        if len(op.result_types) != outputs.count:
            cause = f"states {counted(len(op.result_types), 'result')}, but {op.op_type} gives {outputs.count:,}"
            wrong = op.results[outputs.count :]
        else:
            pairs = zip(op.results, outputs.dtypes, strict=True)
            wrong = [value for value, dtype in pairs if value.dtype.base is not dtype and value.type is not OPAQUE]
            if not wrong:
                return None
            stated, given = dtype_text(wrong[0].dtype), dtype_text(outputs.dtypes[wrong[0].port])
            cause = f"states {stated} as result {wrong[0].port}, but with its attributes {op.op_type} gives {given}"
        return Diagnostic(
            "result-type",
            f"{op.label} {cause}",
            op,
            self._body.function,
            severity="error" if any(map(self._uses.of_value, wrong)) else "warning",
            help="make the two agree; TensorFlow goes by the attributes",
        )


def _generic_picks(subject: Subject, body: BodyIndex) -> Iterator[Diagnostic]:
    """Types wait for a call, and one input may be a whole list, but the names of outputs are known."""
    for pick in body.of_types({GET_RESULT}):
        source, output = pick.inputs[0].op if pick.inputs else pick, pick.attributes.get("name")
        signature = subject.registry.find(source.op_type)
        if signature and isinstance(output, str) and all(arg.name != output for arg in signature.outputs):
            names = ", ".join(quote(arg.name) for arg in signature.outputs)
            cause = f"{source.label} has no output {quote(output)}"
            yield Diagnostic("bad-result", cause, pick, body.function, help=names and f"its outputs are {names}")
