"""Ops whose result has the shape of an input."""

from __future__ import annotations

import functools

from irdump.analysis.shapes.facts import MAX_ELEMENTS, Fact, join, product, with_elements
from irdump.analysis.shapes.rules.arithmetic import UNARY, converted
from irdump.analysis.shapes.rules.node import Node, Output, table
from irdump.analysis.shapes.rules.patterns import patterns
from irdump.ir import DType, Float
from irdump.ir.dims import compatible, merge_dims, shape_text


def _unary(node: Node) -> Output:
    shape, elements, _ = node.fact(0)
    if not elements or not node.result_count:
        return shape
    compute, dtype = UNARY[node.op.op_type], node.op.result_types[0].dtype
    if dtype.kind == "float" and node.optional("Truncate"):  # Such a Cast drops digits instead of rounding.
        return shape
    return with_elements(shape, [None if value is None else converted(compute(value), dtype) for value in elements])


def _filled_like(node: Node) -> Output:
    shape, _, held = node.fact(0)
    dtype = node.attribute("T", DType)
    if dtype.kind == "handle":
        return Fact(shape, None, held)
    value = converted(int(node.op.op_type == "OnesLike"), dtype) if dtype.kind == "int" else None
    return with_elements(shape, [value] * min(product(shape) or 0, MAX_ELEMENTS))


def _ensure_shape(node: Node) -> Output:
    fact, wanted = node.fact(0), node.declared("shape")
    if not compatible(fact.shape, wanted):
        node.refuse(f"it demands {shape_text(wanted)}", 0)
    return fact._replace(shape=merge_dims(fact.shape, wanted))


def _switch(node: Node) -> list[Output]:
    return [node.fact(0)] * node.result_count


def _sum(node: Node) -> Output:
    shape = node.common_shape(range(len(node.inputs)))
    is_list = node.fact(0).held and node.attribute("T", DType).kind == "handle"
    return Fact(shape, None, functools.reduce(join, node.inputs).held if is_list else ())


def _bias_add(node: Node) -> Output:
    value, (bias,) = node.shape(0), node.ranked(1, 1)
    if not value:
        return None
    axis = 1 if node.optional("data_format") == "NCHW" and len(value) > 1 else len(value) - 1
    return (*value[:axis], node.same(value[axis], bias, "the numbers of channels", 0, 1), *value[axis + 1 :])


def _bias_gradient(node: Node) -> Output:
    value = node.at_least(0, 2)
    axis = 1 if node.optional("data_format") == "NCHW" else -1
    return (value[axis] if value else None,)


def _flat_gradient(node: Node) -> Output:
    """The kernel pairs the elements of its inputs in order, whatever their shapes."""
    node.same(product(node.shape(0)), product(node.shape(1)), "the numbers of elements", 0, 1)
    return node.shape(0)


def _batch_norm(node: Node) -> list[Output]:
    """Also its gradient, whose first results have the same shapes."""
    layout = node.attribute("data_format", str)
    is_gradient = "Grad" in node.op.op_type
    value, axis = list(node.ranked(0, 5 if "D" in layout else 4)), 1 if layout.startswith("NC") else -1
    if is_gradient:
        per_channel = [2]
    elif node.flag("is_training") and node.optional("exponential_avg_factor") in (None, Float.of(1.0)):
        per_channel = [1, 2]  # The mean and the variance are not read, and may be empty.
    else:
        per_channel = [1, 2, 3, 4]
    for position in per_channel:
        value[axis] = node.same(value[axis], node.ranked(position, 1)[0], "the numbers of channels", 0, position)
    channels = (value[axis],)
    fills_spare_results = node.release in ("1.15", "2.0", "2.1") and not node.flag("is_training")
    return [tuple(value), channels, channels, *[(0,) if is_gradient and not fills_spare_results else channels] * 2]


def _bitcast(node: Node) -> Output:
    shape, old, new = node.shape(0), node.attribute("T", DType).size, node.attribute("type", DType).size
    if shape is None or not old or not new:
        return None
    if old == new:
        return shape
    return (*shape, old // new) if old > new else shape[:-1]


def _quantized(node: Node) -> list[Output]:
    """A tensor with its range. If there is an axis, each slice along it has its own range."""
    shape, axis = node.shape(0), node.attribute("axis", int, -1)
    slices = shape[axis] if shape and 0 <= axis < len(shape) else None
    bounds = () if axis == -1 else (slices,)
    return [shape, bounds, bounds]


RULES = table(
    {
        "Identity IdentityN RefIdentity Snapshot StopGradient PreventGradient GuaranteeConst DeepCopy Copy CopyHost"
        " Enter RefEnter Exit RefExit NextIteration RefNextIteration Print CheckNumerics CheckNumericsV2"
        " DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugGradientIdentity DebugGradientRefIdentity XlaSharding"
        " XlaOptimizationBarrier _EagerConst": lambda node: [*node.inputs],
        "Switch RefSwitch _SwitchN TPUReplicatedOutput": _switch,
        "LoopCond": lambda node: Fact(node.ranked(0, 0), node.fact(0).elements),
        "StackPush StackPushV2": lambda node: node.fact(1),
        " ".join(UNARY): _unary,
        "ZerosLike OnesLike": _filled_like,
        "EnsureShape": _ensure_shape,
        "AddN TPUReplicatedInput": _sum,
        "AccumulateNV2": lambda node: merge_dims(node.common_shape(range(len(node.inputs))), node.declared("shape")),
        "BiasAdd BiasAddV1": _bias_add,
        "BiasAddGrad": _bias_gradient,
        "InvGrad ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad": _flat_gradient,
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx FusedBatchNormGrad FusedBatchNormGradV2"
        " FusedBatchNormGradV3": _batch_norm,
        "Bitcast": _bitcast,
        "QuantizeV2 QuantizeAndDequantizeV4Grad": _quantized,
    }
) | patterns(
    {
        "Acos Acosh Angle AsString Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1"
        " BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Bucketize ComplexAbs Conj Cos Cosh Dawsn Digamma Elu"
        " Erf Erfc Erfinv Exp Expint Expm1 FresnelCos FresnelSin Imag Inv Invert IsFinite IsInf IsNan LeakyRelu Lgamma"
        " Log Log1p Ndtri PopulationCount Real Reciprocal Relu Relu6 Rint Rsqrt Selu Sigmoid Sign Sin Sinh Softplus"
        " Softsign Spence Sqrt Tan Tanh ClipByValue Cumsum Cumprod CumulativeLogsumexp Reverse Roll RandomShuffle"
        " StatelessShuffle DataFormatDimMap DataFormatVecPermute CrossReplicaSum CollectivePermute CollectiveReduce"
        " CollectiveReduceV2 CollectiveReduceV3 NcclAllReduce NcclBroadcast NcclReduce XlaAllReduce XlaReducePrecision"
        " XlaDynamicUpdateSlice XlaSort StochasticCastToInt _UnaryOpsComposition _HostCast InplaceAdd InplaceSub"
        " InplaceUpdate _ParallelConcatUpdate Dequantize QuantizeAndDequantize QuantizeAndDequantizeV2"
        " QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 FakeQuantWithMinMaxArgs UniformQuantize UniformDequantize"
        " UniformRequantize UniformQuantizedClipByValue": "x -> x",
        "EluGrad LeakyReluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad SoftsignGrad ApproximateEqual"
        " FakeQuantWithMinMaxArgsGradient": "x x -> x",
        "Softmax LogSoftmax": "[*b,n] -> [*b,n]",
        "Cross": "[*b,3] [*b,3] -> [*b,3]",
        "LRN": "[b,h,w,c] -> [b,h,w,c]",
        "LRNGrad": "[b,h,w,c] [b,h,w,c] [b,h,w,c] -> [b,h,w,c]",
        "BatchNormWithGlobalNormalization": "[b,h,w,c] [c] [c] [c] [c] -> [b,h,w,c]",
        "BatchNormWithGlobalNormalizationGrad": "[b,h,w,c] [c] [c] [c] -> [b,h,w,c] [c] ...",
        "FakeQuantWithMinMaxVars": "x [] [] -> x",
        "FakeQuantWithMinMaxVarsGradient": "x x [] [] -> x [] []",
        "FakeQuantWithMinMaxVarsPerChannel": "[*b,c] [c] [c] -> [*b,c]",
        "FakeQuantWithMinMaxVarsPerChannelGradient": "[*b,c] [*b,c] [c] [c] -> [*b,c] [c] [c]",
        "QuantizedRelu QuantizedRelu6 QuantizedReluX QuantizeDownAndShrinkRange Requantize RequantizePerChannel"
        " QuantizedInstanceNorm QuantizedBiasAdd QuantizedBatchNormWithGlobalNormalization": "x -> x [] []",
    }
)
