"""Whether the tensors that a model feeds reach the same nodes in another graph.

A pass that is not told of a feed may fold the tensor into its readers, or merge an equal one into it. Every name then
survives, but the feed has another effect.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator

from irdump.analysis.references import resolve
from irdump.analysis.uses import Use, Uses
from irdump.ir import Graph, Module, Operation, Value
from irdump.ir.attributes import attribute_key
from irdump.ir.model import Model, Reference
from irdump.tfg.dialect import INPUT_OPS
from irdump.tfg.names import parse_input


def with_other_readers(model: Model, old: Module, new: Module) -> Iterator[tuple[Reference, str]]:
    """Each fed tensor whose readers differ, with the name of one that does. No pass assumes a placeholder's value."""
    before, after = _fed_values(model, old), _fed_values(model, new)
    suspects = {value: fed for fed, value in before.items() if fed in after and value.op.op_type not in INPUT_OPS}
    if not (suspects and old.graph and new.graph):
        return
    names = {op.name for op in old.graph} & {op.name for op in new.graph}
    old_readers = _readers(old.graph, set(before.values()), names)
    new_readers = _readers(new.graph, set(after.values()), names)
    for value, fed in suspects.items():
        if changed := _places(_without_merged(old_readers[value], names)) ^ _places(new_readers[after[fed]]):
            yield fed, min(changed)[0]


def _fed_values(model: Model, module: Module) -> dict[Reference, Value]:
    return {
        reference: Value(target, parse_input(reference.name).port)
        for reference, target, _ in resolve(model, module)
        if reference.use == "fed" and isinstance(target, Operation)
    }


def _readers(graph: Graph, fed: set[Value], common_names: Container[str]) -> dict[Value, list[Use]]:
    """It looks through Identities, and does not count one that only this graph has."""
    uses = Uses(graph)
    readers: dict[Value, list[Use]] = {value: [] for value in fed}
    seen = set(fed)
    for value, found in readers.items():
        pending = [value]
        while pending:
            for user, position in uses.of_value(pending.pop()):
                is_identity = user.op_type == "Identity"
                if not is_identity or user.name in common_names:
                    found.append(Use(user, position))
                if is_identity and Value(user) not in seen:
                    seen.add(Value(user))
                    pending.append(Value(user))
    return readers


def _without_merged(uses: list[Use], common_names: Container[str]) -> list[Use]:
    """A reader that has gone is no loss if an equal one stays."""

    def computation(op: Operation) -> Hashable:
        return op.op_type, attribute_key(op.attributes), tuple(op.inputs)

    staying = {computation(use.user) for use in uses if use.user.name in common_names}
    return [use for use in uses if use.user.name in common_names or computation(use.user) not in staying]


def _places(uses: list[Use]) -> set[tuple[str, int]]:
    return {(user.name, position) for user, position in uses}
