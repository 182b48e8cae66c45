"""Finds the nodes that open files, and where their paths come from."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator

from irdump.analysis.calls import CallGraph
from irdump.ir import Function, Module, Operation, Value
from irdump.ir.operations import GET_RESULT, RETURN
from irdump.ir.types import STRING
from irdump.tfg import dialect
from irdump.tfg.registry import Registry

_opens_a_file = re.compile(
    r"InitializeTableFromTextFile|ReadFile|GenerateVocabRemapping|LoadAndRemapMatrix|Restore"
    r"|(Experimental)?(TextLine|TFRecord|FixedLengthRecord|CSV|LMDB|Load)Dataset"
).match
_KEEP_A_PATH = dialect.FORWARDING_OPS | {"ReadVariableOp", "Reshape", GET_RESULT}


def openers(
    module: Module, calls: CallGraph, paths: Iterable[Value], running: Container[Operation], *, unchanged: bool = False
) -> dict[Value, Operation]:
    """For each of the `paths` that reaches one, an op that opens files, or an unknown op, which may.

    It goes backwards from those ops, through every string, variable and call. Of the graph, only `running` counts.
    With `unchanged`, it stops at an op that computes a string, such as one that joins a folder and a name.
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
            elif not unchanged or op.op_type in _KEEP_A_PATH:
                comes_from[op] += carriers
    pending = list(found)
    for user in pending:
        for source in comes_from.get(user, ()):
            if source not in found:
                found[source] = found[user]
                pending.append(source)
    return {path: found[path.op] for path in paths if path.op in found}


def constant_paths(
    module: Module, calls: CallGraph, running: Collection[Operation]
) -> Iterator[tuple[Operation, Value]]:
    """The ops that open a file which a Const names, among the `running` nodes and in what they call. No restores."""
    called = calls.reachable(callee for op in running for callee in calls.named_by(op) if callee)
    for op in itertools.chain(filter(running.__contains__, module.graph or ()), *called):
        if op.op_type not in dialect.RESTORE_OPS and _opens_a_file(op.op_type):
            path = next((value for value in op.inputs if value.dtype is STRING), None)
            if path and path.op.op_type == "Const":
                yield op, path
