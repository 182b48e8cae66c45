"""What the loader demands, on one-node graphs. The last test asks TensorFlow whether it refuses just these."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irdump.analysis.shapes.demands.limits import CONSTANTS, RANKS, SIZES
from irdump.analysis.shapes.demands.table import FAMILIES
from irdump.analysis.shapes.findings import find_contradictions
from irdump.tfg.registry import builtin_signature
from tests.analysis.shapes.cases import Case

POOL = "ksize=[1,2,2,1] padding='VALID'"
CONV = "Conv2D 1x8x8x3 3x3x3x4"
SPLITS = "row_partition_types=['ROW_SPLITS']"
REFUSED = {
    # Derived
    "Switch 2x3 2": "input 1 ('pred') must have rank 0, not 1",
    "ConcatV2 2x3 2x3 2x3 1": "input 3 ('axis') must have rank 0, not 1",
    "TensorListReserve 2x2 s": "must have rank 1 or less, not 2",
    "StatelessRandomUniform =[2,3] 3": "dimension 0 of input 1 must be 2",
    "CropAndResize 1x8x8x3 5x4 4 =[2,2]": "5 and 4 must be equal",
    "Fill =[-1,3] s": "input 0 ('dims') holds -1, and may hold nothing below 0",
    "Tile 2x3 =[-2,1]": "holds -2, and may hold nothing below -1",
    "TopKV2 2x3 =[1]": "input 1 ('k') must have rank 0, not 1",
    "LinSpace s s =0": "nothing below 1",
    # Windows
    f"{CONV} strides=[1,0,1,1]": "'strides' holds 0 where it needs 1 or more",
    f"{CONV} strides=[1,1,1]": "'strides' must have a length of 4, not 3",
    f"{CONV} dilations=[1,1,0,1]": "'dilations' holds 0",
    f"{CONV} padding='EXPLICIT' explicit_paddings=[1,0,0,0,0,0,0,0]": "must not pad the batch",
    f"{CONV} padding='SAME' explicit_paddings=[0,0,1,1,1,1,0,0]": "must have a length of 0",
    "Conv2D 1x8x8x0 3x3x3x4": "at least one channel",
    f"MaxPool 1x8x8x3 {POOL} strides=[1,1,1,0]": "'strides' holds 0",
    f"AvgPool 1x8x8x3 {POOL} strides=[1,-1,1,1]": "'strides' holds -1",
    "Dilation2D ?x8x8x3 2x3x3 strides=[1,1,-5,1]": "'strides' holds -5",
    "MaxPoolV2 1x8x8x3 =[1,2,2,1] =[1,0,1,1]": "positive strides",
    "Conv2DBackpropInput =[7,8,8,3] 3x3x3x4 2x4x4x4": "the batch sizes are 7 and 2",
    # Layout
    "Reshape ?x3 =[4]": "asks for 4 elements",
    "Reshape 2x3 =[-1,0]": "asks for no elements",
    "Reshape * =[-1,-1]": "only one size open",
    "ExpandDims 2x3 =[0,1]": "must hold one axis",
    "Transpose 3 =[0,1]": "the rank and the length of the permutation are 1 and 2",
    "ReverseV2 2x3 =[2]": "holds the axis 2",
    "ReverseV2 2x3 =[1,-1]": "an axis twice",
    "ReverseSequence 2x5 2 seq_dim=2": "'seq_dim' is 2",
    "Pad 2x3 =[[0,-1],[0,0]]": "holds -1",
    "BatchToSpaceND 4x2x1 =[2] =[[3,2]]": "takes 5 off a size of 4",
    "SpaceToBatchND 4x2x1 =[0] =[[0,0]]": "nothing below 1",
    "Bitcast 2x3 T='int8' type='float'": "must have the shape 2x4",
    "BiasAdd 2x3 3 data_format='NCHW'": "rank 3 or more",
    "FusedBatchNormGrad 2x4x4x3 2x4x4x4 3 3 3": "the numbers of channels are 3 and 4",
    "BiasAddGrad 2x3 data_format='NCHW'": "rank 3 or more",
    "Select 1 s s": "must be a scalar",
    # Indexing
    "StridedSlice 5 =[0] =[3] =[0]": "a stride of 0",
    "StridedSlice 5 =[0] =[3] =[-1] shrink_axis_mask=1": "for a single index",
    "StridedSlice 5x5 =[0,0] =[3,3] =[1,1] ellipsis_mask=3": "more than one ellipsis",
    "SplitV 6 =[-1,-1] =0 num_split=2": "only one size open",
    "GatherV2 5x3 2 =1 batch_dims=-2": "rank 2 or more",
    "OneHot 2 =3 s s axis=-2": "'axis' holds -2",
    "DynamicPartition 2x3 3": "starts with 3",
    "DynamicStitch 2 2 2x3 2x4": "must have the shape 2x3",
    "GatherV2 2x5 2x4x1 =1 batch_dims=-1": "rank 3 or more",
    "ScatterNd 4 4x3 =[5,3]": "must have the shape scalar",
    "ScatterNdUpdate 5x3 4x1 0x3": "must have the shape 4x3",
    "TensorScatterAdd * 4x1 3x3": "must have the shape 4x?",
    "TensorScatterUpdate 0x3 4x1 4x3": "no elements",
    # Numbers and matrices
    "Sum 2x3 =[[0]]": "rank 1 or less",
    "Range =0 =5 =0": "a step of 0",
    "Range =5 =0 =1": "does not lead from 5 to 0",
    "NthElement 3 =3": "the last dimension is only 3",
    "UnsortedSegmentSum 4x3 4 =-1": "holds -1",
    "UniqueV2 2x3 =[0,1]": "one axis at most",
    "Dequantize 2x3 s s axis=1": "must have rank 1",
    "QuantizeV2 2x3 4 4 axis=1": "must have the shape 3",
    "Einsum 2x3 3x4 equation='ab,bc->ax'": "the label 'x'",
    "Einsum 2x3 3x4 equation='ab,bc'": "then '->'",
    "DiagPart 2x3": "must have the shape 3x3",
    "MatrixDiagPartV3 3x3 =3 s": "names the diagonal 3",
    "MatrixDiagV3 3 =0 =2 =-1 s": "the diagonals need 3",
    "MatrixSetDiag 2x3x4 2x4": "the lengths of the diagonals",
    "MatrixSolve 2x3 2x3": "must be equal",
    "SparseTensorDenseMatMul 1x2 1 =[2,4] 3x4": "the inner dimensions",
    # Handles, records and images
    "ReadVariableOp 3 dtype='int32'": "holds f32, but the attribute 'dtype' is i32",
    "ResourceGather 5x3 2 batch_dims=-1": "'batch_dims' holds -1",
    "SparseApplyAdagrad 2x3 2x3 s 4x3 2": "the numbers of rows and indices",
    "TensorListReserve =3 s": "only if it is -1",
    "TensorListFromTensor 2x3 =[4]": "is for elements of the shape 4, not 3",
    "QueueDequeueManyV2 s =-1": "holds -1",
    "LookupTableImportV2 s 2 3": "the numbers of keys and of values",
    "SaveV2 s 1 1 3 3": "input 1 ('tensor_names') must have the shape 2, not 1",
    "IteratorGetNext s output_shapes=['2','2']": "has a length of 2, but 'output_types' asks for 1",
    "DecodeCSV 3 2": "one element at most",
    "DecodePaddedRaw 3 =6 out_type='int32'": "not a multiple",
    f"RaggedTensorToTensor =[2,5] 3 s s {SPLITS}": "must have rank 1, not 0",
    f"RaggedTensorToTensor =[2,5,1] 3 s 3 {SPLITS}": "does not fit",
    "SparseConcat 2x2 3x1 2 3 =[4,4] =[4,4] concat_dim=0": "must have the shape ?x2",
    "DrawBoundingBoxes 3x5x4x2 3x1x4": "1, 3 or 4 channels",
    "DecodePng s channels=-1": "'channels' holds -1",
}
LOADING = [
    "Switch 2x3 *",
    "Fill =[0,3] s",
    "Fill =[-1,None] s",
    "Tile 2x3 =[-1,1]",
    "TopKV2 2x3 1",
    "TensorListReserve =-1 s",
    f"RaggedTensorToTensor =-1 3 s 3 {SPLITS}",
    f"{CONV} strides=[0,1,1,1]",
    "Dilation2D 2x?x8x3 2x3x3 strides=[1,1,-5,1]",
    "SoftmaxCrossEntropyWithLogits 2x3 3",
    "Reshape ?x3 =[6]",
    "Reshape ?x?x3 =[4]",
    "ReverseSequence 2x5 2 seq_dim=-1",
    "StridedSlice * =[0] =[3] =[0]",
    "StridedSlice 5 =[0] =[3] =[0] new_axis_mask=1",
    "TensorScatterUpdate 5x3 1 3",
    "TensorScatterUpdate 0x3 0x1 0x3",
    "GatherV2 2x5 2x4 =1 batch_dims=-1",
    "Range =5 =5 =-1",
    "QuantizeV2 2x3 3 3 axis=1",
    "ResourceSparseApplyAdagrad 2x3 2x3 s 4x3 2",
]
OPS = sorted(
    {op_type for family in FAMILIES for op_type in family.DEMANDS}
    | {op_type for limits in (RANKS, SIZES, CONSTANTS) for op_types in limits.values() for op_type in op_types.split()}
)


def faults(line):
    return [finding.fault for finding in find_contradictions(Case.parse(line).module(), {})]


@pytest.mark.parametrize("line", REFUSED)
def test_what_the_loader_refuses(line):
    (fault,) = faults(line)
    assert fault.is_demand
    assert REFUSED[line] in fault.cause


@pytest.mark.parametrize("line", LOADING)
def test_what_it_lets_through(line):
    assert faults(line) == []


def test_every_demand_is_on_an_op_that_exists():
    assert [op_type for op_type in OPS if not builtin_signature(op_type)] == []


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(REFUSED)), st.data())
def test_a_node_with_any_inputs_has_one_finding_at_most(line, data):
    module = Case.parse(line).module()
    *sources, node = module.graph.operations
    node.inputs = data.draw(st.lists(st.sampled_from([source.results[0] for source in sources]), max_size=6))
    assert [finding.op for finding in find_contradictions(module, {})] in ([], [node])


@pytest.mark.tensorflow
def test_tensorflow_agrees():
    from tests.tools.record_shape_cases import graph_of

    assert [line for line in (*REFUSED, *LOADING) if not graph_of(Case.parse(line))] == list(REFUSED)
