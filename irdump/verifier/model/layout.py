"""A folder that is given as a SavedModel holds one."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.ir import Diagnostic
from irdump.ir.module import Origin
from irdump.protos.messages import DecodeError, raw_class
from irdump.verifier.subject import Subject


def check_layout(subject: Subject) -> Iterator[Diagnostic]:
    if held := subject.module.origin.in_place_of_saved_model:
        yield Diagnostic(
            "not-a-saved-model",
            f"this file holds a bare {held}, and not the SavedModel that its name and its folder promise",
            notes=("both of TensorFlow's loaders fail on the folder, since they find no meta graph in it",),
            help="import the graph into a session and export it with a signature, or else give the file another name",
        )


def check_debug_info(origin: Origin) -> Iterator[Diagnostic]:
    """A dump only warns of this, since it can do without the file."""
    try:
        if origin.debug_info_file:
            with open(origin.debug_info_file, "rb") as file:
                raw_class("GraphDebugInfo").FromString(file.read())
    except (OSError, DecodeError):
        message = "the model's debug/saved_model_debug_info.pb cannot be read, and TensorFlow's loaders fail on that"
        yield Diagnostic("debug-info", message, help="delete the file: the model runs without it")
