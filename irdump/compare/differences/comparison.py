"""Compares the graphs and functions of two modules by what they mean, not by how they were written down."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from irdump.analysis.calls import CallGraph
from irdump.compare.differences.changes import Change, Detail, Diff
from irdump.compare.differences.details import Details
from irdump.compare.differences.function_matching import match_functions
from irdump.compare.differences.node_matching import Matching, match_nodes
from irdump.compare.differences.normal_form import Forms, without_numbers
from irdump.compare.differences.sharing import sharing_details
from irdump.compare.differences.signatures import signature_details
from irdump.ir import Function, Graph, Module, Operation
from irdump.tfg.names import parse_input
from irdump.tfg.outlining import without_regions
from irdump.verifier.well_formed import check_well_formed

if TYPE_CHECKING:
    from irdump.ir.model import Reference

_Body: TypeAlias = Graph | Function


class _Pair(NamedTuple):
    old: _Body
    new: _Body
    nodes: Matching


def diff_graphs(old: Module, new: Module, ignore: Collection[str]) -> Diff:
    """Of their graphs, functions and signatures alone."""
    return GraphComparison(old, new, ignore).result()


def _functional(module: Module) -> Module:
    """Regions are one way to write control flow. An ill-formed module keeps them, and they are compared flat."""
    has_regions = any(op.regions for body in module.bodies() for op in body.operations)
    is_well_formed = has_regions and not any(fault.is_error for fault in check_well_formed(module))
    return without_regions(module) if is_well_formed else module


def _function_name(body: _Body) -> str | None:
    return body.name if isinstance(body, Function) else None


class GraphComparison:
    """Either module may be broken, and neither is touched."""

    def __init__(self, old: Module, new: Module, ignore: Collection[str]) -> None:
        old, new = _functional(old), _functional(new)
        self._old, self._new = old, new
        self._forms = Forms(old, new, [ignore] if isinstance(ignore, str) else ignore)
        self._functions = match_functions(self._forms.old, self._forms.new)
        self._renamed = {old.name: new.name for old, new in self._functions.items() if old.name != new.name}
        self._details = Details(self._forms, self._renamed)
        old_functions = {new: old for old, new in self._functions.items()}
        self._added_functions = [function for function in new.functions if function not in old_functions]
        self._removed_functions = [function for function in old.functions if function not in self._functions]
        self._pairs = [self._match(old.graph or Graph(), new.graph or Graph())]
        self._pairs += [self._match(old_functions[f], f) for f in new.functions if f in old_functions]

    def _match(self, old: _Body, new: _Body) -> _Pair:
        def old_label(op: Operation) -> tuple[object, ...]:
            form = self._forms.old.form(op)
            return form.key, *map(self._details.new_name, form.callees)

        def new_label(op: Operation) -> tuple[object, ...]:
            form = self._forms.new.form(op)
            return form.key, *form.callees

        return _Pair(old, new, match_nodes(old, new, old_label, new_label))

    def new_name(self, reference: Reference) -> str:
        """What the new side calls the function, node or tensor that the old side's model names."""
        if reference.is_function:
            is_taken = reference.name in self._taken_names
            return f"{reference.name} (old)" if is_taken else self._details.new_name(reference.name)
        node = parse_input(reference.name).node
        renamed = self._node_names.get((reference.function or None, node), node)
        return reference.name.replace(node, renamed, 1)

    @functools.cached_property
    def _taken_names(self) -> set[str]:
        """Those that a renamed function has on the new side, and that no paired one has on the old."""
        return set(self._renamed.values()) - {function.name for function in self._functions}

    @functools.cached_property
    def _node_names(self) -> dict[tuple[str | None, str], str]:
        return {
            (_function_name(pair.old), old.name): new.name
            for pair in self._pairs
            for old, new in pair.nodes.pairs.items()
        }

    @functools.cached_property
    def _sharing(self) -> dict[Operation, Detail]:
        return sharing_details(self._forms, (nodes for pair in self._pairs for nodes in pair.nodes.pairs.items()))

    def result(self) -> Diff:
        moves = self._moves()
        arrived = {op for _, op in moves.values()}
        changes = [change for pair in self._pairs for change in self._changes(pair, moves.keys(), arrived)]
        changes += [Change("removed", function.name) for function in self._removed_functions]
        changes += [Change("added", function.name) for function in self._added_functions]
        for old_op, ((source, target), new_op) in moves.items():
            moved = Detail("function", _function_name(source), _function_name(target))
            # Its edges are in another body, so they always differ.
            others = [d for d in self._details.of_nodes(old_op, new_op, {}) if d.kind not in ("input", "control")]
            changes.append(Change("changed", _function_name(target), new_op.name, new_op.op_type, (moved, *others)))
        position = {name: number for number, name in enumerate(dict.fromkeys(change.function for change in changes))}
        changes.sort(key=lambda change: (change.function is not None, position[change.function]))
        renumbered = [(old, new) for old, new in self._renamed.items() if without_numbers(old) == without_numbers(new)]
        elided = "constants that were elided from the text are compared by type and shape only"
        return Diff(tuple(changes), tuple(sorted(renumbered)), (elided,) if self._forms.has_elided else ())

    def _changes(self, pair: _Pair, left: Collection[Operation], arrived: Collection[Operation]) -> Iterator[Change]:
        old, new, (pairs, removed, added) = pair
        function = _function_name(new)
        own: tuple[Detail, ...] = ()
        if isinstance(old, Function) and isinstance(new, Function):
            own = tuple(self._details.of_functions(old, new, pairs))
        elif self._old.graph and self._new.graph:
            own = tuple(self._details.of_graphs(self._old.graph, self._new.graph))
            own += () if self._forms.ignores("signature") else tuple(signature_details(self._old, self._new))
        if own:
            yield Change("changed", function, details=own)
        yield from (Change("removed", function, op.name, op.op_type) for op in removed if op not in left)
        yield from (Change("added", function, op.name, op.op_type) for op in added if op not in arrived)
        reordered = _reordered_arguments(pair)
        for old_op, new_op in pairs.items():
            details = self._details.of_nodes(old_op, new_op, pairs)
            if old_op in self._sharing and all(detail.key != "shared_name" for detail in details):
                details.append(self._sharing[old_op])
            if old_op in reordered:
                details.append(reordered[old_op])
            if details:
                yield Change("changed", function, new_op.name, new_op.op_type, tuple(details))

    def _moves(self) -> dict[Operation, tuple[tuple[_Body, _Body], Operation]]:
        """The nodes that kept their name and op while they were outlined into a callee, or inlined into a caller."""
        gone = [(pair.old, op) for pair in self._pairs for op in pair.nodes.removed]
        gone += [(function, op) for function in self._removed_functions for op in function.nodes()]
        arrivals: dict[tuple[_Body, str, str], Operation] = {}
        for body, nodes in [(pair.new, pair.nodes.added) for pair in self._pairs] + [
            (function, function.operations) for function in self._added_functions
        ]:
            arrivals |= {(body, op.name, op.op_type): op for op in nodes if op.name}
        if not gone or not arrivals or not (self._old.functions or self._new.functions):
            return {}
        holders: dict[tuple[str, str], set[_Body]] = defaultdict(set)
        for body, name, op_type in arrivals:
            holders[name, op_type].add(body)

        moves = {}
        for source, op in gone:
            near = self._next_to.get(source, {})
            if targets := near.keys() & holders.get((op.name, op.op_type), set()):
                target = min(targets, key=near.__getitem__)
                holders[op.name, op.op_type].remove(target)
                moves[op] = (source, target), arrivals[target, op.name, op.op_type]
        return moves

    @functools.cached_property
    def _next_to(self) -> dict[_Body, dict[_Body, int]]:
        """For each old body, the new ones that it calls now or that called it before, numbered in that order."""
        old_calls, new_calls = CallGraph(self._old), CallGraph(self._new)
        near: dict[_Body, dict[_Body, int]] = defaultdict(dict)
        for old, new, _ in self._pairs:
            for callee in new_calls.callees(new):
                near[old].setdefault(callee, len(near[old]))
            for callee in old_calls.callees(old):
                near[callee].setdefault(new, len(near[callee]))
        return near


def _reordered_arguments(pair: _Pair) -> dict[Operation, Detail]:
    """An argument that is added or removed shifts the others, which is not worth a line each."""
    old_positions, new_positions = ({op: n for n, op in enumerate(body.arguments)} for body in (pair.old, pair.new))
    pairs = pair.nodes.pairs
    kept = {op: new_positions[pairs[op]] for op in old_positions if pairs.get(op) in new_positions}
    return {
        op: Detail("position", str(old_positions[op]), str(position))
        for (op, position), in_order in zip(kept.items(), sorted(kept.values()), strict=True)
        if position != in_order
    }
