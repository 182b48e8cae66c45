"""The machine has each device that a node asks for, and that device has a kernel for the node."""

from __future__ import annotations

import functools
from collections.abc import Container, Iterator

from irdump.errors import quote
from irdump.ir import Diagnostic, Function, Operation
from irdump.tfg import dialect
from irdump.tfg.devices import DeviceName, parse_device
from irdump.tfg.kernels import is_before
from irdump.verifier.devices.target import Kind, Target
from irdump.verifier.devices.walk import Certainty

_THIS_PROCESS = DeviceName("localhost", 0, 0)
_UNLESS_SOFT = "Serving and a session fail on this, unless allow_soft_placement is set; tf.saved_model.load does not"
_UNLESS_INLINED = "a session fails on this if Grappler does not inline the function, unless allow_soft_placement is set"


def check_pins(target: Target) -> Iterator[Diagnostic]:
    requests = {op.device for body in target.subject.bodies for op in body.operations}
    pins = {text: name for text in requests if (name := parse_device(text)) and name != DeviceName()}
    if not target.device:
        pins = {text: name for text, name in pins.items() if name.type == "GPU"}
    if target.device == "xla" or not pins:
        return
    model = target.subject.module.model
    is_for_python = bool(model and model.object_graph and not model.callable_signatures)
    objection = functools.cache(functools.partial(_objection, target))
    for op, function, kind in _pinned(target, pins):
        if not (found := objection(kind, pins[op.device])):
            continue
        strictly = target.reach.placed(op, function)
        is_strict = strictly > Certainty.UNSERVED
        certainty = strictly if is_strict else target.reach.softly_placed(op)
        if not target.device:
            target.need("a GPU", "pinned to one, unless placement is soft", op, function, certainty)
        elif certainty > Certainty.UNSERVED:
            cause, may_be_met = found
            yield from target.fault(
                "pinned-device",
                op,
                function,
                f"is pinned to {quote(op.device)}, {cause}",
                certainty,
                may_run=may_be_met or is_for_python or not is_strict,
                attribute=dialect.DEVICE,
                notes=[_UNLESS_SOFT if is_strict else _UNLESS_INLINED],
                help="clear the node's device",
            )


def _pinned(target: Target, pins: Container[str]) -> Iterator[tuple[Operation, Function | None, Kind | None]]:
    """A call by name and a custom op have no kind."""
    kinds = {id(alike): kind for kind in target.kinds for alike, _ in kind.groups}
    for body in target.subject.bodies:
        for alike in body.kinds.values():
            kind = kinds.get(id(alike))
            if not (kind and kind.is_in_cluster):
                yield from ((op, body.function, kind) for op in alike if op.device in pins)


def _objection(target: Target, kind: Kind | None, pin: DeviceName) -> tuple[str, bool] | None:
    """What is wrong with the pin, and whether a machine of this kind can be set up to meet it."""
    types = ["CPU", "GPU"] if target.device == "gpu" else ["CPU"]
    if is_before(target.release, "2.4"):
        types += [f"XLA_{one}" for one in types]
    if pin.type and pin.type not in types:
        return f"and the machine has no {pin.type}", False
    if kind and pin.type in ("CPU", "GPU") and target.device == "gpu":
        usable = kind.devices - {"xla"}
        if usable and pin.type.lower() not in usable:
            return f"which has no kernel for this {kind.op_type} in {target.release}", False
    if pin.conflicts(_THIS_PROCESS):
        return "which is in another process of a cluster", True
    if pin.type == "CPU" and pin.index:
        return "and a session has one CPU unless it asks for more", True
    return None
