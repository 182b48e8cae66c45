"""Where a node comes from: its line of TFG text, and the line of Python that made it if that was recorded."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from irdump.graphdef.locations import StackTraces
from irdump.ir import Diagnostic, FileLocation, Function, Module, NameLocation, Operation
from irdump.ir.locations import walk_location
from irdump.protos.messages import DecodeError, Message, message_class

_is_library = re.compile(r"(?:site|dist)-packages[/\\]|tensorflow[/\\]python[/\\]|^<").search


def line_of(diagnostic: Diagnostic) -> int:
    """That of its node, or else of its function. It is 0 unless the module was read from TFG text."""
    return next((place.line for place in (diagnostic.operation, diagnostic.function) if place and place.line), 0)


class Source(NamedTuple):
    """A line of the program that built the graph."""

    file: str
    line: int
    code: str
    """Its text, if that was recorded. The file is never opened: a graph must not choose what is read."""


class Sources:
    """Looks up the nodes of one module."""

    def __init__(self, module: Module) -> None:
        self._file = module.origin.file
        data = module.origin.debug_info
        try:
            self._info: Message = message_class("GraphDebugInfo").FromString(data) if data else None
        except DecodeError:  # Damaged debug info must not hide the faults of the graph.
            self._info, data = None, b""
        self._traces = StackTraces(data)

    def of(self, op: Operation, function: Function | None) -> Source | None:
        """The innermost frame that is the user's own, or else the innermost of all."""
        parts = list(walk_location(op.location))
        origins = [part.name.partition("@")[::2] for part in parts if isinstance(part, NameLocation)]
        origins.append((op.name, function.name if function else ""))
        frames = next(filter(None, (self._traces.frames(*origin) for origin in origins)), [])
        if frames and not self._info.traces:  # Traces with ids have their frames in the opposite order.
            frames.reverse()
        frames = frames or [part for part in parts if isinstance(part, FileLocation) and part.file != self._file]
        if not frames:
            return None
        frame = next((frame for frame in frames if not _is_library(frame.file)), frames[0])
        return Source(frame.file, frame.line, self._code.get((frame.file, frame.line), ""))

    @functools.cached_property
    def _code(self) -> dict[tuple[str, int], str]:
        if self._info is None:
            return {}
        files = self._info.files
        frames = [frame for trace in self._info.traces.values() for frame in trace.file_line_cols]
        frames += self._info.frames_by_id.values()
        return {
            (files[f.file_index], f.line): f.code.strip() for f in frames if f.code and 0 <= f.file_index < len(files)
        }
