"""Drops the updates of a Keras 3 seed generator whose random numbers nothing uses.

A recurrent layer with dropout draws its masks, and so advances its seed, even when it is exported for inference.
"""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Container

from irdump.analysis.resources.handles import Group, Handles
from irdump.analysis.storage import Storage, storage_of
from irdump.analysis.uses import Uses
from irdump.ir import Operation, Region
from irdump.ir.operations import RETURN
from irdump.tfg import dialect

_is_seed_state = re.compile(r"(?:^|/)seed_generator_state(?:_\d+)*$").search


def drop_unused_draws(handles: Handles, wanted: Container[str]) -> bool:
    """`wanted` names the nodes that must stay as they are."""
    states: dict[Storage, list[Group]] = defaultdict(list)
    for group in handles.groups():
        for storage in filter(lambda one: _is_seed_state(one.name), set(map(storage_of, group.variables))):
            states[storage].append(group)
    uses = functools.cache(Uses)
    found = [_draws(groups, handles, uses) for groups in states.values()]
    unused = [op for draws in found if not any(op.name in wanted for op in draws) for op in draws]
    for op in unused:
        op.op_type, op.controls = "NoOp", list(dict.fromkeys(op.sources()))
        op.inputs, op.result_types, op.attributes = (), (), {}
    return bool(unused)


def _draws(groups: list[Group], handles: Handles, uses: Callable[[Region], Uses]) -> list[Operation]:
    """One state's reads and writes, and all that is computed from it. Nothing if any of that goes anywhere else."""
    sources = [value.op for group in groups for value in group.values if handles.is_source(value)]
    found = list(dict.fromkeys(use.user for group in groups for use in group.uses))
    if len(set(map(storage_of, sources))) > 1 or {op.op_type for op in found} != {"ReadVariableOp", "AssignVariableOp"}:
        return []
    seen = set(found)
    for op in found:
        if any(source.op_type in dialect.V1_CONTROL_FLOW for source in (op, *op.sources())):
            return []
        for user, _ in (use for value in op.results for use in uses(handles.bodies[op]).of_value(value)):
            if user not in seen:
                if user.op_type == RETURN or not handles.effects.is_pure(user):
                    return []
                seen.add(user)
                found.append(user)
    return found
