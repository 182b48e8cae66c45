"""Decides where the variables and tables of a checked run get their contents, so that both graphs start alike."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from irdump.check.inputs import array_dtype, generate
from irdump.check.model_loader import Loader
from irdump.check.runnable import Runnable, session_name
from irdump.check.sessions import RunError, Setup, Step
from irdump.errors import counted, printable
from irdump.ir import DType, Operation, Shape
from irdump.ir.arrays import Array
from irdump.ir.dims import fixed_dims
from irdump.tfg.dialect import ASSIGN_OPS, PLACEHOLDER_OPS, VARIABLE_OPS
from irdump.tfg.names import parse_input

_fills_a_table = re.compile("InitializeTable|LookupTableImport").match


def _is_external(op_type: str) -> bool:
    return op_type in PLACEHOLDER_OPS or op_type.startswith("Restore")


def _identity(variable: Operation) -> tuple[object, ...]:
    return variable.name, variable.attributes.get("dtype"), variable.attributes.get("shape")


class InitialState:
    """Of one graph, of which `needed` will run. `loader` may be that of a model from which the graph was made."""

    def __init__(self, graph: Runnable, needed: Sequence[Operation], loader: Loader | None) -> None:
        self._graph = graph
        self._needed = set(needed)
        self._loader = loader or Loader()
        self._variables = [op for op in needed if op.op_type in VARIABLE_OPS]
        self._restore = self._restore_step()

    @property
    def is_restored(self) -> bool:
        return self._restore is not None

    def plan(self, leader: InitialState | None, seed: int) -> tuple[Setup, str]:
        """What to do after `leader` is set up, and in words where the variables come from."""
        filling = self._filling_steps()
        if self._restore:
            # A checkpoint lacks local variables, such as those of metrics.
            steps = [Step(list(self._initialisers(self._variables).values()), {}), self._restore, *filling]
            sources = Counter({f"restored from {printable(self._loader.checkpoint)}": len(self._variables)})
            return Setup(steps=steps), _in_words(sources)
        shared = set(map(_identity, leader._variables)) if leader else set()
        own = [variable for variable in self._variables if _identity(variable) not in shared]
        copied = [variable.name for variable in self._variables if _identity(variable) in shared]
        initialisers = self._initialisers(own)
        generated = {variable.name: self._generated(variable, seed) for variable in own if variable not in initialisers}
        sources = Counter(
            {
                "copied from the other graph": len(copied),
                "initialised by the graph": len(initialisers),
                "generated, for want of a checkpoint or an initialiser": len(generated),
            }
        )
        steps = [Step(list(initialisers.values()), {}), *filling]
        return Setup(assigned=generated, steps=steps, copied=copied), _in_words(sources)

    def _node(self, name: str) -> Operation | None:
        return self._graph.nodes.get(parse_input(name).node)

    def _path_feeds(self, paths: Mapping[str, str]) -> dict[str, bytes]:
        tensors = {self._graph.tensor(name): path for name, path in paths.items()}
        return {session_name(value): os.fsencode(os.path.abspath(path)) for value, path in tensors.items() if value}

    def _restore_step(self) -> Step | None:
        loader = self._loader
        restore = self._node(loader.restore_op)
        if not (loader.checkpoint and restore and self._graph.tensor(loader.filename_tensor)):
            return None
        return Step([restore.name], self._path_feeds({**loader.assets, loader.filename_tensor: loader.checkpoint}))

    def _filling_steps(self) -> list[Step]:
        """The model's own init op, or else whatever fills the tables that are needed."""
        assets = self._path_feeds(self._loader.assets)
        if init_op := self._node(self._loader.init_op):
            return [Step([init_op.name], assets)]
        tables = {op for op in self._needed if "Table" in op.op_type and not op.inputs}
        if not tables:
            return []
        fillers = self._graph.running(_fills_a_table) - self._graph.depending_on(_is_external) - self._needed
        return [Step([op.name for op in self._graph.graph if op in fillers and tables & set(op.sources())], assets)]

    def _initialisers(self, variables: Sequence[Operation]) -> dict[Operation, str]:
        """For each that has one, its first assignment of a value that needs no input, checkpoint or variable."""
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
