"""Folds the constant conditions of a module, and keeps its functions and its model in step.

A function in which a call's constant arguments decide a condition is copied, since others may call it too.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Set

import attrs

from irdump.analysis.effects import Effects
from irdump.analysis.references import Resolved, resolve
from irdump.ir import Attribute, FuncRef, Function, Graph, Module, Operation, Value
from irdump.ir.import_facts import rekeyed
from irdump.ir.model import INIT_COLLECTIONS, Reference
from irdump.passes.interface import Endpoints
from irdump.passes.protection import protected_bodies
from irdump.passes.rewrites.fold_conditions.deciding import BRANCH_OPS, Plan, Planner
from irdump.passes.rewrites.fold_conditions.rewriting import Rewrite
from irdump.passes.rewrites.fold_conditions.waiting import has_effect
from irdump.passes.rewrites.remove_dead_functions import remove_dead_functions
from irdump.tfg import dialect
from irdump.tfg.calling import convention_of
from irdump.tfg.colocation import drop_stale_colocation
from irdump.tfg.names import UniqueNames, parse_input

_CONDITIONS = BRANCH_OPS | dialect.SWITCH_OPS
_NEVER_SWEPT = dialect.INPUT_OPS | dialect.VARIABLE_OPS | dialect.EXIT_OPS
"""A caller may still feed an input or restore a variable, and a loop keeps all its Exits."""


def fold_conditions(module: Module, endpoints: Endpoints, *, kept: Set[Operation] = frozenset()) -> bool:
    """Keep only the branch that a constant condition takes.

    The live nodes in `kept` stay although nothing uses them.
    """
    if not any(op.op_type in _CONDITIONS for body in module.bodies() for op in body):
        return False
    protections = dict(protected_bodies(module, endpoints))
    planner = Planner(module, protections)
    plans = [plan for plan in map(planner.plan, protections) if plan.taken or plan.callees]
    if not plans:
        return False
    if any(plan.callees for plan in plans):
        plans = _with_copies(plans, module)
        protections = dict(protected_bodies(module, endpoints))
    effects = Effects(module)
    references = list(resolve(module.model, module)) if module.model else []
    named = _named_values(module, endpoints, references)
    rewrites = {
        plan.body: Rewrite(plan, effects, named[plan.body], protections[plan.body].replaceable)
        for plan in plans
        if plan.taken
    }
    if module.model and module.graph in rewrites and (lost := _lost_entries(references, rewrites[module.graph])):
        module.model = module.model.without(lost)
        protections = dict(protected_bodies(module, endpoints))
    for body, rewrite in rewrites.items():
        if rewrite.changes:
            _sweep(body, rewrite.apply(), protections[body].kept | kept, effects)
            drop_stale_colocation(body)
    if any(plan.callees or rewrites[plan.body].branches for plan in plans):
        remove_dead_functions(module, endpoints)
    return any(plan.callees or rewrites[plan.body].changes for plan in plans)


def _with_copies(plans: list[Plan], module: Module) -> list[Plan]:
    """Copies the functions that the plans specialise, and points their calls at them. Adds a plan for each copy."""
    plans = list(plans)
    names = UniqueNames(function.name for function in module.functions)
    copies: dict[Plan, Function] = {}
    for plan in plans:  # All are copied before any call is changed.
        for callee in (callee for callees in plan.callees.values() for callee in callees.values()):
            if callee not in copies:
                copies[callee], copied_plan = _copy(callee, names)
                plans.append(copied_plan)
    for plan in plans:
        for op, callees in plan.callees.items():
            _redirect(op, {position: copies[callee].name for position, callee in callees.items()})
    module.functions = [*module.functions, *copies.values()]
    return plans


def _copy(plan: Plan, names: UniqueNames) -> tuple[Function, Plan]:
    function = plan.body
    assert isinstance(function, Function), "nothing calls the graph"
    copy = attrs.evolve(
        function,
        name=names.claim(f"{function.name}_folded"),
        results=[*function.results],
        control_outputs=[*function.control_outputs],
    )
    ops = function.clone_into(copy)
    return copy, Plan(copy, rekeyed(plan.taken, ops), {ops[op] for op in plan.dead}, rekeyed(plan.callees, ops))


def _redirect(op: Operation, names: Mapping[int, str]) -> None:
    """Have the node call other functions, given by their positions among those that it names."""
    convention = convention_of(op)
    if convention is None:
        op.op_type = names[0]
        return
    references: list[Attribute] = [
        attrs.evolve(one, name=names.get(position, one.name))
        for position, one in enumerate(convention.references(op.attributes))
        if isinstance(one, FuncRef)
    ]
    values = [tuple(references)] if op.op_type in dialect.CASE_OPS else references
    op.attributes = {**op.attributes, **dict(zip(convention.attributes, values, strict=True))}


def _is_droppable(reference: Reference) -> bool:
    """Whether the model loads and serves without the collection entry that holds it."""
    holder = reference.holder
    return holder.kind == "collection" and holder.key not in INIT_COLLECTIONS and reference.use != "fed"


def _named_values(
    module: Module, endpoints: Endpoints, references: list[Resolved]
) -> dict[Graph | Function | None, set[Value]]:
    """In each body, those that must stay even if they are dead."""
    named: dict[Graph | Function | None, set[Value]] = defaultdict(set)
    nodes = {op.name: op for op in module.graph or ()}
    for name in map(parse_input, (*endpoints.fetches, *endpoints.targets)):
        if name.node in nodes:
            named[module.graph].add(Value(nodes[name.node], name.port))
    for reference, target, body in references:
        if isinstance(target, Operation) and not _is_droppable(reference):
            named[body].add(Value(target, parse_input(reference.name).port))
    return named


def _lost_entries(references: list[Resolved], rewrite: Rewrite) -> list[Reference]:
    """The entries of collections that name what the rewrite takes away."""
    return [
        reference
        for reference, target, _ in references
        if isinstance(target, Operation)
        and _is_droppable(reference)
        and rewrite.loses(Value(target, parse_input(reference.name).port))
    ]


def _sweep(body: Graph | Function, pending: list[Operation], kept: Set[Operation], effects: Effects) -> None:
    """Remove those of `pending` that nothing uses, and then what only they used."""
    users = Counter(source for op in body.walk() for source in op.sources())
    removable, removed = set(body).difference(kept), set()
    while pending:
        op = pending.pop()
        if op in removable and not users[op] and op.op_type not in _NEVER_SWEPT and not has_effect(op, effects):
            removable.remove(op)
            removed.add(op)
            users.subtract(op.sources())
            pending += op.sources()
    body.remove(removed)
