"""A checkpoint holds, undamaged, each tensor that a loader asks of it, with the right dtype and shape."""

from __future__ import annotations

import itertools
import operator
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import attrs

from irdump.codes import Code
from irdump.errors import counted, quote
from irdump.file_marks import index_path
from irdump.ir import Diagnostic
from irdump.ir.dims import compatible, shape_text
from irdump.ir.model import ObjectGraph
from irdump.ir.types import dtype_text
from irdump.model.checkpoint.bundle import VALUE_SUFFIX, Checkpoint, CheckpointError
from irdump.model.checkpoint.errors import OldFormatError
from irdump.model.checkpoint.slices import parse_spec
from irdump.verifier.model.loaders import ONLY_PYTHON_FAILS, ONLY_SERVING_FAILS
from irdump.verifier.model.tables import check_tables
from irdump.verifier.model.wanted_tensors import Wanted, wanted_by_objects
from irdump.verifier.subject import Subject

_LISTING_HELP = "irdump variables lists what the checkpoint holds"
_MOST_PREFIX_CANDIDATES = 20


class _Misfit(NamedTuple):
    code: Code
    message: str
    wanted: Wanted


def check_checkpoint(
    subject: Subject,
    by_session: Sequence[Wanted] | None,
    objects: ObjectGraph | None,
    tables: Iterable[tuple[str, str]] = (),
    *,
    checksums: bool,
) -> Iterator[Diagnostic]:
    """`by_session` is what the restore op asks for, if that is known. With `objects`, Python asks in its own way.

    `tables` is what `restored_tables` gives for the restore op.
    """
    try:
        checkpoint = subject.open_checkpoint()
    except CheckpointError as error:
        subject.skipped.append("the checkpoint's tensors")
        yield _unopened(subject, error, by_session, objects)
        return
    by_python: list[Wanted] = []
    try:
        by_python = list(wanted_by_objects(objects, checkpoint.objects)) if objects and checkpoint.objects else []
    except CheckpointError as error:
        unreadable_objects = [Diagnostic(error.code, error.cause, notes=(ONLY_PYTHON_FAILS,), help=error.help)]
    else:
        unreadable_objects = []
    keys = [wanted.key for wanted in (*(by_session or ()), *by_python) if wanted.key in checkpoint.tensors]
    if by_session is None:
        subject.skipped.append("the keys that the restore asks for")
        by_session, keys = [], list(checkpoint.tensors)
    inspection = checkpoint.inspect(dict.fromkeys(keys), checksums=checksums)
    damage = [Diagnostic("checkpoint-file", one.cause, help=one.help) for one in inspection.damage]
    yield from damage or unreadable_objects
    if unreadable_objects:
        subject.skipped.append("the checkpoint's objects")
    if not checksums:
        subject.skipped.append("checksums and the weights' values")
    yield from _misfits(subject, checkpoint, by_session, by_python)
    yield from check_tables(checkpoint, tables)
    if non_finite := [checkpoint.tensors[key].name for key in inspection.non_finite]:
        more = f", as do those of {counted(len(non_finite) - 1, 'other variable')}" if non_finite[1:] else ""
        message = f"the weights of {quote(non_finite[0])} hold NaN or infinity{more}"
        advice = "irdump variables --stats shows them; training may have diverged"
        yield Diagnostic("non-finite-weights", message, severity="note", help=advice)


def _unopened(
    subject: Subject, error: CheckpointError, by_session: Sequence[Wanted] | None, objects: ObjectGraph | None
) -> Diagnostic:
    """Serving's loader skips the restore if there is no index, which a checkpoint in the old format does not have."""
    origin, fault = subject.module.origin, Diagnostic(error.code, error.cause, help=error.help)
    has_variables = any(wanted.variable for wanted in by_session or ())
    if isinstance(error, OldFormatError):
        if not (origin.is_whole_saved_model and has_variables):
            return attrs.evolve(fault, severity="note")
        return attrs.evolve(fault, notes=("Serving restores no variables from it", ONLY_SERVING_FAILS))
    if objects and by_session is not None and not has_variables and not os.path.lexists(index_path(origin.checkpoint)):
        return attrs.evolve(fault, notes=(ONLY_PYTHON_FAILS,))
    return fault


def _misfits(
    subject: Subject, checkpoint: Checkpoint, by_session: Sequence[Wanted], by_python: Sequence[Wanted]
) -> Iterator[Diagnostic]:
    """One for each key, whichever loaders ask for it."""
    of_session, of_python = (
        {wanted.key: misfit for wanted in reversed(asked) if (misfit := _misfit(checkpoint, wanted))}
        for asked in (by_session, by_python)
    )
    asked_keys = dict.fromkeys(wanted.key for wanted in (*by_session, *by_python))
    misfits = [misfit for key in asked_keys if (misfit := of_session.get(key) or of_python.get(key))]
    if not misfits:
        return
    taken = {wanted.key for wanted in (by_session if of_session else by_python)}
    spare = [key for key in checkpoint.tensors if key not in taken]
    missing = [misfit.wanted.key for misfit in misfits if misfit.wanted.key not in checkpoint.tensors]
    renamed, prefix_note = _moved_prefix(missing, spare)
    fitting = len({wanted.key for wanted in (*by_session, *by_python) if wanted.variable} - {*of_session, *of_python})
    for code, message, wanted in misfits:
        notes, advice = [], _LISTING_HELP
        if wanted.key in renamed:
            notes, advice = [prefix_note], f"did you mean {quote(renamed[wanted.key])}?"
        elif wanted.key not in checkpoint.tensors:
            advice = _suggestion(subject, checkpoint, wanted, spare) or advice
        elif code == "checkpoint-shape" and fitting > len(misfits):
            notes = [
                f"{counted(fitting, 'other variable')} fit, so the checkpoint is probably from a variant of this model"
            ]
        if wanted.key not in of_session:
            notes.append(ONLY_PYTHON_FAILS)
        elif by_python and wanted.variable and not of_python:
            notes.append(ONLY_SERVING_FAILS)
        yield Diagnostic(code, message, wanted.operation, notes=tuple(notes), help=advice)


def _misfit(checkpoint: Checkpoint, wanted: Wanted) -> _Misfit | None:
    stored = checkpoint.tensors.get(wanted.key)
    what = f"the variable {quote(wanted.variable)}" if wanted.variable else f"the tensor {quote(wanted.key)}"
    if stored is None:
        purpose = f", for {what}" if wanted.variable not in ("", wanted.key) else ", which the restore asks for"
        return _Misfit("checkpoint-key", f"the checkpoint has no key {quote(wanted.key)}{purpose}", wanted)
    if not wanted.is_matched:
        return _Misfit("checkpoint-key", f"the checkpoint's object graph has no object for {what}", wanted)
    if stored.dtype is not wanted.dtype.base:
        message = f"{what} is {dtype_text(wanted.dtype)}, but the checkpoint holds {dtype_text(stored.dtype)}"
        return _Misfit("checkpoint-type", message, wanted)
    whole, extents = parse_spec(wanted.slice_spec) if wanted.slice_spec else (stored.shape, [None] * len(stored.shape))
    part = f"the slice {quote(wanted.slice_spec)}" if wanted.slice_spec else "all"
    needs = f"{what} is {part} of {quote(wanted.key)}, but the checkpoint"
    if whole is None:
        return _Misfit("checkpoint-shape", f"{what} is {part} of {quote(wanted.key)}, which is malformed", wanted)
    if whole != stored.shape:
        return _Misfit("checkpoint-shape", f"{needs} holds {shape_text(stored.shape)}", wanted)
    if not checkpoint.covers(wanted.key, extents):
        return _Misfit("checkpoint-shape", f"{needs} lacks part of that", wanted)
    if not checkpoint.can_reslice(wanted.key, extents):
        cause = f"has it in other slices, and TensorFlow cannot join or cut slices of {dtype_text(stored.dtype)}"
        return _Misfit("checkpoint-shape", f"{needs} {cause}", wanted)
    shape = tuple(extent[1] if extent else size for extent, size in zip(extents, stored.shape, strict=True))
    if not compatible(wanted.shape, shape):
        declared = f"{dtype_text(wanted.dtype)} {shape_text(wanted.shape)}"
        return _Misfit(
            "checkpoint-shape", f"{what} is {declared}, but the checkpoint holds {shape_text(shape)}", wanted
        )
    return None


def _suggestion(subject: Subject, checkpoint: Checkpoint, wanted: Wanted, spare: Sequence[str]) -> str:
    """A spare key that is spelled alike, or else the only one whose tensor would fit."""
    stems = (key.removesuffix(VALUE_SUFFIX) for key in spare)  # The suffix would make any two keys alike.
    if suggestion := subject.suggest(wanted.key.removesuffix(VALUE_SUFFIX), checkpoint, stems):
        return suggestion
    tensors = map(checkpoint.tensors.__getitem__, spare[:_MOST_PREFIX_CANDIDATES])
    fitting = [one for one in tensors if (one.dtype, one.shape) == (wanted.dtype, wanted.shape)]
    return f"did you mean {quote(fitting[0].key)}, which has the same type and shape?" if len(fitting) == 1 else ""


def _moved_prefix(missing: Sequence[str], spare: Collection[str]) -> tuple[dict[str, str], str]:
    """The spare key for each missing one that differs from it by one prefix, if several do; and a note that says so."""
    guesses: dict[tuple[str, str], None] = {}
    for key in (*missing[:3], *missing[-3:]) if missing[1:] else ():
        backwards = key.split("/")[::-1]
        shared = {other: _shared_length(backwards, other.split("/")[::-1]) for other in spare}
        for other in sorted(shared, key=shared.__getitem__, reverse=True)[:_MOST_PREFIX_CANDIDATES]:
            if length := len("/".join(backwards[: shared[other]])):
                guesses[key[:-length], other[:-length]] = None
    available = set(spare)
    best: dict[str, str] = {}
    note = ""
    for ours, theirs in guesses:
        moved = {key: theirs + key.removeprefix(ours) for key in missing if key.startswith(ours)}
        moved = {key: other for key, other in moved.items() if other in available}
        if len(moved) > max(1, len(best)):
            best = moved
            held = f"start with {quote(theirs)}" if theirs else "have no prefix"
            asked = f"for {quote(ours)}" if ours else "for none"
            note = f"{len(moved):,} of the checkpoint's keys {held} where the model asks {asked}"
    return best, note


def _shared_length(first: Sequence[str], second: Sequence[str]) -> int:
    return len(list(itertools.takewhile(bool, map(operator.eq, first, second))))
