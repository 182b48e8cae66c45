"""The one reader of what a meta graph holds beside its graph."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable

from irdump.ir import TensorType
from irdump.ir.dims import known_dims
from irdump.ir.model import (
    Asset,
    Collection,
    ControlFlowContext,
    Element,
    Item,
    Model,
    ModelSignature,
    ObjectGraph,
    QueueRunner,
    SavedObject,
    Saver,
    SignatureTensor,
    Unreadable,
    Variable,
)
from irdump.ir.types import DTYPES, INT64, UNKNOWN_DTYPE
from irdump.model.layout import ITEM_MESSAGES, STEERING_FIELDS, TensorSlot, implied_snapshot, tensor_slots
from irdump.protos.messages import DecodeError, Message, model_class, type_name
from irdump.protos.tensors import decode_shape


def read_model(data: bytes) -> Model:
    """From a serialised MetaGraphDef that protobuf can parse, and that has no graph in it."""
    meta_graph = model_class("MetaGraphDef").FromString(data)
    info = meta_graph.meta_info_def
    return Model(
        tags=tuple(info.tags),
        tensorflow_version=info.tensorflow_version,
        signatures={entry.key: _signature(entry.value) for entry in _by_key(meta_graph.signature_def)},
        saver=_saver(meta_graph.saver_def) if meta_graph.HasField("saver_def") else None,
        asset_files=tuple(map(_asset, meta_graph.asset_file_def)),
        collections={entry.key: _collection(entry.key, entry.value) for entry in _by_key(meta_graph.collection_def)},
        object_graph=_object_graph(meta_graph.object_graph_def) if meta_graph.HasField("object_graph_def") else None,
        function_aliases={entry.key: entry.value for entry in info.function_aliases},
        stored=data,
    )


def _by_key(entries: Iterable[Message]) -> list[Message]:
    return sorted(entries, key=lambda entry: entry.key)


def endpoint_at(slot: TensorSlot) -> SignatureTensor:
    info = slot.info
    dtype = DTYPES.get(info.dtype, UNKNOWN_DTYPE)
    if slot.sparse_part:
        name = getattr(info.coo_sparse, f"{slot.sparse_part}_tensor_name")
        return SignatureTensor(name, (dtype if slot.sparse_part == "values" else INT64).tensor)
    dims = decode_shape(info.tensor_shape).dims if info.HasField("tensor_shape") else None
    return SignatureTensor(info.name, TensorType(dtype, dims and tuple(None if dim == -1 else dim for dim in dims)))


def _signature(proto: Message) -> ModelSignature:
    def endpoints(entries: Message) -> dict[str, SignatureTensor]:
        return {slot.key: endpoint_at(slot) for one in _by_key(entries) for slot in tensor_slots(one.key, one.value)}

    inputs, outputs = endpoints(proto.inputs), endpoints(proto.outputs)
    return ModelSignature(inputs, outputs, method=proto.method_name, stored=proto.SerializeToString())


def _saver(proto: Message) -> Saver:
    names = proto.filename_tensor_name, proto.save_tensor_name, proto.restore_op_name
    return Saver(*names, stored=proto.SerializeToString())


def _asset(proto: Message) -> Asset:
    return Asset(proto.filename, proto.tensor_info.name, stored=proto.SerializeToString())


def _variable(proto: Message) -> Variable:
    names = proto.variable_name, proto.initializer_name, proto.initial_value_name
    return Variable(*names, proto.snapshot_name or implied_snapshot(proto), stored=proto.SerializeToString())


def _queue_runner(proto: Message) -> QueueRunner:
    names = proto.queue_name, tuple(proto.enqueue_op_name), proto.close_op_name, proto.cancel_op_name
    return QueueRunner(*names, stored=proto.SerializeToString())


def _context(proto: Message) -> ControlFlowContext:
    """Protobuf's limit on nesting bounds the recursion."""
    nested = [_context(getattr(one, kind)) for one in proto.nested_contexts if (kind := one.WhichOneof("ctxt"))]
    proto.ClearField("nested_contexts")
    fields = {field: getattr(proto, field) for field in STEERING_FIELDS[type_name(proto)]}
    return ControlFlowContext(
        type_name(proto) == "WhileContextDef",
        {field: (value,) if isinstance(value, str) else tuple(value) for field, value in fields.items()},
        tuple(proto.values_def.values),
        {entry.key: entry.value for entry in proto.values_def.external_values},
        tuple(nested),
        stored=proto.SerializeToString(),
    )


_ITEM_READERS: dict[str, Callable[[Message], Item]] = {
    "VariableDef": _variable,
    "CondContextDef": _context,
    "WhileContextDef": _context,
    "QueueRunnerDef": _queue_runner,
    "SaverDef": _saver,
    "AssetFileDef": _asset,
}


def _item(message: str, data: bytes) -> Item:
    try:
        return _ITEM_READERS[message](model_class(message).FromString(data))
    except DecodeError:
        return Unreadable(message, stored=data)


def _collection(key: str, proto: Message) -> Collection:
    kind = proto.WhichOneof("kind")
    items: list[Item] = [Element(name) for name in proto.node_list.value]
    if message := ITEM_MESSAGES.get((kind, key)):
        packed = proto.bytes_list.value or [item.value for item in proto.any_list.value]
        items = [_item(message, data) for data in packed]
    if items:
        getattr(proto, kind).ClearField("value")
    return Collection(tuple(items), stored=proto.SerializeToString())


def _object(proto: Message) -> SavedObject:
    kind = proto.WhichOneof("kind") or ""
    children = {child.local_name: child.node_id for child in proto.children}
    saved = functools.partial(SavedObject, kind, children=children, stored=proto.SerializeToString())
    match kind:
        case "constant":
            return saved(tensor=proto.constant.operation)
        case "function":
            return saved(tuple(proto.function.concrete_functions))
        case "bare_concrete_function":
            return saved((proto.bare_concrete_function.concrete_function_name,))
        case "captured_tensor":
            return saved((proto.captured_tensor.concrete_function,), proto.captured_tensor.name)
        case "variable":
            variable = proto.variable
            dims = known_dims(decode_shape(variable.shape).dims)
            return saved(name=variable.name, type=TensorType(DTYPES.get(variable.dtype, UNKNOWN_DTYPE), dims))
        case "asset":
            return saved(asset=proto.asset.asset_file_def_index)
    return saved(has_slots=bool(proto.slot_variables))


def _object_graph(proto: Message) -> ObjectGraph:
    objects = tuple(map(_object, proto.nodes))
    proto.ClearField("nodes")
    names = tuple(entry.key for entry in proto.concrete_functions)
    captures = tuple(tuple(entry.value.bound_inputs) for entry in proto.concrete_functions)
    return ObjectGraph(objects, names, captures, stored=proto.SerializeToString())
