"""Ops that broadcast their inputs against each other."""

from __future__ import annotations

import itertools

from irdump.analysis.shapes.facts import MAX_ELEMENTS, Dim, Dims, Elements, Fact, product, vector, with_elements
from irdump.analysis.shapes.rules.arithmetic import BINARY, converted
from irdump.analysis.shapes.rules.node import MismatchError, Node, Output, table
from irdump.ir.dims import compatible, merge_dims


def broadcast(node: Node, first: Dims | None, second: Dims | None, *positions: int) -> Dims | None:
    """The result of broadcasting two shapes, which come from the inputs at these positions."""
    if first is None or second is None:
        return None
    if first == second or not second:
        return first
    dims: list[Dim] = []
    for a, b in itertools.zip_longest(reversed(first), reversed(second), fillvalue=1):
        if a != b and a not in (1, None) and b not in (1, None):
            node.refuse(f"{a} and {b} do not broadcast", *positions)
        dims.append(b if a == 1 or (a is None and b != 1) else a)
    return tuple(reversed(dims))


def _broadcast_elements(fact: Fact, shape: Dims | None) -> Elements | None:
    """An input's elements, broadcast to a small shape. None unless it has one element, or as many as the shape."""
    count = product(shape)
    if fact.elements is None or count is None or count > MAX_ELEMENTS:
        return None
    if len(fact.elements) == 1:
        return fact.elements * count
    return fact.elements if len(fact.elements) == count else None


def _binary(node: Node) -> Output:
    shape = broadcast(node, node.shape(0), node.shape(1), 0, 1)
    compute = BINARY.get(node.op.op_type)
    first, second = _broadcast_elements(node.fact(0), shape), _broadcast_elements(node.fact(1), shape)
    if not compute or first is None or second is None or not node.result_count:
        return shape
    dtype = node.op.result_types[0].dtype
    pairs = zip(first, second, strict=True)
    return with_elements(shape, [None if None in pair else converted(compute(*pair), dtype) for pair in pairs])


def _equality(node: Node) -> Output:
    """Without `incompatible_shape_error`, shapes that turn out not to broadcast give a scalar."""
    if node.flag("incompatible_shape_error"):
        return _binary(node)
    try:
        result = _binary(node)
    except MismatchError:
        return ()
    pairs = zip(reversed(node.shape(0) or ()), reversed(node.shape(1) or ()), strict=False)
    return None if any(None in pair and 1 not in pair for pair in pairs) else result


def _all_inputs(node: Node) -> Dims | None:
    for first, second in itertools.combinations(range(min(len(node.inputs), 3)), 2):
        broadcast(node, node.shape(first), node.shape(second), first, second)
    return broadcast(node, broadcast(node, node.shape(0), node.shape(1), 0, 1), node.shape(2), 0, 1, 2)


def _chosen(node: Node, shape: Dims | None) -> Output:
    unknown = itertools.repeat(None)
    tests, thens, elses = (_broadcast_elements(node.fact(position), shape) for position in range(3))
    if tests is None:
        return shape
    choices = zip(tests, thens or unknown, elses or unknown, strict=False)
    return with_elements(shape, itertools.starmap(_chosen_element, choices))


def _chosen_element(test: object, then: object, otherwise: object) -> object:
    if test is None:
        return None
    return then if test else otherwise


def _select(node: Node) -> Output:
    """The test is a scalar, has an element for each row, or has the shape of the two choices."""
    test, shape = node.shape(0), node.common_shape([1, 2])
    if test and len(test) == 1 and shape:
        shape = (node.same(test[0], shape[0], "the numbers of rows", 0, 1), *shape[1:])
    elif test and len(test) > 1:
        shape = node.common_shape([0, 1, 2])
    return _chosen(node, shape)


def _broadcast_to(node: Node) -> Output:
    source, target = node.shape(0), node.sizes(1)
    if source is None or target is None:
        return target
    needed = (None,) * (len(target) - len(source)) + tuple(None if size == 1 else size for size in source)
    if not compatible(needed, target):
        node.refuse("the tensor does not broadcast to that shape", 0, 1)
    shape = merge_dims(target, needed)
    return with_elements(shape, _broadcast_elements(node.fact(0), shape))


def _gradient_axes(node: Node) -> list[Output]:
    """The axes over which each side was broadcast."""
    first, second = node.constants(0), node.constants(1)
    if first is None or second is None or first == second:
        return [vector(None if first is None or second is None else ())] * 2
    rank = max(len(first), len(second))
    padded = [(1,) * (rank - len(sizes)) + sizes for sizes in (first, second)]
    return [vector([axis for axis, size in enumerate(sizes) if size == 1]) for sizes in padded]


def _cross_entropy(node: Node) -> list[Output]:
    shape = broadcast(node, node.shape(0), node.shape(1), 0, 1) or (None, None)
    if len(shape) != 2:
        node.refuse("they must broadcast to a matrix", 0, 1)
    return [shape[:1], shape]


def scalars_repeated(node: Node) -> Dims | None:
    """Each input is a scalar or has the result's shape."""
    tensors = [position for position, fact in enumerate(node.inputs) if fact.shape != ()]
    return node.common_shape(tensors) if tensors else ()


RULES = table(
    {
        " ".join(BINARY): _binary,
        "Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex DivNoNan Igamma IgammaGradA Igammac LeftShift Mod MulNoNan"
        " NextAfter Polygamma Pow RandomGammaGrad RightShift SquaredDifference TruncateMod Xdivy Xlog1py Xlogy Zeta"
        " UniformQuantizedAdd": _binary,
        "Equal NotEqual": _equality,
        "QuantizedAdd QuantizedMul": lambda node: [_binary(node), (), ()],
        "Select": _select,
        "SelectV2": lambda node: _chosen(node, _all_inputs(node)),
        "BroadcastTo": _broadcast_to,
        "BroadcastArgs": lambda node: vector(broadcast(node, node.sizes(0), node.sizes(1), 0, 1)),
        "BroadcastGradientArgs": _gradient_axes,
        "SoftmaxCrossEntropyWithLogits": _cross_entropy,
        "Betainc": scalars_repeated,
    }
)
