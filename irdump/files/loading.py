"""Loads any supported file as a module."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from typing import TypeAlias

from irdump.errors import InputError, NotAGraphError, UsageError, counted
from irdump.files import saved_model
from irdump.files.large_files import read_large_text
from irdump.files.locating import Located, locate, locate_checkpoint, refuse_folder, with_files_beside
from irdump.files.not_graphs import refuse_chunked
from irdump.files.reading import display_name
from irdump.files.recognition import TFG, Content, read_message, recognise
from irdump.graphdef.importer import import_graph_def, import_meta_graph
from irdump.ir import Diagnostic, Module
from irdump.ir.module import OpSources, Origin
from irdump.protos.messages import DecodeError, fields_used, raw_class
from irdump.tfg.op_lists import OpList

Path: TypeAlias = str | os.PathLike[str]

AUTO = "auto"


def load(
    path: Path,
    *,
    tags: Collection[str] | None = None,
    debug_info: Path | None = None,
    op_defs: Iterable[Path] = (),
    builtin_ops: bool = True,
    checkpoint: Path | None = None,
    runtime: str | None = None,
) -> Module:
    """Load a GraphDef, SavedModel, MetaGraphDef, FunctionDef or TFG text, from a file, a folder, an archive or `-`.

    `tags` picks a SavedModel's meta graph. `debug_info` is a GraphDebugInfo file that gives source locations, or "auto"
    for the model's own. `op_defs` are OpList files; without `builtin_ops`, theirs are the only ops known.
    `checkpoint` pairs the graph with another checkpoint than its own. `runtime` is a release of TensorFlow, such as
    "2.8": its ops stand in for the built-in ones, and `verify` judges the module as that release would.
    A broken graph loads, so verify it. Raises InputError for what is no graph, and FileAccessError.
    """
    located = locate(os.fspath(path))
    return load_located(
        located,
        tags=tags,
        debug_info=debug_info,
        op_defs=op_defs,
        builtin_ops=builtin_ops,
        checkpoint=checkpoint,
        runtime=runtime,
    )


def load_located(
    located: Located,
    *,
    tags: Collection[str] | None = None,
    debug_info: Path | None = None,
    op_defs: Iterable[Path] = (),
    builtin_ops: bool = True,
    checkpoint: Path | None = None,
    runtime: str | None = None,
) -> Module:
    """`load`, for a model whose parts have been found."""
    op_defs = [op_defs] if isinstance(op_defs, str | os.PathLike) else list(op_defs)
    tags = tags.split(",") if isinstance(tags, str) else tags
    if not builtin_ops and not op_defs:
        raise UsageError("without the built-in ops, no op is known: pass the other runtime's list with --op-defs")
    op_sources = _op_sources(op_defs, builtin_ops, runtime)
    traces = b"" if debug_info in (None, AUTO) else read_message("GraphDebugInfo", os.fspath(debug_info or ""))
    content = _recognise(located)
    is_misnamed = located.is_model_folder and content.kind != "SavedModel"
    located = Located(located.graph, notes=located.notes) if is_misnamed else with_files_beside(located, content.kind)
    if checkpoint is not None:
        located = Located(located.graph, locate_checkpoint(os.fspath(checkpoint)), located.assets)
    try:
        is_read_as_text = op_sources.release and content.is_text and content.kind != TFG
        text_fields = fields_used(content.kind, content.data) if is_read_as_text else ()
        module = (
            _parse(content, located.graph, op_sources, traces)
            if content.kind == TFG
            else _import(content, tags, op_sources, traces)
        )
        if content.kind in ("SavedModel", "MetaGraphDef"):
            _add_debug_info_beside(module.origin, located.graph)
        if debug_info == AUTO or (traces and content.kind == TFG):
            from irdump.graphdef.locations import locate_every_node

            locate_every_node(module)
    except DecodeError as error:
        raise InputError(
            f"the {content.kind} is damaged inside, or nested too deeply: {error}", file=content.file
        ) from None
    module.origin.file, module.origin.text_fields = content.file, text_fields
    module.origin.checkpoint, module.origin.assets = located.checkpoint, located.assets
    module.origin.notes = located.notes
    module.origin.in_place_of_saved_model = content.kind if is_misnamed else ""
    module.origin.format = f"{content.kind} ({'text' if content.is_text else 'binary'})"
    module.origin.warnings += content.warnings
    if content.unknown_fields:
        module.origin.warnings += (_unknown_fields_warning(content.unknown_fields),)
    return module


def _op_sources(op_defs: Iterable[Path], builtin_ops: bool, runtime: str | None) -> OpSources:
    given = b"".join(read_message("OpList", os.fspath(file)) for file in op_defs)
    if builtin_ops and runtime is None:
        return OpSources(given=given)
    from irdump.tfg.releases import release_listing, release_name  # A dump does not pay for it.

    release = release_listing(OpList(given)) if runtime is None else release_name(runtime)
    return OpSources(given=given, builtin=builtin_ops, release=release)


def _recognise(located: Located) -> Content:
    if os.path.isdir(located.graph):
        refuse_folder(located.graph)
    refuse_chunked(display_name(located.graph))
    if located.graph:
        return recognise(located.graph)
    import shlex

    prefix = display_name(located.checkpoint)
    advice = (
        "name its .meta file or its SavedModel; "
        f"irdump variables {shlex.quote(prefix)} lists the weights, and with --stats checks them"
    )
    raise NotAGraphError("this is a checkpoint, which holds weights and no graph", file=prefix, help=advice)


def _parse(content: Content, path: str, op_sources: OpSources, traces: bytes) -> Module:
    from irdump.text.parsing.parser import parse, parse_lifted

    if content.constants:
        module = parse_lifted(content.text, content.file, content.constants)
        module = module or parse(read_large_text(path, lifts=False)[0], content.file)
    else:
        module = parse(content.text, content.file)
    module.op_sources, module.origin.debug_info = op_sources, traces
    return module


def _import(content: Content, tags: Collection[str] | None, op_sources: OpSources, traces: bytes) -> Module:
    message = raw_class(content.kind).FromString(content.data)
    content.data = b""  # The message has its own copy.
    if content.kind == "GraphDef":
        module = import_graph_def(message, op_sources, traces)
        for position, tensor in content.weights.items():
            op = module.bodies()[0].operations[position]
            op.attributes = {**op.attributes, "value": tensor}
        return module
    if content.kind == "FunctionDef":
        module = import_graph_def(raw_class("GraphDef")(library={"function": [message]}), op_sources, traces)
        module.graph = None
        return module
    meta_graphs = message.meta_graphs[:] if content.kind == "SavedModel" else [message]
    module = import_meta_graph(saved_model.pick_meta_graph(meta_graphs, tags, content.file), op_sources, traces)
    if content.kind == "SavedModel":
        module.origin.tag_sets = tuple(tuple(one.meta_info_def.tags) for one in meta_graphs)
    return module


def _add_debug_info_beside(origin: Origin, graph_file: str) -> None:
    origin.debug_info_file = beside = saved_model.debug_info_file(graph_file) or ""
    if beside and not origin.debug_info:
        try:
            origin.debug_info = read_message("GraphDebugInfo", beside)
        except InputError as error:
            cause = f"{display_name(beside)} is ignored: {error.cause}"
            origin.warnings += (Diagnostic("debug-info", cause, severity="warning"),)


def _unknown_fields_warning(fields: list[str]) -> Diagnostic:
    listed = ", ".join(f"field {number} of {message}" for message, number in (field.split(".") for field in fields[:5]))
    return Diagnostic(
        "unknown-field",
        f"the file has {counted(len(fields), 'unknown field')}, probably from a newer TensorFlow: {listed}",
        severity="warning",
        notes=("such fields are not shown, checked or exported",),
    )
