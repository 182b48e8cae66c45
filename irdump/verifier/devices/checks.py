"""Runs the rules on devices, and sums up what a model needs."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from irdump.errors import UsageError, counted, quote
from irdump.ir import Diagnostic, Operation
from irdump.tfg.kernels import DEVICES, XLA_MODULE, Device
from irdump.tfg.op_lists import NEWEST
from irdump.tfg.releases import release_named
from irdump.verifier.devices.channels_first import check_channels_first
from irdump.verifier.devices.kernels import check_kernels
from irdump.verifier.devices.pins import check_pins
from irdump.verifier.devices.refused_inputs import check_refused_inputs
from irdump.verifier.devices.target import Target
from irdump.verifier.devices.xla_modules import check_xla_modules
from irdump.verifier.subject import Subject


def check_target(subject: Subject, device: Device | None) -> None:
    """Raises UsageError if the module cannot be checked against the device."""
    if device is not None and device not in DEVICES:
        raise UsageError(f"{quote(str(device))} is no device; there are {', '.join(DEVICES)}")
    if device and not subject.module.op_sources.builtin:
        raise UsageError("a device cannot be checked without the built-in ops, since an op list names no kernels")


def check_devices(
    subject: Subject, device: Device | None, fetches: Sequence[str], at_fault: Container[Operation | None]
) -> list[Diagnostic]:
    """Of a well-formed module. Nodes that are `at_fault` already are left alone."""
    target = Target(subject, device, fetches, at_fault)
    rules = check_kernels, check_pins, check_channels_first, check_refused_inputs, check_xla_modules
    faults = [fault for rule in rules for fault in rule(target)]
    # A SavedModel traces a function once for its signature and once for Python, and the second adds nothing.
    errors = {fault.message for fault in faults if fault.is_error}
    faults = [fault for fault in faults if fault.severity != "note" or fault.message not in errors]
    subject.skipped += _unchecked(target)
    return [*faults, *_needs(target)]


def _needs(target: Target) -> Iterator[Diagnostic]:
    for what, reasons in target.needs.items():
        notes = [
            f"{reason}: {counted(len(nodes), 'node')}, such as {nodes[0][0].label} ({nodes[0][0].op_type})"
            for reason, nodes in reasons.items()
        ]
        advice = "--device cpu lists the nodes"
        yield Diagnostic("needs-device", f"the model needs {what}", severity="note", notes=tuple(notes), help=advice)


def _unchecked(target: Target) -> Iterator[str]:
    subject = target.subject
    op_types = subject.op_types
    foreign = op_types.difference(target.release.ops.names, subject.functions)
    # An op of a later release is no custom op. That the target lacks it is an error already.
    if any(subject.registry.find(op_type) and op_type not in release_named(NEWEST).ops.names for op_type in foreign):
        yield "kernels of custom ops"
    if XLA_MODULE in op_types:
        yield "the code in an XlaCallModule"
    if not target.device:
        yield "a particular device"
    if target.device == "xla":
        yield "what XLA needs to be constant"
