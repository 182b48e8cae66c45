"""Checkpoints, datasets, control flow, serialised records, and sparse and ragged tensors."""

from __future__ import annotations

from irdump.analysis.shapes.demands.checks import Checked, Demand
from irdump.analysis.shapes.rules.node import table
from irdump.errors import quote
from irdump.ir import DType
from irdump.ir.dims import compatible, shape_text


def _equally_many(*groups: str) -> Demand:
    """Each group names attributes, which are counts or lists, that must agree."""

    def demand(node: Checked) -> None:
        for first, *others in map(str.split, groups):
            value = node.optional(first)
            count = len(value) if isinstance(value, tuple) else node.attribute(first, int)
            for name in others:
                if (found := len(node.attribute(name, tuple))) != count:
                    node.reject_attribute(name, f"has a length of {found}, but {quote(first)} asks for {count}")

    return demand


def _save(node: Checked) -> None:
    """A name, and perhaps a slice, for each tensor."""
    first = 2 if node.op.op_type == "Save" else 3
    for position in range(1, first):
        node.fits(position, (len(node.inputs) - first,))


def _stated_results(node: Checked) -> None:
    if node.attribute("output_shapes", tuple):
        node.has_length("output_shapes", node.result_count)


def _defaults(node: Checked) -> None:
    first = len(node.inputs) - len(node.listed("output_types" if "Dataset" in node.op.op_type else "OUT_TYPE", DType))
    for position in range(max(first, 0), len(node.inputs)):
        shape = node.shape(position)
        if shape and (len(shape) > 1 or (shape[0] or 0) > 1):
            node.reject(position, "is a default, and may have one element at most")


def _parse_example(*groups: str) -> Demand:
    def demand(node: Checked) -> None:
        _equally_many(*groups)(node)
        if node.op.op_type == "ParseExampleV2":
            node.at_most(0, 1)
            node.at_most(1, 1)
        if any(shape is None or None in shape[1:] for shape in node.all_declared("dense_shapes")):
            node.reject_attribute("dense_shapes", "may leave only the first size of a shape open")

    return demand


def _padded_raw(node: Checked) -> None:
    length, size = node.constant(1), node.attribute("out_type", DType).size
    if length and size and length % size:
        node.reject(1, f"is {length}, which is not a multiple of an element's {size} bytes")


def _substring(node: Checked) -> None:
    if node.shape(1) is not None and node.shape(2) is not None:
        node.common_shape([1, 2])


def _sparse_concat(node: Checked) -> None:
    count = len(node.inputs) // 3
    node.common_shape(range(2 * count, 3 * count))
    for position in range(count):
        entries = node.ranked(position, 2)[0], node.ranked(count + position, 1)[0]
        node.same(*entries, "the numbers of indices and of values", position, count + position)
        node.fits(position, (None, node.ranked(0, 2)[1]), 0)


def _ragged_gather(node: Checked) -> None:
    node.ranked(-1, node.attribute("OUTPUT_RAGGED_RANK", int) - node.attribute("PARAMS_RAGGED_RANK", int) + 1)


def _ragged_from_variant(node: Checked) -> None:
    inner, outer = node.attribute("input_ragged_rank", int), node.attribute("output_ragged_rank", int)
    if 0 <= inner <= outer:
        node.ranked(0, outer - inner)


def _ragged_to_tensor(node: Checked) -> None:
    node.has_length("row_partition_types", len(node.inputs) - 3)
    partitions = node.listed("row_partition_types", str)
    for position, partition in enumerate(partitions, 3):
        node.ranked(position, int(partition != "FIRST_DIM_SIZE"))
    wanted, values, default = node.partial_shape(0), node.shape(1), node.shape(2)
    if values is None:
        return
    if default is not None and len(default) >= len(values):
        node.reject(2, "must have a lower rank than the values", 1)
    rank = sum(partition != "FIRST_DIM_SIZE" for partition in partitions) + 1
    if wanted is not None and not compatible(wanted, (None,) * rank + values[1:]):
        node.reject(0, f"does not fit {rank} ragged dimensions and values of the shape {shape_text(values)}", 1)


_CONTEXT = "Ncontext_sparse context_sparse_types", "Tcontext_dense context_dense_shapes"
_FEATURE_LISTS = (
    "Nfeature_list_sparse feature_list_sparse_types",
    "Nfeature_list_dense feature_list_dense_types feature_list_dense_shapes",
)

DEMANDS = table(
    {
        "Save SaveSlices SaveV2": _save,
        "If StatelessIf Case StatelessCase While StatelessWhile": _stated_results,
        "IteratorGetNext IteratorGetNextSync OptionalGetValue DatasetToSingleElement ReduceDataset GetElementAtIndex"
        " MultiDeviceIteratorGetNextFromShard UncompressElement": _equally_many("output_types output_shapes"),
        "OutfeedDequeueTuple OutfeedDequeueTupleV2": _equally_many("dtypes shapes"),
        "DecodeCSV CSVDataset ExperimentalCSVDataset": _defaults,
        "ParseExample": _parse_example("Nsparse sparse_types", "Ndense Tdense dense_shapes"),
        "ParseExampleV2": _parse_example(
            "num_sparse sparse_types", "Tdense dense_shapes", "ragged_value_types ragged_split_types"
        ),
        "ParseSingleExample": _parse_example("num_sparse sparse_keys sparse_types", "dense_keys Tdense dense_shapes"),
        "ParseSequenceExample": _equally_many(
            *_CONTEXT,
            *_FEATURE_LISTS,
            "Ncontext_sparse context_sparse_keys",
            "Ncontext_dense context_dense_keys",
            "Nfeature_list_sparse feature_list_sparse_keys",
            "Nfeature_list_dense feature_list_dense_keys",
        ),
        "ParseSingleSequenceExample": _equally_many(_CONTEXT[0], _FEATURE_LISTS[0]),
        "ParseSequenceExampleV2": _equally_many(
            *_CONTEXT,
            *_FEATURE_LISTS,
            "context_ragged_value_types context_ragged_split_types",
            "feature_list_ragged_value_types feature_list_ragged_split_types",
        ),
        "DecodePaddedRaw": _padded_raw,
        "Substr": _substring,
        "SparseConcat": _sparse_concat,
        "RaggedGather": _ragged_gather,
        "RaggedTensorFromVariant": _ragged_from_variant,
        "RaggedTensorToTensor": _ragged_to_tensor,
    }
)
