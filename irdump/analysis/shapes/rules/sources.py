"""Ops that make a tensor from nothing or from a shape: constants, inputs, ranges, random numbers and iterators."""

from __future__ import annotations

import math

from irdump.analysis.shapes.facts import MAX_ELEMENTS, Fact, Held, product, scalar, vector, with_elements
from irdump.analysis.shapes.rules.arithmetic import tracked_float
from irdump.analysis.shapes.rules.node import MismatchError, Node, Output, table
from irdump.analysis.shapes.rules.patterns import patterns
from irdump.ir import DType, Tensor
from irdump.ir.dims import compatible
from irdump.ir.types import FLOAT32, FLOAT64
from irdump.tfg.placeholders import placeholder_shape

_MAX_FLOATS = 4
"""Floats matter to shapes only as scale factors and as the bounds of a range."""


def _constant(node: Node) -> Output:
    tensor = node.attribute("value", Tensor)
    count = tensor.count
    if tensor.is_elided or count > MAX_ELEMENTS:
        return tensor.shape
    if tensor.dtype.kind in ("int", "bool"):
        return Fact(tensor.shape, tuple(tensor.values()))
    if count <= _MAX_FLOATS and tensor.dtype in (FLOAT32, FLOAT64):
        return with_elements(tensor.shape, [tracked_float(value, tensor.dtype) for value in tensor.values()])
    return tensor.shape


def _placeholder(node: Node) -> Output:
    return placeholder_shape(node.op, node.producer)


def _placeholder_with_default(node: Node) -> Output:
    """Nothing follows from the default, as anything else may be fed."""
    shape = node.declared("shape")
    if not compatible(shape, node.shape(0)):
        raise MismatchError("the default does not fit the attribute 'shape'", [0], runs=True)
    return shape


def _argument(node: Node) -> Output:
    return Fact(None, None, tuple(map(Held, node.listed("_handle_dtypes", DType), node.all_declared("_handle_shapes"))))


def _fill(node: Node) -> Output:
    shape, value = node.sizes(0), node.fact(1).elements
    return with_elements(shape, value * min(product(shape) or 0, MAX_ELEMENTS) if value else None)


def _range(node: Node) -> Output:
    bounds = [fact.elements[0] for fact in node.inputs if fact.shape == () and fact.elements]
    if len(bounds) != 3 or not bounds[2]:
        return (None,)
    start, limit, step = bounds
    if float not in map(type, bounds):
        count = -((start - limit) // step)
        return vector(range(start, limit, step)) if 0 <= count <= MAX_ELEMENTS else (count,)
    # Near a whole number of steps, rounding errors decide the length, unless all three bounds are exact.
    steps = (limit - start) / step
    is_exact = all(abs(bound) < 2**16 and float(bound * 64).is_integer() for bound in bounds)
    return (math.ceil(steps) if 0 <= steps < 2**12 and (is_exact or abs(steps - round(steps)) > 0.01) else None,)


def _one_hot(node: Node) -> Output:
    indices = node.shape(0)
    if indices is None:
        return None
    axis = node.axis(node.attribute("axis", int), len(indices) + 1)
    return (*indices[:axis], node.constant(1), *indices[axis:])


def _size(node: Node) -> Output:
    count = product(node.shape(0))
    return scalar(count if count is not None and count < 2**31 else None)


RULES = table(
    {
        "Const HostConst": _constant,
        "Placeholder": _placeholder,
        "PlaceholderWithDefault": _placeholder_with_default,
        "_Arg _DeviceArg": _argument,
        "Fill": _fill,
        "Range": _range,
        "OneHot": _one_hot,
        "Shape ShapeN": lambda node: [vector(fact.shape) for fact in node.inputs],
        "Rank": lambda node: scalar(None if (shape := node.shape(0)) is None else len(shape)),
        "Size": _size,
        "IteratorGetNext IteratorGetNextSync OptionalGetValue DatasetToSingleElement ReduceDataset GetElementAtIndex"
        " MultiDeviceIteratorGetNextFromShard UncompressElement": lambda node: [*node.all_declared("output_shapes")],
        "InfeedDequeueTuple OutfeedDequeueTuple OutfeedDequeueTupleV2": lambda node: [*node.all_declared("shapes")],
        "XlaCallModule": lambda node: [*node.all_declared("Sout")],
    }
) | patterns(
    {
        "PlaceholderV2 ImmutableConst InfeedDequeue OutfeedDequeue OutfeedDequeueV2 ParallelConcat"
        " _ParallelConcatStart CollectiveBcastRecv CollectiveBcastSend": "-> [*@shape]",
        "Empty RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal ParameterizedTruncatedNormal"
        " NonDeterministicInts StatelessRandomUniform StatelessRandomUniformV2 StatelessRandomNormal"
        " StatelessRandomNormalV2 StatelessTruncatedNormal StatelessTruncatedNormalV2 StatelessRandomUniformInt"
        " StatelessRandomUniformIntV2 StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2"
        " StatelessRandomBinomial StatelessRandomGammaV2 StatelessRandomGammaV3 StatelessRandomPoisson"
        " StatelessParameterizedTruncatedNormal": "-> [*$0]",
        "StatefulStandardNormal": "-> [*$1]",
        "StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformInt StatefulUniformFullInt"
        " StatefulRandomBinomial": "-> [*$2]",
        "RandomGamma RandomPoisson RandomPoissonV2": "_ x -> [*$0,*x]",
        "Multinomial StatelessMultinomial": "[b,?] -> [b,$1]",
        "LinSpace": "-> [$2]",
        "UniformCandidateSampler LogUniformCandidateSampler LearnedUnigramCandidateSampler AllCandidateSampler"
        " FixedUnigramCandidateSampler ThreadUnsafeUnigramCandidateSampler": (
            "[b,?] -> [@num_sampled] [b,@num_true] [@num_sampled]"
        ),
    }
)
