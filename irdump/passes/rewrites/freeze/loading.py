"""Works out what loading a model leaves in each variable: the restore runs, and then the init op.

Both are inlined into the graph first. An assignment in them becomes an Identity of its value, so a value that is
computed, as by a cast of what was restored, stays in the graph as the nodes that compute it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import attrs

from irdump.analysis.calls import CallGraph, nodes_running
from irdump.analysis.order import topological_order
from irdump.analysis.resources.handles import Handles
from irdump.analysis.running import Assignment, Restored, Run, restored_by
from irdump.analysis.storage import Storage, storage_of
from irdump.analysis.uses import depending_on, needed_by
from irdump.errors import quote
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.ir.model import Element, Model, Variable
from irdump.passes.interface import RefusalError
from irdump.passes.rewrites.freeze.refusals import SEE_VERIFY
from irdump.passes.rewrites.freeze.weights import Weights
from irdump.tfg import dialect
from irdump.tfg.names import UniqueNames, parse_input
from irdump.verifier.model.wanted_tensors import Wanted, wanted_by_default_saver, wanted_by_objects, wanted_by_restore


class Unknowable(NamedTuple):
    """Loading gives the variable a value, but not by one plain assignment."""

    why: str


InitialValue: TypeAlias = Wanted | Operation | Unknowable
"""A tensor of the checkpoint, or the Identity behind which the graph computes the value."""


class Loading:
    """Make one while the module is whole, and `follow` it once its calls are inlined."""

    def __init__(self, module: Module, graph: Graph, weights: Weights) -> None:
        self._module, self._graph, self._weights = module, graph, weights
        self._model = model = module.model or Model()
        self._has_checkpoint = bool(module.origin.checkpoint)
        nodes = {op.name: op for op in graph}

        for role, name in ("restore op", model.saver.restore_op if model.saver else ""), ("init op", model.init_op):
            if name and parse_input(name).node not in nodes:
                raise RefusalError(f"the model's {role} {quote(name)} is not in the graph", help=SEE_VERIFY)

        def present(names: Iterable[str]) -> list[str]:
            return [node for name in names if (node := parse_input(name).node) in nodes]

        restoring = self._restoring_nodes()
        self.restore = present([model.saver.restore_op] if model.saver else restoring)
        """The names of the nodes that are run to restore the checkpoint."""
        self.init = present([model.init_op] if model.init_op else self._default_init(set(restoring)))
        self.loader_feeds = present([asset.tensor for asset in model.assets])
        self.loader_feeds += present([model.saver.filename_tensor] if model.saver else [])
        self.values: dict[Storage, InitialValue] = {}
        if self._has_checkpoint and not (model.saver or restoring or module.origin.is_whole_saved_model):
            variables = (op for op in graph if op.op_type in dialect.VARIABLE_OPS)
            self.values = {
                storage_of(one.operation): one for one in wanted_by_default_saver(variables) if one.operation
            }
        for function in module.functions:
            _drop_unused_restores(function)
        self._captures = self._captured_objects()
        self.restore_ops: set[Operation] = set()
        self.init_ops: set[Operation] = set()
        self._restored: dict[Operation, Restored] = {}

    def _restoring_nodes(self) -> list[str]:
        """For a graph that does not name its saver."""
        if self._model.saver or self._module.origin.is_whole_saved_model:
            return []
        restores = nodes_running(self._module, self._graph, dialect.RESTORE_OPS.__contains__)
        filling = nodes_running(
            self._module, self._graph, (dialect.ASSIGN_OPS | dialect.TABLE_FILLING_OPS).__contains__
        )
        restoring = filling & depending_on(restores, self._graph)
        return [op.name for op in self._graph if op in restoring]

    def _default_init(self, restoring: set[str]) -> list[str]:
        """With no init op, Python initialises the local variables and the tables."""
        if self._module.model is None:
            fills = (op.name for op in self._graph if op.op_type in dialect.TABLE_FILLING_OPS)
            restores = depending_on((op for op in self._graph if op.op_type in dialect.RESTORE_OPS), self._graph)
            restoring = restoring | {op.name for op in restores}
            return [name for name in fills if name not in restoring]
        local = [item.initializer for item in self._model.items("local_variables") if isinstance(item, Variable)]
        return local + [item.name for item in self._model.items("table_initializer") if isinstance(item, Element)]

    def _captured_objects(self) -> dict[Storage, tuple[Operation, int]]:
        """For each variable that a call takes, its node and its position in the model's object graph."""
        objects = self._model.object_graph
        if not objects or not self._has_checkpoint:
            return {}
        calls = CallGraph(self._module)
        captures = dict(zip(objects.described_functions, objects.captures, strict=False))
        found = {}
        for op in self._graph:
            if callee := calls.direct_callee(op):
                for value, position in zip(reversed(op.inputs), reversed(captures.get(callee.name, ())), strict=False):
                    if value.op.op_type in dialect.VARIABLE_OPS:
                        found[storage_of(value.op)] = value.op, position
        return found

    def follow(self, serving: set[Operation]) -> None:
        """Fill `values`. `serving` are the nodes that the outputs need, whose assignments stay assignments."""
        graph, nodes = self._graph, {op.name: op for op in self._graph}
        fed = {Value(nodes[name]) for name in self.loader_feeds if name in nodes}
        self.restore_ops = needed_by((nodes[name] for name in self.restore), fed)
        self.init_ops = needed_by((nodes[name] for name in self.init), fed)
        handles = Handles(self._module)
        self._restored = self._replace_restores(UniqueNames(nodes))
        conditional = _in_branches(graph)
        by_restore = self._assignments(self.restore_ops, handles, conditional)
        by_init = self._assignments(self.init_ops, handles, conditional)
        reads = (use.value for use in handles.uses_as("read") if use.user in self.restore_ops)
        for storage in by_init.keys() & map(storage_of, handles.variables_behind(reads)):
            by_init[storage] = Unknowable("the restore reads it before the init op assigns it")
        plain = {op for run in (by_restore, by_init) for ops in run.values() if isinstance(ops, list) for op in ops}
        # Serving runs no init op unless the model names one, so what stands in for it only fills the gaps.
        for storage, found in (by_restore | by_init if self._model.init_op else by_init | by_restore).items():
            self.values[storage] = self._assigned(found) if isinstance(found, list) else found
        for op in plain - serving:
            dtype = op.inputs[1].dtype.base
            op.op_type, op.inputs = "Identity", op.inputs[1:]
            op.result_types, op.attributes = (dtype.tensor,), {"T": dtype}
        self._add_values_of_objects({storage_of(op) for op in handles.variables if op in serving} - self.values.keys())

    def ask_for_restored(self) -> None:
        """Give a value to each restored tensor that is still in the graph. Until then the checkpoint may be missing."""
        for op in self._graph:
            if tensor := self._restored.get(op):
                wanted = Wanted(tensor.key, tensor.dtype, slice_spec=tensor.slice_spec)
                op.attributes = {"dtype": tensor.dtype, "value": self._weights.stand_in(wanted)}

    def _replace_restores(self, names: UniqueNames) -> dict[Operation, Restored]:
        """Put a constant in place of each tensor that is restored from the model's checkpoint."""
        prefix = parse_input(self._model.saver.filename_tensor).node if self._model.saver else None
        constants: dict[Value, Value] = {}
        restored = {}
        restores = [op for op in self._graph if op.op_type == "RestoreV2" and op in self.restore_ops]
        for op in restores:
            if prefix is not None and _behind_identities(op.inputs[0], prefix).op.name != prefix:
                continue
            for value, tensor in zip(op.results, restored_by(op) or (), strict=False):
                constant = Operation("Const", names.claim(f"{op.name}/{value.port}"), result_types=(value.type,))
                constants[value], restored[constant] = Value(constant), tensor
        self._graph.operations += restored
        self._graph.rewire(constants, {value.op: () for value in constants})
        return restored

    def _assignments(
        self, run: set[Operation], handles: Handles, conditional: set[Operation]
    ) -> dict[Storage, list[Operation] | Unknowable]:
        called = set(handles.calls.reachable(handles.calls.callees(Graph(list(run)))))
        plain: dict[Storage, list[Operation]] = defaultdict(list)
        others = []
        for use in handles.uses_as("write", "other"):
            op, variable = use.user, _behind_identities(use.value).op
            if op not in run and handles.bodies[op] not in called:
                continue
            is_plain = op.op_type in dialect.ASSIGN_OPS and op in run and op not in conditional
            if is_plain and variable.op_type in dialect.VARIABLE_OPS:
                plain[storage_of(variable)].append(op)
            else:
                others.append(use.value)
        unknowable = Unknowable("loading the model updates it, or assigns it under a condition or in a call that stays")
        return {**plain, **dict.fromkeys(map(storage_of, handles.variables_behind(others)), unknowable)}

    def _add_values_of_objects(self, lacking: set[Storage]) -> None:
        """`tf.saved_model.load` restores what the restore op misses after `tf.saved_model.save` of a Keras 3 model."""
        objects = self._model.object_graph
        lacking &= self._captures.keys()
        if not (lacking and objects and self._weights.checkpoint.objects):
            return
        # Names of variables can repeat, so each object goes by its position.
        numbered = tuple(attrs.evolve(one, name=str(position)) for position, one in enumerate(objects.objects))
        wanted = wanted_by_objects(attrs.evolve(objects, objects=numbered), self._weights.checkpoint.objects)
        by_position = {int(one.variable): one for one in wanted if one.is_matched}
        for storage in lacking:
            variable, position = self._captures[storage]
            if position in by_position:
                self.values[storage] = by_position[position]._replace(variable=storage.name, operation=variable)

    def _assigned(self, assignments: list[Operation]) -> InitialValue:
        """What the assignments of one run to one variable leave in it. Keras may save a variable under two keys."""
        op, *others = assignments
        source = _behind_identities(op.inputs[1])
        tensor = self._restored.get(source.op)
        for other in others:
            given = _behind_identities(other.inputs[1])
            if given != source and not (tensor and self._weights.are_equal(tensor, self._restored.get(given.op))):
                return Unknowable(f"both {op.label} and {other.label} assign it as the model is loaded")
        if tensor is None:
            return op
        variable = _behind_identities(op.inputs[0]).op
        return next(wanted_by_restore(Run(assignments={variable: {Assignment(tensor, op): None}}, restored=[tensor])))


def _drop_unused_restores(function: Function) -> None:
    """An unused one, as that of the object graph often is, would keep the function from being inlined."""
    restores = [op for op in function if op.op_type == "RestoreV2"]
    used = {source for op in function.walk() for source in op.sources()} if restores else set()
    function.remove(set(restores) - used)


def _behind_identities(value: Value, last: str | None = None) -> Value:
    """What Identities forward as this value. It does not look behind the node named `last`."""
    seen = set()
    while value.op.op_type in ("Identity", "IdentityN") and value.op.name != last and value not in seen:
        seen.add(value)
        value = value.op.inputs[value.port]
    return value


def _in_branches(graph: Graph) -> set[Operation]:
    """The nodes in a v1 branch or loop, which do not run just once."""
    inside = {op for op in graph if op.op_type in dialect.SWITCH_OPS or op.op_type in dialect.ENTER_OPS}
    for op in topological_order(graph) if inside else ():
        closes = op.op_type in dialect.MERGE_OPS or op.op_type in dialect.EXIT_OPS
        if not closes and not inside.isdisjoint(op.sources()):
            inside.add(op)
    return inside
