"""What TensorFlow's loader does not know of a node's results, though the rules do."""

from __future__ import annotations

from irdump.analysis.shapes.facts import Fact, Held
from irdump.ir import Operation
from irdump.ir.dims import merge_dims
from irdump.tfg import dialect

_WITHOUT_VALUES = dialect.ENTER_OPS | dialect.EXIT_OPS


def without_elements(fact: Fact) -> Fact:
    return fact._replace(elements=None)


def as_loader_sees(op: Operation, inputs: tuple[Fact, ...], results: tuple[Fact, ...]) -> tuple[Fact, ...]:
    """It follows no value into or out of a loop, and through a Switch only to the side that is surely taken.

    Of a list it knows the declared shape and not what is written, and of a static table nothing.
    """
    if op.op_type in dialect.SWITCH_OPS and inputs:
        taken = inputs[-1].elements
        return tuple([fact if taken == (port,) else without_elements(fact) for port, fact in enumerate(results)])
    if op.op_type in _WITHOUT_VALUES:
        return tuple(map(without_elements, results))
    if op.op_type in dialect.STATIC_TABLE_OPS:
        return tuple([Fact(fact.shape) for fact in results])
    return tuple([fact._replace(held=tuple(_declared(op, part) for part in fact.held)) for fact in results])


def _declared(op: Operation, held: Held) -> Held:
    is_from_tensor = op.op_type == "TensorListFromTensor"
    return Held(held.dtype, merge_dims(held.shape, held.written) if is_from_tensor else held.shape)
