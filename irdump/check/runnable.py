"""A module as a session can run it, whatever format it came in, with look-ups of its tensors and nodes."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable

from irdump.analysis.calls import nodes_running
from irdump.analysis.interface import likely_outputs
from irdump.analysis.uses import depending_on
from irdump.check.runnable_form import graph_calling_the_function, make_runnable
from irdump.errors import UsageError, printable, quote
from irdump.ir import Module, Operation, Shape, Value
from irdump.ir.dims import known_dims
from irdump.ir.model import ModelSignature, SignatureTensor
from irdump.ir.types import Dims
from irdump.tfg.dialect import OUTPUT_SHAPES, PLACEHOLDER_OPS, RETURN_OPS
from irdump.tfg.names import UniqueNames, parse_input
from irdump.tfg.outlining import without_regions
from irdump.tfg.placeholders import placeholder_shape
from irdump.tfg.registry import GRAPH_DEF_VERSION

NO_SIGNATURE = ModelSignature({}, {})

_DEFAULT_SIGNATURE = "serving_default"


def pick_signature(module: Module, name: str | None) -> ModelSignature | None:
    """The signature called `name`, or else the default or only one. None if the module is no such model."""
    offered = module.model.callable_signatures if module.model else {}
    if name and offered and name not in offered:
        listed = ", ".join(map(quote, offered))
        raise UsageError(f"{printable(module.origin.file)} has no signature {quote(name)}; it has {listed}")
    only = next(iter(offered)) if len(offered) == 1 else _DEFAULT_SIGNATURE
    return offered.get(name or only)


class Runnable:
    """A copy of a well-formed module. The keys of `signature`, which may be another model's, name its tensors too."""

    def __init__(self, module: Module, signature: ModelSignature = NO_SIGNATURE) -> None:
        self.file = module.origin.file
        self.signature = signature
        self.module = without_regions(module).copy()
        self.graph = self.module.graph = self.module.graph or graph_calling_the_function(self.module)
        unique = UniqueNames(op.name for op in self.graph)
        for op in self.graph:
            op.name = op.name or unique.claim(op.op_type)
        self._given_names = {op: op.name for op in self.graph}
        self.nodes = {op.name: op for op in self.graph}
        returned = [Value(op) for op in self.graph if op.op_type in RETURN_OPS]  # Each is about to become an Identity.
        self.likely_outputs = returned or list(likely_outputs(self.module, self.graph).values())
        make_runnable(self.module, self.graph)
        self._input_keys = {self.tensor(end.tensor): key for key, end in signature.inputs.items()}

    def tensor(self, name: str) -> Value | None:
        """The tensor called `node` or `node:1`."""
        node, output, port = parse_input(name)
        op = self.nodes.get(node)
        return Value(op, port) if op and not output and 0 <= port < len(op.result_types) else None

    def input(self, name: str) -> Value | None:
        """By its key in the signature, or else its own name."""
        return self._endpoint(self.signature.inputs.get(name)) or self.tensor(name)

    def output(self, name: str) -> Value | None:
        return self._endpoint(self.signature.outputs.get(name)) or self.tensor(name)

    def _endpoint(self, endpoint: SignatureTensor | None) -> Value | None:
        return self.tensor(endpoint.tensor) if endpoint else None

    def label(self, value: Value) -> str:
        """What the user calls a tensor."""
        name = self._given_names[value.op]
        return self._input_keys.get(value) or (f"{name}:{value.port}" if value.port else name)

    def declared_shape(self, value: Value) -> Dims | None:
        """What the graph itself says of a tensor that is fed."""
        op, shapes = value.op, value.op.attributes.get(OUTPUT_SHAPES)
        producer = self.graph.versions.producer or GRAPH_DEF_VERSION  # A graph without one was written by hand.
        found = [placeholder_shape(op, producer)] if op.op_type.startswith("Placeholder") else []
        recorded = shapes[value.port : value.port + 1] if isinstance(shapes, tuple) else ()
        found += [*(shape.dims for shape in recorded if isinstance(shape, Shape)), value.type.shape]
        if value in self._input_keys:
            found.append(self.signature.inputs[self._input_keys[value]].type.shape)
        return known_dims(next((dims for dims in found if dims is not None), None))

    def needed(
        self, fetches: Iterable[Value | Operation], fed: Container[Value | None]
    ) -> tuple[list[Operation], list[Value]]:
        """The nodes that a run executes, and the tensors that it must be given: placeholders, and those in `fed`."""
        operations: dict[Operation, None] = {}
        inputs: dict[Value, None] = {}
        pending: list[Value | Operation] = list(fetches)
        for source in pending:
            op = source.op if isinstance(source, Value) else source
            if source in fed or op.op_type in PLACEHOLDER_OPS:
                inputs[source if isinstance(source, Value) else Value(op)] = None
            elif op not in operations:
                operations[op] = None
                pending += [*op.inputs, *op.controls]
        return list(operations), list(inputs)

    def running(self, is_meant: Callable[[str], object]) -> set[Operation]:
        """The graph's nodes whose op is meant, or that call a function in which one is."""
        return nodes_running(self.module, self.graph, is_meant)

    def depending_on(self, is_meant: Callable[[str], object]) -> set[Operation]:
        """The nodes that cannot run unless such an op does."""
        return depending_on(self.running(is_meant), self.graph)


def session_name(value: Value) -> str:
    return f"{value.op.name}:{value.port}"
