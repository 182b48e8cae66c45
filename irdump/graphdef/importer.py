"""Imports a GraphDef with its function library. A broken graph imports too, and the verifier reports on it."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import attrs

from irdump.errors import InputError
from irdump.graphdef.node_import import Locate, NodeImporter
from irdump.graphdef.node_kinds import NodeKinds
from irdump.ir import Graph, Module, Symbol, Versions
from irdump.ir.module import OpSources, Unprinted
from irdump.protos.messages import DecodeError, Message, raw_class, sample, type_name
from irdump.protos.node_columns import read_nodes
from irdump.tfg import dialect
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import signature_from_proto

if TYPE_CHECKING:
    from irdump.graphdef.locations import NodeLocations
    from irdump.ir.model import Model


def import_graph_def(graph_def: Message, op_sources: OpSources, debug_info: bytes = b"") -> Module:
    """Import a GraphDef in the raw schema. `debug_info` gives frames to the nodes that name an original node."""
    versions = graph_def.versions
    graph = Graph(versions=Versions(versions.producer, versions.min_consumer, tuple(versions.bad_consumers)))
    module = Module(graph, op_sources=op_sources)
    module.origin.debug_info = debug_info or graph_def.debug_info

    functions = graph_def.library.function[:]
    signatures = {f.signature.name: functools.partial(signature_from_proto, f.signature) for f in reversed(functions)}
    kinds = NodeKinds(Registry(op_sources, signatures))
    locate = _locator(module, debug_info)
    nodes = NodeImporter(module, kinds, locate, graph)
    nodes.import_nodes(read_nodes(graph_def.node))
    nodes.finish()
    if functions:
        from irdump.graphdef.function_import import FunctionImporter

        module.functions = [FunctionImporter(module, kinds, locate, proto).import_function() for proto in functions]
    module.origin.defaulted_attributes = kinds.defaulted_attributes()
    _keep_the_rest(graph_def, module)
    return module


def _locator(module: Module, debug_info: bytes) -> Locate:
    """Most graphs have no locations, so what reads them is imported for the first node that has one."""

    @functools.cache
    def locations() -> NodeLocations:
        from irdump.graphdef.locations import NodeLocations, StackTraces

        return NodeLocations(module, StackTraces(debug_info))

    return lambda op, node_debug_info: locations().locate(op, node_debug_info)


def _keep_the_rest(graph_def: Message, module: Module) -> None:
    """Put each gradient on its function, and all that the text has no place for in the module's origin."""
    functions = module.functions_by_name()
    stray = []
    for gradient in graph_def.library.gradient:
        function = functions.get(gradient.function_name)
        if function and not function.is_generic and dialect.GRADIENT not in function.attributes:
            function.attributes = {**function.attributes, dialect.GRADIENT: Symbol(gradient.gradient_func)}
        else:
            stray.append((gradient.function_name, gradient.gradient_func))
    registered = [(one.gradient_func, one.registered_op_type) for one in graph_def.library.registered_gradients]
    module.origin.unprinted = Unprinted(graph_def.version, graph_def.debug_info, tuple(stray), tuple(registered))


def import_meta_graph(meta_graph: Message, op_sources: OpSources, debug_info: bytes = b"") -> Module:
    """Import a MetaGraphDef in the raw schema, which is left without its graph."""
    op_sources = attrs.evolve(op_sources, model=meta_graph.meta_info_def.stripped_op_list)
    module = import_graph_def(meta_graph.graph_def, op_sources, debug_info)
    meta_graph.ClearField("graph_def")
    module.model = functools.partial(_read_model, meta_graph.SerializeToString())
    return module


def _read_model(data: bytes) -> Model:
    from irdump.model.reading import read_model  # A dump never gets here.

    return read_model(data)


def _raw(name: str, message: Any) -> Message:
    """Messages cross between descriptor pools as bytes."""
    is_bytes = isinstance(message, bytes | bytearray | memoryview)
    if not is_bytes and type_name(message) != name:
        raise TypeError(f"expected a {name} or its bytes, not {type(message).__name__}")
    if not is_bytes:
        return raw_class(name).FromString(message.SerializeToString())
    data = bytes(message)
    sample(name, data)  # The raw schema does not look into nodes, which may be damaged.
    return raw_class(name).FromString(data)


def _meta_graph(graph: Any) -> Message | None:
    if type_name(graph) == "SavedModel" and graph.meta_graphs:
        return graph.meta_graphs[0]
    return graph if type_name(graph) == "MetaGraphDef" else None


def as_raw_graph_def(graph: Any, library: Any = None) -> Message:
    """A GraphDef in the raw schema, from anything that `import_graph` takes. Raises DecodeError."""
    if not hasattr(graph, "as_graph_def") and hasattr(getattr(graph, "graph", None), "as_graph_def"):
        graph = graph.graph
    if hasattr(graph, "as_graph_def"):
        graph = graph.as_graph_def()
    if meta_graph := _meta_graph(graph):
        graph = meta_graph.graph_def
    if type_name(graph) == "FunctionDef":
        graph_def = raw_class("GraphDef")()
        if library is not None:
            graph_def.library.CopyFrom(_raw("FunctionDefLibrary", library))
        function = _raw("FunctionDef", graph)
        if all(other.signature.name != function.signature.name for other in graph_def.library.function):
            graph_def.library.function.insert(0, function)
        return graph_def
    graph_def = _raw("GraphDef", graph)
    if library is not None:
        graph_def.library.CopyFrom(_raw("FunctionDefLibrary", library))
    return graph_def


def import_graph(graph: Any, library: Any = None, *, debug_info: Any = None, op_defs: Any = None) -> Module:
    """Import a GraphDef or its bytes, a FunctionDef, a MetaGraphDef, a `tf.Graph` or a concrete function.

    A FunctionDefLibrary as `library` takes the place of the graph's own. `debug_info` is a GraphDebugInfo, and
    `op_defs` an OpList with the signatures of custom ops. Each may be a message or its bytes.
    """
    try:
        traces = b"" if debug_info is None else _raw("GraphDebugInfo", debug_info).SerializeToString()
        given = b"" if op_defs is None else _raw("OpList", op_defs).SerializeToString()
        if meta_graph := _meta_graph(graph):
            meta_graph = _raw("MetaGraphDef", meta_graph)
            if library is not None:
                meta_graph.graph_def.library.CopyFrom(_raw("FunctionDefLibrary", library))
            return import_meta_graph(meta_graph, OpSources(given=given), traces)
        graph_def = as_raw_graph_def(graph, library)
        if (
            not graph_def.node
            and not graph_def.library.function
            and sample("GraphDef", graph_def.SerializeToString())[1]
        ):
            raise DecodeError("they hold no node and no function, and fields that a GraphDef does not have")
        return import_graph_def(graph_def, OpSources(given=given), traces)
    except DecodeError as error:
        raise InputError(
            f"the bytes are not the message that they should be: {error}", help="irdump.load takes a file of any kind"
        ) from error
