"""A folder that is given as a SavedModel holds one."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.ir import Diagnostic
from irdump.verifier.subject import Subject


def check_layout(subject: Subject) -> Iterator[Diagnostic]:
    if held := subject.module.origin.in_place_of_saved_model:
        yield Diagnostic(
            "not-a-saved-model",
            f"this file holds a bare {held}, and not the SavedModel that its name and its folder promise",
            notes=("both of TensorFlow's loaders fail on the folder, since they find no meta graph in it",),
            help="import the graph into a session and export it with a signature, or else give the file another name",
        )
