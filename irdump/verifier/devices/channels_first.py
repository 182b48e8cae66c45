"""A CPU is not asked for a channels-first layout that it lacks. Most kernels refuse it only once they run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from irdump.ir import Diagnostic
from irdump.tfg.kernels import LABEL, devices_for, find_kernel, is_before
from irdump.verifier.devices.target import Kind, Target

_FORMAT = "data_format"
_CHANNELS_FIRST = frozenset({"NCHW", "NCDHW", "NCHW_VECT_C", "CHANNELS_FIRST"})
_ONEDNN = "oneDNN is on by default on some x86 CPUs only; TF_ENABLE_ONEDNN_OPTS=1 turns it on"
_needs_channels_last = re.compile(r"(_Fused)?(Avg|Max)Pool|(_Fused)?(Depthwise)?Conv|DepthToSpace|SpaceToDepth").match


def lacks_only_layout(target: Target, kind: Kind) -> bool:
    """Whether a CPU would run it with the channels last, and does not with them first."""
    if kind.attributes.get(_FORMAT) not in _CHANNELS_FIRST:
        return False
    is_early_batch_norm = kind.op_type.startswith("FusedBatchNorm") and is_before(target.release, "2.1")
    if not (_needs_channels_last(kind.op_type) or is_early_batch_norm):
        return False
    return "cpu" in devices_for(target.release, kind.op_type, {**kind.attributes, _FORMAT: "NHWC"})


def _runs_with_onednn(target: Target, kind: Kind) -> bool:
    """oneDNN swaps a node that has been placed for an op of its own."""
    attributes = {**kind.attributes, LABEL: "MklNameChangeOp"}
    return bool(find_kernel(target.release, f"_MklNative{kind.op_type}", attributes, "CPU"))


def check_channels_first(target: Target) -> Iterator[Diagnostic]:
    for kind in target.kinds:
        if kind.is_in_cluster or not lacks_only_layout(target, kind):
            continue
        if target.device == "xla" or (target.device == "gpu" and "gpu" in kind.devices):
            continue
        layout = str(kind.attributes[_FORMAT])
        has_kernel = find_kernel(target.release, kind.op_type, kind.attributes, "CPU")
        if not has_kernel and "cpu" in kind.devices:  # One of XLA's devices takes it.
            continue
        may_run = _runs_with_onednn(target, kind)
        ability = "runs only with oneDNN" if may_run else "cannot run"
        cause = f"is {kind.op_type} with the layout {layout}, which a CPU {ability}"
        notes = [_ONEDNN] if may_run else []
        for op, function in target.nodes(kind):
            certainty = target.reach.run(op, function)
            certainty = certainty if has_kernel else max(certainty, target.reach.placed(op, function))
            if not target.device:
                reason = "channels first" + (", unless the CPU has oneDNN" if may_run else "")
                target.need("a GPU", reason, op, function, certainty)
                continue
            advice = "export the model with channels last, or transpose before and after the node"
            yield from target.fault(
                "channels-first",
                op,
                function,
                cause,
                certainty,
                may_run=may_run,
                attribute=_FORMAT,
                notes=notes,
                help=advice,
            )
