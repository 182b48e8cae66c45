"""An earlier release is not given an input that its op came to take only later."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.ir import Diagnostic
from irdump.verifier.devices.target import Target
from irdump.verifier.devices.walk import Certainty
from irdump.verifier.later_inputs import refused_inputs


def check_refused_inputs(target: Target) -> Iterator[Diagnostic]:
    subject, release = target.subject, target.release
    for op, function, later in refused_inputs(subject, release.name):
        if op.op_type not in release.ops.names or (later.refused_by == "CPU kernel" and target.device == "gpu"):
            continue
        certainty = target.reach.run(op, function)
        if later.refused_by == "loader" and function not in subject.unused_functions:
            certainty = Certainty.ALWAYS
        if later.refused_by == "CPU kernel" and not target.device:
            target.need("a GPU", f"{later.description}, before TensorFlow {later.since}", op, function, certainty)
        else:
            advice = f"run the model on TensorFlow {later.since} or later"
            yield from target.fault("version", op, function, later.cause(op, release.name), certainty, help=advice)
