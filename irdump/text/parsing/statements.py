"""Makes the statement for an operation from its parts, for both forms and for the fast path."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from irdump.errors import counted, quote
from irdump.ir import UNIT, Attributes, Dictionary, Function, Graph, Module, Operation, Result, TensorType, Versions
from irdump.ir.operations import GET_RESULT, RETURN
from irdump.ir.types import CONTROL
from irdump.text.parsing.attributes import GENERIC_ONLY
from irdump.text.parsing.syntax import Block, FunctionType, Statement, TfgSyntaxError
from irdump.tfg import dialect


def plain(attributes: Attributes | None, near: str) -> Attributes:
    """The attributes, which must hold no function type or dense array: only the generic form uses those."""
    if attributes and not GENERIC_ONLY.isdisjoint(map(type, attributes.values())):
        key = next(key for key, value in attributes.items() if type(value) in GENERIC_ONLY)
        raise TfgSyntaxError(f"the attribute {quote(key)} cannot be a function type or a dense array", near)
    return attributes or Dictionary()


def data_types(types: Sequence[Any], near: str, line: int = 0) -> tuple[TensorType, ...]:
    for found in types:
        if not isinstance(found, TensorType) or found is CONTROL:
            raise TfgSyntaxError(f"a data value of {near} must have a tensor type, not {found}", near, line)
    return tuple(types)


def without_name(attributes: Attributes) -> tuple[str, Attributes]:
    """Split the name off the attributes of a function's argument or result."""
    name = attributes.get(dialect.ARGUMENT_NAME)
    if not name or not isinstance(name, str):
        return "", attributes
    others = dict(attributes)
    del others[dialect.ARGUMENT_NAME]
    return name, others


def control_name(attributes: Attributes | None, near: str) -> str:
    name, rest = without_name(attributes or {})
    if rest.keys() - {dialect.ARGUMENT_NAME}:
        raise TfgSyntaxError(f"a control output can have no attribute but {dialect.ARGUMENT_NAME}", near)
    return name


def operation(
    op_type: str,
    near: str,
    inputs: Sequence[str] | None,
    controls: Sequence[str] | None,
    attributes: Attributes | None,
    signature: FunctionType | None,
    blocks: Sequence[Block] = (),
) -> Statement:
    """`near` is the op's name in the text. The signature has only the data values."""
    inputs, (input_types, result_types) = inputs or (), signature or ((), ())
    op = Operation(op_type, result_types=data_types(result_types, near), attributes=plain(attributes, near))
    if dialect.NAME in op.attributes or dialect.DEVICE in op.attributes:
        op.attributes = others = dict(op.attributes)
        op.name, op.device = (
            str(others.pop(key)) if isinstance(others.get(key), str) else "" for key in (dialect.NAME, dialect.DEVICE)
        )
    if len(inputs) != len(input_types):
        cause = f"{near} has {counted(len(inputs), 'operand')}, but lists {counted(len(input_types), 'operand type')}"
        raise TfgSyntaxError(cause, near)
    line = getattr(near, "line", 0)
    return Statement(op, line, (), inputs, data_types(input_types, near), controls or (), blocks=blocks)


def graph(near: str, versions: Any, attributes: Attributes | None, block: Block) -> Statement:
    if not isinstance(versions, Versions):
        raise TfgSyntaxError(
            "tfg.graph needs a version, such as #tf_type.version<producer = 0, min_consumer = 0>", near
        )
    return Statement(
        Graph(versions=versions, attributes=plain(attributes, near)), getattr(near, "line", 0), blocks=[block]
    )


def function(
    near: str, name: str, results: Sequence[tuple[Any, Attributes | None]], attributes: Attributes, block: Block
) -> Statement:
    """`attributes` has `generic` too. The block's arguments are the function's, with their attributes."""
    own = dict(plain(attributes, near))
    own.pop("generic", None)
    made = Function(name=name, attributes=own, is_generic="generic" in attributes)
    if made.is_generic:
        own.pop("control_output", None)  # Its results say the same.
    if own.get(dialect.VISIBILITY, "public") not in ("public", "private", "nested"):
        raise TfgSyntaxError(f"function {quote(name)} must be public, private or nested", near)
    for result_type, result_attributes in results:
        if result_type is CONTROL:
            made.control_outputs.append(control_name(result_attributes, near))
        elif made.control_outputs:
            raise TfgSyntaxError(f"function {quote(name)} has a data result after a control result", near)
        else:
            result_name, rest = without_name(plain(result_attributes, near))
            made.results.append(Result(result_name, data_types([result_type], near)[0], rest))
    return Statement(made, getattr(near, "line", 0), blocks=[block])


def generic(
    op_name: str,
    near: str,
    operands: Sequence[str],
    attributes: Attributes,
    signature: FunctionType,
    blocks: Sequence[Block],
) -> Statement:
    """Any operation in the generic form. `attributes` has its properties too."""
    if op_name in ("builtin.module", "tfg.graph", "tfg.func"):
        if operands or signature.inputs or signature.results or len(blocks) != 1:
            raise TfgSyntaxError(f"{op_name} has one region, and no operands or results", near)
        return _generic_container(op_name, near, dict(attributes), blocks[0])
    if not op_name.startswith("tfg."):
        raise TfgSyntaxError(f"{quote(op_name)} is of another dialect than tfg", near)
    named = f"{near} {quote(name)}" if isinstance(name := attributes.get(dialect.NAME), str) else near
    if len(operands) != len(signature.inputs):
        listed = counted(len(signature.inputs), "operand type")
        raise TfgSyntaxError(f"{named} has {counted(len(operands), 'operand')}, but lists {listed}", near)
    count = sum(found is not CONTROL for found in signature.inputs)
    if any(found is CONTROL for found in signature.inputs[:count]):
        raise TfgSyntaxError(f"{named} has a control operand before a data operand", near)
    is_node, results = op_name not in dialect.WITHOUT_CONTROL_RESULT, signature.results
    if is_node and [found is CONTROL for found in results] != [False] * (len(results) - 1) + [True]:
        raise TfgSyntaxError(f"the results of {named} must be its data results and then one {CONTROL}", near)
    if not is_node and len(results) != (op_name == GET_RESULT):
        raise TfgSyntaxError(f"{named} has the wrong number of results", near)

    control_returns = attributes.get("control_ret_attrs") if op_name == RETURN else None
    if op_name in dialect.TERMINATORS or op_name[4:] in dialect.REGION_OPS:
        attributes = {k: v for k, v in attributes.items() if k not in ("operandSegmentSizes", "control_ret_attrs")}
    data_only = FunctionType(signature.inputs[:count], results[:-1] if is_node else results)
    op_type = op_name[4:] if is_node else op_name
    made = operation(op_type, near, operands[:count], operands[count:], attributes, data_only, blocks)
    if op_name == RETURN:
        made.control_names = [
            control_name(d, near) for d in _dictionaries(control_returns, len(made.controls), "control_ret_attrs", near)
        ]
    return made


def _dictionaries(listed: Any, count: int, owner: str, near: str) -> list[Attributes]:
    if listed is None:
        return [{}] * count
    if not isinstance(listed, tuple) or len(listed) != count or not all(isinstance(d, Dictionary) for d in listed):
        raise TfgSyntaxError(f"{owner} must be a list of dictionaries, of length {count}", near)
    return list(listed)


def _generic_container(op_name: str, near: str, attributes: dict[str, Any], block: Block) -> Statement:
    if op_name == "tfg.graph":
        return graph(near, attributes.pop("version", None), attributes, block)
    name = attributes.pop("sym_name", "")
    if not isinstance(name, str):
        raise TfgSyntaxError("sym_name must be a string", near)
    if op_name == "builtin.module":
        return Statement(
            Module(name=name, attributes=plain(attributes, near)), getattr(near, "line", 0), blocks=[block]
        )

    owner, signature = f"function {quote(name)}", attributes.pop("function_type", None)
    if not isinstance(signature, FunctionType) or attributes.get("generic", UNIT) is not UNIT:
        raise TfgSyntaxError(f"{owner} needs a function_type, and its `generic` takes no value", near)
    argument_attributes = _dictionaries(
        attributes.pop("arg_attrs", None), len(signature.inputs), f"arg_attrs of {owner}", near
    )
    result_attributes = _dictionaries(
        attributes.pop("res_attrs", None), len(signature.results), f"res_attrs of {owner}", near
    )
    if [argument.type for argument in block.arguments] != list(signature.inputs):
        raise TfgSyntaxError(f"the arguments of the block of {owner} differ from its function_type", near)
    block.arguments = [
        argument._replace(attributes=given)
        for argument, given in zip(block.arguments, argument_attributes, strict=True)
    ]
    return function(near, name, list(zip(signature.results, result_attributes, strict=True)), attributes, block)
