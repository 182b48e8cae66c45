"""Finds the nodes that open files, and where their paths come from."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator

from irdump.analysis.calls import CallGraph
from irdump.analysis.traversal import reachable
from irdump.ir import Function, Module, Operation, Value
from irdump.ir.operations import GET_RESULT, RETURN
from irdump.ir.types import STRING
from irdump.tfg import dialect
from irdump.tfg.registry import Registry

_opens_a_file = re.compile(
    r"InitializeTableFromTextFile|ReadFile|GenerateVocabRemapping|LoadAndRemapMatrix|Restore"
    r"|(Experimental)?(TextLine|TFRecord|FixedLengthRecord|CSV|LMDB|Load)Dataset"
).match
_KEEP_A_PATH = (dialect.FORWARDING_OPS - dialect.MERGE_OPS) | {"ReadVariableOp", "Reshape"}


def openers(
    module: Module, calls: CallGraph, paths: Iterable[Value], running: Container[Operation]
) -> dict[Value, Operation]:
    """For each of the `paths` that reaches one, an op that opens files, or an unknown op, which may.

    It goes backwards from those ops, through every string, variable and call. Of the graph, only `running` counts.
    """
    registry = Registry.of(module)
    comes_from: dict[Operation | Function, list[Operation | Function]] = defaultdict(list)
    found: dict[Operation | Function, Operation] = {}
    for body in module.bodies():
        for op in body.walk() if isinstance(body, Function) else filter(running.__contains__, body):
            carriers = [value.op for value in op.inputs if value.dtype.kind in ("string", "handle", "unknown")]
            if isinstance(body, Function) and op.op_type == RETURN:
                comes_from[body] += carriers
            elif op.op_type in dialect.ASSIGN_OPS and op.inputs:
                comes_from[op.inputs[0].op] += carriers
            elif node_calls := calls.calls(op):
                for call in node_calls:
                    comes_from[op].append(call.callee)
                    for position, argument in call.arguments.items():
                        comes_from[argument] += [value.op for value in op.inputs[position : position + 1]]
            elif _opens_a_file(op.op_type) or not (registry.find(op.op_type) or op.op_type == GET_RESULT):
                comes_from[op] += carriers
                found[op] = op
            else:
                comes_from[op] += carriers
    pending = list(found)
    for user in pending:
        for source in comes_from.get(user, ()):
            if source not in found:
                found[source] = found[user]
                pending.append(source)
    return {path: found[path.op] for path in paths if path.op in found}


class CertainFlow:
    """Where a path or a handle goes unchanged when the `running` nodes run.

    Unlike `openers`, it stops at a branch, and at an op that computes a string, as by joining a folder and a name.
    """

    def __init__(self, module: Module, calls: CallGraph, running: Collection[Operation]) -> None:
        self.nodes = list(filter(running.__contains__, module.graph or ()))
        called = reachable(
            filter(None, map(calls.direct_callee, self.nodes)), lambda f: filter(None, map(calls.direct_callee, f))
        )
        self.nodes += itertools.chain(*called)
        call_counts = Counter(map(calls.direct_callee, self.nodes))
        self._goes_to: dict[Value, list[Value]] = defaultdict(list)
        self._opened_by: dict[Value, list[Operation]] = defaultdict(list)
        for op in self.nodes:
            copies: Iterable[tuple[Value, Value]] = ()
            if callee := calls.direct_callee(op):
                copies = list(zip(op.inputs, map(Value, callee.arguments), strict=False))
                if callee.terminator and call_counts[callee] == 1:  # Or one call's path would come out of another call.
                    copies += zip(callee.terminator.inputs, op.results, strict=False)
            elif op.op_type in dialect.ASSIGN_OPS:
                copies = zip(op.inputs[1:], op.inputs[:1], strict=False)
            elif op.op_type == "IdentityN" or op.op_type in _KEEP_A_PATH:
                copies = zip(op.inputs, op.results, strict=False)
            elif _opens_a_file(op.op_type) and (path := _path_of(op)):
                self._opened_by[path].append(op)
            for source, copy in copies:
                self._goes_to[source].append(copy)

    def copies(self, values: Iterable[Value]) -> Iterable[Value]:
        """The values themselves are among them."""
        return reachable(values, self._goes_to.__getitem__)

    def openers(self, path: Value) -> list[Operation]:
        """Every op that opens that very file."""
        return [op for copy in self.copies([path]) for op in self._opened_by[copy]]


def _path_of(opener: Operation) -> Value | None:
    """The handle of an old table is a string too, but a ref."""
    return next((value for value in opener.inputs if value.dtype is STRING), None)


def constant_paths(
    module: Module, calls: CallGraph, running: Collection[Operation]
) -> Iterator[tuple[Operation, Value]]:
    """The ops that open a file which a Const names, among the `running` nodes and in what they call. No restores."""
    called = calls.reachable(callee for op in running for callee in calls.named_by(op) if callee)
    for op in itertools.chain(filter(running.__contains__, module.graph or ()), *called):
        if op.op_type not in dialect.RESTORE_OPS and _opens_a_file(op.op_type):
            path = _path_of(op)
            if path and path.op.op_type == "Const":
                yield op, path
