"""Device strings can be parsed, and each node that another wants to be placed with exists."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.errors import quote
from irdump.ir import Attribute, Diagnostic, Graph
from irdump.tfg import dialect
from irdump.tfg.colocation import COLOCATION, colocated_with
from irdump.tfg.devices import python_parses, runtime_parses
from irdump.verifier.subject import BodyIndex, Subject

_DEVICE_HELP = "a device reads /job:NAME/replica:0/task:0/device:CPU:0, and any of those four parts may be left out"


def check_placement(subject: Subject) -> Iterator[Diagnostic]:
    for body in subject.bodies:
        yield from _devices(subject, body)
        # Inside a function, and between passes, a target is just the name of a group.
        if isinstance(body.region, Graph) and not subject.internal:
            yield from _colocations(subject, body)


def _device_fault(device: str, *, python_reads_it: bool) -> tuple[str, bool] | None:
    """What is wrong with it, and whether that is an error."""
    suits_runtime = runtime_parses(device)
    if not python_reads_it or not python_parses(device):
        if not suits_runtime:
            return "which TensorFlow cannot parse", True
        return ("which tf.import_graph_def cannot parse", True) if python_reads_it else None
    return None if suits_runtime else ("which only TensorFlow's Python loader can parse", False)


def _devices(subject: Subject, body: BodyIndex) -> Iterator[Diagnostic]:
    python_reads_it = not (body.function or subject.internal)
    devices = {op.device for op in body.operations}
    faults = {device: fault for device in devices if (fault := _device_fault(device, python_reads_it=python_reads_it))}
    for op in body.operations if faults else ():
        if op.device in faults:
            cause, is_error = faults[op.device]
            yield Diagnostic(
                "device",
                f"{op.label} asks for the device {quote(op.device)}, {cause}",
                op,
                body.function,
                severity="error" if is_error else "warning",
                attribute=dialect.DEVICE,
                help=_DEVICE_HELP,
            )


def _all_exist(lists: list[Attribute], body: BodyIndex) -> bool:
    """Checks all the lists at once, since a training graph has tens of thousands."""
    tuples = [one for one in lists if isinstance(one, tuple)]
    entries = [entry for one in tuples for entry in one]
    if len(tuples) < len(lists) or not all(isinstance(entry, str) for entry in entries):
        return False
    targets = set(colocated_with({COLOCATION: tuple(set(entries))}))
    return not targets.difference([op.name for op in body.operations])


def _colocations(subject: Subject, body: BodyIndex) -> Iterator[Diagnostic]:
    colocated = [alike for alike in body.kinds.values() if COLOCATION in alike[0].attributes]
    if not colocated or _all_exist([alike[0].attributes[COLOCATION] for alike in colocated], body):
        return
    names = {op.name: op for op in body.operations}
    for alike in colocated:
        groups = alike[0].attributes[COLOCATION]
        if not isinstance(groups, tuple) or not all(isinstance(group, str) for group in groups):
            for op in alike:
                cause = f"{op.label} has an attribute {quote(COLOCATION)} that is not a list of strings"
                yield Diagnostic("colocation", cause, op, attribute=COLOCATION, help='write it as ["loc:@NODE"]')
            continue
        for target in dict.fromkeys(colocated_with(alike[0].attributes)):
            if target not in names:
                advice = f"remove {quote(f'loc:@{target}')} from the attribute"
                reminder = "a rewrite that renames or removes a node must update `_class` too"
                notes = (subject.suggest(target, body, names) or reminder,)
                for op in alike:
                    cause = f"{op.label} must be placed with {quote(target)}, but no node has that name"
                    yield Diagnostic("colocation", cause, op, attribute=COLOCATION, notes=notes, help=advice)
