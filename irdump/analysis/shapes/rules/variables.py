"""Variables, their updates, and other state behind a handle."""

from __future__ import annotations

import itertools

from irdump.analysis.shapes.facts import SCALAR, UNKNOWN, Fact, Held, vector
from irdump.analysis.shapes.rules.node import MismatchError, Node, Output, Rule, table
from irdump.analysis.shapes.rules.patterns import Pattern, patterns
from irdump.analysis.shapes.rules.slicing import gather, gather_nd
from irdump.ir import DType
from irdump.ir.dims import compatible
from irdump.tfg.registry import builtin_signature


def _old_variable(node: Node) -> Output:
    """Its empty shape may mean a scalar or an unknown shape."""
    return node.declared("shape") or None


def _handle(node: Node) -> Output:
    return Fact((), None, (Held(node.attribute("dtype", DType), node.declared("shape")),))


def _value(handle: Fact) -> Fact:
    return Fact(handle.held[0].shape) if handle.held else UNKNOWN


def _on_value(rule: Rule, handles: int = 1) -> Rule:
    """A rule that sees the variables' values in place of the leading handles."""

    def apply(node: Node) -> Output | list[Output]:
        return rule(Node(node.op, (*map(_value, node.inputs[:handles]), *node.inputs[handles:]), node.producer))

    return apply


def _assign(node: Node) -> Output:
    return node.common_shape([0, 1]) if node.flag("validate_shape") else node.shape(1)


def _assign_resource(node: Node) -> Output:
    if not compatible(_value(node.fact(0)).shape, node.shape(1)):
        raise MismatchError("the value must have the variable's shape", (0, 1), runs=not node.flag("validate_shape"))
    return None


def _scatter(node: Node) -> Output:
    variable, indices, updates = node.shape(0), node.shape(1), node.shape(2)
    if variable and indices is not None and updates and not compatible(indices + variable[1:], updates):
        node.refuse("the updates must have the shape of the indices, followed by that of a row", 0, 1, 2)
    return variable


def _optimizer_rules() -> dict[str, Rule]:
    """The slots, which come first, and a dense gradient all have the variable's shape. Rates are scalars."""
    slots = {
        1: "GradientDescent ProximalGradientDescent",
        2: "Adagrad AdagradV2 AddSign KerasMomentum Momentum PowerSign ProximalAdagrad",
        3: "AdaMax Adadelta AdagradDA Adam Ftrl FtrlV2 RMSProp",
        4: "AdamWithAmsgrad CenteredRMSProp",
    }

    def update(count: int) -> Rule:
        def rule(node: Node) -> Output:
            signature = builtin_signature(node.op.op_type)
            alike = list(range(count))
            for position, arg in enumerate(signature.inputs[count:] if signature else (), count):
                if arg.name not in ("grad", "delta", "indices"):
                    node.ranked(position, 0)
                elif "Sparse" not in node.op.op_type:
                    alike.append(position)
            return node.common_shape(alike)

        return rule

    return {
        f"{storage}{density}Apply{name}": _on_value(update(count), count) if storage else update(count)
        for count, names in slots.items()
        for name, storage, density in itertools.product(names.split(), ("", "Resource"), ("", "Sparse"))
        if builtin_signature(f"{storage}{density}Apply{name}")
    }


def _queue(node: Node) -> Output:
    dtypes = node.listed("component_types", DType)
    shapes = node.all_declared("shapes")
    if node.op.op_type == "PriorityQueueV2" or len(shapes) != len(dtypes):
        return SCALAR
    return Fact((), None, tuple(map(Held, dtypes, shapes)))


def _dequeue(node: Node) -> list[Output]:
    op_type = node.op.op_type
    count = node.constant(1) if "Many" in op_type else None
    batch = () if op_type == "QueueDequeueV2" else (count,)
    return [None if part.shape is None else batch + part.shape for part in node.fact(0).held]


def _lookup(node: Node) -> Output:
    """The default has the shape of one value, or else of the whole result."""
    keys, handle = node.shape(1), node.fact(0)
    if keys is None or len(handle.held) != 2:
        return None
    key, value = (part.shape for part in handle.held)
    return None if key is None or value is None or len(key) > len(keys) else keys[: len(keys) - len(key)] + value


def _table(node: Node) -> Output:
    value = node.declared("value_shape") if node.optional("value_shape") else ()
    key = node.shape(0) if "Dense" in node.op.op_type else ()
    return Fact(
        (), None, (Held(node.attribute("key_dtype", DType), key), Held(node.attribute("value_dtype", DType), value))
    )


UPDATES = ["Add", "Sub", "Mul", "Div", "Min", "Max", "Update"]

RULES = (
    table(
        {
            "Variable": _old_variable,
            "VarHandleOp": _handle,
            "ReadVariableOp _ReadVariablesOp": lambda node: list(map(_value, node.inputs)),
            "VariableShape": lambda node: vector(_value(node.fact(0)).shape),
            "Assign": _assign,
            "AssignVariableOp": _assign_resource,
            "AssignAddVariableOp AssignSubVariableOp": _on_value(Pattern("x x ->")),
            "ResourceGather": _on_value(gather),
            "ResourceGatherNd": _on_value(gather_nd),
            " ".join(f"Scatter{update}" for update in UPDATES): _scatter,
            " ".join(f"ResourceScatter{update}" for update in UPDATES): _on_value(_scatter),
            "FIFOQueueV2 PaddingFIFOQueueV2 PriorityQueueV2 RandomShuffleQueueV2": _queue,
            "QueueDequeueV2 QueueDequeueManyV2 QueueDequeueUpToV2": _dequeue,
            "HashTableV2 MutableHashTableV2 MutableHashTableOfTensorsV2 MutableDenseHashTableV2 AnonymousHashTable"
            " AnonymousMutableHashTable AnonymousMutableHashTableOfTensors AnonymousMutableDenseHashTable": _table,
            "LookupTableFindV2": _lookup,
        }
    )
    | patterns(
        {
            "VariableV2 TemporaryVariable": "-> [*@shape]",
            "AssignAdd AssignSub": "x x -> x",
            "DestroyTemporaryVariable StridedSliceAssign": "x -> x",
        }
    )
    | _optimizer_rules()
)
