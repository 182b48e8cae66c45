"""What a clean-up may touch: the nodes that are known by name outside a body, and the values that come from there."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from irdump.analysis.overwriting import overwritten
from irdump.analysis.references import resolve
from irdump.analysis.rewritable import is_rewritable
from irdump.analysis.uses import unread
from irdump.errors import quote
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.ir.diagnostics import did_you_mean
from irdump.passes.interface import Endpoints, RefusalError
from irdump.tfg.colocation import COLOCATION, colocated_with
from irdump.tfg.names import parse_input, tensor_name
from irdump.tfg.registry import Registry


@attrs.frozen
class Protection:
    """For one body."""

    kept: set[Operation]
    """Each must stay, under its name and with its results."""
    replaceable: set[Operation]
    """Those of `kept` whose results may be fed or overwritten, so that nothing can be assumed about them."""


def protected_bodies(
    module: Module, endpoints: Endpoints, *, functions: bool = True
) -> Iterator[tuple[Graph | Function, Protection]]:
    """The graph and, if asked, the functions that can be rewritten, each with what a pass must keep in it."""
    named: set[Operation] = set()
    unknown = overwritten(module)
    for reference, target, _ in resolve(module.model, module) if module.model else ():
        if isinstance(target, Operation):
            (unknown if reference.use == "fed" else named).add(target)
    if graph := module.graph:
        fed, wanted = endpoints.fed_nodes, endpoints.wanted_nodes
        unknown.update(op for op in graph if op.name in fed)
        named.update([op for op in graph if op.name in wanted] if wanted else [op for op in unread(graph) if op.name])
        yield graph, _protect(graph, named, unknown)
    for function in module.functions if functions else ():
        if is_rewritable(function, module):
            yield function, _protect(function, named, unknown)


def _protect(body: Graph | Function, named: set[Operation], unknown: set[Operation]) -> Protection:
    groups = {op.attributes[COLOCATION]: op.attributes for op in body if COLOCATION in op.attributes}
    colocation_targets = {name for attributes in groups.values() for name in colocated_with(attributes)}
    replaceable = unknown.intersection([*body.arguments, *body])
    kept = {op for op in body if op in named or op.name in colocation_targets}
    return Protection(kept.union(replaceable, body.terminator.controls if body.terminator else ()), replaceable)


def checked_endpoints(module: Module, endpoints: Endpoints) -> Endpoints:
    """With each stated shape under its tensor's name. Refuses a name that the graph lacks, and so could not protect."""
    if endpoints == Endpoints():
        return endpoints
    nodes = {op.name: op for op in module.graph or ()}
    registry = Registry.of(module)
    for role, names in ("feed", endpoints.feeds), ("fetch", endpoints.fetches), ("target", endpoints.targets):
        for spelling in names:
            name = parse_input(spelling)
            op = None if name.output else nodes.get(name.node)
            if op is None:
                cause = f"the {role} {quote(spelling)} is not in the graph"
                raise RefusalError(cause, help=did_you_mean(name.node, nodes))
            names_a_tensor = role == "feed" or (role == "fetch" and spelling != name.node)
            if names_a_tensor and name.port not in range(len(op.result_types)) and registry.find(op.op_type):
                raise RefusalError(f"the {role} {quote(spelling)} is not a result of {op.label} ({op.op_type})", op)
    if not endpoints.input_shapes:
        return endpoints
    from irdump.analysis.shapes.inputs import fed_shapes  # It imports every shape rule.

    stated = fed_shapes(module, endpoints.input_shapes).items()
    shapes = {tensor_name(Value(op, port)): dims for op, ports in stated for port, dims in ports.items()}
    return attrs.evolve(endpoints, input_shapes=shapes)
