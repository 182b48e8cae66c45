"""The inputs that TensorFlow's CPU kernels keep in host memory. A node file has the values of these alone.

An op is not listed if its other inputs mean that it is never recorded. A test compares this with TensorFlow's kernels.
"""

_OPS_BY_INPUTS = {
    "axis": "ConcatV2 CumulativeLogsumexp GatherV2 QuantizedConcatV2 ReverseV2",
    "begin end strides": "StridedSlice TensorStridedSliceUpdate",
    "begin size": "Slice",
    "block_shape crops": "BatchToSpaceND",
    "block_shape paddings": "SpaceToBatchND",
    "broadcast_dims": "XlaBroadcastHelper",
    "concat_dim": "Concat QuantizedConcat",
    "crop_size": "CropAndResize",
    "crops": "BatchToSpace",
    "depth": "OneHot",
    "dim": "ExpandDims",
    "dimension": "ArgMax ArgMin XlaVariadicSort",
    "dims": "Fill",
    "image_size": "CropAndResizeGradImage",
    "indices": "DynamicStitch ParallelDynamicStitch",
    "ksize strides": "MaxPoolGradGradV2 MaxPoolGradV2",
    "multiples": "Tile TileGrad",
    "orig_input_shape": "AvgPool3DGrad AvgPoolGrad",
    "output_index": "_SwitchN",
    "padding_low padding_high padding_interior": "XlaPad",
    "paddings": "MirrorPad MirrorPadGrad Pad SpaceToBatch",
    "paddings constant_values": "PadV2",
    "perm": "ConjugateTranspose Transpose",
    "predictions targets": "InTopK",
    "predictions targets k": "InTopKV2",
    "s0 s1": "BroadcastArgs BroadcastGradientArgs",
    "scale translation": "ScaleAndTranslateGrad",
    "seed": "StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg",
    "shape": "Empty NonDeterministicInts QuantizedReshape RandomStandardNormal RandomUniform Reshape"
    " ScatterNd TruncatedNormal",
    "shape begin end strides": "StridedSliceGrad",
    "shape minval maxval": "RandomUniformInt",
    "shape seed": "StatelessRandomGammaV2 StatelessRandomNormal StatelessRandomUniform"
    " StatelessRandomUniformFullInt StatelessTruncatedNormal",
    "shape seed counts probs": "StatelessRandomBinomial",
    "shape seed lam": "StatelessRandomPoisson",
    "shape seed means stddevs minvals maxvals": "StatelessParameterizedTruncatedNormal",
    "shape seed minval maxval": "StatelessRandomUniformInt",
    "shift axis": "Roll",
    "size": "QuantizedResizeBilinear ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor"
    " ResizeNearestNeighborGrad",
    "size scale translation": "ScaleAndTranslate",
    "size_indices": "XlaDynamicSlice",
    "size_splits split_dim": "SplitV",
    "slice_sizes": "XlaGather",
    "split_dim": "Split",
    "start limit delta": "Range",
    "start stop num": "LinSpace",
    "window_dimensions window_strides base_dilations window_dilations padding": "XlaReduceWindow",
    "window_dimensions window_strides padding": "XlaSelectAndScatter",
    "window_strides padding lhs_dilation rhs_dilation feature_group_count": "XlaConv XlaConvV2",
}

HOST_INPUTS = {op: frozenset(inputs.split()) for inputs, ops in _OPS_BY_INPUTS.items() for op in ops.split()}
"""For an op, the names of those inputs."""
