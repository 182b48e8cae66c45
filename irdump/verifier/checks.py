"""Checks that a module would load and run, and gathers every fault.

Well-formed, which every dump and export demands (`well_formed.py`):

- imported.py: import could work out each node's results, and each function's types.
- structure.py: each input names a result that exists; op types, attributes and tensors can be read.
- functions.py: a function has a name of its own, and a return that fits its signature.
- control_flow.py: If, Case, While and For agree with their type lists, and with their functions or regions.
- unknown_ops.py: each op has a signature.

Loadable, which TensorFlow's runtime demands on top:

- imported.py: control inputs come after data inputs, and each input is spelled as its place demands.
- runtime.py: the runtime has each op and dtype, and needs no op library.
- later_objects.py: the release's Python loader can read the object graph.
- callbacks.py: nothing calls a Python function.
- versions.py: the runtime may consume the graph, and no op has been removed.
- names.py: node names are legal and unique.
- placement.py: device strings parse, and colocation targets exist.
- attributes.py: none is missing, unknown, of the wrong kind or out of range; a constant holds its dtype.
- inputs.py: a node has the number and dtypes of inputs that its op takes, variables where it needs them, and the
  results that its op gives.
- library.py: no function has an op's name; gradients exist; a function needs no feeding.
- calls.py: called functions exist, fit the call, and do not recurse without a way out.
- loops.py: every cycle is a v1 loop, and every edge keeps to its frame.
- shapes.py: the shapes of a node's inputs fit each other, and its ranks, values and attributes suit the loader.
- tables.py: a graph with no init op holds an initialiser for each table that it looks up.
- exportable.py: a GraphDef can hold all that TFG text says, and passes these checks too.

Kernels, in `devices/`:

- kernels.py: each node that is placed or compiled has a kernel for its dtypes, and XLA's takes its attributes.
- pins.py: the machine has each device that a node asks for.
- channels_first.py: a CPU is not asked for a layout that it lacks.
- refused_inputs.py: an op is not given what it takes only in a later release.
- xla_modules.py: an XlaCallModule's version suits the release, and its platforms the device.

The model around the graph, in `model/`:

- layout.py: a folder that is given as a SavedModel holds one.
- references.py: what its signatures, saver, assets, collections and objects name exists.
- objects.py: Python can rebuild its objects, and has the children that it looks for by name.
- checkpoints.py: the checkpoint holds, undamaged, each tensor that a loader asks for, with the right dtype and shape.
- tables.py: the checkpoint holds a value for each of a table's keys.
- assets.py: each asset that something opens is there.
- vocabularies.py: each asset that fills a table has the lines that the table needs.
- signatures.py: each run is fed what it needs, and reads only variables and tables that have been given a value.

`fixes/` then attaches an edit to each fault that has one.

An error is what TensorFlow refuses at import or fails on when it runs. What it tolerates is at most a warning.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import attrs

from irdump.analysis.order import topological_order
from irdump.ir import Diagnostic, Graph, Module, Operation, Tensor
from irdump.ir.types import Dims
from irdump.verifier.attributes import check_attributes
from irdump.verifier.callbacks import check_callbacks
from irdump.verifier.calls import check_calls, has_whole_library
from irdump.verifier.exportable import as_read_back, check_exportable, is_from_text, moved_to_text
from irdump.verifier.imported import check_spellings
from irdump.verifier.inputs import check_inputs
from irdump.verifier.later_objects import check_objects
from irdump.verifier.library import check_library
from irdump.verifier.loops import check_loops
from irdump.verifier.model.layout import check_layout
from irdump.verifier.names import check_names
from irdump.verifier.placement import check_placement
from irdump.verifier.runtime import check_runtime
from irdump.verifier.subject import Subject
from irdump.verifier.tables import note_tables
from irdump.verifier.unknown_ops import unknown_ops
from irdump.verifier.variables import note_variables
from irdump.verifier.versions import check_versions
from irdump.verifier.well_formed import well_formed_faults, with_next_steps

if TYPE_CHECKING:
    from irdump.model.checkpoint.bundle import Checkpoint
    from irdump.tfg.kernels import Device

_HARMLESS_TO_SHAPES = frozenset({"node-name", "device", "colocation", "input-order", "removed-op", "frame"})


@attrs.frozen
class Verdict:
    """What one verification found, and what it had no way to find."""

    diagnostics: list[Diagnostic]
    """The errors, then the warnings."""
    unchecked: list[str]
    """Each is a few words, such as `shapes`."""
    notes: list[Diagnostic]


def verify(
    module: Module, *, internal: bool = False, shapes: bool = True, checksums: bool = True, device: Device | None = None
) -> list[Diagnostic]:
    """Every fault of a module, the errors first. It would load and run if none `is_error`.

    `internal` allows what is normal between two of TensorFlow's passes, and `shapes` also infers and checks shapes.
    Without `checksums`, a model's weights and vocabularies are not read. With a `device`, which is "cpu", "gpu" or
    "xla", the module must run there, and not just somewhere.
    """
    return examine(module, internal=internal, shapes=shapes, checksums=checksums, device=device).diagnostics


def examine(
    module: Module,
    *,
    internal: bool = False,
    shapes: bool = True,
    input_shapes: Mapping[str, Dims] | None = None,
    checksums: bool = True,
    device: Device | None = None,
    fetches: Sequence[str] = (),
    checkpoints: dict[str, Checkpoint] | None = None,
) -> Verdict:
    """`verify`, with what it could not check. `fetches` are what the device must compute, in place of the signatures.

    Calls that share `checkpoints`, which holds the open ones by prefix, read the weights only once.
    Raises UsageError if `input_shapes` or `fetches` do not fit the module.
    """
    subject = Subject(module, internal=internal, infers_shapes=shapes, checkpoints=checkpoints)
    malformed = well_formed_faults(subject)
    is_well_formed = not any(fault.is_error for fault in malformed)
    shapes = shapes and is_well_formed
    diagnostics = [*malformed, *_load_faults(subject, malformed, shapes, input_shapes)]
    if is_well_formed and is_from_text(subject):
        diagnostics += _export_faults(subject, diagnostics, shapes)
    if module.graph and not internal:
        diagnostics += _model_faults(subject, module.graph, is_well_formed and not subject.blamed, checksums)
    elif module.model:
        subject.skipped.append("the model around the graph")
    diagnostics += _device_faults(subject, diagnostics, is_well_formed, device, fetches)
    notes = [*module.origin.notes, *(one for one in diagnostics if one.severity == "note")]
    errors = {one.code for one in diagnostics if one.is_error}
    # Reading a file only warns of some faults that the rules then report as errors.
    repeats = [one for one in module.origin.warnings if one.code in errors]
    diagnostics = [one for one in diagnostics if one.severity != "note" and one not in repeats]
    diagnostics.sort(key=lambda diagnostic: not diagnostic.is_error)
    if diagnostics and not internal:
        from irdump.verifier.fixes.planning import with_fixes  # A sound model does not pay for importing these.

        diagnostics = with_fixes(subject, diagnostics, device)
    return Verdict(with_next_steps(diagnostics), list(_unchecked(subject, shapes)), notes)


def _load_faults(
    subject: Subject, malformed: list[Diagnostic], shapes: bool, input_shapes: Mapping[str, Dims] | None
) -> list[Diagnostic]:
    subject.blame(malformed)
    found = list(check_spellings(subject))
    for check in check_versions, check_names, check_placement, check_attributes, check_calls, check_inputs, check_loops:
        faults = list(check(subject))
        subject.blame(fault for fault in faults if fault.code not in _HARMLESS_TO_SHAPES)
        found += faults
    found = [fault for fault in found if not _reads_a_duplicate(subject, fault)]
    if shapes:
        found += _shape_faults(subject, input_shapes)
    found = _spare_unused_functions(subject, [*found, *check_runtime(subject)])
    return [*check_layout(subject), *check_library(subject), *found, *check_callbacks(subject), *check_objects(subject)]


def _model_faults(subject: Subject, graph: Graph, is_sound: bool, checksums: bool) -> Iterator[Diagnostic]:
    if is_sound and not subject.module.origin.is_whole_saved_model:
        yield from note_tables(subject)
    if subject.module.model is None and not subject.module.origin.checkpoint:
        yield from note_variables(subject)
        return
    from irdump.verifier.model.checks import check_model  # A bare graph does not pay for importing these.

    yield from check_model(subject, graph, can_follow=is_sound, checksums=checksums)


def _device_faults(
    subject: Subject, known: list[Diagnostic], is_well_formed: bool, device: Device | None, fetches: Sequence[str]
) -> list[Diagnostic]:
    from irdump.verifier.devices.checks import check_devices, check_target  # A dump does not pay for these.

    check_target(subject, device)
    # Between passes, a graph may be one that is being compiled, or hold what only a later pass makes runnable.
    if not is_well_formed or not subject.module.op_sources.builtin or (subject.internal and not device):
        subject.skipped.append("kernels")
        return []
    return check_devices(subject, device, fetches, {fault.operation for fault in known if fault.is_error})


def _export_faults(subject: Subject, known: list[Diagnostic], shapes: bool) -> list[Diagnostic]:
    """The errors that would show only in an export of the module, each at its place in the text."""
    at_fault = {fault.operation or fault.function for fault in known if fault.is_error}
    faults = [fault for fault in check_exportable(subject) if (fault.operation or fault.function) not in at_fault]
    if at_fault or faults or not (exported := as_read_back(subject)):
        return faults
    again = Subject(exported, internal=subject.internal)
    faults = [fault for fault in well_formed_faults(again) if fault.is_error] or list(check_exportable(again))
    faults = faults or [fault for fault in _load_faults(again, [], shapes, None) if fault.is_error]
    return moved_to_text(faults, subject)


def _reads_a_duplicate(subject: Subject, fault: Diagnostic) -> bool:
    """Whether an input only seems misspelt, since a node has taken the name of the argument that it means."""
    op, position = fault.operation, fault.operand
    if fault.code != "input-spelling" or op is None or position is None or position >= len(op.inputs):
        return False
    return any(other.code == "duplicate-name" for other in subject.blamed.get(op.inputs[position].op, ()))


def _shape_faults(subject: Subject, input_shapes: Mapping[str, Dims] | None) -> list[Diagnostic]:
    """But for those at or downstream of a node that has another error, which may be their cause."""
    from irdump.verifier.shapes import check_shapes

    faults = list(check_shapes(subject, input_shapes))
    tainted: set[Operation | None] = set(subject.blamed)
    for body in subject.bodies if faults and tainted else ():
        for op in topological_order(body.region):
            if any(value.op in tainted for value in op.inputs):
                tainted.add(op)
    return [fault for fault in faults if fault.operation not in tainted]


def _spare_unused_functions(subject: Subject, faults: list[Diagnostic]) -> list[Diagnostic]:
    if not any(fault.function and fault.is_error for fault in faults):
        return faults
    note = "nothing calls this function, so the graph loads all the same"
    return [
        attrs.evolve(fault, severity="warning", notes=(*fault.notes, note))
        if fault.is_error and fault.function in subject.unused_functions and fault.code != "duplicate-name"
        else fault
        for fault in faults
    ]


def _unchecked(subject: Subject, has_checked_shapes: bool) -> Iterator[str]:
    if not has_checked_shapes:
        yield "shapes"
    if unknown_ops(subject):
        yield "nodes of unknown ops"
    if any(function.is_generic for function in subject.module.functions):
        yield "types in generic functions"
    if not has_whole_library(subject):
        yield "functions that the file leaves out"
    values = [alike[0].attributes.get("value") for body in subject.bodies for alike in body.kinds.values()]
    if any(value.is_elided for value in values if isinstance(value, Tensor)):
        yield "elided constants"
    yield from subject.skipped
    yield "run-time values"
