"""What surrounds a graph in a SavedModel or a MetaGraphDef, as immutable data.

Each part keeps the message that it was read from as `stored`, and the writer lays the part's fields over that. So a
field that has no place here, or that a later TensorFlow adds, is never lost.

A part says in one place, its `mapped` method, which of its fields are names. Listing and rewriting both go through it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple, Self, TypeAlias

import attrs

from irdump.errors import quote
from irdump.ir.types import TensorType

Use: TypeAlias = Literal["fed", "needed", "constant", "function", "noted", "noted function"]
"""What a loader or a client does with a name.

- `fed`: it feeds the tensor, so nothing can be assumed of the value.
- `needed`: it looks the node or tensor up, and may run it.
- `constant`: it takes the `value` attribute of the node.
- `function`: it looks the function up in the library.
- `noted`, `noted function`: nothing, while it loads and serves the model.
"""

INIT_SIGNATURE = "__saved_model_init_op"
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
ASSETS_COLLECTION = "saved_model_assets"


class Holder(NamedTuple):
    """The part of a model that holds a name."""

    kind: Literal["signature", "saver", "asset", "collection", "object graph", "function alias"]
    key: str = ""
    """Of the signature or the collection, or the asset's file name."""

    def __str__(self) -> str:
        return f"{self.kind} {quote(self.key)}" if self.key else self.kind


class Reference(NamedTuple):
    """A name of a node, a tensor or a function, as a model holds it."""

    name: str
    use: Use
    holder: Holder
    role: str = ""
    """In a signature, the key of the input or output."""
    function: str = ""
    """The function that the tensor is in, or "" for the graph."""

    @property
    def is_function(self) -> bool:
        return self.use in ("function", "noted function")

    @property
    def is_required(self) -> bool:
        """Whether a loader or a request fails without it."""
        return self.use not in ("noted", "noted function")


@attrs.frozen
class _Mapper:
    """Passes each name of one holder through `rewrite`. An empty field names nothing."""

    rewrite: Callable[[Reference], str]
    holder: Holder

    def __call__(self, name: str, use: Use = "needed", *, role: str = "", function: str = "") -> str:
        return name and self.rewrite(Reference(name, use, self.holder, role, function))

    def each(self, names: Iterable[str], use: Use = "needed") -> tuple[str, ...]:
        return tuple([self(name, use) for name in names])


@attrs.frozen
class _Part:
    stored: bytes = attrs.field(default=b"", kw_only=True, eq=False, repr=False)


class SignatureTensor(NamedTuple):
    """An input or output of a model's signature."""

    tensor: str
    """Such as `serving_default_x:0`."""
    type: TensorType


@attrs.frozen
class ModelSignature(_Part):
    """A `SignatureDef`. Each part of a sparse or composite tensor has an entry, as `key/part`."""

    inputs: Mapping[str, SignatureTensor]
    outputs: Mapping[str, SignatureTensor]
    method: str = attrs.field(default="", kw_only=True)
    """Such as `tensorflow/serving/predict`. For reading: the writer takes it from `stored`."""

    def mapped(self, name: _Mapper) -> Self:
        def endpoints(ends: Mapping[str, SignatureTensor], use: Use) -> dict[str, SignatureTensor]:
            return {key: SignatureTensor(name(end.tensor, use, role=key), end.type) for key, end in ends.items()}

        return attrs.evolve(self, inputs=endpoints(self.inputs, "fed"), outputs=endpoints(self.outputs, "needed"))


@attrs.frozen
class Saver(_Part):
    """A `SaverDef`: the nodes that write and read the checkpoint."""

    filename_tensor: str
    save_tensor: str
    restore_op: str

    def mapped(self, name: _Mapper) -> Self:
        return attrs.evolve(
            self,
            filename_tensor=name(self.filename_tensor, "fed"),
            save_tensor=name(self.save_tensor, "noted"),
            restore_op=name(self.restore_op),
        )


@attrs.frozen
class Asset(_Part):
    """An `AssetFileDef`: a file in the `assets` folder, and the tensor to which the loader feeds its path."""

    filename: str
    tensor: str

    def mapped(self, name: _Mapper) -> Self:
        return attrs.evolve(self, tensor=name(self.tensor, "fed"))


@attrs.frozen
class Variable(_Part):
    """A `VariableDef`, from which Python makes a `tf.Variable` again."""

    handle: str
    initializer: str
    initial_value: str
    snapshot: str

    def mapped(self, name: _Mapper) -> Self:
        return attrs.evolve(
            self,
            handle=name(self.handle),
            initializer=name(self.initializer),
            initial_value=name(self.initial_value),
            snapshot=name(self.snapshot),
        )


@attrs.frozen
class QueueRunner(_Part):
    """A `QueueRunnerDef`."""

    queue: str
    enqueue_ops: tuple[str, ...]
    close_op: str
    cancel_op: str

    def mapped(self, name: _Mapper) -> Self:
        return attrs.evolve(
            self,
            queue=name(self.queue),
            enqueue_ops=name.each(self.enqueue_ops),
            close_op=name(self.close_op),
            cancel_op=name(self.cancel_op),
        )


@attrs.frozen
class ControlFlowContext(_Part):
    """A `CondContextDef` or a `WhileContextDef`: the tensors of one v1 branch or loop."""

    is_loop: bool
    steering: Mapping[str, tuple[str, ...]]
    """Its predicate, pivots, Enters and Exits, by the fields that name them."""
    values: tuple[str, ...]
    external_values: Mapping[str, str]
    """For each tensor from outside, the one that stands for it inside."""
    nested: tuple[ControlFlowContext, ...]

    def mapped(self, name: _Mapper) -> Self:
        external = self.external_values
        return attrs.evolve(
            self,
            steering={field: name.each(tensors) for field, tensors in self.steering.items()},
            values=tuple([name(value, "noted" if value in external else "needed") for value in self.values]),
            external_values={name(outer, "noted"): name(inner) for outer, inner in external.items()},
            nested=tuple([context.mapped(name) for context in self.nested]),
        )


@attrs.frozen
class Element:
    """A node or a tensor that is itself in a collection."""

    name: str

    def mapped(self, name: _Mapper) -> Self:
        return attrs.evolve(self, name=name(self.name))


@attrs.frozen
class Unreadable(_Part):
    """An item of a collection that is not the message that the collection's key calls for."""

    message: str
    """Such as `VariableDef`."""

    def mapped(self, name: _Mapper) -> Self:
        return self


Item: TypeAlias = Element | Variable | Asset | Saver | QueueRunner | ControlFlowContext | Unreadable


@attrs.frozen
class Collection(_Part):
    """A `CollectionDef`. One of plain numbers or strings names nothing, and has its contents in `stored` alone."""

    items: tuple[Item, ...]

    def mapped(self, name: _Mapper) -> Self:
        return attrs.evolve(self, items=tuple([item.mapped(name) for item in self.items]))


@attrs.frozen
class SavedObject(_Part):
    """An object that `tf.saved_model.load` makes again."""

    kind: str
    """Such as `variable`, `constant` or `function`."""
    functions: tuple[str, ...] = ()
    """Those that it calls, or for a captured tensor the one that holds it."""
    tensor: str = ""
    """The node of a captured constant, or a captured tensor."""
    # The rest is for reading: the writer takes it from `stored`.
    children: Mapping[str, int] = attrs.field(factory=dict, kw_only=True)
    name: str = attrs.field(default="", kw_only=True)
    type: TensorType | None = attrs.field(default=None, kw_only=True)
    """With `name`, of a variable."""
    asset: int | None = attrs.field(default=None, kw_only=True)
    """Of an asset, its position in `asset_file_def`."""
    has_slots: bool = attrs.field(default=False, kw_only=True)
    """Whether it is an optimiser that keeps slot variables."""

    def mapped(self, name: _Mapper) -> Self:
        if self.kind == "constant":
            return attrs.evolve(self, tensor=name(self.tensor, "constant"))
        if not self.functions:
            return self
        tensor = name(self.tensor, function=self.functions[0])
        return attrs.evolve(self, tensor=tensor, functions=name.each(self.functions, "function"))


@attrs.frozen
class ObjectGraph(_Part):
    """A `SavedObjectGraph`. Objects refer to each other by position, so none may be moved or dropped."""

    objects: tuple[SavedObject, ...]
    described_functions: tuple[str, ...]
    """Those for which it holds captures and Python signatures, in the order of `stored`."""
    captures: tuple[tuple[int, ...], ...] = ()
    """For each of those, the objects that are its last arguments. For reading: the writer takes them from `stored`."""

    def mapped(self, name: _Mapper) -> Self:
        return attrs.evolve(
            self,
            objects=tuple([one.mapped(name) for one in self.objects]),
            described_functions=name.each(self.described_functions, "function"),
        )


@attrs.frozen(kw_only=True)
class Model(_Part):
    """A meta graph, but for its graph."""

    tags: tuple[str, ...] = ()
    tensorflow_version: str = ""
    signatures: Mapping[str, ModelSignature] = attrs.Factory(dict)
    saver: Saver | None = None
    asset_files: tuple[Asset, ...] = ()
    """Those of `asset_file_def`. Ask `assets` for the ones that count."""
    collections: Mapping[str, Collection] = attrs.Factory(dict)
    object_graph: ObjectGraph | None = None
    function_aliases: Mapping[str, str] = attrs.Factory(dict)
    is_kept_whole: bool = False
    """Whether it will be written with its graph, so that passes must leave what its loaders need."""

    @property
    def callable_signatures(self) -> dict[str, ModelSignature]:
        """Without `__saved_model_init_op` and its like, which are for the loader."""
        return {key: found for key, found in self.signatures.items() if not key.startswith("__saved_model")}

    @property
    def assets(self) -> tuple[Asset, ...]:
        """As TensorFlow's loaders find them: the collection counts only if `asset_file_def` is empty."""
        return self.asset_files or tuple(item for item in self.items(ASSETS_COLLECTION) if isinstance(item, Asset))

    @property
    def init_op(self) -> str:
        """The node that a loader runs after it has restored the variables, or ""."""
        if INIT_SIGNATURE in self.signatures:
            return next((end.tensor for end in self.signatures[INIT_SIGNATURE].outputs.values()), "")
        return next(
            (item.name for key in INIT_COLLECTIONS for item in self.items(key) if isinstance(item, Element)), ""
        )

    def items(self, collection: str) -> tuple[Item, ...]:
        return self.collections[collection].items if collection in self.collections else ()

    def references(self) -> list[Reference]:
        """Every name that it holds, with repeats."""
        found: list[Reference] = []
        self.rewritten(_collecting_into(found))
        return found

    def rewritten(self, rewrite: Callable[[Reference], str]) -> Model:
        """With every name replaced by what `rewrite` gives for it."""

        def mapper(*holder: str) -> _Mapper:
            return _Mapper(rewrite, Holder(*holder))  # type: ignore[arg-type]

        alias = mapper("function alias")
        return attrs.evolve(
            self,
            signatures={key: one.mapped(mapper("signature", key)) for key, one in self.signatures.items()},
            saver=self.saver and self.saver.mapped(mapper("saver")),
            asset_files=tuple([asset.mapped(mapper("asset", asset.filename)) for asset in self.asset_files]),
            collections={key: one.mapped(mapper("collection", key)) for key, one in self.collections.items()},
            object_graph=self.object_graph and self.object_graph.mapped(mapper("object graph")),
            function_aliases={alias(name, "noted function"): other for name, other in self.function_aliases.items()},
        )

    def copy(self) -> Model:
        """One that shares no mapping with this, since nothing stops a caller from changing those."""
        model = self.rewritten(lambda reference: reference.name)
        if not model.object_graph:
            return model
        objects = tuple([attrs.evolve(one, children=dict(one.children)) for one in model.object_graph.objects])
        return attrs.evolve(model, object_graph=attrs.evolve(model.object_graph, objects=objects))

    def without(self, lost: Iterable[Reference]) -> Model:
        """Without each signature, saver, asset, collection item or object graph that holds one of these names.

        The objects go with the saver too, since they could not be loaded without it. They also go with a signature,
        unless the model is kept whole: the pass manager then takes that signature out of them.
        """
        gone = set(lost)
        holders = {reference.holder for reference in gone}
        kinds = {holder.kind for holder in holders}

        def is_whole(key: str, item: Item) -> bool:
            found: list[Reference] = []
            item.mapped(_Mapper(_collecting_into(found), Holder("collection", key)))
            return gone.isdisjoint(found)

        under_objects = {"object graph", "saver"} if self.is_kept_whole else {"object graph", "saver", "signature"}
        collections = dict(self.collections)
        for key in (holder.key for holder in holders if holder.kind == "collection"):
            items = tuple([item for item in collections[key].items if is_whole(key, item)])
            collections[key] = attrs.evolve(collections[key], items=items)
            if not items:
                del collections[key]
        return attrs.evolve(
            self,
            signatures={key: one for key, one in self.signatures.items() if Holder("signature", key) not in holders},
            saver=None if "saver" in kinds else self.saver,
            asset_files=tuple([asset for asset in self.asset_files if Holder("asset", asset.filename) not in holders]),
            collections=collections,
            object_graph=self.object_graph if kinds.isdisjoint(under_objects) else None,
        )


def _collecting_into(found: list[Reference]) -> Callable[[Reference], str]:
    def collect(reference: Reference) -> str:
        found.append(reference)
        return reference.name

    return collect
