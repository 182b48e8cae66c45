"""Follows a string back to its sources, through ops, calls and variables. What it cannot follow is computed."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from irdump.analysis.calls import Call, CallGraph
from irdump.analysis.effects import IN_PLACE_OPS
from irdump.ir import DType, Function, Module, Operation, Value
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import RESOURCE, STRING
from irdump.summary.audit import strings
from irdump.summary.audit.entry_points import EntryPoints, Phase
from irdump.summary.audit.findings import COMPUTED, Source
from irdump.summary.audit.reach import INTERFACE, SAVER_FILENAME, Reach, in_saver_scope
from irdump.tfg import dialect
from irdump.tfg.registry import builtin_signature

_Key: TypeAlias = tuple[Phase, Value] | str
"""A tensor in a phase, or the contents of the variable of this name."""

_ANY_VARIABLE = ""
_REF_VARIABLES = "Variable", "VariableV2"
_DEFAULT_PREFIX = Source("constant", "model")
"""The filename that a saver has until it is fed one."""
_names_a_write = re.compile("Assign|Scatter").search


class _Rule(NamedTuple):
    """A key may be any of the `sources`, whatever one of its `inputs` may be, and what `join` makes of its `parts`."""

    sources: Sequence[Source] = ()
    inputs: Sequence[_Key] = ()
    join: Operation | None = None
    parts: Sequence[_Key] = ()


_UNKNOWN = _Rule([COMPUTED])


class _Solver:
    """Finds the least solution of the rules, for just the keys that are asked for."""

    def __init__(self, rule_of: Callable[[_Key], _Rule]) -> None:
        self._rule_of = rule_of
        self._found: dict[_Key, dict[Source, None]] = {}

    def sources(self, wanted: _Key) -> list[Source]:
        rules = self._new_rules(wanted)
        users: dict[_Key, list[_Key]] = defaultdict(list)
        joiners: dict[_Key, list[_Key]] = defaultdict(list)
        pending: list[tuple[_Key, Iterable[Source]]] = []
        for key, rule in rules.items():
            pending += [(key, rule.sources), (key, self._joined(rule))]
            for source in rule.inputs:
                users[source].append(key)
                pending.append((key, list(self._found[source])))
            for part in rule.parts:
                joiners[part].append(key)
        for key, sources in pending:
            if new := self._add(key, sources):
                pending += [(user, new) for user in users[key]]
                pending += [(user, self._joined(rules[user])) for user in joiners[key]]
        return list(self._found[wanted]) or [COMPUTED]

    def _new_rules(self, wanted: _Key) -> dict[_Key, _Rule]:
        rules, pending = {}, [wanted]
        while pending:
            if (key := pending.pop()) not in self._found:
                self._found[key] = {}
                rules[key] = rule = self._rule_of(key)
                pending += [*rule.inputs, *rule.parts]
        return rules

    def _joined(self, rule: _Rule) -> list[Source]:
        return list(strings.joined(rule.join, [self._found[part] for part in rule.parts])) if rule.join else []

    def _add(self, key: _Key, sources: Iterable[Source]) -> list[Source]:
        found, new = self._found[key], []
        for source in sources:
            kept = source if source in found or len(found) < strings.MOST_SOURCES else COMPUTED
            if kept not in found:
                found[kept] = None
                new.append(kept)
        return new


class Flow:
    """Answers for one module, which may be broken."""

    def __init__(self, module: Module, entry_points: EntryPoints, reach: Reach) -> None:
        self._module = module
        self._entry_points = entry_points
        self._reach = reach
        self._calls = CallGraph(module)
        self._followed_calls = functools.cache(self._calls_to_follow)
        self._passed = functools.cache(self._arguments_in)
        self._handles = _Solver(functools.partial(self._rule, reads_variables=False))
        self._values = _Solver(functools.partial(self._rule, reads_variables=True))

    def sources(self, phase: Phase, op: Operation, position: int) -> list[Source]:
        """All that an input of the node may be."""
        if position >= len(op.inputs) or op in self._module.origin.whole_output_inputs:
            return [COMPUTED]
        found = self._values.sources((phase, op.inputs[position]))
        return list(dict.fromkeys([*found, COMPUTED])) if self._can_overwrite else found

    @functools.cached_property
    def _can_overwrite(self) -> bool:
        """Whether a node can overwrite a string in place, so that its edge does not tell its value."""
        return any(
            (op.op_type in IN_PLACE_OPS and _may_be_of_strings(op))
            or (op.op_type in dialect.RETURN_OPS and isinstance(body, Function))
            for body in self._module.bodies()
            for op in body.walk()
        )

    def _rule(self, key: _Key, *, reads_variables: bool) -> _Rule:
        if isinstance(key, str):
            return self._contents(key)
        phase, value = key
        fed = self._entry_points.feeds.get(key, [])
        if key in self._entry_points.always_fed or (fed and value.op.op_type in dialect.PLACEHOLDER_OPS):
            return _Rule(fed)
        if phase == "spare saver" and _is_filename(value.op):
            return _Rule([Source("checkpoint")])
        if value.op.op_type == ARGUMENT:
            passed = self._passed(phase).get(value.op)
            rule = passed or (_Rule() if fed else _uncalled(phase, value.op))
        elif value.op.op_type in (*_REF_VARIABLES, "ReadVariableOp") and reads_variables:
            rule = _Rule(inputs=self._variables(phase, value.op))
        else:
            rule = self._result(phase, value)
        return rule._replace(sources=[*fed, *rule.sources])

    def _result(self, phase: Phase, value: Value) -> _Rule:
        op = value.op
        if op in self._module.origin.whole_output_inputs:
            return _UNKNOWN
        if op.op_type == "Const":
            return _Rule(strings.constant_strings(op.attributes.get("value")))
        if op.op_type in dialect.PLACEHOLDER_OPS:
            return _Rule([Source("input", op.name)])
        if op.op_type == "VarHandleOp":
            return _Rule([Source("variable", name) if (name := _variable_name(op)) else COMPUTED])
        if moved := strings.moved_inputs(value):
            return _Rule(inputs=[(phase, source) for source in moved])
        if parts := strings.joined_inputs(op):
            return _Rule(join=op, parts=[(phase, part) for part in parts])
        ends = [call.callee.terminator for call in self._followed_calls(op) if call.gives == "results"]
        returned = [end.inputs[value.port] for end in ends if end and value.port < len(end.inputs)]
        return _Rule(inputs=[(phase, one) for one in returned]) if ends and len(returned) == len(ends) else _UNKNOWN

    def _calls_to_follow(self, op: Operation) -> list[Call]:
        """Those of a plain call or a conditional, if each is sure to be made just as it is written."""
        convention = self._calls.convention(op)
        if not convention or not (convention.is_direct or convention.kind == "branch"):
            return []
        if len(convention.references(op.attributes)) > strings.MOST_SOURCES:  # Each would be bound to every input.
            return []
        calls, count = self._calls.calls(op), len(op.inputs) - convention.leading
        is_plain = all(self._is_plain(call.callee) and len(call.callee.arguments) == count for call in calls)
        return calls if is_plain and op not in self._module.origin.whole_output_inputs else []

    def _is_plain(self, function: Function) -> bool:
        is_typed = not function.is_generic and function not in self._module.import_facts.untyped_parameters
        return is_typed and INTERFACE not in function.attributes

    def _arguments_in(self, phase: Phase) -> dict[Operation, _Rule]:
        """What each argument of a function is passed in the phase."""
        passed: dict[Operation, list[_Key]] = defaultdict(list)
        unfollowed: set[str] = set()
        for vertex in self._reach.phases.get(phase, ()):
            if isinstance(vertex, Function):
                unfollowed.update(self._reach.names_in(vertex.attributes))
                if not self._is_plain(vertex):
                    unfollowed.add(vertex.name)
            elif isinstance(vertex, Operation):
                names = self._reach.names_in(vertex.attributes)
                if vertex.op_type in self._calls.functions:
                    names = [*names, vertex.op_type]
                bindings = self._bindings(vertex) if names else []
                if len(bindings) != len(names):
                    unfollowed.update(names)
                for argument, value in (pair for binding in bindings for pair in binding):
                    passed[argument].append((phase, value))
        rules = {argument: _Rule(inputs=values) for argument, values in passed.items()}
        for function in filter(None, map(self._calls.functions.get, unfollowed)):
            rules |= {argument: _Rule([COMPUTED], passed.get(argument, ())) for argument in function.arguments}
        return rules

    def _bindings(self, op: Operation) -> list[list[tuple[Operation, Value]]]:
        """For each function that the node is known to call, its arguments with their values."""
        if op.op_type == "FlatMapDataset" and len(op.inputs) == 1:  # As tf.data opens a list of files.
            callees = [callee for callee in self._calls.named_by(op) if callee and len(callee.arguments) == 1]
            return [[(callee.arguments[0], op.inputs[0])] for callee in callees]
        calls = self._followed_calls(op)
        return [[(argument, op.inputs[at]) for at, argument in call.arguments.items()] for call in calls]

    def _variables(self, phase: Phase, op: Operation) -> list[str]:
        """Those that a node reads or writes, with `_ANY_VARIABLE` if it may be another."""
        if op.op_type in _REF_VARIABLES:
            return [_variable_name(op)]
        if not op.inputs:
            return [_ANY_VARIABLE]
        if op.inputs[0].op.op_type in _REF_VARIABLES:
            return [_variable_name(op.inputs[0].op)]
        handles = self._handles.sources((phase, op.inputs[0]))
        return [handle.name if handle.kind == "variable" else _ANY_VARIABLE for handle in handles]

    @functools.cached_property
    def _writes(self) -> dict[str, list[tuple[Phase, Operation]]]:
        """By variable, the nodes that may put a string in it. Variables keep their values from phase to phase."""
        writes = defaultdict(list)
        for phase, reached in self._reach.phases.items():
            for op in reached:
                if isinstance(op, Operation) and _writes_a_variable(op.op_type) and _may_be_of_strings(op):
                    for name in self._variables(phase, op):
                        writes[name].append((phase, op))
        return writes

    def _contents(self, variable: str) -> _Rule:
        if variable == _ANY_VARIABLE or _ANY_VARIABLE in self._writes or variable not in self._writes:
            return _UNKNOWN
        writes = self._writes[variable]
        assigned = [(phase, op.inputs[-1]) for phase, op in writes if op.op_type in dialect.ASSIGN_OPS]
        return _Rule([COMPUTED] if len(assigned) < len(writes) else [], assigned)


def _variable_name(op: Operation) -> str:
    """Containers are left out, so variables that may be the same have one name."""
    name = op.attributes.get("shared_name", "")
    if name == "" and op.op_type in _REF_VARIABLES:  # Loaders differ on what a nameless VarHandleOp stands for.
        return op.name
    return name if isinstance(name, str) else _ANY_VARIABLE


@functools.cache
def _writes_a_variable(op_type: str) -> bool:
    signature = builtin_signature(op_type) if _names_a_write(op_type) else None
    return bool(signature and any(arg.is_ref or arg.dtype is RESOURCE for arg in signature.inputs[:1]))


def _may_be_of_strings(op: Operation) -> bool:
    """An attribute that the op does not declare counts for nothing."""
    signature = builtin_signature(op.op_type)
    dtype = op.attributes.get("dtype" if signature and "dtype" in signature.attributes else "T")
    return not isinstance(dtype, DType) or dtype.kind == STRING.kind


def _is_filename(op: Operation) -> bool:
    """Whether this is how TensorFlow starts the filename of a saver."""
    if op.op_type == "Const":
        is_default = strings.constant_strings(op.attributes.get("value")) == [_DEFAULT_PREFIX]
        return is_default and bool(in_saver_scope(op.name))
    return op.op_type in dialect.PLACEHOLDER_OPS and op.name == SAVER_FILENAME


def _uncalled(phase: Phase, argument: Operation) -> _Rule:
    """Freezing a model leaves the functions of its saver behind."""
    return _Rule([Source("checkpoint")]) if phase == "spare saver" and argument.name == "file_prefix" else _UNKNOWN
