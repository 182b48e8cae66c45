"""What the names that a model holds stand for in its module."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from irdump.ir import Function, Graph, Module, Operation
from irdump.ir.model import Model, Reference
from irdump.tfg.names import parse_input
from irdump.tfg.registry import Registry


class Resolved(NamedTuple):
    """A name, with the node or function that has it, if one does."""

    reference: Reference
    target: Operation | Function | None
    body: Graph | Function | None = None
    """Where a node is looked for."""


def resolve(model: Model, module: Module) -> Iterator[Resolved]:
    """Each of the model's names. The model need not be the module's own."""
    functions = module.functions_by_name()
    nodes: dict[Graph | Function | None, dict[str, Operation]] = {None: {}}
    for reference in model.references():
        if reference.is_function:
            yield Resolved(reference, functions.get(reference.name))
            continue
        body = functions.get(reference.function) if reference.function else module.graph
        if body and body not in nodes:
            nodes[body] = {op.name: op for op in (*body.arguments, *body)}
        yield Resolved(reference, nodes[body].get(parse_input(reference.name).node), body)


def dangling(model: Model, module: Module) -> Iterator[Resolved]:
    """The names that a loader or a request needs, and that the module does not give them."""
    registry = Registry.of(module)
    return (one for one in resolve(model, module) if one.reference.is_required and not _fits(one, registry))


def _fits(resolved: Resolved, registry: Registry) -> bool:
    reference, target, _ = resolved
    if not isinstance(target, Operation):
        return target is not None
    if reference.use == "constant":
        return "value" in target.attributes
    # A signature may name an op that has no results as `op:0`, and an unknown op has as many as are used.
    return parse_input(reference.name).port < max(1, len(target.result_types)) or not registry.find(target.op_type)


def drop_dangling(module: Module) -> None:
    """For a pass that removes named nodes by design: drop the parts of the model that have lost one."""
    if module.model and (lost := [resolved.reference for resolved in dangling(module.model, module)]):
        whole, module.model = module.model, module.model.without(lost)
        if (module.model.saver, module.model.init_op) != (whole.saver, whole.init_op):
            module.origin.checkpoint = module.origin.assets = ""  # With nothing to load them, it is a graph alone.
