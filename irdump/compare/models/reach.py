"""Cuts a model down to what one signature needs: its nodes and functions, and what fills its variables and tables."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import attrs

from irdump.analysis.calls import CallGraph
from irdump.analysis.resources.usage import Resource, resource_usage
from irdump.analysis.running import Restored, restored_by
from irdump.analysis.storage import Storage, storage_of
from irdump.compare.models.objects import SavedObjects
from irdump.errors import UsageError, quote
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.ir.model import Holder, Model, ModelSignature, Reference
from irdump.tfg.dialect import RESTORE_OPS
from irdump.tfg.names import CONTROL_PORT, parse_input

_Place: TypeAlias = tuple[str | None, str]
"""A node's function, or None for the graph, and its name."""


@attrs.frozen
class RestoredKeys:
    """What a signature takes from the checkpoint."""

    keys: Mapping[str, frozenset[str]]
    """For each node that makes one of its resources, those that the restore gives it."""
    others: frozenset[str] | None
    """If a restored value could not be traced to its key, those that could. Any other may be the one."""

    @functools.cached_property
    def _known(self) -> frozenset[str]:
        return frozenset().union(*self.keys.values())

    def needs(self, key: str) -> bool:
        return key in self._known or (self.others is not None and key not in self.others)

    def renamed(self, new_name: Callable[[Reference], str]) -> RestoredKeys:
        keys = {new_name(Reference(node, "needed", Holder("saver"))): keys for node, keys in self.keys.items()}
        return attrs.evolve(self, keys=keys)


@attrs.frozen
class Reach:
    """What the signature `key` needs."""

    key: str
    module: Module
    restored: RestoredKeys


def reaches(old: Module, new: Module, key: str) -> tuple[Reach, Reach]:
    """Where one side lacks the signature, that is all there is to say, so neither reaches anything."""
    for name, side in ("old", old), ("new", new):
        if not side.model:
            raise UsageError(f"the {name} side has no signatures, as only a SavedModel or a meta graph does")
    has_it = [key in side.signatures for side in (old, new)]
    if not any(has_it):
        offered = {name for side in (old, new) if side.model for name in side.model.callable_signatures}
        listed = ", ".join(map(quote, sorted(offered))) or "none"
        raise UsageError(f"neither side has the signature {quote(key)}; they have {listed}")
    return _Tracer(old).reach(key, follow=all(has_it)), _Tracer(new).reach(key, follow=all(has_it))


class _Tracer:
    def __init__(self, module: Module) -> None:
        self._module = module.copy()
        self._model = module.model or Model()
        self._graph = self._module.graph or Graph()
        self._calls = CallGraph(self._module)
        self._nodes: dict[_Place, Operation] = {
            (body.name if isinstance(body, Function) else None, op.name): op
            for body in self._module.bodies()
            for op in body.walk()
        }
        self._resources: dict[Storage, list[Resource]] = defaultdict(list)
        for resource in resource_usage(self._module, all_kinds=True):
            self._resources[storage_of(self._maker(resource))].append(resource)
        self._storage_of = {self._maker(one): key for key, alike in self._resources.items() for one in alike}

    def _maker(self, resource: Resource) -> Operation:
        return self._nodes[resource.function, resource.node]

    def _values(self, names: Iterable[str]) -> list[Value]:
        parsed = map(parse_input, names)
        return [Value(op, name.port) for name in parsed if (op := self._nodes.get((None, name.node)))]

    def _functions(self, nodes: Iterable[Operation], named: Iterable[str] = ()) -> set[Function]:
        roots = [self._calls.functions[name] for name in named if name in self._calls.functions]
        bodies = self._calls.reachable([Graph(list(nodes)), *roots])
        return {body for body in bodies if isinstance(body, Function)}

    def reach(self, key: str, *, follow: bool) -> Reach:
        model, graph = self._model, self._graph
        signature = model.signatures[key] if follow else ModelSignature({}, {})
        objects = SavedObjects(model).reached_by(key) if follow else []
        saved = [model.object_graph.objects[position] for position in objects] if model.object_graph else []
        fed = set(self._values(end.tensor for end in signature.inputs.values()))
        wanted = [end.tensor for end in signature.outputs.values()]
        wanted += [one.tensor for one in saved if one.kind == "constant"]
        named = [name for one in saved for name in one.functions]
        run: set[Operation] = set()
        storages = self._run_with_initialisers(self._values(wanted), fed, run)

        for value in fed:
            if value.op not in run:
                value.op.inputs, value.op.controls = (), ()
        kept = run | {value.op for value in fed}
        functions = self._functions(kept, named)
        restored = self._restored(storages)
        graph.operations = [op for op in graph if op in kept]
        self._module.functions = [function for function in self._module.functions if function in functions]
        assets = [asset for asset in model.assets if any(value.op in kept for value in self._values([asset.tensor]))]
        self._module.model = attrs.evolve(
            model,
            signatures={name: one for name, one in model.signatures.items() if name == key},
            asset_files=tuple(assets),
            collections={},
            object_graph=model.object_graph if follow else None,
        )
        return Reach(key, self._module, restored)

    def _run_with_initialisers(self, wanted: list[Value], fed: set[Value], run: set[Operation]) -> set[Storage]:
        """Fill `run`, also with the part of the init op that touches the resources in it, and return those."""
        init_op = self._values([self._model.init_op])
        initialisers = set(_upstream(init_op, set(), set()))
        init_functions = {function.name for function in self._functions(initialisers)}
        storages: set[Storage] = set()
        while fresh := _upstream(wanted, fed, run):
            made = [*fresh, *(op for function in self._functions(fresh) for op in function.walk())]
            found = {self._storage_of[op] for op in made if op in self._storage_of} - storages
            storages |= found
            wanted = []
            for resource in (one for storage in found for one in self._resources[storage]):
                users = (self._nodes[None, user.node] for user in resource.users if user.function is None)
                wanted += [Value(op) for op in users if op in initialisers]
                if resource.function in init_functions:  # No edge of the graph tells which call fills it.
                    wanted += init_op
        return storages

    def _restored(self, storages: set[Storage]) -> RestoredKeys:
        restore_op = self._values([self._model.saver.restore_op] if self._model.saver else [])
        restoring = set(_upstream(restore_op, set(), set()))
        restoring.update([op for function in self._functions(restoring) for op in function.walk()])
        keys: dict[Storage, frozenset[str]] = defaultdict(frozenset)
        is_unsure, restored = False, functools.cache(restored_by)
        for storage, alike in self._resources.items():
            users = (self._nodes[u.function, u.node] for one in alike for u in one.users if u.access != "pass")
            for assignment in restoring.intersection(users):
                found = frozenset(_keys_behind(assignment, restored))
                keys[storage] |= found
                is_unsure = is_unsure or (not found and storage in storages)
        others = frozenset().union(*keys.values()) if is_unsure else None
        by_node: dict[str, frozenset[str]] = defaultdict(frozenset)
        for storage in storages:
            by_node[self._resources[storage][0].node] |= keys[storage]
        return RestoredKeys(dict(by_node), others)


def _upstream(wanted: Iterable[Value], fed: set[Value], run: set[Operation]) -> list[Operation]:
    """The nodes that have to run too, which are added to `run`."""
    pending, fresh = list(wanted), []
    for value in pending:
        if value not in fed and value.op not in run:
            run.add(value.op)
            fresh.append(value.op)
            pending += [*value.op.inputs, *(Value(op, CONTROL_PORT) for op in value.op.controls)]
    return fresh


def _keys_behind(assignment: Operation, restored: Callable[[Operation], Sequence[Restored] | None]) -> Iterator[str]:
    """Those of the restored values that a node's inputs are computed from."""
    pending, seen = list(assignment.inputs), set()
    for source, port in pending:
        if source.op_type in RESTORE_OPS:
            yield from (tensor.key for tensor in (restored(source) or ())[port : port + 1])
        elif source not in seen:
            seen.add(source)
            pending += source.inputs
