"""Sums up a module: what goes in and comes out, what it is made of, and where its size is."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import attrs

from irdump.analysis.costs import Cost, Costs, serving_signature
from irdump.analysis.interface import likely_inputs, likely_outputs
from irdump.analysis.shapes import infer_shapes
from irdump.analysis.weights import Weight, constant_weight, variable_weight
from irdump.ir import Function, Module, Operation, Tensor, TensorType, Value
from irdump.ir.model import ModelSignature, SignatureTensor
from irdump.ir.operations import ARGUMENT
from irdump.summary.model_files import AssetSummary, CheckpointSummary, asset_summaries, checkpoint_summary
from irdump.tfg import dialect
from irdump.tfg.names import parse_input
from irdump.tfg.registry import Registry
from irdump.verifier.oldest_release import OldestRelease, oldest_release

_LARGEST_CONSTANTS = 5


@attrs.frozen
class Constant:
    """A constant, and the size that it would have with every element stored."""

    function: str | None
    node: str
    type: TensorType
    byte_count: int


@attrs.frozen
class TensorCount:
    """Some tensors, and the number of elements in them."""

    tensors: int
    elements: int


@attrs.frozen
class Computation:
    """What one run costs."""

    cost: Cost
    signature: str | None
    """None for the likely outputs."""
    assumes_batch_of_one: bool


@attrs.frozen(kw_only=True)
class Overview:
    """Counts are over the graph and all functions, and each mapping has its largest count first."""

    module: Module
    node_count: int
    """Of the graph alone."""
    signatures: Mapping[str, ModelSignature]
    likely: ModelSignature | None
    """A guess at the inputs and outputs, for a module that has no signatures."""
    ops: Mapping[str, int]
    custom_ops: Mapping[str, int]
    functions: Mapping[str, int]
    """The node count of each."""
    devices: Mapping[str, int]
    variables: TensorCount
    """Those whose shape is known."""
    constants: TensorCount
    """Those that could be weights: floating-point or quantized, and no scalars."""
    largest_constants: Sequence[Constant]
    computation: Computation | None
    """None if there are no outputs."""
    checkpoint: CheckpointSummary | None
    assets: Sequence[AssetSummary]
    oldest_release: OldestRelease

    @property
    def parameter_count(self) -> int:
        """A graph that has variables has their initial values among its constants, so the two are not added."""
        return (self.variables if self.variables.tensors else self.constants).elements


def overview_of(module: Module) -> Overview:
    """The module may be broken."""
    bodies = {body: [op for op in body.nodes() if _is_node(op)] for body in module.bodies()}
    nodes = [op for ops in bodies.values() for op in ops]
    ops = dict(Counter(op.op_type for op in nodes).most_common())
    registry = Registry.of(module)
    constants = [
        (body, op, value)
        for body, members in bodies.items()
        for op in members
        if op.op_type in ("Const", "HostConst") and isinstance(value := op.attributes.get("value"), Tensor)
    ]
    sizes = Counter({body.name: len(members) for body, members in bodies.items() if isinstance(body, Function)})
    signatures = module.model.callable_signatures if module.model else {}
    likely = None if signatures else _likely_signature(module)
    return Overview(
        module=module,
        node_count=len(bodies[module.graph]) if module.graph else 0,
        signatures=signatures,
        likely=likely,
        ops=ops,
        custom_ops={op: count for op, count in ops.items() if registry.is_custom(op) and op not in dialect.REGION_OPS},
        functions=dict(sizes.most_common()),
        devices=dict(Counter(op.device for op in nodes if op.device).most_common()),
        variables=_tensor_count(map(variable_weight, nodes)),
        constants=_tensor_count(constant_weight(op) for _, op, _ in constants),
        largest_constants=[
            Constant(body.name if isinstance(body, Function) else None, op.name, value.type, value.byte_count)
            for body, op, value in heapq.nlargest(_LARGEST_CONSTANTS, constants, key=lambda found: found[2].byte_count)
        ],
        computation=_computation(module, likely),
        checkpoint=checkpoint_summary(module),
        assets=asset_summaries(module),
        oldest_release=oldest_release(module),
    )


def _is_node(op: Operation) -> bool:
    return op.op_type != ARGUMENT and op.op_type not in dialect.TERMINATORS


def _tensor_count(found: Iterable[Weight | None]) -> TensorCount:
    sizes = dict(filter(None, found))
    return TensorCount(len(sizes), sum(sizes.values()))


def _computation(module: Module, likely: ModelSignature | None) -> Computation | None:
    name = serving_signature(module)
    signature = likely if name is None else module.signatures[name]
    if not signature or not signature.outputs:
        return None
    costs = Costs(module)
    if module.graph:
        nodes = {op.name: op for op in module.graph}

        def named(ends: Mapping[str, SignatureTensor]) -> set[Operation]:
            return set(filter(None, (nodes.get(parse_input(end.tensor).node) for end in ends.values())))

        cost = costs.of_outputs(module.graph, named(signature.outputs), named(signature.inputs))
    elif likely:
        cost = costs.of(module.functions[0]).whole
    else:
        return None
    return Computation(cost, name, costs.assumes_batch_of_one)


def _likely_signature(module: Module) -> ModelSignature | None:
    if graph := module.graph:
        fed, outputs = likely_inputs(graph), likely_outputs(module, graph)
    elif len(module.functions) == 1 and (terminator := module.functions[0].terminator):
        fed = module.functions[0].arguments
        outputs = dict(zip((result.name for result in module.functions[0].results), terminator.inputs, strict=False))
    else:
        return None
    shapes = infer_shapes(module)

    def endpoints(values: Mapping[str, Value]) -> dict[str, SignatureTensor]:
        return {
            name: SignatureTensor(f"{value.op.name}:{value.port}", TensorType(value.dtype, shapes.shape(value)))
            for name, value in values.items()
        }

    return ModelSignature(endpoints({op.name: Value(op) for op in fed}), endpoints(outputs))
