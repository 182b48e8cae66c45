"""A module: one graph, its functions, and what came with them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from irdump.ir.attributes import NO_ATTRIBUTES, Attributes, Versions
from irdump.ir.diagnostics import Diagnostic
from irdump.ir.import_facts import ImportFacts, rekeyed
from irdump.ir.locations import Location
from irdump.ir.operations import Operation, Region
from irdump.ir.types import TensorType


@attrs.define(eq=False, repr=False, kw_only=True)
class Graph(Region):
    """The nodes at the top level."""

    versions: Versions = attrs.Factory(Versions)
    attributes: Attributes = NO_ATTRIBUTES
    location: Location = None


@attrs.frozen
class Result:
    """A data result in a function's signature."""

    name: str
    type: TensorType
    attributes: Attributes = NO_ATTRIBUTES


@attrs.define(eq=False, repr=False, kw_only=True)
class Function(Region):
    """A function of the library. Its terminator returns one input a result, and one control a control output."""

    name: str
    results: list[Result] = attrs.Factory(list)
    control_outputs: list[str] = attrs.Factory(list)
    attributes: Attributes = NO_ATTRIBUTES
    """As in the text: the FunctionDef's own behind `tf.`, then `is_stateful`, `gradient` and the like."""
    is_generic: bool = False
    """Whether its types depend on its attributes. All its values are then `OPAQUE`."""
    location: Location = None
    line: int = 0
    source_order: Sequence[Operation] = ()
    """For an imported generic function, the order in which its operations were made, before any moved up."""
    unprinted: bytes = b""
    """A serialised OpDef with the fields of its signature that the text has no place for."""

    def __repr__(self) -> str:
        return f"<Function {self.name!r}>"


class Endpoint(NamedTuple):
    """An input or output of a model's signature."""

    tensor: str
    """Such as `serving_default_x:0`."""
    type: TensorType


class ModelSignature(NamedTuple):
    """A SavedModel's `SignatureDef`. Each part of a sparse or composite tensor is an endpoint, as `key/part`."""

    inputs: Mapping[str, Endpoint]
    outputs: Mapping[str, Endpoint]


@attrs.frozen
class OpSources:
    """Where the signatures of a module's ops come from. The lists are serialised `OpList`s."""

    model: bytes = b""
    """The model's own `stripped_op_list`."""
    given: bytes = b""
    builtin: bool = True
    """False to know the `given` ops alone, as another runtime would."""


@attrs.define(kw_only=True)
class Origin:
    """What a module's file held beside the graph, and what the text has no place for."""

    file: str = ""
    format: str = ""
    """In words, such as `SavedModel (binary)`."""
    tags: tuple[str, ...] = ()
    tensorflow_version: str = ""
    signatures: Mapping[str, ModelSignature] = attrs.Factory(dict)
    warnings: tuple[Diagnostic, ...] = ()
    """About the file as a whole, so that no edit of the module changes them."""
    debug_info: bytes = b""
    """A serialised `GraphDebugInfo`: the one given, else the embedded one or the one beside a SavedModel."""
    unprinted: bytes = b""
    """A serialised GraphDef with the fields that the text has no place for."""
    node_debug_info: dict[Operation, bytes] = attrs.Factory(dict)
    """The `experimental_debug_info` of each node whose location does not give it back."""
    whole_output_inputs: dict[Operation, Sequence[str]] = attrs.Factory(dict)
    """The inputs of each node that has one spelled `node:output`: all of a list, where the IR shows its first."""

    @property
    def is_model(self) -> bool:
        """Whether it is a SavedModel or a MetaGraphDef, which TensorFlow loads as a whole."""
        return self.format.startswith(("SavedModel", "MetaGraphDef"))

    @property
    def callable_signatures(self) -> dict[str, ModelSignature]:
        """Without `__saved_model_init_op` and its like, which are for the loader."""
        return {key: found for key, found in self.signatures.items() if not key.startswith("__saved_model")}


@attrs.define(eq=False, repr=False)
class Module:
    """A graph with its function library. It may be broken: `irdump.verify` tells."""

    graph: Graph | None = None
    functions: list[Function] = attrs.Factory(list)
    op_sources: OpSources = attrs.field(default=OpSources(), kw_only=True)
    origin: Origin = attrs.field(factory=Origin, kw_only=True)
    import_facts: ImportFacts = attrs.field(factory=ImportFacts, kw_only=True)
    # Only hand-written text sets the rest.
    name: str = attrs.field(default="", kw_only=True)
    attributes: Attributes = attrs.field(default=NO_ATTRIBUTES, kw_only=True)
    location: Location = attrs.field(default=None, kw_only=True)
    graph_position: int = attrs.field(default=0, kw_only=True)
    """How many functions come before the graph."""

    @property
    def signatures(self) -> Mapping[str, ModelSignature]:
        """Those of its model, if it has one."""
        return self.origin.signatures

    def bodies(self) -> list[Graph | Function]:
        """The graph and the functions, in the order of the text."""
        graph = [self.graph] if self.graph else []
        return [*self.functions[: self.graph_position], *graph, *self.functions[self.graph_position :]]

    def functions_by_name(self) -> dict[str, Function]:
        """Of functions that share a name, the first counts."""
        return {function.name: function for function in reversed(self.functions)}

    def copy(self) -> Module:
        """A module that can be edited without touching this one."""
        operations: dict[Operation, Operation] = {}
        graph = None
        if self.graph:
            graph = attrs.evolve(self.graph)
            operations |= self.graph.clone_into(graph)
        functions = {
            old: attrs.evolve(old, results=[*old.results], control_outputs=[*old.control_outputs])
            for old in self.functions
        }
        for old, new in functions.items():
            operations |= old.clone_into(new)
            new.source_order = [operations[op] for op in old.source_order if op in operations]

        origin = attrs.evolve(
            self.origin,
            node_debug_info=rekeyed(self.origin.node_debug_info, operations),
            whole_output_inputs=rekeyed(self.origin.whole_output_inputs, operations),
        )
        facts = self.import_facts.moved(operations, functions)
        return attrs.evolve(self, graph=graph, functions=list(functions.values()), origin=origin, import_facts=facts)

    def __repr__(self) -> str:
        nodes = len(self.graph.operations) if self.graph else 0
        return f"<Module of {nodes:,} nodes and {len(self.functions):,} functions>"

    def __str__(self) -> str:
        from irdump.text.printing.printer import to_text

        return to_text(self)

    def _repr_html_(self) -> str:
        from irdump.text.highlight import notebook_html

        return notebook_html(self)
