"""Checks that shapes fit, and that the shapes which a graph declares are the ones that it has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from irdump.analysis.shapes.declarations import listed_shapes
from irdump.analysis.shapes.findings import Finding, find_contradictions
from irdump.analysis.shapes.visits import Facts, Mismatch, Misstatement, fact_of
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Operation, Value
from irdump.ir.dims import compatible, shape_text
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import RESOURCE, Dims
from irdump.tfg.dialect import OUTPUT_SHAPES
from irdump.tfg.names import tensor_name
from irdump.tfg.signatures import SignatureError
from irdump.verifier.subject import Subject

LOADER_REFUSES = "TensorFlow's loader refuses this"
_FARTHEST_ORIGIN = 200
_STALE_HELP = f"remove {OUTPUT_SHAPES} from this node and those after it; an edit has probably made it stale"


def check_shapes(subject: Subject, input_shapes: Mapping[str, Dims] | None = None) -> Iterator[Diagnostic]:
    """An error is something on which TensorFlow fails, on loading or on running. Raises UsageError for a bad input."""
    findings = find_contradictions(
        subject.module,
        input_shapes or {},
        demands=not subject.internal,  # A graph from between two of TensorFlow's passes never goes through the loader.
        on_limit=lambda: subject.skipped.append("shapes in some calls"),
    )
    for finding in findings:
        if not _has_its_inputs(subject, finding.op):
            continue
        if isinstance(finding.fault, Mismatch):
            yield _mismatch(finding, finding.fault)
        elif _is_in_attribute(finding.op, finding.fault):
            yield _misstatement(finding, finding.fault)
    yield from _short_lists(subject)


def _has_its_inputs(subject: Subject, op: Operation) -> bool:
    """If not, another rule reports the node, and its inputs are not where a shape rule looks for them."""
    signature = subject.registry.find(op.op_type)
    try:
        return not signature or len(signature.input_dtypes(signature.with_defaults(op.attributes))) == len(op.inputs)
    except SignatureError:
        return False


def _is_in_attribute(op: Operation, fault: Misstatement) -> bool:
    """A ranked type in the text is a declaration too, but one that TensorFlow never sees."""
    listed = listed_shapes(op.attributes.get(OUTPUT_SHAPES))
    return fault.port < len(listed) and not compatible(listed[fault.port].shape, fault.inferred.shape)


def _shape(value: Value, facts: Facts) -> Dims | None:
    """For a variable's handle, that of the variable."""
    fact = fact_of(facts, value)
    return fact.held[0].shape if len(fact.held) == 1 and value.dtype is RESOURCE else fact.shape


def _described(value: Value) -> str:
    name = quote(tensor_name(value)) if value.op.name else value.op.label
    return f"the argument {name}" if value.op.op_type == ARGUMENT else f"{name} ({value.op.op_type})"


def _origin(value: Value, facts: Facts) -> Value:
    """The value that first had this shape, going back through the nodes that merely keep it."""
    shape = _shape(value, facts)
    for _ in range(_FARTHEST_ORIGIN):
        alike = (source for source in value.op.inputs if _shape(source, facts) == shape)
        value, previous = next(alike, value), value
        if value == previous:
            break
    return value


def _source_note(position: int, value: Value, facts: Facts) -> str:
    fact, origin = fact_of(facts, value), _origin(value, facts)
    note = f"input {position} is {shape_text(_shape(value, facts))}, from {_described(value)}"
    if fact.elements and value.dtype.kind == "int" and len(fact.shape or ()) < 2:
        return f"{note}, and holds [{', '.join('?' if item is None else str(item) for item in fact.elements)}]"
    return note if origin == value else f"{note}, which has that shape from {_described(origin)}"


def _context_notes(finding: Finding) -> list[str]:
    return [f"with the arguments that {finding.caller.label} passes"] if finding.caller else []


def _mismatch(finding: Finding, fault: Mismatch) -> Diagnostic:
    op, facts = finding.op, finding.visit.facts
    shown = [shape_text(_shape(op.inputs[position], facts)) for position in fault.positions]
    notes = [_source_note(position, op.inputs[position], facts) for position in fault.positions]
    notes += _context_notes(finding)
    if not finding.is_fatal:
        notes.append("the graph loads; this node may never run, or a declared shape before it may be stale")
    if fault.is_demand:
        notes.append(LOADER_REFUSES)
    shapes = f"the shape{'s' * (len(shown) > 1)} {' and '.join(shown)}"
    verdict = "is invalid" if fault.is_demand else f"cannot take {shapes}"
    return Diagnostic(
        "shape-mismatch",
        f"{op.label} ({op.op_type}) {verdict}: {fault.cause}",
        op,
        finding.visit.function,
        severity="error" if finding.is_fatal else "warning",
        operand=fault.positions[-1] if shown else None,
        attribute=fault.attribute,
        label=shown[-1] if shown else "",
        notes=tuple(notes),
        help="irdump dump --shapes shows the shape of every value",
    )


def _misstatement(finding: Finding, fault: Misstatement) -> Diagnostic:
    op = finding.op
    result = f"result {fault.port} of {op.label}" if len(op.result_types) > 1 else op.label
    inferred, declared = shape_text(fault.inferred.shape), shape_text(fault.declared.shape)
    verdict = LOADER_REFUSES if finding.is_fatal else "the graph loads, but optimisers may believe it"
    return Diagnostic(
        "output-shapes",
        f"{result} has the shape {inferred}, but its {OUTPUT_SHAPES} says {declared}",
        op,
        finding.visit.function,
        severity="error" if finding.is_fatal else "warning",
        attribute=OUTPUT_SHAPES,
        notes=(*_context_notes(finding), verdict),
        help=_STALE_HELP,
    )


def _short_lists(subject: Subject) -> Iterator[Diagnostic]:
    for body in subject.bodies:
        for alike in () if body.function else body.kinds.values():
            if OUTPUT_SHAPES in alike[0].attributes and subject.registry.find(alike[0].op_type):
                count = len(listed_shapes(alike[0].attributes[OUTPUT_SHAPES]))
                for op in alike:
                    if count < len(op.result_types):
                        has, lists = counted(len(op.result_types), "result"), counted(count, "shape")
                        cause = f"{op.label} has {has}, but its {OUTPUT_SHAPES} lists {lists}"
                        yield Diagnostic("output-shapes", cause, op, attribute=OUTPUT_SHAPES, help=_STALE_HELP)
