"""The runtime has each op and dtype, and needs no op library."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.ir import Diagnostic
from irdump.verifier.subject import Subject
from irdump.verifier.unknown_ops import check_ops_of_runtime, check_unknown_ops


def check_runtime(subject: Subject) -> Iterator[Diagnostic]:
    return check_unknown_ops(subject) if subject.module.op_sources.builtin else check_ops_of_runtime(subject)
