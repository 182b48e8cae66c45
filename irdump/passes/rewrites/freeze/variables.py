"""Turns the variables that nothing writes into constants."""

from __future__ import annotations

from collections.abc import Container, Iterator

from irdump.analysis.effects import Effects
from irdump.analysis.order import topological_order
from irdump.analysis.overwriting import overwritten
from irdump.analysis.resources.handles import INITIALIZATION_TESTS, Group, Handles
from irdump.analysis.storage import Storage, storage_of
from irdump.ir import DType, Function, Graph, Module, Operation, Shape, Tensor, Value
from irdump.ir.dims import compatible, known_dims
from irdump.ir.types import RESOURCE, Dims, dtype_text
from irdump.passes.interface import RefusalError
from irdump.passes.rewrites.freeze.loading import InitialValue, Unknowable
from irdump.passes.rewrites.freeze.reads import Reads
from irdump.passes.rewrites.freeze.refusals import SEE_VERIFY, refusal_at, variable_named, without_checkpoint, written
from irdump.passes.rewrites.freeze.weights import Weights
from irdump.passes.rewrites.replacing import become
from irdump.tfg import dialect
from irdump.verifier.fixes.retyping import retype
from irdump.verifier.model.wanted_tensors import Wanted


class Freezer:
    """Works in rounds, since a variable that has become a constant may decide whether another is written."""

    def __init__(self, module: Module, values: dict[Storage, InitialValue], weights: Weights) -> None:
        self._module = module
        self._values = values
        self._weights = weights
        self._frozen: dict[Operation, str] = {}
        """The nodes that were variables, with the words that name each."""
        self._computed: list[Operation] = []
        """Those of them whose values the graph computes."""

    def answer_tests(self, handles: Handles) -> bool:
        """Replace each test of whether a variable is initialised with what it gives once the model is loaded."""
        tests = [use for use in handles.uses_as("needs no value") if use.user.op_type in INITIALIZATION_TESTS]
        reads, changed = Reads(handles), False
        for test, value, _ in tests:
            sources = filter(handles.is_source, handles.upstream([value]))
            answer, *others = {self._is_initialized(source.op) for source in sources} or {None}
            if answer is not None and not others:
                reads.answer(test, answer)
                changed = True
        return changed

    def _is_initialized(self, source: Operation) -> bool | None:
        """None if that is not known."""
        value = self._values.get(storage_of(source))
        if source.op_type not in dialect.VARIABLE_OPS or isinstance(value, Unknowable):
            return None
        return None if value is None and not self._module.origin.checkpoint else value is not None

    def freeze(self, handles: Handles, wanted: Container[str]) -> None:
        """Freeze what can be. Raises RefusalError if that is nothing. `wanted` names the nodes that are fetched."""
        groups = handles.groups()
        writes = [use for group in groups for use in group.uses if use.role == "write"]
        changing = set(map(storage_of, handles.variables_behind(use.value for use in writes)))
        read = [use.value for use in handles.uses_as("read")]
        read += [value for group in groups for value in group.values if value.op.name in wanted]
        needing_values = set(handles.variables_behind(read))
        ready, obstacles = [], []
        for group in groups:
            if changing.isdisjoint(map(storage_of, group.variables)):
                found = [*self._lacking_values(group, handles, needing_values), *_needing_handles(group, handles)]
                obstacles += found
                ready += [] if found else [group]
        if not ready:
            raise written(handles, writes) if writes else obstacles[0]
        if any(self._is_reshaped(variable) for group in ready for variable in group.variables):
            self._forget_shapes()
        retype(handles, [(group, _dtype(group.variables[0]), self._common_shape(group)) for group in ready])
        holders: dict[tuple[Storage, object], Operation] = {}
        for variable in (variable for group in ready for variable in group.variables):
            holder = holders.setdefault((storage_of(variable), handles.bodies[variable]), variable)
            is_in_graph = handles.bodies[variable] is self._module.graph
            self._replace(variable, holder, _dtype(variable), is_in_graph=is_in_graph)
        reads = Reads(handles)
        for op in dict.fromkeys(use.user for group in ready for use in group.uses):
            reads.read_value(op)

    def refuse_unfixed_values(self, graph: Graph, fed: set[str], assets: set[str]) -> None:
        """The graph computes a value in each run, where loading did so once. That must make no difference."""
        for op in overwritten(self._module) & self._frozen.keys():
            raise RefusalError(f"an in-place op may overwrite {self._frozen[op]}", op)
        effects = Effects(self._module)
        order = topological_order(graph) if self._computed else []
        causes: dict[Operation, str] = {}
        placed: set[Operation] = set()
        for op in order:
            sources = [source for source in op.sources() if source.op_type not in dialect.NEXT_ITERATION_OPS]
            if (op.name in fed or op.op_type in dialect.INPUT_OPS) and op.name not in assets:
                causes[op] = f"the input {op.label}"
            elif effects.has_state(op):
                causes[op] = f"{op.label} ({op.op_type}), which may give another value each time"
            elif not placed.issuperset(sources):
                causes[op] = "its own earlier value"
            elif cause := next((causes[source] for source in op.sources() if source in causes), ""):
                causes[op] = cause
            placed.add(op)
        for op in self._computed:
            if op in causes:
                cause = f"{self._frozen[op]} has no fixed value: loading the model computes it from {causes[op]}"
                raise RefusalError(cause, op, help="save the variable in the checkpoint")

    def _lacking_values(self, group: Group, handles: Handles, needed: set[Operation]) -> Iterator[RefusalError]:
        for op in filter(needed.__contains__, group.variables):
            value, named = self._values.get(storage_of(op)), variable_named(op)
            if value is None and self._module.origin.checkpoint:
                cause = f"the outputs read {named}, which nothing restores or initialises"
                yield refusal_at(handles, op, cause, SEE_VERIFY)
            elif value is None:
                yield without_checkpoint(named)
            elif isinstance(value, Unknowable):
                yield refusal_at(handles, op, f"the value of {named} is not known: {value.why}")
            elif isinstance(value, Operation) and isinstance(handles.bodies[op], Function):
                yield refusal_at(handles, op, f"the graph computes the value of {named}, which a function looks up")

    def _shape(self, variable: Operation) -> Dims | None:
        value = self._values.get(storage_of(variable))
        return self._weights.shape(value) if isinstance(value, Wanted) else None

    def _common_shape(self, group: Group) -> Dims | None:
        shape, *others = set(map(self._shape, group.variables))
        return None if others else shape

    def _is_reshaped(self, variable: Operation) -> bool:
        declared = variable.attributes.get("shape")
        return isinstance(declared, Shape) and not compatible(known_dims(declared.dims), self._shape(variable))

    def _forget_shapes(self) -> None:
        """A ref variable may be restored with another shape than it declares, and than its users have recorded."""
        for op in self._module.graph or ():
            if dialect.OUTPUT_SHAPES in op.attributes:
                op.attributes = {key: value for key, value in op.attributes.items() if key != dialect.OUTPUT_SHAPES}

    def _replace(self, variable: Operation, holder: Operation, dtype: DType, *, is_in_graph: bool) -> None:
        """`holder` is the first node of the body for this variable, and alone holds its weights."""
        value = self._values.get(storage_of(variable))
        self._frozen[variable] = variable_named(variable)
        if holder is not variable:
            become(variable, "Identity", [Value(holder)], T=dtype)
        elif isinstance(value, Operation) and is_in_graph:
            variable.controls = [source for source in variable.controls if source is not value]
            become(variable, "Identity", [Value(value)], T=dtype)
            self._computed.append(variable)
        elif isinstance(value, Wanted):
            become(variable, "Const", [], dtype=dtype, value=self._weights.stand_in(value))
        else:  # Its handle is passed around, and nothing reads it.
            empty = Tensor.of_bytes(dtype, (0,), b"") if dtype.size else Tensor.of_strings(dtype, (0,), [])
            become(variable, "Const", [], dtype=dtype, value=empty)


def _needing_handles(group: Group, handles: Handles) -> Iterator[RefusalError]:
    """What keeps a value from going where the group's handles go."""
    named, dtype = variable_named(group.variables[0]), _dtype(group.variables[0])
    for op in (value.op for value in group.values if handles.is_source(value)):
        if op.op_type not in dialect.VARIABLE_OPS or _dtype(op) is not dtype:
            yield refusal_at(handles, op, f"{named} goes where {op.label} does, which is no variable of its type")
    for op, value, role in group.uses:
        read_as, batch_dims = op.attributes.get("dtype"), op.attributes.get("batch_dims")
        is_odd_gather = op.op_type == "ResourceGather" and isinstance(batch_dims, int) and batch_dims < 0
        if role == "other" or op.op_type in INITIALIZATION_TESTS or is_odd_gather:
            advice = "" if handles.effects.signature(op) else "if it takes a plain tensor, say so with --op-defs"
            yield refusal_at(handles, op, f"{op.label} ({op.op_type}) needs {named} itself, and not its value", advice)
        elif value.dtype is RESOURCE and isinstance(read_as, DType) and read_as is not dtype:
            yield refusal_at(handles, op, f"{op.label} reads {named} as {dtype_text(read_as)}, which is not its type")


def _dtype(variable: Operation) -> DType:
    dtype = variable.attributes.get("dtype")
    if not isinstance(dtype, DType):
        raise RefusalError(f"{variable_named(variable)} has no dtype", variable)
    return dtype.base
