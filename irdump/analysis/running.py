"""What one run of some nodes does to variables, tables and iterators, and what it takes from a checkpoint.

Each function is summed up once, in terms of its *sources*: its arguments, and the nodes in it that make one of those.
A call then maps what the callee does to its arguments onto the caller's own sources.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from irdump.analysis.calls import Call, CallGraph
from irdump.analysis.order import topological_order
from irdump.analysis.resources.ops import handed_on, handle_access, ref_access
from irdump.analysis.storage import KINDS, NEED_NO_VALUE
from irdump.analysis.uses import needed_by
from irdump.ir import DType, Function, Graph, Module, Operation, Tensor, Value
from irdump.ir.attributes import string_from_bytes
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import RESOURCE, STRING
from irdump.tfg import dialect
from irdump.tfg.registry import Registry

_FILLING_OPS = dialect.ASSIGN_OPS | dialect.TABLE_FILLING_OPS
_MAY_START_AN_ITERATOR = frozenset({"MakeIterator", "DeserializeIterator", "IteratorToStringHandle"})
_MOST_ANCESTORS = 200
"""How far back from an assignment a read is looked for. A bound keeps the walk linear."""


class Restored(NamedTuple):
    """One tensor that a RestoreV2 takes from a checkpoint."""

    key: str
    slice_spec: str
    """Such as `6 4 0,3:-`: the whole shape, then each axis's start and length. "" for the whole tensor."""
    dtype: DType


class Assignment(NamedTuple):
    """A restored tensor that becomes a variable's value as it is."""

    tensor: Restored
    op: Operation


@attrs.define
class Run:
    """What a run does, in the functions that it calls too. The keys are the nodes that make storage."""

    reads: dict[Operation, bool] = attrs.Factory(dict)
    """Whether each is needed whatever the inputs, and not just in one branch of a conditional."""
    fills: set[Operation] = attrs.Factory(set)
    """Those that it gives a value of its own, or hands to something that may. Not if it must read them first."""
    assignments: dict[Operation, dict[Assignment, None]] = attrs.Factory(dict)
    """Those that it gives a value from a checkpoint, each with an ordered set."""
    restored: list[Restored] = attrs.Factory(list)
    has_computed_keys: bool = False
    """Whether it also restores tensors whose keys are no constants, or in the old way. Those have the key ""."""

    def read(self, source: Operation, is_certain: bool) -> None:
        self.reads[source] = is_certain or self.reads.get(source, False)

    def assign(self, source: Operation, assignments: Iterable[Assignment]) -> None:
        self.assignments.setdefault(source, {}).update(dict.fromkeys(assignments))


@attrs.define
class _Summary(Run):
    """Of one body alone."""

    callees: dict[Function, bool] = attrs.Factory(dict)
    """Those that have effects of their own, each with whether it is called whatever the inputs."""
    returns: list[Operation | None] = attrs.Factory(list)
    """The source that each result is a handle of."""
    has_own_effects: bool = False


def _has_own_effects(summary: _Summary) -> bool:
    """Whether a call does more than what its caller's summary says of the arguments."""
    sources = itertools.chain(summary.reads, summary.fills, summary.assignments)
    restores = summary.restored or summary.has_computed_keys
    return bool(summary.callees or restores) or any(source.op_type != ARGUMENT for source in sources)


class Runs:
    """Answers for one well-formed module that has a graph, and no regions."""

    def __init__(self, module: Module, graph: Graph) -> None:
        self.calls = CallGraph(module)
        self.registry = Registry.of(module)
        self.summaries: dict[Function, _Summary] = {}
        self.ranks = {op: position for position, op in enumerate(topological_order(graph))}
        """The position of each of the graph's nodes in a topological order."""

    def of(self, operations: Collection[Operation]) -> Run:
        """`operations` are all the nodes of the graph that run, as `needed_by` gives them."""
        return self.of_parts(dict.fromkeys(operations, 0)).get(0, Run())

    def of_parts(self, parts: Mapping[Operation, int]) -> dict[int, Run]:
        """As `of`, but apart for each part of the nodes. `parts` has the number of each node's part."""
        order = sorted(parts, key=self.ranks.__getitem__)
        self._summarise(callee for op in order for callee in self.calls.named_by(op) if callee)
        summaries = {part: _Summary() for part in map(parts.__getitem__, order)}
        walk = _Walk(self, (), parts)
        for op in order:
            walk.step(op, summaries[parts[op]])
        return {part: self._gathered(summary) for part, summary in summaries.items()}

    def _summarise(self, functions: Iterable[Function]) -> None:
        roots = [function for function in functions if function not in self.summaries]
        for function in self.calls.reachable(roots, skipped=self.summaries):
            assert isinstance(function, Function) and function.terminator, "nothing calls the graph"
            if not function.is_generic:
                summary = _Summary()
                walk = _Walk(self, function.arguments, needed_by(function.terminator.sources()))
                for op in topological_order(function):
                    walk.step(op, summary)
                summary.returns = [walk.sources.get(value) for value in function.terminator.inputs]
                summary.has_own_effects = _has_own_effects(summary)
                self.summaries[function] = summary

    def _gathered(self, outermost: _Summary) -> Run:
        run = Run()
        entered: dict[Function, bool] = {}
        pending = [(outermost, True, True)]
        while pending:
            summary, is_certain, is_new = pending.pop()
            for source, is_sure in summary.reads.items():
                if source.op_type != ARGUMENT:
                    run.read(source, is_certain and is_sure)
            if is_new:
                run.fills.update(source for source in summary.fills if source.op_type != ARGUMENT)
                run.restored += summary.restored
                run.has_computed_keys |= summary.has_computed_keys
                for source, assignments in summary.assignments.items():
                    if source.op_type != ARGUMENT:
                        run.assign(source, assignments)
            for callee, is_sure in summary.callees.items():
                if callee not in entered or (is_certain and is_sure and not entered[callee]):
                    pending.append((self.summaries[callee], is_certain and is_sure, callee not in entered))
                    entered[callee] = is_certain and is_sure
        return run


class _Walk:
    """Sums up one body. An operation that is not `needed` may or may not run, depending on TensorFlow's executor."""

    def __init__(self, runs: Runs, arguments: Sequence[Operation], needed: Collection[Operation]) -> None:
        self._runs = runs
        self._needed = needed
        self._summary = _Summary()
        self.sources = {Value(argument): argument for argument in arguments if Value(argument).dtype is RESOURCE}
        """The source that each value is a handle of, or a ref to."""
        self._restored: dict[Value, Restored] = {}
        self._readers: dict[Operation, set[Operation]] = defaultdict(set)
        """For each source, the nodes that are certain to read it."""
        self._guarded: set[Operation] = set()
        """Those in one branch of a v1 conditional, and the Switches that open it."""

    def step(self, op: Operation, summary: _Summary) -> None:
        """Add to the summary what the node does. Nodes must come in topological order."""
        self._summary = summary
        is_certain = op in self._needed
        if self._guarded and op.op_type not in dialect.MERGE_OPS and not self._guarded.isdisjoint(op.sources()):
            self._guarded.add(op)
            is_certain = False
        if op.op_type in dialect.SWITCH_OPS and op.inputs and op.inputs[-1].op.op_type != "LoopCond":
            self._guarded.add(op)
        if op.op_type in KINDS:
            self.sources[Value(op)] = op
        elif op.op_type in dialect.RESTORE_OPS and op in self._needed:
            self._restore(op)
        elif op.op_type == "Identity" and op.inputs and op.inputs[0] in self._restored:
            self._restored[Value(op)] = self._restored[op.inputs[0]]
        elif calls := self._runs.calls.calls(op):
            self._call(op, calls, is_certain)
        else:
            for position, value in enumerate(op.inputs):
                if value in self.sources:
                    self._use(op, position, is_certain)

    def _restore(self, op: Operation) -> None:
        tensors = restored_by(op)
        self._summary.restored += tensors or ()
        self._summary.has_computed_keys |= tensors is None
        unknown = (Restored("", "", value.dtype) for value in op.results)
        self._restored.update(zip(op.results, unknown if tensors is None else tensors, strict=True))

    def _use(self, op: Operation, position: int, is_certain: bool) -> None:
        summary, registry, value = self._summary, self._runs.registry, op.inputs[position]
        source = self.sources[value]
        if value.dtype is RESOURCE:
            ports = handed_on(op, position, registry.find(op.op_type))
            access = "pass" if ports else handle_access(op.op_type)
        else:
            access, ports = ref_access(op, position, registry)
        for port in ports:
            self._hand_on(Value(op, port), source)
        if op.op_type in dialect.ASSIGN_OPS and position == 0 and op.inputs[-1] in self._restored:
            summary.assign(source, [Assignment(self._restored[op.inputs[-1]], op)])
        elif op.op_type in _FILLING_OPS and position == 0:
            self._fill(op, source)
        elif access == "unknown" or op.op_type in _MAY_START_AN_ITERATOR:
            summary.fills.add(source)
        elif access != "pass" and op.op_type not in NEED_NO_VALUE:
            self._read(op, source, is_certain)

    def _read(self, op: Operation, source: Operation, is_certain: bool) -> None:
        self._summary.read(source, is_certain)
        if is_certain:
            self._readers[source].add(op)

    def _fill(self, op: Operation, source: Operation) -> None:
        """An assignment that waits for a read, as in `v = v + 1`, cannot give a variable its first value."""
        if source not in self._summary.fills and not _waits_for(op, self._readers[source]):
            self._summary.fills.add(source)

    def _call(self, op: Operation, calls: list[Call], is_certain: bool) -> None:
        summary = self._summary
        convention = self._runs.calls.convention(op)
        assert convention, "it has calls"
        handles = {}
        for position, value in enumerate(op.inputs):
            if value in self.sources and value.dtype is RESOURCE:
                handles[position] = self.sources[value]
            elif value in self.sources:  # A call reads a ref.
                self._read(op, self.sources[value], is_certain)
        followed = [(call, self._runs.summaries[call.callee]) for call in calls if call.callee in self._runs.summaries]
        for position, source in handles.items():
            if len(followed) < len(calls) or not all(position in call.arguments for call in calls):
                summary.fills.add(source)
        needs: dict[Operation, list[bool]] = defaultdict(list)
        for call, callee in followed:
            if callee.has_own_effects:
                is_called = is_certain and convention.kind != "branch"
                summary.callees[call.callee] = is_called or summary.callees.get(call.callee, False)
            outer = {argument: handles[at] for at, argument in call.arguments.items() if at in handles}
            for source, is_sure in self._take_over(op, callee, outer).items():
                needs[source].append(is_sure)
            for port, returned in enumerate(callee.returns if call.gives != "nothing" else ()):
                if result := (outer.get(returned) if returned and returned.op_type == ARGUMENT else returned):
                    self._hand_on(Value(op, port), result)
        for source, verdicts in needs.items():
            always = sum(verdicts) == len(calls) if convention.kind == "branch" else any(verdicts)
            self._read(op, source, is_certain and always)

    def _take_over(self, op: Operation, callee: _Summary, outer: dict[Operation, Operation]) -> dict[Operation, bool]:
        """Note what the callee writes to its arguments. Returns what it reads of them, by the sources here."""
        reads: dict[Operation, bool] = {}
        for argument, source in outer.items():
            if argument in callee.fills:
                self._fill(op, source)
            if argument in callee.assignments:
                self._summary.assign(source, callee.assignments[argument])
            if argument in callee.reads:
                reads[source] = callee.reads[argument] or reads.get(source, False)
        return reads

    def _hand_on(self, value: Value, source: Operation) -> None:
        other = self.sources.setdefault(value, source)
        if other is not source:  # Which of the two gets written from here on is not followed.
            self._summary.fills |= {source, other}


def _waits_for(op: Operation, others: set[Operation]) -> bool:
    """Whether one of `others` is among the nearest nodes that must run before `op`."""
    ancestors = dict.fromkeys(op.sources() if others else ())
    pending = list(ancestors)
    for ancestor in itertools.islice(pending, _MOST_ANCESTORS):
        if ancestor in others:
            return True
        if ancestor.op_type not in dialect.MERGE_OPS:
            new = [
                source for source in itertools.islice(ancestor.sources(), _MOST_ANCESTORS) if source not in ancestors
            ]
            ancestors.update(dict.fromkeys(new))
            pending += new
    return False


def restored_by(op: Operation) -> list[Restored] | None:
    """What each result of a restore op is. None unless it is a RestoreV2 whose keys are constants."""
    if op.op_type != "RestoreV2" or len(op.inputs) != 3:
        return None
    keys, slice_specs = (_strings(value, len(op.result_types)) for value in op.inputs[1:])
    if keys is None or slice_specs is None:
        return None
    return list(map(Restored, keys, slice_specs, (result.dtype for result in op.result_types)))


def _strings(value: Value, count: int) -> Iterator[str] | None:
    """The elements of a constant, if it is a list of so many strings."""
    tensor = value.op.attributes.get("value") if value.op.op_type == "Const" else None
    if not isinstance(tensor, Tensor) or tensor.dtype is not STRING or tensor.is_elided or tensor.count != count:
        return None
    return map(string_from_bytes, tensor.values())
