"""Joins a module with more nodes and functions, which may refer to its own by name."""

from __future__ import annotations

from collections import defaultdict

import attrs

from irdump.errors import VerificationError, quote
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.ir.operations import UNRESOLVED
from irdump.passes.fault_baseline import FaultBaseline
from irdump.passes.interface import RefusalError
from irdump.text.printing.printer import to_text
from irdump.tfg.dialect import OUTPUT_NAMES
from irdump.tfg.names import parse_input
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import OpSignature, SignatureError
from irdump.verifier.well_formed import require_well_formed


def extended(base: Module, addition: Module) -> Module:
    """A new module, which takes over the parts of `addition`. A function that both define alike is kept once."""
    module = base.copy()
    present = module.functions_by_name()
    for function in addition.functions:
        if function.name not in present:
            module.functions.append(function)
        elif _definition(function) != _definition(present[function.name]):
            raise RefusalError(f"the library already has a different function named {quote(function.name)}")
    if addition.graph:
        module.graph = module.graph or Graph()
        _add_nodes(module.graph, addition.graph)
    module.import_facts.add(addition.import_facts)
    module.origin.warnings += addition.origin.warnings
    module.origin.node_debug_info |= addition.origin.node_debug_info
    module.origin.whole_output_inputs |= addition.origin.whole_output_inputs
    module.origin.unprinted = module.origin.unprinted.joined(addition.origin.unprinted)
    module.op_sources = module.op_sources.joined(addition.op_sources)
    _type_calls(module)
    require_well_formed(module)
    if faults := FaultBaseline(base).added_in(module):
        raise VerificationError(module, faults, "the extension would break the graph")
    return module


def _definition(function: Function) -> tuple[str, bytes]:
    """What makes two functions the same. As in TensorFlow, the order of their nodes does not."""
    (copy,) = Module(None, [function]).copy().functions
    copy.operations.sort(key=lambda op: op.name)
    return to_text(Module(None, [copy])), function.unprinted


def _add_nodes(graph: Graph, addition: Graph) -> None:
    ours, theirs = graph.versions, addition.versions
    if addition.operations and ours.producer and theirs.producer and ours.producer != theirs.producer:
        raise RefusalError(f"a graph of version {ours.producer} cannot take nodes of version {theirs.producer}")
    graph.versions = attrs.evolve(
        ours,
        producer=ours.producer or theirs.producer,
        min_consumer=max(ours.min_consumer, theirs.min_consumer),
        bad_consumers=tuple(dict.fromkeys(ours.bad_consumers + theirs.bad_consumers)),
    )
    nodes = {op.name: op for op in graph if op.name}
    values: dict[Value, Value] = {}
    controls: dict[Operation, list[Operation]] = {}
    for op in addition:
        if op.name in nodes:
            raise RefusalError(f"the graph already has a node named {op.label}", op)
        for source in op.sources():
            if source.op_type == UNRESOLVED and (name := parse_input(source.name)).node in nodes:
                values[Value(source)], controls[source] = Value(nodes[name.node], name.port), [nodes[name.node]]
    addition.rewire(values, controls)
    graph.operations += addition.operations


def _type_calls(module: Module) -> None:
    """A call of a function from the other part was an unknown op, with results guessed from their uses."""
    registry = Registry.of(module)
    for body in module.bodies():
        if isinstance(body, Function) and body.is_generic:
            continue
        moved: dict[Value, Value] = {}
        for op in body:
            if registry.is_function(op.op_type) and (signature := registry.find(op.op_type)):
                moved |= _type_call(op, signature)
        body.rewire(moved, {})


def _type_call(op: Operation, signature: OpSignature) -> dict[Value, Value]:
    attributes = signature.with_defaults(op.attributes)
    guessed = attributes.pop(OUTPUT_NAMES, None)
    try:
        dtypes, names = signature.output_dtypes(attributes), signature.output_names(attributes)
    except SignatureError:
        return {}  # The verifier reports it.
    if guessed is None and [value.dtype for value in op.results] == dtypes:
        return {}
    op.attributes, op.result_types = attributes, tuple(dtype.tensor for dtype in dtypes)
    ports: dict[object, list[int]] = defaultdict(list)
    for port, name in reversed(list(enumerate(names))):
        ports[name].append(port)
    listed = enumerate(guessed) if isinstance(guessed, tuple) else ()
    return {Value(op, old): Value(op, ports[name].pop() if ports[name] else len(names)) for old, name in listed}
