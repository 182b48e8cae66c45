"""What a clean-up may touch: the nodes that are known by name outside a body, and the values that come from there."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from irdump.analysis.effects import IN_PLACE_OPS
from irdump.errors import quote
from irdump.ir import Function, Graph, Module, Operation, Tensor
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.types import STRING
from irdump.passes.interface import Endpoints, RefusalError
from irdump.tfg.colocation import COLOCATION, colocated_with
from irdump.tfg.dialect import ASSIGN_OPS
from irdump.tfg.names import parse_input
from irdump.tfg.registry import Registry


@attrs.frozen
class Protection:
    """For one body."""

    kept: set[Operation]
    """Each must stay, under its name and with its results."""
    replaceable: set[Operation]
    """Those of `kept` whose results may be fed or overwritten, so that nothing can be assumed about them."""


def protected_bodies(
    module: Module, endpoints: Endpoints, *, functions: bool
) -> Iterator[tuple[Graph | Function, Protection]]:
    """The graph and, if asked, the functions that can be rewritten."""
    if module.graph:
        yield module.graph, _protect(module.graph, *_outside_names(module, module.graph, endpoints))
    for function in module.functions if functions else ():
        if is_rewritable(function, module):
            yield function, _protect(function, set(), set())


def is_rewritable(function: Function, module: Module) -> bool:
    """Not if its types are open, or an input in it stands for a whole list, of which the IR shows one value."""
    whole_lists = module.origin.whole_output_inputs.keys()
    return not function.is_generic and (not whole_lists or whole_lists.isdisjoint(function.walk()))


def _protect(body: Graph | Function, fed: set[str], wanted: set[str]) -> Protection:
    groups = {op.attributes[COLOCATION]: op.attributes for op in body if COLOCATION in op.attributes}
    names = fed.union(wanted, *map(colocated_with, groups.values()))
    kept = {op for op in body if op.name in names}
    replaceable = {op for op in kept if op.name in fed}
    for op in body:
        # An Identity shares its input's buffer, so overwriting one overwrites the other.
        written = op if op.op_type in IN_PLACE_OPS else None
        while written and written.inputs and written.inputs[0].op not in replaceable:
            replaceable.add(source := written.inputs[0].op)
            written = source if source.op_type == "Identity" else None
    return Protection(kept.union(replaceable, body.terminator.controls if body.terminator else ()), replaceable)


def _outside_names(module: Module, graph: Graph, endpoints: Endpoints) -> tuple[set[str], set[str]]:
    """The nodes that may be fed, and those that may be fetched or run."""
    fed, wanted = endpoints.fed_nodes, endpoints.wanted_nodes
    if wanted:
        return fed, wanted
    for signature in module.signatures.values():
        fed |= {parse_input(end.tensor).node for end in signature.inputs.values()}
        wanted |= {parse_input(end.tensor).node for end in signature.outputs.values()}
    used = {value.op for op in graph for value in op.inputs}
    for op in graph:
        if op not in used:
            wanted.add(op.name)
        if op.op_type in ASSIGN_OPS:  # A model's list of variables names their initial values.
            wanted.update(value.op.name for value in op.inputs)
        elif op.op_type == "Const" and _is_one_string(op):  # A loader feeds the paths of the checkpoint and assets.
            fed.add(op.name)
    return fed, wanted - {""}


def _is_one_string(constant: Operation) -> bool:
    tensor = constant.attributes.get("value")
    return isinstance(tensor, Tensor) and tensor.dtype is STRING and not tensor.shape


def check_endpoints(module: Module, endpoints: Endpoints) -> None:
    """Refuse a feed, fetch or target that the graph lacks: a misspelt one would go unprotected."""
    if endpoints == Endpoints():
        return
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
