"""Locations to and from a node's `experimental_debug_info` and a `GraphDebugInfo`."""

from __future__ import annotations

import itertools

from irdump.ir import CallSite, FileLocation, Function, FusedLocation, Location, Module, NameLocation, Operation
from irdump.ir.locations import fuse
from irdump.protos.messages import Message, message_class, raw_class


class StackTraces:
    """The traces of a serialised GraphDebugInfo."""

    def __init__(self, data: bytes) -> None:
        self._info = message_class("GraphDebugInfo").FromString(data) if data else None

    def frames(self, node: str, function: str) -> list[FileLocation]:
        """The frames recorded for a node, in their stored order. TensorFlow puts them all in column 1."""
        info, key = self._info, f"{node}@{function}"
        if info is None:
            return []
        if not function and (node in info.traces or node in info.name_to_trace_id):
            key = node
        if key in info.traces:
            trace = info.traces[key]
        elif key in info.name_to_trace_id:
            trace = info.traces_by_id[info.name_to_trace_id[key]]
        else:
            return []
        frames = trace.file_line_cols or [info.frames_by_id[frame_id] for frame_id in trace.frame_id]
        files = info.files
        return [FileLocation(files[f.file_index], f.line % 2**32, 1) for f in frames if 0 <= f.file_index < len(files)]

    def location(self, node: str, function: str) -> Location:
        frames = self.frames(node, function)
        named = NameLocation(f"{node}@{function}" if function else node, frames[0] if frames else None)
        return CallSite((named, *frames[1:])) if frames[1:] else named


class NodeLocations:
    """Locates the nodes of one import."""

    def __init__(self, module: Module, traces: StackTraces) -> None:
        self._module = module
        self._traces = traces

    def locate(self, op: Operation, debug_info: bytes) -> Location:
        origins = _decode_origins(debug_info)
        location = fuse(itertools.starmap(self._traces.location, origins))
        if encode_debug_info(location) != debug_info:
            self._module.origin.node_debug_info[op] = debug_info
        return location


def _decode_origins(debug_info: bytes) -> list[tuple[str, str]]:
    info: Message = raw_class("NodeDef.ExperimentalDebugInfo").FromString(debug_info)
    functions = itertools.chain(info.original_func_names, itertools.repeat(""))
    return list(zip(info.original_node_names, functions, strict=False))


def _origin_names(location: Location) -> list[str]:
    names, pending = [], [location]
    while pending:
        current = pending.pop()
        if isinstance(current, NameLocation):
            names.append(current.name)
        elif isinstance(current, CallSite):
            pending.append(current.frames[0])
        elif isinstance(current, FusedLocation):
            pending += reversed(current.parts)
    return names


def encode_debug_info(location: Location) -> bytes:
    """The serialised `experimental_debug_info` that gives a location's names back."""
    origins = [name.partition("@") for name in _origin_names(location)]
    functions = [function for _, _, function in origins]
    while functions and not functions[-1]:
        functions.pop()
    info = raw_class("NodeDef.ExperimentalDebugInfo")(
        original_node_names=[node for node, _, _ in origins], original_func_names=functions
    )
    data: bytes = info.SerializeToString()
    return data


def locate_every_node(module: Module) -> None:
    """Give each node that the module's debug info covers its frames, whether or not it names an original node."""
    traces = StackTraces(module.origin.debug_info)
    for body in module.bodies():
        function = body.name if isinstance(body, Function) else ""
        for op in body.walk():
            original = module.origin.node_debug_info.get(op) or encode_debug_info(op.location)
            origins = _decode_origins(original)
            if not any(itertools.starmap(traces.frames, origins)):
                origins = [(op.name, function)] if op.name and traces.frames(op.name, function) else []
            if origins:
                op.location = fuse(itertools.starmap(traces.location, origins))
                module.origin.node_debug_info[op] = original
