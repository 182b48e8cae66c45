"""Exports a well-formed module as a GraphDef. The same module always gives the same bytes."""

from __future__ import annotations

from google.protobuf.message import EncodeError

from irdump.errors import ExportError, counted
from irdump.graphdef.function_export import export_function
from irdump.graphdef.node_export import BodyExporter, NodeEncoder
from irdump.ir import Module, Tensor, Versions
from irdump.protos.messages import MAX_BYTES, raw_class
from irdump.protos.weights import LiftedTensors, is_weight, with_weights
from irdump.tfg.outlining import without_regions

_MOST_LISTED = 10


def _listed(items: list[str]) -> list[str]:
    more = [f"and {len(items) - _MOST_LISTED:,} more"] if len(items) > _MOST_LISTED else []
    return [*items[:_MOST_LISTED], *more]


def export_bytes(module: Module, *, strip_default_attrs: bool = False) -> bytes:
    """The serialised GraphDef of a module that the caller has checked with `require_well_formed`."""
    return b"".join(export_pieces(module, strip_default_attrs=strip_default_attrs))


def export_pieces(module: Module, *, strip_default_attrs: bool = False) -> list[bytes]:
    """`export_bytes` in pieces, for which the graph's large constants are not copied."""
    module = without_regions(module)
    encoder = NodeEncoder(module, strip_defaults=strip_default_attrs)
    graph_def = raw_class("GraphDef")()
    weights: LiftedTensors = {}
    if graph := module.graph:
        for position, op in enumerate(graph):
            if type(value := op.attributes.get("value")) is Tensor and is_weight(value):
                weights[position] = value
                encoder.lifted.add(op)
        BodyExporter(encoder, graph).export_nodes(graph_def.node)
        # An empty GraphDef would be an empty file, which nothing can recognise.
        if graph.versions != Versions() or not graph.operations:
            graph_def.versions.producer = graph.versions.producer
            graph_def.versions.min_consumer = graph.versions.min_consumer
            graph_def.versions.bad_consumers.extend(graph.versions.bad_consumers)
    for function in module.functions:
        export_function(encoder, function, graph_def.library)
    rest = module.origin.unprinted
    graph_def.version, graph_def.debug_info = rest.legacy_version, rest.debug_info
    for name, gradient in rest.gradients:
        graph_def.library.gradient.add(function_name=name, gradient_func=gradient)
    for gradient, op_type in rest.registered_gradients:
        graph_def.library.registered_gradients.add(gradient_func=gradient, registered_op_type=op_type)

    file = module.origin.file
    if encoder.elided:
        cause = f"the text leaves out the elements of {counted(len(encoder.elided), 'constant')}"
        advice = "dump the model again without --mlir-elide-elementsattrs-if-larger, and edit that text"
        raise ExportError(f"{cause}: {', '.join(_listed(encoder.elided))}", file=file, help=advice)
    if encoder.problems:
        first, *others = _listed(encoder.problems)
        raise ExportError(first, file=file, details=[f"  also: {other}" for other in others])
    try:
        if sum(tensor.byte_count for tensor in weights.values()) <= MAX_BYTES:
            pieces = with_weights(graph_def.SerializeToString(), weights)
            if sum(map(len, pieces)) <= MAX_BYTES:
                return pieces
    except EncodeError:
        pass
    raise ExportError("the GraphDef would pass protobuf's limit of 2 GiB, or its limit on nesting", file=file)
