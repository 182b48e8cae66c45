"""A module: one graph, its functions, and what came with them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from typing import TYPE_CHECKING

import attrs

from irdump.ir.attributes import Attributes, Versions
from irdump.ir.diagnostics import Diagnostic
from irdump.ir.import_facts import ImportFacts, rekeyed
from irdump.ir.operations import Operation, Region
from irdump.ir.types import TensorType

if TYPE_CHECKING:
    from irdump.ir.locations import Location
    from irdump.ir.model import Model, ModelSignature


@attrs.define(eq=False, repr=False, kw_only=True)
class Graph(Region):
    """The nodes at the top level."""

    versions: Versions = attrs.Factory(Versions)
    attributes: Attributes = attrs.Factory(dict)
    location: Location = None


@attrs.frozen
class Result:
    """A data result in a function's signature."""

    name: str
    type: TensorType
    attributes: Attributes = attrs.Factory(dict)


@attrs.define(eq=False, repr=False, kw_only=True)
class Function(Region):
    """A function of the library. Its terminator returns one input a result, and one control a control output."""

    name: str
    results: list[Result] = attrs.Factory(list)
    control_outputs: list[str] = attrs.Factory(list)
    attributes: Attributes = attrs.Factory(dict)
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


@attrs.frozen
class OpSources:
    """Where the signatures of a module's ops come from. The lists are serialised `OpList`s."""

    model: bytes = b""
    """The model's own `stripped_op_list`."""
    given: bytes = b""
    builtin: bool = True
    """False to know the `given` ops alone, as another runtime would."""
    release: str = ""
    """The release of TensorFlow whose ops are the built-in ones, such as `2.8`. "" if the user named none."""

    @property
    def is_named(self) -> bool:
        """Whether the user said which runtime it is, by its release or by its ops."""
        return bool(self.release) or not self.builtin

    @property
    def runtime_title(self) -> str:
        """For a message about a runtime that `is_named`."""
        return f"TensorFlow {self.release}" if self.builtin else "the given runtime"

    def joined(self, other: OpSources) -> OpSources:
        """With the other's ops too. Serialised lists merge by concatenation."""
        model = self.model if other.model in self.model else self.model + other.model
        given = self.given if other.given in self.given else self.given + other.given
        return attrs.evolve(self, model=model, given=given)


@attrs.frozen
class Unprinted:
    """The fields of a GraphDef that the text has no place for."""

    legacy_version: int = 0
    debug_info: bytes = b""
    """The embedded `GraphDebugInfo`, serialised."""
    gradients: tuple[tuple[str, str], ...] = ()
    """The function and the gradient, of each entry that no function can hold as its `gradient` attribute."""
    registered_gradients: tuple[tuple[str, str], ...] = ()
    """The gradient function, and the op type that it is registered under."""

    def joined(self, other: Unprinted) -> Unprinted:
        return Unprinted(
            self.legacy_version or other.legacy_version,
            self.debug_info or other.debug_info,
            tuple(dict.fromkeys(self.gradients + other.gradients)),
            tuple(dict.fromkeys(self.registered_gradients + other.registered_gradients)),
        )


@attrs.define(kw_only=True)
class Origin:
    """Where a module came from, and what its file held that the text has no place for."""

    file: str = ""
    format: str = ""
    """In words, such as `SavedModel (binary)`."""
    tag_sets: tuple[tuple[str, ...], ...] = ()
    """Of a SavedModel, the tags of each of its meta graphs, of which one was read."""
    debug_info_file: str = ""
    """The one in a model's `debug` folder, if it has one."""
    checkpoint: str = ""
    """The prefix of the checkpoint that goes with the graph, whether or not it is there. "" for a graph alone."""
    assets: str = ""
    """Likewise the folder of a SavedModel's assets."""
    notes: tuple[Diagnostic, ...] = ()
    """On the way in which the model is laid out."""
    in_place_of_saved_model: str = ""
    """What the file holds instead, such as `GraphDef`, if its folder was given as a SavedModel and is none."""
    warnings: tuple[Diagnostic, ...] = ()
    """About the file as a whole, so that no edit of the module changes them."""
    debug_info: bytes = b""
    """A serialised `GraphDebugInfo`: the one given, else the embedded one or the one beside a SavedModel."""
    unprinted: Unprinted = Unprinted()
    node_debug_info: dict[Operation, bytes] = attrs.Factory(dict)
    """The `experimental_debug_info` of each node whose location does not give it back."""
    whole_output_inputs: dict[Operation, Sequence[str]] = attrs.Factory(dict)
    """The inputs of each node that has one spelled `node:output`: all of a list, where the IR shows its first."""
    defaulted_attributes: Mapping[str, Set[str]] = attrs.Factory(dict)
    """For each op type, those that import gave to all its nodes, since the file has them on none."""
    text_fields: Sequence[str] = ()
    """Those that a text proto uses, each as `NodeDef.name`, if it was loaded for a release."""

    @property
    def kind(self) -> str:
        """Such as `SavedModel`."""
        return self.format.rpartition(" (")[0]

    @property
    def is_text(self) -> bool:
        return self.format.endswith("(text)")

    @property
    def has_other_meta_graphs(self) -> bool:
        return len(self.tag_sets) > 1

    @property
    def is_whole_saved_model(self) -> bool:
        """Whether it is a SavedModel with its folder, and so must have all that it needs."""
        return bool(self.assets)


@attrs.define(eq=False, repr=False)
class Module:
    """A graph with its function library. It may be broken: `irdump.verify` tells."""

    graph: Graph | None = None
    functions: list[Function] = attrs.Factory(list)
    op_sources: OpSources = attrs.field(default=OpSources(), kw_only=True)
    origin: Origin = attrs.field(factory=Origin, kw_only=True)
    import_facts: ImportFacts = attrs.field(factory=ImportFacts, kw_only=True)
    _model: Model | Callable[[], Model] | None = attrs.field(default=None, kw_only=True)
    # Only hand-written text sets the rest.
    name: str = attrs.field(default="", kw_only=True)
    attributes: Attributes = attrs.field(factory=dict, kw_only=True)
    location: Location = attrs.field(default=None, kw_only=True)
    graph_position: int = attrs.field(default=0, kw_only=True)
    """How many functions come before the graph."""

    @property
    def model(self) -> Model | None:
        """What surrounds the graph, if it is from a SavedModel or a MetaGraphDef. It is read when first asked for."""
        if callable(self._model):
            self._model = self._model()
        return self._model

    @model.setter
    def model(self, model: Model | Callable[[], Model] | None) -> None:
        self._model = model

    @property
    def signatures(self) -> Mapping[str, ModelSignature]:
        """Those of its model, if it has one."""
        return self.model.signatures if self.model else {}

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
        copy = attrs.evolve(self, graph=graph, functions=list(functions.values()), origin=origin, import_facts=facts)
        if self._model and not callable(self._model):  # One that is yet to be read is read anew for each module.
            copy.model = self._model.copy()
        return copy

    def __repr__(self) -> str:
        nodes = len(self.graph.operations) if self.graph else 0
        return f"<Module of {nodes:,} nodes and {len(self.functions):,} functions>"

    def __str__(self) -> str:
        from irdump.text.printing.printer import to_text

        return to_text(self)

    def _repr_html_(self) -> str:
        from irdump.text.highlight import notebook_html

        return notebook_html(self)
