"""Folds seeded random nodes, and compares the bytes with those that TensorFlow computes from the same nodes.

`python -m tests.passes.differential SEED COUNT` tries COUNT nodes for each op and type. It prints, as JSON, how many
were tried and how many were folded, and the nodes that differ. Set TF_ENABLE_ONEDNN_OPTS to choose the kernels.
"""

import collections
import json
import sys

import numpy as np

from irdump.ir.arrays import from_array, to_array
from irdump.passes.rewrites.fold_constants.kernels import KERNELS
from irdump.tfg.builder import Builder
from irdump.tfg.registry import builtin_signature
from tests.passes.graphs import apply
from tests.sessions import graph_def_of, session_of

FLOATS = ["float16", "float32", "float64"]
TYPES = [*FLOATS, "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool"]
SHAPES = [(), (), (1,), (2,), (3,), (16,), (37,), (131,), (0, 2), (1, 3, 1), (2, 19), (35, 2), (3, 4, 9), (40, 99)]
"""Single elements, whole vectors of every width, and vectors with elements left over."""


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def float_pool(rng, dtype):
    """One kind of awkward number a node, since a single number that cannot be folded would hide all the others."""
    limits = np.finfo(dtype)
    tiny, eps, largest = float(limits.tiny), float(limits.eps), float(limits.max)
    signs, whole = rng.choice([-1, 1], 64), rng.integers(-20, 21, 64)
    pools = [
        whole,
        abs(whole) + 1,
        whole / 8,
        rng.normal(size=64),
        np.exp(rng.uniform(-4, 4, 64)),
        signs * 2.0 ** rng.integers(limits.minexp, limits.maxexp, 64),
        [1, 2, 4, 8],
        [0.5, 1, 1, 1, 2, 3, -1],
        [0.0],
        [1.0],
        [-0.0],
        [0.0, -0.0],
        [0.0, -0.0, 1, -1, -0.25],
        [2 / eps, -2 / eps, 1 / eps, 1 / eps + 1, 1, 1, 3],
        [0.5, -0.5, 1.5, -2.5, 0.5 - eps / 4, 1 + eps, 1 + 2**-11 + 2**-30, 255.5, 2.0**31, 2.0**63],
        tiny * np.array([1.5, -1.25, 2, -3, 1 + eps, 1024]),
        [-tiny * 4, tiny * 2, 1 - eps / 2, 0.5, 16, 1024],
        [largest, -largest, largest / 2, 1, 0.5],
        [np.nan, np.inf, -np.inf, tiny / 4, -tiny / 4, tiny, -0.0, 1],
    ]
    with np.errstate(all="ignore"):
        return np.array(pick(rng, pools), np.float64).astype(dtype)


def integer_pool(rng, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    halfway_between_floats = (high + 1) // 2 + (high + 1 >> 25)
    pools = [
        range(max(low, -9), 10),
        range(1, 70),
        rng.integers(low, high, 64, dtype),
        [low, low + 1, high, high - 1, max(low, -1), 1, 2],
        [halfway_between_floats, halfway_between_floats + 1, 3],
    ]
    return np.array(pick(rng, pools), dtype)


def pool_of(rng, dtype):
    if dtype == "bool":
        return pick(rng, [[True], [False], [True, False]])
    return float_pool(rng, dtype) if dtype in FLOATS else integer_pool(rng, dtype)


def random_node(rng, op_type, dtype, shapes=SHAPES):
    """Its inputs and attributes. Some are ones that the op rejects."""
    shape, pool = pick(rng, shapes), pool_of(rng, dtype)
    rank = len(shape)
    axis = int(rng.integers(-rank - 1, rank + 1))
    length = pick(rng, [rank, rank, rank, 1, 2])

    def data(dims=shape):
        return np.asarray(rng.choice(pool, dims), dtype)

    def integers(low, high, dims=(length,)):
        return np.asarray(rng.integers(low, high, dims), np.int32)

    def mask(dims):
        return np.asarray(rng.random(dims) < 0.5)

    x = data()
    match op_type:
        case "Sum" | "Prod" | "Mean" | "Max" | "Min" | "All" | "Any":
            axes = rng.permutation(rank)[: rng.integers(rank + 2)]
            axes = pick(rng, [axes, axes, axes - rank, axis, integers(-2, 2)])
            return [x, axes], {"keep_dims": pick(rng, [True, False])}
        case "AddN":
            return [[data() for _ in range(pick(rng, [1, 2, 2, 3, 3, 4, 9, 11]))]], {}
        case "Cast":
            return [x], {"DstT": from_array(np.zeros((), pick(rng, TYPES))).dtype}
        case "Select":
            return [mask(pick(rng, [(), shape, shape[:1]])), x, data()], {}
        case "SelectV2":
            return [mask(shape[-1:]), x, data(pick(rng, [(), shape]))], {}
        case "Pack":
            return [[x, data()]], {"axis": axis}
        case "Unpack":
            return [data((2, *shape))], {"num": 2}
        case "ConcatV2":
            return [[x, data()], axis], {}
        case "Fill":
            return [np.array(shape, np.int32), data(())], {}
        case "BroadcastTo":
            return [x, pick(rng, [[2, *shape], [2, *shape], integers(-1, 4)])], {}
        case "Reshape":
            return [x, pick(rng, [[-1, *shape[:1]], [-1], integers(-2, 4)])], {}
        case "ExpandDims":
            return [x, axis], {}
        case "Transpose":
            return [x, pick(rng, [rng.permutation(rank), rng.permutation(rank), integers(-1, 3)])], {}
        case "Tile":
            return [x, integers(0, 4)], {}
        case "GatherV2":
            return [x, integers(pick(rng, [0, 0, -1]), 2, (19,)), axis], {}
        case "Slice":
            return [x, integers(0, 2), integers(-1, 2)], {}
        case "StridedSlice":
            kinds = "begin", "end", "ellipsis", "new_axis", "shrink_axis"
            masks = {f"{kind}_mask": pick(rng, [0, 0, 0, 0, 1, 2, 3]) for kind in kinds}
            return [x, integers(-3, 3), integers(-3, 40), integers(-1, 4)], masks
        case "Squeeze":
            return [x], {"squeeze_dims": pick(rng, [[], [], [0], [-1]])}
        case "Pow" if dtype in FLOATS and rng.random() < 0.5:
            pool = [0.125, 0.5, 1, 2, 2, 4]
            return [data(), integers(0, pick(rng, [4, 40]), pick(rng, [(), shape])).astype(dtype)], {}
        case "Exp" | "Log" | "Log1p" | "Sin" | "Cos" | "Tanh" if dtype in FLOATS and rng.random() < 0.5:
            return [np.full(shape, pick(rng, [0.0, 1.0]), dtype)], {}
        case "Rsqrt" | "Reciprocal" if rng.random() < 0.5:
            return [data(())], {}
        case "Range":
            return [data(()), data(()), data(())], {}
    if len(builtin_signature(op_type).inputs) == 1:
        return [x], {}
    pool = pick(rng, [pool, pool, pool_of(rng, dtype)])
    y = data(pick(rng, [shape, shape, (), shape[-1:]]))
    return pick(rng, [[x, y], [y, x]]), {}


def add_node(builder, op_type, inputs, attributes):
    def operand(value):
        if isinstance(value, list) and isinstance(value[0], np.ndarray):
            return [operand(item) for item in value]
        tensor = from_array(value if isinstance(value, np.ndarray) else np.array(value, np.int32))
        return builder.op("Const", value=tensor, dtype=tensor.dtype)

    node = builder.op(op_type, *map(operand, inputs), **attributes)
    # A node with several results is folded only through its users.
    return builder.op("Pack", list(node.results)) if len(node.results) > 1 else node


def run(module, names):
    """The value of each of these nodes that TensorFlow can load and compute."""
    import tensorflow as tf

    if not names:
        return {}
    graph_def = graph_def_of(apply("prune", module, names))
    try:
        with session_of(graph_def) as session:
            return session.run({name: f"{name}:0" for name in names})
    except (tf.errors.OpError, ValueError):
        return {} if len(names) == 1 else run(module, names[::2]) | run(module, names[1::2])


def has_kernel(op_type, dtype):
    from tensorflow.python.framework import kernels

    signature, wanted = builtin_signature(op_type), from_array(np.zeros((), dtype)).dtype
    name = next((name for name in ("T", "Tparams", "SrcT") if name in signature.attributes), None)
    if op_type == "Range":
        name = "Tidx"
    if name is None:
        return dtype == "bool"
    registered = kernels.get_registered_kernels_for_op(op_type).kernel
    return is_allowed(op_type, name, wanted) and any(
        all(wanted.number in limit.allowed_values.list.type for limit in kernel.constraint if limit.name == name)
        for kernel in registered
        if kernel.device_type == "CPU" and not kernel.label
    )


def is_allowed(op_type, attribute, dtype):
    from tensorflow.python.framework import op_def_registry

    allowed = next(a.allowed_values.list.type for a in op_def_registry.get(op_type).attr if a.name == attribute)
    return not allowed or dtype.number in allowed


def compare(seed, count):
    tried, folded, wrong = collections.Counter(), collections.Counter(), []
    for op_type in KERNELS:
        rng, builder, nodes = np.random.default_rng([seed, *op_type.encode()]), Builder(), {}
        for dtype in TYPES:
            for _ in range(count * has_kernel(op_type, dtype)):
                node = random_node(rng, op_type, dtype)
                nodes[add_node(builder, op_type, *node).name] = dtype, node
        after = apply("fold-constants", builder.module, list(nodes))
        ours = {op.name: to_array(op.attributes["value"]) for op in after.graph if op.op_type == "Const"}
        theirs = run(builder.module, [name for name in nodes if name in ours])
        for name, (dtype, node) in nodes.items():
            key = f"{op_type} {'float' if dtype in FLOATS else 'other'}"
            tried[key] += 1
            folded[key] += name in ours
            if name in ours and (name not in theirs or _bits(ours[name]) != _bits(theirs[name])):
                wrong.append(f"{op_type} {dtype} {node}: {ours[name]!r}, not {theirs.get(name, 'an error')!r}")
    return {"tried": tried, "folded": folded, "wrong": wrong}


def _bits(value):
    return value.dtype, value.shape, value.tobytes()


if __name__ == "__main__":
    print(json.dumps(compare(*map(int, sys.argv[1:]))))
