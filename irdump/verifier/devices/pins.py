"""The machine has each device that a node asks for, and that device has a kernel for the node."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.errors import quote
from irdump.ir import Diagnostic
from irdump.tfg import dialect
from irdump.tfg.devices import DeviceName, parse_device
from irdump.tfg.kernels import is_before
from irdump.verifier.devices.reach import Certainty
from irdump.verifier.devices.target import Kind, Target

_THIS_PROCESS = DeviceName("localhost", 0, 0)
_SOFT_PLACEMENT = "Serving and a session fail on this, unless allow_soft_placement is set; tf.saved_model.load does not"


def check_pins(target: Target) -> Iterator[Diagnostic]:
    requests = {op.device for body in target.subject.bodies for op in body.operations}
    pins = {text: name for text in requests if (name := parse_device(text)) and name != DeviceName()}
    if target.device == "xla" or not pins:
        return
    model = target.subject.module.model
    is_for_python = bool(model and model.object_graph and not model.callable_signatures)
    for kind in target.kinds:
        objections = {text: found for text, name in pins.items() if (found := _objection(target, kind, name))}
        for op, function in target.nodes(kind) if objections and not kind.is_in_cluster else ():
            if op.device not in objections:
                continue
            certainty = target.reach.placed(op, function)
            cause, may_run = objections[op.device]
            if not target.device:
                target.need("a GPU", "pinned to one, unless placement is soft", op, function, certainty)
            elif certainty > Certainty.UNSERVED:
                yield from target.fault(
                    "pinned-device",
                    op,
                    function,
                    f"is pinned to {quote(op.device)}, {cause}",
                    certainty,
                    may_run=may_run or is_for_python,
                    attribute=dialect.DEVICE,
                    notes=[_SOFT_PLACEMENT],
                    help="clear the node's device",
                )


def _objection(target: Target, kind: Kind, pin: DeviceName) -> tuple[str, bool] | None:
    """What is wrong with the pin, and whether a machine of this kind can be set up to meet it."""
    if not target.device:
        return ("", False) if pin.type == "GPU" else None
    types = ["CPU", "GPU"] if target.device == "gpu" else ["CPU"]
    if is_before(target.release, "2.4"):
        types += [f"XLA_{one}" for one in types]
    if pin.type and pin.type not in types:
        return f"and the machine has no {pin.type}", False
    if pin.type in ("CPU", "GPU") and target.device == "gpu":
        usable = kind.devices - {"xla"}
        if usable and pin.type.lower() not in usable:
            return f"which has no kernel for this {kind.op_type} in {target.release}", False
    if pin.conflicts(_THIS_PROCESS):
        return "which is in another process of a cluster", True
    if pin.type == "CPU" and pin.index:
        return "and a session has one CPU unless it asks for more", True
    return None
