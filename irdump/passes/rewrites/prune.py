"""Keeps the feeds, and what the fetches and targets need once those are fed.

A fed node that need not run loses its inputs. A loop is kept with all its Exits, and a fetched Exit moves behind an
Identity, since functionalization needs both. Colocation does not keep a node, and is dropped with it.

A model that is kept whole also keeps what its loaders run, and each signature that needs no more than is left.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import attrs

from irdump.analysis.effects import Effects
from irdump.analysis.frames import Frames
from irdump.analysis.model_runs import ModelRuns
from irdump.analysis.references import drop_dangling
from irdump.errors import UsageError, quote
from irdump.ir import OPAQUE, Attributes, Graph, Module, Operation, Shape, Value
from irdump.ir.dims import proto_dims
from irdump.ir.types import FLOAT32
from irdump.passes.interface import Endpoints, RefusalError
from irdump.tfg.colocation import drop_stale_colocation
from irdump.tfg.dialect import EXIT_OPS, OUTPUT_SHAPES, TRANSFER_OPS
from irdump.tfg.names import UniqueNames, parse_input


def prune(module: Module, endpoints: Endpoints) -> bool:
    """Keep only what the fetches and targets need, given the feeds."""
    graph = module.graph
    if not graph or not endpoints.wanted_nodes:
        raise UsageError("prune needs to know what to keep: name a fetch, a target or a SavedModel's signature")
    for op in graph:
        if op.op_type in TRANSFER_OPS:
            cause = f"{op.label} is a {op.op_type}, whose partner in another partition would wait for ever"
            raise RefusalError(cause, op, help="prune the graph as it was before partitioning")
    nodes = {op.name: op for op in graph}

    def values(names: Iterable[str]) -> set[Value]:
        return {Value(nodes[name.node], name.port) for name in map(parse_input, names)}

    frames, signatures = Frames(graph), len(module.signatures)
    fetched, targets = values(endpoints.fetches), {value.op for value in values(endpoints.targets)}
    fed = values(endpoints.feeds)
    fed_nodes = {value.op for value in fed}
    for op in fed_nodes:
        if frame := frames.of_results(op):
            raise RefusalError(f"{op.label} cannot be fed, because it is inside the loop {quote(frame.name)}", op)
    roots = targets | _irreplaceable(graph, fed, Effects(module)) | {value.op for value in fetched - fed}
    running = _running(roots, fed, frames)
    if module.model and module.model.is_kept_whole:
        fed |= _keep_model_loadable(module, endpoints, running, frames)
        running |= _running(_irreplaceable(graph, fed, Effects(module)), fed, frames)
        fed_nodes = {value.op for value in fed}

    count = len(graph.operations)
    graph.operations = [op for op in graph if op in running or op in fed_nodes]
    changed = len(graph.operations) < count or len(module.signatures) < signatures
    wanted = targets | {value.op for value in fetched}
    names = UniqueNames(nodes)
    fed_ports: dict[Operation, set[int]] = defaultdict(set)
    for value in fed:
        fed_ports[value.op].add(value.port)
    added: dict[Operation, list[Operation]] = {}
    for op in graph:
        if op not in running and (op.inputs or op.controls or op.op_type not in ("Placeholder", "Const")):
            added[op] = _cut(op, fed_ports[op], names)
        elif op in wanted and op.op_type in EXIT_OPS:
            added[op] = [_move_behind_identity(op, names)]
    if added:
        graph.operations = [new for op in graph for new in (*added.get(op, ()), op)]
    drop_dangling(module)
    return drop_stale_colocation(graph) or changed or bool(added)


def _keep_model_loadable(module: Module, endpoints: Endpoints, running: set[Operation], frames: Frames) -> set[Value]:
    """Add to `running` what the model's own runs need, and drop the other signatures. Returns what those runs feed."""
    assert module.model, "the caller has checked"
    runs = ModelRuns(module)
    running |= _running(runs.of_loaders(), set(), frames)
    for run in runs.of_signatures_within(endpoints.feeds, endpoints.fetches):
        running |= _running(run.roots, run.fed, frames)
    running |= _running(runs.of_variables(running), set(), frames)
    kept = {key: run for key, run in runs.of_signatures().items() if _running(run.roots, run.fed, frames) <= running}
    module.model = attrs.evolve(module.model, signatures={key: module.signatures[key] for key in kept})
    fed = {value for run in kept.values() for value in run.fed}
    for op in (value.op for value in fed if value.op.op_type == "PlaceholderWithDefault"):
        if all(source.op_type == "Const" and not source.controls for source in op.sources()):
            running.update([op, *op.sources()])  # A client may still leave it out.
    return fed


def _irreplaceable(graph: Graph, fed: set[Value], effects: Effects) -> set[Operation]:
    """The fed nodes for which no Placeholder can stand: their type is not known, or a user needs a ref."""
    found = {value.op for value in fed if value.type == OPAQUE}
    refs = set(filter(effects.is_ref, fed))
    for op in graph if refs else ():
        for position, value in enumerate(op.inputs):
            if value in refs and effects.needs_ref(op, position):
                found.add(value.op)
    return found


def _running(roots: set[Operation], fed: set[Value], frames: Frames) -> set[Operation]:
    exits = {loop: [op for op in loop.operations if op.op_type in EXIT_OPS] for loop in frames.loops}
    running, pending = set(roots), list(roots)
    while pending:
        op = pending.pop()
        sources = [value.op for value in op.inputs if value not in fed]
        sources += op.controls
        if exits and (loop := frames.of(op)):
            sources += [end for end in exits.pop(loop, ()) if Value(end) not in fed]
        for source in sources:
            if source not in running:
                running.add(source)
                pending.append(source)
    return running


def _cut(op: Operation, fed_ports: set[int], names: UniqueNames) -> list[Operation]:
    """Turn a fed node into one that needs nothing else in the graph. Returns the nodes to add for that."""
    op.controls = ()
    if op.op_type == "Const":
        return []
    if fed_ports == {0}:
        op.attributes = _placeholder_attributes(Value(op))
        op.op_type, op.inputs, op.result_types = "Placeholder", (), op.result_types[:1]
        return []
    # A Placeholder has one result, and `node:1` has to stay the name of the feed.
    op.result_types = tuple(FLOAT32.tensor if unused == OPAQUE else unused for unused in op.result_types)
    parts = [
        Operation(
            "Placeholder",
            names.claim(f"{op.name}/result_{value.port}"),
            result_types=(value.type,),
            attributes=_placeholder_attributes(value),
        )
        for value in op.results
    ]
    op.op_type, op.inputs = "IdentityN", [Value(part) for part in parts]
    op.attributes = {"T": tuple(value.dtype for value in op.results)}
    return parts


def _placeholder_attributes(value: Value) -> Attributes:
    op = value.op
    recorded = op.attributes.get(OUTPUT_SHAPES)
    shape = recorded[value.port] if isinstance(recorded, tuple) and value.port < len(recorded) else None
    if op.op_type.startswith("Placeholder"):
        shape = op.attributes.get("shape")
    if not isinstance(shape, Shape):
        shape = Shape(proto_dims(value.type.shape))
    return {"dtype": value.dtype.base, "shape": shape}


def _move_behind_identity(op: Operation, names: UniqueNames) -> Operation:
    """Returns the new Exit. Its users, and its name, stay with `op`."""
    moved = attrs.evolve(op, name=names.claim(f"{op.name}/tfrt_renamed"))
    op.op_type, op.inputs, op.controls = op.op_type.replace("Exit", "Identity"), [Value(moved)], ()
    return moved
