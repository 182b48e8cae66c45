"""The runtime has each op, dtype and field that the model uses.

What it lacks is an error if the user named a runtime. If not, an op is a warning, since theirs may have its library.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from irdump.errors import counted, quote
from irdump.ir import Diagnostic, DType
from irdump.ir.diagnostics import node_fault
from irdump.ir.types import DTYPES, dtype_text
from irdump.tfg.op_libraries import OpLibrary, library_of
from irdump.tfg.releases import RELEASES, release_named, releases_where
from irdump.verifier.subject import Subject
from irdump.verifier.unknown_ops import Usage, check_unknown_ops, ops_without

_EXPORT_WITH_OLDER = "upgrade that runtime, or export the model from the release that will run it"


def check_runtime(subject: Subject) -> Iterator[Diagnostic]:
    sources = subject.module.op_sources
    lacking = ops_without(subject, subject.registry.is_in_runtime)
    if sources.is_named:
        yield from (_lacking_op(subject, op_type, usage) for op_type, usage in lacking.items())
    else:
        yield from check_unknown_ops(subject)
        yield from _library_warnings([usage for op_type, usage in lacking.items() if subject.registry.find(op_type)])
    if sources.release:
        yield from _lacking_dtypes(subject)
        yield from _lacking_fields(subject)


def _lacking_op(subject: Subject, op_type: str, usage: Usage) -> Diagnostic:
    notes = [f"{usage.count:,} nodes use it"] if usage.count > 1 else []
    having = releases_where(lambda release: op_type in release.ops.names)
    if library := library_of(op_type):
        notes.append(f"it is from {library.name}; if that runtime has the library, pass its ops with --op-defs FILE")
        advice = library.advice
    elif having and having[-1] == RELEASES[-1]:
        notes += [f"it came in TensorFlow {having[0]}"] if having != list(RELEASES) else []
        advice = _EXPORT_WITH_OLDER
    elif having:
        advice = f"run the model on TensorFlow {having[-1]}, the last release that has the op"
    else:
        advice = subject.suggest(op_type, "ops", subject.registry.names())
        advice = advice or "link the op's library into that runtime, and pass its ops with --op-defs FILE"
    cause = f"uses the op {quote(op_type)}, which {subject.module.op_sources.runtime_title} does not have"
    return node_fault("unknown-op", usage.operation, usage.function, cause, notes=tuple(notes), help=advice)


def _library_warnings(usages: list[Usage]) -> Iterator[Diagnostic]:
    """For the ops that only the model's own op list has."""
    by_library: dict[OpLibrary | None, list[Usage]] = defaultdict(list)
    for usage in usages:
        by_library[library_of(usage.operation.op_type)].append(usage)
    for library, used in by_library.items():
        origin = f" from {library.name}" if library else ""
        yield Diagnostic(
            "unknown-op",
            f"the model needs {counted(len(used), 'op')}{origin} that TensorFlow alone does not have",
            used[0].operation,
            used[0].function,
            severity="warning",
            notes=tuple(map(str, used)),
            names_function=True,
            help=library.advice if library else "load the op's library first, as with tf.load_op_library",
        )


def _lacking_dtypes(subject: Subject) -> Iterator[Diagnostic]:
    lacking = {dtype for dtype in DTYPES.values() if dtype.base.number > subject.release.last_dtype}
    runtime = subject.module.op_sources.runtime_title
    for body in subject.bodies if lacking else ():
        for op, *_ in body.kinds.values():
            for key, value in op.attributes.items():
                items = value if isinstance(value, tuple) else (value,)
                for dtype in [item for item in items if isinstance(item, DType) and item in lacking][:1]:
                    lacking.remove(dtype)
                    first = next(name for name in RELEASES if release_named(name).last_dtype >= dtype.base.number)
                    yield node_fault(
                        "bad-attribute",
                        op,
                        body.function,
                        f"uses the dtype {dtype_text(dtype)}, which {runtime} does not have",
                        attribute=key,
                        notes=(f"it came in TensorFlow {first}",),
                        help="upgrade that runtime, or convert the model to another dtype",
                    )


def _lacking_fields(subject: Subject) -> Iterator[Diagnostic]:
    if lacking := subject.release.first_unknown_field(subject.module.origin.text_fields):
        cause = f"{subject.module.op_sources.runtime_title} cannot read this text, as it lacks the field {lacking}"
        advice = "save it as binary, in which an unknown field is skipped"
        advice += "" if subject.module.model else ", as irdump export and irdump fix do for a .pb"
        yield Diagnostic("unknown-field", cause, help=advice)
