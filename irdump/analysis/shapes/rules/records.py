"""Ops on strings, serialised records, and sparse and ragged tensors."""

from __future__ import annotations

from irdump.analysis.shapes.facts import Dim, Dims, product, total, vector
from irdump.analysis.shapes.rules.broadcast import broadcast, scalars_repeated
from irdump.analysis.shapes.rules.node import MalformedNodeError, Node, Output, table
from irdump.analysis.shapes.rules.patterns import patterns
from irdump.ir import DType


def _raw(node: Node) -> Output:
    shape, size = node.shape(0), node.attribute("out_type", DType).size
    length = node.constant(1) if node.op.op_type == "DecodePaddedRaw" else None
    count = length // size if length and size else None
    return None if shape is None else (*shape, count)


def _sparse_parts(count: int, rank: Dim) -> list[Output]:
    """The indices of all the sparse features, then their values, then their shapes."""
    return [shape for shape in [(None, rank), (None,), (rank,)] for _ in range(count)]


def _dense_parts(shapes: list[Dims | None], leading: Dims | None) -> list[Output]:
    return [None if leading is None or shape is None else leading + shape for shape in shapes]


def _count(node: Node, attribute: str) -> int:
    return len(node.listed(attribute, DType))


def _splits(batch: Dims | None) -> Dims:
    return (total((batch[0], 1)) if batch else None,)


def _parse_example(node: Node) -> list[Output]:
    op_type = node.op.op_type
    batch = node.shape(0) if op_type == "ParseExampleV2" else node.ranked(0, int(op_type == "ParseExample"))
    if op_type == "ParseExample":
        node.ranked(1, 1)
    ragged = _count(node, "ragged_value_types")
    return [
        *_sparse_parts(_count(node, "sparse_types"), None if batch is None else len(batch) + 1),
        *_dense_parts(node.all_declared("dense_shapes"), batch),
        *[(None,)] * ragged,
        *[_splits(batch)] * ragged,
    ]


def _parse_sequence_example(node: Node) -> list[Output]:
    op_type = node.op.op_type
    batch = node.shape(0) if op_type.endswith("V2") else node.ranked(0, int("Single" not in op_type))
    rank = None if batch is None else len(batch) + 1
    contexts, sequences = node.all_declared("context_dense_shapes"), node.all_declared("feature_list_dense_shapes")
    if len(contexts) != _count(node, "Tcontext_dense") or len(sequences) != _count(node, "feature_list_dense_types"):
        raise MalformedNodeError
    ragged, ragged_lists = _count(node, "context_ragged_value_types"), _count(node, "feature_list_ragged_value_types")
    return [
        *_sparse_parts(_count(node, "context_sparse_types"), rank),
        *_dense_parts(contexts, batch),
        *[(None,)] * ragged,
        *[_splits(batch)] * ragged,
        *_sparse_parts(_count(node, "feature_list_sparse_types"), rank and rank + 1),
        *_dense_parts(sequences, None if batch is None else (*batch, None)),
        *[batch] * (0 if "Single" in op_type else len(sequences)),
        *[(None,)] * ragged_lists,
        *[_splits(batch)] * ragged_lists,
        *[(None,)] * ragged_lists,
    ]


def _ragged_to_tensor(node: Node) -> Output:
    wanted, values, partitions = node.sizes(0), node.shape(1), node.listed("row_partition_types", str)
    if not values:
        return wanted
    rank = sum(partition != "FIRST_DIM_SIZE" for partition in partitions) + 1
    if wanted is None or len(wanted) != rank + len(values) - 1:
        # A scalar leaves the values as they are. Any other shape input might cut or pad them.
        return (None,) * rank + (values[1:] if node.shape(0) == () else (None,) * (len(values) - 1))
    spelled = node.integers(0) or ()
    inner = zip(spelled[rank:], values[1:], strict=True)
    return (*wanted[:rank], *(size if asked == -1 else asked for asked, size in inner))


def _ragged_range(node: Node) -> list[Output]:
    shape = scalars_repeated(node)
    return [(2,) if shape == () else _splits(shape), (None,)]


def _ragged_gather(node: Node) -> list[Output]:
    values = node.shape(-2)
    return [*[(None,)] * (node.result_count - 1), values and (None, *values[1:])]


def _ragged_to_sparse(node: Node) -> list[Output]:
    values = node.at_least(-1, 1)
    rank = None if values is None else len(values) + len(node.inputs) - 1
    return [(product(values), rank), (product(values),), (rank,)]


def _sparse_reshape(node: Node) -> list[Output]:
    rank = node.ranked(2, 1)
    sizes = node.sizes(2)
    return [(node.ranked(0, 2)[0], *rank), rank if sizes is None else vector(sizes)]


def _sparse_concat(node: Node) -> list[Output]:
    count = len(node.inputs) // 3
    entries = total([node.ranked(position, 2)[0] for position in range(count)])
    return [(entries, node.ranked(0, 2)[1]), (entries,), node.shape(-1) or (None,)]


def _fill_empty_rows(node: Node) -> list[Output]:
    entries, rank = node.ranked(0, 2)
    entries = node.same(entries, node.ranked(1, 1)[0], "the numbers of indices and of values", 0, 1)
    rank = node.same(rank, node.ranked(2, 1)[0], "the ranks of the indices and of the shape", 0, 2)
    return [(None, rank), (None,), (node.sizes(2) or (None,))[:1], (entries,)]


RULES = table(
    {
        "StringJoin": scalars_repeated,
        "Substr": lambda node: broadcast(node, node.shape(0), node.shape(1), 0, 1),
        "DecodeRaw DecodePaddedRaw": _raw,
        "ParseExample ParseExampleV2 ParseSingleExample": _parse_example,
        "ParseSequenceExample ParseSequenceExampleV2 ParseSingleSequenceExample": _parse_sequence_example,
        "RaggedTensorToTensor": _ragged_to_tensor,
        "RaggedRange": _ragged_range,
        "RaggedGather": _ragged_gather,
        "RaggedTensorToSparse": _ragged_to_sparse,
        "SparseReshape": _sparse_reshape,
        "SparseConcat": _sparse_concat,
        "SparseFillEmptyRows": _fill_empty_rows,
    }
) | patterns(
    {
        "StringLength StringLower StringUpper StringStrip StringToNumber StringToHashBucket StringToHashBucketFast"
        " StringToHashBucketStrong _TensorToHashBucketFast RegexFullMatch RegexReplace StaticRegexFullMatch"
        " StaticRegexReplace EncodeBase64 DecodeBase64 DecodeCompressed DecodeJSONExample UnicodeScript"
        " UnicodeTranscode": "x -> x",
        "DecodeCSV": "x -> x ...",
        "StringSplit StringSplitV2": "[?] -> [?,2] [?] [2]",
        "StringNGrams": "[?] s -> [?] s",
        "Fingerprint": "[b,*x] -> [b,?]",
        "SparseToDense": "-> [*$1]",
        "SparseTensorDenseAdd": "_ _ _ x -> x",
        "SparseReorder": "[n,r] [n] -> [n,r] [n]",
        "SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul SparseSoftmax": "[n,?] [n] -> [n]",
        "SparseFillEmptyRowsGrad": "[n] -> [n] []",
        "SparseSlice SparseAdd": "_ _ [r] -> [?,r] [?] [r]",
        "SparseAddGrad": "_ [a,?] [b,?] -> [a] [b]",
        "SparseCross SparseCrossV2 SparseCrossHashed": "-> [?,2] [?] [2]",
        "SerializeManySparse": "-> [?,3]",
    }
)
