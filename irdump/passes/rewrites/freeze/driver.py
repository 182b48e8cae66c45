"""Turns a model into one graph that needs no checkpoint.

1. The outputs, the restore and the init op are inlined side by side, and `loading` finds each variable's value in them.
2. All of the loading goes, but for the `initializers` of tables and the like.
3. In rounds, the `variables` that nothing writes become constants, and the conditions that they decide are folded.
4. The `weights` are read.
"""

from __future__ import annotations

import attrs

from irdump.analysis.effects import Effects
from irdump.analysis.resources.handles import Handles
from irdump.analysis.storage import storage_of
from irdump.analysis.uses import needed_by
from irdump.errors import UsageError, quote
from irdump.ir import OPAQUE, Graph, Module, Operation, Value
from irdump.ir.model import INIT_SIGNATURE, Model, ModelSignature, SignatureTensor
from irdump.passes.interface import Endpoints, RefusalError
from irdump.passes.rewrites.clear_devices import clear_devices
from irdump.passes.rewrites.fold_conditions.driver import fold_conditions
from irdump.passes.rewrites.freeze.controls import drop_idle_controls
from irdump.passes.rewrites.freeze.initializers import add_init_op, prepare_initializers, refuse_unfilled_tables
from irdump.passes.rewrites.freeze.loading import Loading
from irdump.passes.rewrites.freeze.seeds import drop_unused_draws
from irdump.passes.rewrites.freeze.variables import Freezer
from irdump.passes.rewrites.freeze.weights import Weights
from irdump.passes.rewrites.inline.splicing import inline
from irdump.passes.rewrites.prune import prune
from irdump.passes.rewrites.remove_dead_functions import remove_dead_functions
from irdump.passes.rewrites.remove_identities import remove_identities
from irdump.tfg import dialect
from irdump.tfg.names import parse_input

_SERVING_SIGNATURE = "serving_default"


def serving_signature(module: Module) -> str:
    """The key of the signature to freeze if the user names none."""
    offered = list(module.model.callable_signatures if module.model else ())
    if _SERVING_SIGNATURE in offered:
        return _SERVING_SIGNATURE
    if len(offered) == 1:
        return offered[0]
    if offered:
        raise UsageError(
            f"name the signature to freeze with --signature; the model has {', '.join(map(quote, offered))}"
        )
    raise UsageError("there is no signature to freeze, so name the outputs with --fetch; irdump info suggests some")


def freeze(module: Module, endpoints: Endpoints, *, keep_devices: bool = False) -> bool:
    """Make the variables constants, and keep only what the outputs need."""
    graph = module.graph
    if not graph:
        raise RefusalError("there are only functions, and no graph to freeze")
    if not endpoints.wanted_nodes:
        endpoints = endpoints.with_signature(module, serving_signature(module))
    before = _contents(module)
    original_names = [op.name for op in graph]
    weights = Weights(module)
    loading = Loading(module, graph, weights)
    model, module.model = module.model, None
    module.origin.unprinted = attrs.evolve(module.origin.unprinted, registered_gradients=())

    # Loading gets none of the feeds, so nothing is cut off at them yet.
    targets = *endpoints.targets, *endpoints.feeds, *loading.restore, *loading.init
    everything = attrs.evolve(endpoints, feeds=(), targets=targets)
    _simplify(module, everything, [*endpoints.feeds, *loading.loader_feeds])
    serving = _needed(graph, endpoints)
    loading.follow(serving)
    initializers = prepare_initializers(module, graph, serving, loading)
    for op in graph:  # Until a variable is frozen, this keeps the nodes that compute its value.
        if op.op_type in dialect.VARIABLE_OPS and isinstance(value := loading.values.get(storage_of(op)), Operation):
            op.controls = [*op.controls, value]

    kept = attrs.evolve(endpoints, targets=(*endpoints.targets, *(op.name for op in initializers)))
    freezer = Freezer(module, loading.values, weights)
    _drop_dead(module, kept)
    loading.ask_for_restored()
    weights.read_small()
    while (handles := Handles(module)).variables:
        if not (freezer.answer_tests(handles) or drop_unused_draws(handles, kept.wanted_nodes)):
            freezer.freeze(handles, kept.wanted_nodes)
        weights.read_small()
        _simplify(module, kept, loading.loader_feeds)
    refuse_unfilled_tables(handles)
    assets = {parse_input(asset.tensor).node for asset in model.assets} if model else set()
    freezer.refuse_unfixed_values(graph, endpoints.fed_nodes, assets)
    _refuse_leftovers(module, loading)

    init_op = add_init_op(graph, [op.name for op in initializers])
    kept = attrs.evolve(endpoints, targets=(*endpoints.targets, *filter(None, [init_op])))
    drop_idle_controls(graph, Effects(module), endpoints.fed_nodes | assets)
    named = attrs.evolve(kept, feeds=(*kept.feeds, *assets), targets=(*kept.targets, *original_names))
    remove_identities(module, named, functions=False)
    _drop_dead(module, kept)
    if not keep_devices:
        clear_devices(module, kept)
    weights.read_rest()
    module.model = _remaining_model(model, graph, endpoints, init_op)
    module.origin.checkpoint = ""
    module.origin.assets = module.origin.assets if module.model and module.model.assets else ""
    return _contents(module) != before


def _contents(module: Module) -> list[object]:
    """All that freezing may change in the graph and the functions."""
    nodes = (op for body in module.bodies() for op in body)
    return [(op, op.op_type, tuple(op.inputs), tuple(op.controls), op.attributes, op.device) for op in nodes]


def _needed(graph: Graph, endpoints: Endpoints) -> set[Operation]:
    nodes = {op.name: op for op in graph}
    fed = {Value(nodes[name.node], name.port) for name in map(parse_input, endpoints.feeds) if name.node in nodes}
    fetched = {Value(nodes[name.node], name.port) for name in map(parse_input, endpoints.fetches)} - fed
    targets = [nodes[parse_input(name).node] for name in endpoints.targets]
    return needed_by([*targets, *(value.op for value in fetched)], fed)


def _drop_dead(module: Module, endpoints: Endpoints) -> None:
    prune(module, endpoints)
    remove_dead_functions(module, endpoints)


def _simplify(module: Module, endpoints: Endpoints, also_fed: list[str]) -> None:
    """Inline and fold conditions, for as long as one makes work for the other. `also_fed` are not cut off."""
    protected = attrs.evolve(endpoints, feeds=(*endpoints.feeds, *also_fed))
    is_folded = True
    while is_folded:
        _drop_dead(module, endpoints)
        is_inlined = inline(module, protected)
        is_folded = fold_conditions(module, protected)
    if is_inlined:
        _drop_dead(module, endpoints)


def _refuse_leftovers(module: Module, loading: Loading) -> None:
    for op in (op for body in module.bodies() for op in body):
        if op.op_type == "_VarHandlesOp":
            raise RefusalError(f"{op.label} is a {op.op_type}, which an optimiser made", op, help="freeze the original")
        if op.op_type in dialect.RESTORE_OPS and op in loading.restore_ops:
            raise RefusalError(f"{op.label} restores tensors whose keys or whose checkpoint are not known", op)


def _remaining_model(model: Model | None, graph: Graph, endpoints: Endpoints, init_op: str) -> Model | None:
    """The signatures that were frozen, the init op and the assets."""
    if not (model or init_op):
        return None
    model = model or Model()
    fetched, nodes = set(map(parse_input, endpoints.fetches)), {op.name for op in graph}
    signatures = {
        key: signature
        for key, signature in model.callable_signatures.items()
        if fetched.issuperset(parse_input(end.tensor) for end in signature.outputs.values())
        and nodes.issuperset(parse_input(end.tensor).node for end in signature.inputs.values())
    }
    if init_op:
        signatures[INIT_SIGNATURE] = ModelSignature({}, {INIT_SIGNATURE: SignatureTensor(init_op, OPAQUE)})
    assets = tuple(asset for asset in model.assets if parse_input(asset.tensor).node in nodes)
    return attrs.evolve(
        model,
        signatures=signatures,
        asset_files=assets,
        saver=None,
        collections={},
        object_graph=None,
        function_aliases={},
    )
