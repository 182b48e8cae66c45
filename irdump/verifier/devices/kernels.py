"""Each node that is placed or compiled has a kernel for its dtypes."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from irdump.errors import quote
from irdump.ir import Attribute, Diagnostic, DType, Function, Operation
from irdump.ir.types import STRING, dtype_text
from irdump.tfg import dialect
from irdump.tfg.kernels import DEVICES, LABEL, Device, accepts, kernels_on, needs_other_runtime
from irdump.tfg.xla_limits import exceeded_limit
from irdump.verifier.devices.channels_first import lacks_only_layout
from irdump.verifier.devices.target import Kind, Target
from irdump.verifier.devices.walk import MUST_COMPILE, Certainty, Walk, may_be_compiled

_NAMES: dict[Device, str] = {"cpu": "CPU", "gpu": "GPU", "xla": "XLA"}
_GONE_FROM_A_GRAPH = (
    dialect.V1_CONTROL_FLOW
    | dialect.PLACEHOLDER_OPS
    | dialect.ARGUMENT_OPS
    | dialect.RETURN_OPS
    | {"VarHandleOp", "XlaClusterOutput"}
)
"""They become If and While, arguments and results. A function that must be compiled gets no such rewriting."""
_SHAPE_OPS = frozenset({"Shape", "ShapeN", "Size", "Rank"})


class _Lack(NamedTuple):
    """Why no kernel of some devices takes a kind of node."""

    cause: str
    attribute: str | None
    notes: tuple[str, ...]
    help: str


def check_kernels(target: Target) -> Iterator[Diagnostic]:
    machine: Sequence[Device] = ("cpu",) if target.device == "cpu" else ("cpu", "gpu")
    for kind in target.kinds:
        if "cpu" not in kind.devices and not kind.is_in_cluster and not lacks_only_layout(target, kind):
            yield from _placed_nodes(target, kind, machine)
    if target.device == "xla":
        yield from _compiled_nodes(target, None)
    elif candidates := may_be_compiled(target.subject):
        yield from _compiled_nodes(target, candidates)


def _placed_nodes(target: Target, kind: Kind, machine: Sequence[Device]) -> Iterator[Diagnostic]:
    """Of a kind that a CPU cannot run."""
    if target.device == "gpu" and "gpu" in kind.devices:
        return
    may_run_elsewhere = kind.devices or needs_other_runtime(target.release, kind.op_type)
    lack = _lack(target, kind, machine) if target.device in ("cpu", "gpu") or not may_run_elsewhere else None
    for op, function in target.nodes(kind):
        if target.device == "xla" and target.reach.compiled(op) > Certainty.UNSERVED:
            continue
        certainty = max(target.reach.placed(op, function), target.reach.run(op, function))
        if lack:
            yield from target.fault(
                "no-kernel",
                op,
                function,
                lack.cause,
                certainty,
                attribute=lack.attribute,
                notes=lack.notes,
                help=lack.help,
            )
        elif "gpu" in kind.devices:
            target.need("a GPU", "no CPU kernel", op, function, certainty)
        elif kind.devices:
            target.need("to be compiled by XLA", "a kernel in XLA alone", op, function, certainty)
        else:
            target.need("a TPU or another runtime", f"no kernel in {target.release} itself", op, function, certainty)


def _compiled_nodes(target: Target, only: Container[Operation] | None) -> Iterator[Diagnostic]:
    varying = functools.cache(functools.partial(_varying, target))
    for kind in target.kinds:
        lack = _exceeded(target, kind) if "xla" in kind.devices else _lack(target, kind, ("xla",))
        if not lack:
            continue
        if not target.device and needs_other_runtime(target.release, kind.op_type):
            continue
        for op, function in target.nodes(kind):
            if (only is not None and op not in only) or _is_gone_before_compiling(op, function):
                continue
            if not (certainty := target.reach.compiled(op)):
                continue
            computed = [value.op for value in op.inputs] if op.op_type in _SHAPE_OPS else [op]
            if varying(target.reach.compiling_walk(op)).isdisjoint(computed):
                continue
            notes = lack.notes if target.device == "xla" else (*lack.notes, "the model asks for it to be compiled")
            advice = lack.help if lack.attribute else "do this step outside what is compiled, or turn jit_compile off"
            yield from target.fault(
                "no-xla-kernel", op, function, lack.cause, certainty, attribute=lack.attribute, notes=notes, help=advice
            )


def _exceeded(target: Target, kind: Kind) -> _Lack | None:
    if not (limit := exceeded_limit(target.release, kind.op_type, kind.attributes)):
        return None
    given = f"{limit.attribute} = {_text([kind.attributes[limit.attribute]])}"
    cause = f"is {kind.op_type} with {given}, which XLA cannot compile in {target.release}"
    return _Lack(cause, limit.attribute, (), limit.advice)


def _is_gone_before_compiling(op: Operation, function: Function | None) -> bool:
    is_inlined = op.op_type in dialect.PARTITIONED_CALLS and MUST_COMPILE not in op.attributes
    return is_inlined or op.op_type == "AccumulateNV2" or (function is None and op.op_type in _GONE_FROM_A_GRAPH)


def _varying(target: Target, walk: Walk) -> set[Operation]:
    """The compiled nodes that are not folded into constants on the CPU first. To XLA, a shape is a constant."""
    compiled = walk.reached["compiled"]
    foldable = {
        op
        for kind in target.kinds
        if "cpu" in kind.devices and not kind.signature.is_stateful and kind.op_type not in dialect.INPUT_OPS
        for alike, _ in kind.groups
        for op in alike
    }
    users: dict[Operation, list[Operation]] = defaultdict(list)
    found: set[Operation] = set()
    for op in compiled:
        if op.op_type in _SHAPE_OPS:
            continue
        sources = walk.sources.get(op) or [value.op for value in op.inputs]
        if not (op in foldable or op in walk.sources) or any(source not in compiled for source in sources):
            found.add(op)
        for source in sources:
            users[source].append(op)
    pending = list(found)
    while pending:
        new = set(users.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def _lack(target: Target, kind: Kind, devices: Sequence[Device]) -> _Lack:
    where = " or ".join(_NAMES[device] for device in devices)
    others = " and ".join(_NAMES[device] for device in DEVICES if device in kind.devices and device not in devices)
    notes = (f"{others} can run it",) if others else ()
    kernels = [kernel for device in devices for kernel in kernels_on(target.release, kind.op_type, device)]
    if not kernels:
        advice = "run it on a device that can" if others else "replace it with other ops"
        if kind.devices == {"xla"}:
            advice = "call it from a tf.function with jit_compile=True"
        return _Lack(f"is {kind.op_type}, which has no {where} kernel in {target.release}", None, notes, advice)
    label = kind.attributes.get(LABEL, "")
    kernels = [kernel for kernel in kernels if kernel.label == label]
    if not kernels:
        cause = f"asks for the kernel {quote(str(label))} of {kind.op_type}, which {target.release} lacks for {where}"
        return _Lack(cause, LABEL, notes, "remove the attribute")
    refused = [
        [name for name, allowed in kernel.constraints.items() if not accepts(allowed, kind.attributes.get(name))]
        for kernel in kernels
    ]
    names = min(refused, key=len)  # Those of the kernel that comes nearest.
    nearest = [kernel for kernel, its in zip(kernels, refused, strict=True) if its == names]
    given = " and ".join(f"{name} = {_text([kind.attributes.get(name, 'nothing')])}" for name in names)
    taken = []
    for name in names:
        values = {value for kernel in nearest for value in kernel.constraints[name]}
        declared = kind.signature.attributes.get(name)
        values = values.intersection(declared.allowed if declared and declared.allowed else values) or values
        taken.append(f"{name} = {_text(sorted(values, key=_order))}")
    cause = f"is {kind.op_type} with {given}, which has no {where} kernel in {target.release}"
    is_text = any(kind.attributes.get(name) is STRING for name in names)  # No Cast takes or gives a string.
    advice = "use one of those, with a Cast before and after the node if need be"
    advice = "handle the strings outside this part of the model, and pass it numbers" if is_text else advice
    return _Lack(cause, names[0], (f"the {where} kernels take {'; '.join(taken)}", *notes), advice)


def _order(value: Attribute) -> tuple[str, int, str]:
    return (value.kind, value.size, value.name) if isinstance(value, DType) else ("", 0, str(value))


def _text(values: Iterable[Attribute]) -> str:
    def one(value: Attribute) -> str:
        if isinstance(value, tuple):
            return f"[{_text(value)}]"
        if isinstance(value, str):
            return quote(value)
        return dtype_text(value) if isinstance(value, DType) else str(value).lower()

    return ", ".join(map(one, values))
