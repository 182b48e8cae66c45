"""Turns RefEnter, RefSwitch and their kin into their plain forms, behind one Identity for each variable.

The variable is then read once, before the control flow. So this refuses where a node in there needs the ref, must see a
write that the Identity would not wait for, or runs only if the variable is initialised.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from irdump.analysis.effects import Effects
from irdump.analysis.order import topological_order
from irdump.analysis.rewritable import is_rewritable
from irdump.analysis.uses import Uses
from irdump.ir import Function, Graph, Module, Operation, TensorType, Value
from irdump.ir.operations import RETURN
from irdump.passes.interface import Endpoints, RefusalError
from irdump.tfg.dialect import REF_FLOW_OPS
from irdump.tfg.names import UniqueNames

_ADVICE = "if no result depends on it, prune first; otherwise build the model with resource variables"


def eliminate_ref_variables(module: Module, endpoints: Endpoints) -> bool:
    """Replace the ref ops of v1 control flow with their plain forms."""
    bodies = [body for body in module.bodies() if any(op.op_type in REF_FLOW_OPS for op in body)]
    effects = Effects(module)
    for body in bodies:
        if isinstance(body, Function) and not is_rewritable(body, module):
            op = next(op for op in body if op.op_type in REF_FLOW_OPS)
            raise RefusalError(f"{op.label} is in a function that is generic or passes whole lists", op, body)
        _Eliminator(body, effects).run()
    return bool(bodies)


class _Eliminator:
    def __init__(self, body: Graph | Function, effects: Effects) -> None:
        self._body = body
        self._function = body if isinstance(body, Function) else None
        self._effects = effects
        self._uses = Uses(body)
        self._order = topological_order(body)
        found = [op for op in body if op.op_type in REF_FLOW_OPS]
        self._converted = dict.fromkeys(found)
        """The operations that become plain, with each RefIdentity that they feed."""
        for op in found:
            for user in self._readers(op):
                if user.op_type == "RefIdentity" and user not in self._converted:
                    self._converted[user] = None
                    found.append(user)

    def run(self) -> None:
        self._check_users()
        self._check_writes()
        names = UniqueNames(op.name for op in (*self._body.arguments, *self._body))
        reads: dict[Value, Operation] = {}
        operations = []
        for op in self._body:
            if op in self._converted:
                for value in self._entering(op):
                    if value not in reads:
                        reads[value] = _read(value, names)
                        operations.append(reads[value])
                op.inputs = [Value(reads[value]) if value in reads else value for value in op.inputs]
            operations.append(op)
        for op in self._converted:
            op.op_type = op.op_type.removeprefix("Ref")
            op.result_types = tuple(map(_plain, op.result_types))
        self._body.operations = operations

    def _entering(self, op: Operation) -> list[Value]:
        """The refs that reach the control flow at this operation."""
        values = op.inputs if op.op_type == "RefMerge" else op.inputs[:1]
        return [value for value in values if value.op not in self._converted and self._effects.is_ref(value)]

    def _readers(self, op: Operation) -> list[Operation]:
        return [use.user for value in op.results for use in self._uses.of_value(value)]

    def _check_users(self) -> None:
        for op in self._converted:
            for user, position in (use for value in op.results for use in self._uses.of_value(value)):
                if user not in self._converted and user.op_type != RETURN and self._effects.needs_ref(user, position):
                    verb = "needs" if self._effects.signature(user) else "is an unknown op, and may need"
                    raise self._refusal(f"{user.label} ({user.op_type}) {verb} the ref that {op.label} gives", user)
        guards = {op for op in self._order if op.op_type == "IsVariableInitialized"}
        for op in self._order:
            if op.op_type == "Identity" and not guards.isdisjoint(op.sources()):
                guards.add(op)
            elif op.op_type == "RefSwitch" and any(value.op in guards for value in op.inputs[1:]):
                raise self._refusal(f"{op.label} may be given an uninitialised variable, which only a ref can be", op)

    def _check_writes(self) -> None:
        """Sets of writers are bit masks, so that one sweep serves all variables."""
        variables: dict[Operation, Operation] = {}
        writers: dict[Operation, list[Operation]] = defaultdict(list)
        for op in self._order:
            for position, value in enumerate(op.inputs):
                if op not in self._converted and self._effects.is_ref(value) and self._effects.needs_ref(op, position):
                    variable = variables.get(value.op, value.op)
                    variables.setdefault(op, variable)
                    if op.op_type not in ("IsVariableInitialized", "RefIdentity"):
                        writers[variable].append(op)
        bits: dict[Operation, int] = {}
        writes: dict[Operation, int] = {}
        entering = [(op, value.op) for op in self._converted for value in self._entering(op)]
        for variable in dict.fromkeys(variables.get(source, source) for _, source in entering):
            writes[variable] = 0
            for writer in writers[variable]:
                writes[variable] |= bits.setdefault(writer, 1 << len(bits))
        done_before = self._spread(bits, self._uses.users)
        missed: dict[Operation, int] = defaultdict(int)
        for op, source in entering:
            missed[op] |= writes[variables.get(source, source)] & ~done_before.get(source, 0)
        for op, mask in self._spread(
            missed, lambda op: filter(self._converted.__contains__, self._readers(op))
        ).items():
            for reader in (op, *self._readers(op)):
                if lost := mask & done_before.get(reader, 0):
                    writer = list(bits)[lost.bit_length() - 1]
                    raise self._refusal(f"{reader.label} needs the ref to see what {writer.label} writes", reader)

    def _spread(
        self, masks: dict[Operation, int], users: Callable[[Operation], Iterable[Operation]]
    ) -> dict[Operation, int]:
        masks = dict(masks)
        pending = set(masks)
        while pending:  # Only a loop's back edge takes another sweep.
            for op in self._order:
                if op in pending:
                    pending.remove(op)
                    for user in users(op):
                        if masks[op] & ~masks.get(user, 0) and user.op_type != RETURN:
                            masks[user] = masks[user] | masks[op] if user in masks else masks[op]
                            pending.add(user)
        return masks

    def _refusal(self, cause: str, op: Operation) -> RefusalError:
        return RefusalError(cause, op, self._function, help=_ADVICE)


def _plain(value_type: TensorType) -> TensorType:
    return TensorType(value_type.dtype.base, value_type.shape, value_type.subtypes)


def _read(value: Value, names: UniqueNames) -> Operation:
    name = names.claim(f"{value.op.name or value.op.op_type}/identity")
    return Operation("Identity", name, [value], (), (_plain(value.type),), {"T": value.dtype.base}, value.op.device)
