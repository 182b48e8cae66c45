"""Runs TensorFlow's own optimiser as a pass.

It is told the feeds as well as the fetches, or it would fold a fed constant. Functional control flow is not lowered.
"""

from __future__ import annotations

import importlib
from typing import Any

import attrs

from irdump.analysis.calls import CallGraph
from irdump.analysis.references import resolve
from irdump.graphdef.exporter import export_bytes
from irdump.graphdef.importer import import_graph_def
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.passes.interface import Endpoints, RefusalError
from irdump.passes.protection import protected_bodies
from irdump.protos.messages import raw_class
from irdump.real_tensorflow import require_tensorflow
from irdump.tfg.names import parse_input


def grappler(module: Module, endpoints: Endpoints, *, functions: bool = True) -> bool:
    """Run TensorFlow's optimiser; needs the tensorflow extra."""
    tf = require_tensorflow("the pass 'grappler'")
    if not module.graph:
        raise RefusalError("Grappler needs a graph, and this module has only functions")
    before = export_bytes(module)
    _, protection = next(protected_bodies(module, endpoints, functions=False))
    named = [resolved.target for resolved in resolve(module.model, module)] if module.model else []
    kept = endpoints.wanted_nodes or {op.name for op in protection.kept}
    kept |= {op.name for op in protection.kept.intersection(op for op in named if isinstance(op, Operation))}
    after = _optimise(tf, before, _feeds(module.graph, endpoints, protection.replaceable), sorted(kept))
    optimised = import_graph_def(raw_class("GraphDef").FromString(after), module.op_sources)
    # Grappler drops registered gradients and the functions of a model's objects, or changes what their loader looks up.
    calls, gradients = CallGraph(module), module.origin.unprinted.registered_gradients
    roots = [*named, *(calls.functions.get(name) for name, _ in gradients)]
    spared = calls.reachable(root for root in roots if isinstance(root, Function))
    originals = {one.name: one for one in (spared if functions else module.functions) if isinstance(one, Function)}
    library = optimised.functions_by_name() | originals
    module.graph, module.functions, module.graph_position = optimised.graph, [library[f] for f in sorted(library)], 0
    module.import_facts.add(optimised.import_facts)
    module.origin.unprinted = attrs.evolve(optimised.origin.unprinted, registered_gradients=gradients)
    module.origin.node_debug_info = optimised.origin.node_debug_info
    module.origin.whole_output_inputs |= optimised.origin.whole_output_inputs
    return export_bytes(module) != before


def _feeds(graph: Graph, endpoints: Endpoints, replaceable: set[Operation]) -> list[Value]:
    """Grappler knows a feed by its node, so one result of each will do."""
    ports = {name.node: name.port for name in map(parse_input, endpoints.feeds)}
    return [Value(op, ports.get(op.name, 0)) for op in graph if op in replaceable]


def _optimise(tf: Any, graph_def: bytes, feeds: list[Value], kept: list[str]) -> bytes:
    meta_graph = tf.compat.v1.MetaGraphDef()
    meta_graph.graph_def.ParseFromString(graph_def)
    meta_graph.collection_def["train_op"].node_list.value.extend([*kept, *(feed.op.name for feed in feeds)])
    for feed in feeds:
        entry = meta_graph.signature_def["feeds"].inputs[feed.op.name]
        entry.name, entry.dtype = f"{feed.op.name}:{feed.port}", feed.dtype.base.number
        entry.tensor_shape.unknown_rank = True
    config = tf.compat.v1.ConfigProto()
    config.experimental.use_tfrt = True  # This is what keeps If and While from being lowered.
    config.graph_options.rewrite_options.min_graph_nodes = -1
    config.graph_options.rewrite_options.fail_on_optimizer_errors = True
    try:
        optimised = importlib.import_module("tensorflow.python.grappler.tf_optimizer").OptimizeGraph(config, meta_graph)
    except (tf.errors.OpError, ValueError) as error:
        raise RefusalError(f"Grappler failed: {' '.join(str(error).split())}") from None
    data: bytes = optimised.SerializeToString(deterministic=True)
    return data
