"""The one writer of what a meta graph holds beside its graph. It lays each part's fields over its stored message."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from irdump.ir.model import (
    Asset,
    Collection,
    ControlFlowContext,
    Element,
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
from irdump.model.layout import implied_snapshot, tensor_slots
from irdump.model.reading import endpoint_at
from irdump.protos.messages import Message, model_class
from irdump.protos.tensors import encode_shape

_ASSET_URL = "type.googleapis.com/tensorflow.AssetFileDef"


def write_model(
    model: Model, graph_def: bytes = b"", *, defaults_are_stripped: bool = False, op_list: bytes = b""
) -> bytes:
    """The serialised MetaGraphDef of a model and its serialised graph. An `op_list` replaces its `stripped_op_list`."""
    proto = _stored("MetaGraphDef", model.stored, "signature_def", "saver_def", "collection_def", "object_graph_def")
    info = proto.meta_info_def
    if model.tags or model.tensorflow_version or model.function_aliases or proto.HasField("meta_info_def"):
        info.tags[:], info.tensorflow_version = model.tags, model.tensorflow_version
        _set_map(info.function_aliases, model.function_aliases)
    if defaults_are_stripped:
        info.stripped_default_attrs = True
    if op_list:
        info.stripped_op_list.ParseFromString(op_list)
    if graph_def:
        proto.graph_def = graph_def
    for key, signature in model.signatures.items():
        proto.signature_def.add(key=key, value=_signature(signature))
    if model.saver:
        proto.saver_def.CopyFrom(_saver(model.saver))
    _set_list(proto.asset_file_def, map(_asset, model.asset_files))
    for key, collection in model.collections.items():
        proto.collection_def.add(key=key, value=_collection(collection))
    if model.object_graph:
        proto.object_graph_def.CopyFrom(_object_graph(model.object_graph))
    data: bytes = proto.SerializeToString()
    return data


def _stored(message: str, data: bytes, *rewritten_fields: str) -> Message:
    proto = model_class(message).FromString(data)
    for field in rewritten_fields:
        proto.ClearField(field)
    return proto


def _set_list(field: Message, items: Iterable[Message]) -> None:
    items = list(items)
    del field[:]
    field.extend(items)


def _set_map(field: Message, entries: Mapping[str, str]) -> None:
    del field[:]
    for key, value in entries.items():
        field.add(key=key, value=value)


def _signature(signature: ModelSignature) -> Message:
    proto = _stored("SignatureDef", signature.stored)
    _set_endpoints(proto.inputs, signature.inputs)
    _set_endpoints(proto.outputs, signature.outputs)
    return proto


def _set_endpoints(entries: Message, endpoints: Mapping[str, SignatureTensor]) -> None:
    _set_list(
        entries, [one for one in entries if all(slot.key in endpoints for slot in tensor_slots(one.key, one.value))]
    )
    slots = {slot.key: slot for one in entries for slot in tensor_slots(one.key, one.value)}
    for key, endpoint in endpoints.items():
        slot = slots.get(key) or next(tensor_slots(key, entries.add(key=key).value))
        old, info = endpoint_at(slot), slot.info
        if slot.sparse_part:
            setattr(info.coo_sparse, f"{slot.sparse_part}_tensor_name", endpoint.tensor)
            continue
        if endpoint.tensor != old.tensor:
            info.name = endpoint.tensor
        if endpoint.type != old.type:
            info.dtype = endpoint.type.dtype.number
            info.ClearField("tensor_shape")
            encode_shape(endpoint.type.shape, info.tensor_shape)


def _saver(saver: Saver) -> Message:
    proto = _stored("SaverDef", saver.stored)
    proto.filename_tensor_name, proto.save_tensor_name = saver.filename_tensor, saver.save_tensor
    proto.restore_op_name = saver.restore_op
    return proto


def _asset(asset: Asset) -> Message:
    proto = _stored("AssetFileDef", asset.stored)
    proto.filename = asset.filename
    if asset.tensor != proto.tensor_info.name:
        proto.tensor_info.name = asset.tensor
    return proto


def _variable(variable: Variable) -> Message:
    proto = _stored("VariableDef", variable.stored)
    proto.variable_name, proto.initializer_name = variable.handle, variable.initializer
    proto.initial_value_name = variable.initial_value
    if proto.snapshot_name or variable.snapshot != implied_snapshot(proto):
        proto.snapshot_name = variable.snapshot
    return proto


def _queue_runner(runner: QueueRunner) -> Message:
    proto = _stored("QueueRunnerDef", runner.stored)
    proto.queue_name, proto.enqueue_op_name[:] = runner.queue, runner.enqueue_ops
    proto.close_op_name, proto.cancel_op_name = runner.close_op, runner.cancel_op
    return proto


def _context(context: ControlFlowContext) -> Message:
    proto = _stored("WhileContextDef" if context.is_loop else "CondContextDef", context.stored)
    for field, tensors in context.steering.items():
        if isinstance(getattr(proto, field), str):
            setattr(proto, field, tensors[0])
        else:
            getattr(proto, field)[:] = tensors
    if context.values or context.external_values or proto.HasField("values_def"):
        proto.values_def.values[:] = context.values
        _set_map(proto.values_def.external_values, context.external_values)
    for nested in context.nested:
        proto.nested_contexts.add(**{"while_ctxt" if nested.is_loop else "cond_ctxt": _context(nested)})
    return proto


def _collection(collection: Collection) -> Message:
    proto = _stored("CollectionDef", collection.stored)
    for item in collection.items:
        match item:
            case Element():
                proto.node_list.value.append(item.name)
            case Asset():
                proto.any_list.value.add(type_url=_ASSET_URL, value=_asset(item).SerializeToString())
            case Unreadable(message="AssetFileDef"):
                proto.any_list.value.add(type_url=_ASSET_URL, value=item.stored)
            case Unreadable():
                proto.bytes_list.value.append(item.stored)
            case Variable():
                proto.bytes_list.value.append(_variable(item).SerializeToString())
            case Saver():
                proto.bytes_list.value.append(_saver(item).SerializeToString())
            case QueueRunner():
                proto.bytes_list.value.append(_queue_runner(item).SerializeToString())
            case ControlFlowContext():
                proto.bytes_list.value.append(_context(item).SerializeToString())
    return proto


def _object(saved: SavedObject) -> Message:
    proto = _stored("SavedObject", saved.stored)
    match saved.kind:
        case "constant":
            proto.constant.operation = saved.tensor
        case "function":
            proto.function.concrete_functions[:] = saved.functions
        case "bare_concrete_function":
            proto.bare_concrete_function.concrete_function_name = saved.functions[0]
        case "captured_tensor":
            proto.captured_tensor.concrete_function, proto.captured_tensor.name = saved.functions[0], saved.tensor
    return proto


def _object_graph(graph: ObjectGraph) -> Message:
    proto = _stored("SavedObjectGraph", graph.stored)
    proto.nodes.extend(map(_object, graph.objects))
    for entry, name in zip(proto.concrete_functions, graph.described_functions, strict=True):
        entry.key = name
    return proto
