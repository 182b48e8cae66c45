"""The faults of a graph that could hide from the audit what TensorFlow would run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from irdump.analysis.calls import functions_named_in
from irdump.errors import quote
from irdump.ir import Function, Graph, Module, Operation, Undecodable
from irdump.ir.attributes import walk_attribute
from irdump.ir.operations import UNRESOLVED
from irdump.summary.audit.findings import Finding
from irdump.tfg.harmless_ops import HARMLESS_OPS
from irdump.tfg.host_effects import HOST_EFFECTS


def module_gaps(module: Module, missing: Iterable[str]) -> Iterator[Finding]:
    """`missing` are the names that the model would run, and that stand for nothing."""
    causes = [f"the model runs {quote(name)}, which is not in its graph" for name in missing]
    causes += [warning.message for warning in module.origin.warnings if warning.code == "unknown-field"]
    for name, count in Counter(function.name for function in module.functions).items():
        if count > 1:
            causes.append(f"{count:,} functions are named {quote(name)}")
        if name in HARMLESS_OPS or name in HOST_EFFECTS:
            causes.append(f"the function {quote(name)} has the name of an op, and loaders differ on which they run")
    return (Finding("unaudited", cause) for cause in causes)


def node_gaps(body: Graph | Function, functions: dict[str, Function]) -> Iterator[tuple[Operation, str]]:
    """Each with words that follow the node's name."""
    names = Counter(op.name for op in (*body.arguments, *body) if op.name)
    by_attributes: dict[tuple[str, int], list[str]] = {}
    for op in body.walk():
        if names.pop(op.name, 0) > 1:
            yield op, "shares its name with another node"
        for source in op.sources():
            if source.op_type == UNRESOLVED:
                yield op, f"has the input {quote(source.name)}, which is not there"
        if (kind := (op.op_type, id(op.attributes))) not in by_attributes:
            by_attributes[kind] = list(_attribute_gaps(op, functions))
        yield from ((op, cause) for cause in by_attributes[kind])


def _attribute_gaps(op: Operation, functions: dict[str, Function]) -> Iterator[str]:
    for key, value in op.attributes.items():
        if key.startswith("_"):  # A note for TensorFlow's passes, which no kernel runs.
            continue
        if any(isinstance(part, Undecodable) for part in walk_attribute(value)):
            yield f"has the attribute {quote(key)}, which cannot be read"
        for name in functions_named_in({key: value}):
            if name not in functions and not (op.op_type == "SymbolicGradient" and name in HARMLESS_OPS):
                yield f"calls the function {quote(name)}, which is not in the model"
