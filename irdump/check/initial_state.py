"""Decides where the variables and tables of a checked run get their contents, so that both graphs start alike."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from irdump.analysis.input_values import array_dtype
from irdump.analysis.unfilled_variables import unfilled_variables
from irdump.analysis.uses import depending_on
from irdump.check.inputs import generate
from irdump.check.model_loader import LoadRecipe
from irdump.check.runnable import Runnable, session_name
from irdump.check.sessions import RunError, Setup, SetupRun
from irdump.check.stored_variables import stored_variables
from irdump.errors import counted, printable, quote
from irdump.file_marks import index_path
from irdump.ir import DType, Graph, Module, Operation, Shape
from irdump.ir.arrays import Array
from irdump.ir.dims import fixed_dims
from irdump.tfg.dialect import ASSIGN_OPS, PLACEHOLDER_OPS, VARIABLE_OPS
from irdump.tfg.names import parse_input

_makes_a_table = re.compile("HashTable").search
_fills_a_table = re.compile("InitializeTable|LookupTableImport").match


def _is_external(op_type: str) -> bool:
    return op_type in PLACEHOLDER_OPS or op_type.startswith("Restore")


def _identity(variable: Operation) -> tuple[object, ...]:
    return variable.name, variable.attributes.get("dtype"), variable.attributes.get("shape")


class StatePlan(NamedTuple):
    """How one graph gets its state."""

    setup: Setup
    variables: str
    """Where their values come from, in words."""
    lacks: str = ""
    """What it cannot supply by itself, in words."""


class InitialState:
    """Of one graph, of which `needed` will run. With no recipe of its `own`, it follows that of the `other` side."""

    def __init__(
        self, graph: Runnable, needed: Sequence[Operation], own: LoadRecipe | None, other: LoadRecipe | None
    ) -> None:
        self._graph = graph
        self._needed = set(needed)
        self._recipe = own or other or LoadRecipe()
        self._borrows_recipe = own is None
        self._is_saved_model = own is not None and own.is_saved_model
        self._variables = [op for op in needed if op.op_type in VARIABLE_OPS]
        self._restore = self._restore_step()

    @property
    def has_model_values(self) -> bool:
        """Whether a model decides the values of its variables, so that it copies none."""
        return self._restore is not None or self._is_saved_model

    def plan(self, leader: InitialState | None, seed: int, checkpoint: str = "") -> StatePlan:
        """What to do after `leader` is set up. `checkpoint` is one that the user named."""
        if self._is_saved_model:
            return self._plan_as_loader(leader)
        filling = self._filling_steps()
        initialisers = self._initialisers(self._variables)
        if self._restore:
            # A checkpoint lacks local variables, such as those of metrics.
            steps = [SetupRun(list(initialisers.values()), {}), self._restore, *filling]
            lacks = self._lacks(len(self._variables), filling) if self._borrows_recipe else ""
            return StatePlan(Setup(steps=steps), self._restored_in_words(), lacks)
        if checkpoint and self._variables and not (leader and leader.has_model_values):
            setup = Setup(assigned=stored_variables(checkpoint, self._variables, self._graph.file), steps=filling)
            sources = Counter({f"read by name from {printable(checkpoint)}": len(self._variables)})
            return StatePlan(setup, _in_words(sources), self._lacks(0, filling))
        shared = set(map(_identity, leader._variables)) if leader else set()
        own = [variable for variable in self._variables if _identity(variable) not in shared]
        copied = [variable.name for variable in self._variables if _identity(variable) in shared]
        initialising = [initialisers[variable] for variable in own if variable in initialisers]
        generated = {variable.name: self._generated(variable, seed) for variable in own if variable not in initialisers}
        sources = Counter(
            {
                "copied from the other graph": len(copied),
                "initialised by the graph": len(initialising),
                "generated, for want of a checkpoint or an initialiser": len(generated),
            }
        )
        lacking = set(self._unfilled([SetupRun(list(initialisers.values()), {}), *filling]))
        if leader and leader.has_model_values:  # An initialiser is no substitute for trained values.
            lacking.update(copied)
        setup = Setup(assigned=generated, steps=[SetupRun(initialising, {}), *filling], copied=copied)
        return StatePlan(setup, _in_words(sources), self._lacks(len(lacking), filling))

    def _plan_as_loader(self, leader: InitialState | None) -> StatePlan:
        """A SavedModel gets what TensorFlow Serving gives it and no more: its own checkpoint, init op and assets."""
        steps = self._init_op_steps()
        if self._restore:
            return StatePlan(Setup(steps=[self._restore, *steps]), self._restored_in_words())
        if unfilled := self._unfilled(steps):
            index = printable(index_path(self._recipe.checkpoint))
            reason = "it has no saver" if self._recipe.has_checkpoint else f"there is no {index}"
            raise RunError(
                f"the SavedModel cannot restore {counted(len(unfilled), 'variable')},"
                f" starting with {quote(unfilled[0])}: {reason}",
                file=self._graph.file,
                help="to compare its graph alone, write that with irdump export and check the file",
            )
        # Two runs of one model must start alike, though XLA would draw other random initial values.
        is_same_model = leader is not None and leader._graph is self._graph
        copied = [variable.name for variable in self._variables if is_same_model]
        sources = Counter({"initialised by the graph": len(self._variables)})
        return StatePlan(Setup(steps=steps, copied=copied), _in_words(sources))

    def _restored_in_words(self) -> str:
        return _in_words(Counter({f"restored from {printable(self._recipe.checkpoint)}": len(self._variables)}))

    def _lacks(self, variables: int, filling: Sequence[SetupRun]) -> str:
        assets = 0
        if self._borrows_recipe:
            fed = set(filter(None, map(self._graph.tensor, self._recipe.assets)))
            assets = len(fed.intersection(self._graph.needed(self._targets(filling), fed)[1]))
        parts = [f"the values of {counted(variables, 'variable')}"] if variables else []
        if assets:
            parts.append(counted(assets, "asset"))
        return " and ".join(parts)

    def _targets(self, steps: Sequence[SetupRun]) -> list[Operation]:
        names = {name for step in steps for name in step.targets}
        return [op for op in self._graph.graph if op.name in names]

    def _unfilled(self, steps: Sequence[SetupRun]) -> list[str]:
        """The variables that the run reads, and that neither it nor these steps assign."""
        if not self._variables:
            return []
        running = self._needed.union(self._graph.needed(self._targets(steps), ())[0])
        graph, module = Graph(operations=[op for op in self._graph.graph if op in running]), self._graph.module
        unfilled = set(unfilled_variables(Module(graph, module.functions, op_sources=module.op_sources)))
        return [variable.name for variable in self._variables if variable.name in unfilled]

    def _node(self, name: str) -> Operation | None:
        return self._graph.nodes.get(parse_input(name).node)

    def _path_feeds(self, paths: Mapping[str, str]) -> dict[str, bytes]:
        tensors = {self._graph.tensor(name): path for name, path in paths.items()}
        return {session_name(value): os.fsencode(os.path.abspath(path)) for value, path in tensors.items() if value}

    def _restore_step(self) -> SetupRun | None:
        recipe, saver = self._recipe, self._recipe.saver
        if not (recipe.has_checkpoint and saver):
            return None
        restore = self._node(saver.restore_op)
        if not (restore and self._graph.tensor(saver.filename_tensor)):
            return None
        return SetupRun([restore.name], self._path_feeds({**recipe.assets, saver.filename_tensor: recipe.checkpoint}))

    def _init_op_steps(self) -> list[SetupRun]:
        init_op = self._node(self._recipe.init_op)
        return [SetupRun([init_op.name], self._path_feeds(self._recipe.assets))] if init_op else []

    def _filling_steps(self) -> list[SetupRun]:
        """The model's init op, or else whatever fills the tables that are needed."""
        if steps := self._init_op_steps():
            return steps
        tables = {op for op in self._needed if "Table" in op.op_type and not op.inputs}
        tables |= self._graph.running(_makes_a_table) & self._needed
        if not tables:
            return []
        assets = {value.op for value in map(self._graph.tensor, self._recipe.assets) if value}
        unfed = depending_on(self._graph.running(_is_external) - assets, self._graph.graph)
        fillers = self._graph.running(_fills_a_table) - unfed - self._needed
        fillers &= depending_on(tables, self._graph.graph)
        targets = [op.name for op in self._graph.graph if op in fillers]
        return [SetupRun(targets, self._path_feeds(self._recipe.assets))]

    def _initialisers(self, variables: Sequence[Operation]) -> dict[Operation, str]:
        """Each variable's first assignment of a value that needs no input, checkpoint or variable, if it has one."""
        if not variables:
            return {}
        wanted = set(variables)
        dependent = self._graph.depending_on(lambda op_type: _is_external(op_type) or op_type in VARIABLE_OPS)
        return {
            op.inputs[0].op: op.name
            for op in reversed(self._graph.graph.operations)
            if op.op_type in ASSIGN_OPS and op.inputs and op.inputs[0].op in wanted
            if dependent.isdisjoint(op.sources()[1:])
        }

    def _generated(self, variable: Operation, seed: int) -> Array:
        """Floats are scaled so that they neither blow up over many layers nor make a variance negative."""
        dtype, shape = variable.attributes.get("dtype"), variable.attributes.get("shape")
        sizes = fixed_dims(shape.dims) if isinstance(shape, Shape) else None
        if sizes is None or not isinstance(dtype, DType) or array_dtype(dtype) is None:
            cause = f"variable {variable.label} has no checkpoint and no initialiser, nor a type and shape to generate"
            raise RunError(cause, file=self._graph.file, help="check the SavedModel, with its variables folder")
        values = generate(variable.name, dtype, sizes, seed)
        if values.dtype.kind == "f" and len(sizes) > 1:
            values *= math.sqrt(3 / max(1, math.prod(sizes[:-1])))
        elif values.dtype.kind == "f":
            values[...] = 0.5 + values / 4
        return values


def _in_words(sources: Counter[str]) -> str:
    return "; ".join(f"{counted(count, 'variable')} {source}" for source, count in sources.items() if count)
