"""Picks a part of a module: one function, or the neighbourhood of some nodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from irdump.analysis.traversal import reachable
from irdump.errors import UsageError, quote
from irdump.ir import Function, Graph, Module, Operation
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.operations import GET_RESULT, UNRESOLVED
from irdump.tfg.names import parse_input


def select(
    module: Module, *, function: str | None = None, around: Sequence[str] = (), depth: int = 1
) -> set[Operation | Graph | Function]:
    """The operations at most `depth` edges from the nodes `around`, or else all, with the bodies that hold them.

    A node is looked for in `function` if one is given; else in the graph, and failing that in every function.
    A tensor's name stands for its node. Raises UsageError for a name that is not there.
    """
    bodies = module.bodies() if function is None else [_function_named(module, function)]
    if not around:
        return {part for body in bodies for part in (body, *_members(body))}
    centres: dict[Graph | Function, list[Operation]] = defaultdict(list)
    for name in around:
        for body, op in _nodes_named(bodies, name, function):
            centres[body].append(op)
    return {part for body, ops in centres.items() for part in (body, *_neighbourhood(body, ops, depth))}


def _members(body: Graph | Function) -> list[Operation]:
    return [*(argument for region in body.regions() for argument in region.arguments), *body.walk()]


def _suggestion(name: str, names: Sequence[str]) -> str:
    """People often know the end of a long name, or a function's name without TensorFlow's prefix and number."""
    containing = [other for other in names if name in other] if name else []
    if containing:
        return f"; did you mean {quote(min(containing, key=lambda other: (not other.endswith(name), len(other))))}?"
    close = did_you_mean(name, names)
    return f"; {close}" if close else ""


def no_such_node(name: str, names: Sequence[str], where: str = "") -> UsageError:
    return UsageError(f"there is no node {quote(name)}{where}{_suggestion(name, names)}")


def _function_named(module: Module, name: str) -> Function:
    functions = module.functions_by_name()
    found = functions.get(name) or functions.get(name.removeprefix("@"))
    if found is None:
        hint = _suggestion(name, list(functions)) if functions else "; the file has no functions"
        raise UsageError(f"there is no function {quote(name)}{hint}")
    return found


def _nodes_named(
    bodies: Sequence[Graph | Function], name: str, function: str | None
) -> list[tuple[Graph | Function, Operation]]:
    for wanted in filter(None, (name, parse_input(name).node)):
        if found := [(body, op) for body in bodies for op in _members(body) if op.name == wanted]:
            return [(body, op) for body, op in found if isinstance(body, Graph)] or found
    names = [op.name for body in bodies for op in _members(body)]
    raise no_such_node(parse_input(name).node, names, f" in function {quote(function)}" if function else "")


def _neighbourhood(body: Graph | Function, centres: list[Operation], depth: int) -> set[Operation]:
    neighbours: dict[Operation, list[Operation]] = defaultdict(list)
    holders: dict[Operation, Operation] = {}
    for op in body.walk():
        for source in op.sources():
            if source.op_type != UNRESOLVED:
                neighbours[op].append(source)
                neighbours[source].append(op)
        for region in op.regions:
            holders |= dict.fromkeys(filter(None, [*region.arguments, *region.operations, region.terminator]), op)

    reached, frontier = set(centres), list(centres)
    for _ in range(depth):
        if not frontier:
            break
        visiting, frontier = frontier, []
        for op in visiting:
            for neighbour in neighbours[op]:
                if neighbour not in reached:
                    reached.add(neighbour)
                    # A `get_result` is part of an edge, and no step of its own.
                    (visiting if neighbour.op_type == GET_RESULT else frontier).append(neighbour)

    # What is in a region can be shown only inside the operation that holds it.
    return set(reachable(reached, lambda op: [holders[op]] if op in holders else []))
