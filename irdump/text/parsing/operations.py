"""The actions of the grammar's rules for operations."""

from __future__ import annotations

from typing import Any

import lark

from irdump.errors import quote
from irdump.ir import OPAQUE, UNIT, Attributes, Integer, Module, Operation
from irdump.ir.operations import CONDITION, GET_RESULT, RETURN, YIELD
from irdump.ir.types import INT32
from irdump.text.parsing import statements
from irdump.text.parsing.attributes import Children, text_of
from irdump.text.parsing.locations import LocationActions
from irdump.text.parsing.syntax import Argument, Block, FunctionType, Statement, TfgSyntaxError
from irdump.text.parsing.tensors import integer
from irdump.tfg import dialect


def _op_type(token: str) -> str:
    return str(token).removeprefix("tfg.")


def _definition(token: str) -> str:
    if "#" in token:
        raise TfgSyntaxError("`#` picks a result in a use; a definition names a group as `%name:2`", token)
    return token


def _merged(first: Attributes | None, second: Attributes | None, near: str) -> Attributes:
    if repeated := (first or {}).keys() & (second or {}).keys():
        raise TfgSyntaxError(f"the attribute {quote(min(repeated))} is given twice", near)
    return {**(first or {}), **(second or {})}


class OperationActions(LocationActions):
    """Adds operations, and so covers the whole grammar."""

    def file(self, children: Children) -> Children:
        """A token among statements or arguments holds those that the fast path has read."""
        listed: Children = []
        for child in filter(None, children):
            listed += child.value if isinstance(child, lark.Token) else [child]
        return listed

    statements = block_arguments = file

    def results(self, children: Children) -> Children:
        return children

    operands = controls = regions = function_results = control_returns = results

    def result(self, children: Children) -> tuple[str, int]:
        name, count = children
        return _definition(name), integer(count, 1, what="a count of results") if count else 1

    def statement(self, children: Children) -> Statement:
        results, made, made.location = children
        assert isinstance(made, Statement)
        if results:
            made.results, made.line = results, results[0][0].line
        return made

    def region(self, children: Children) -> Block:
        unlabelled, *labelled = children
        if unlabelled or not labelled:
            return Block(unlabelled, second_label=labelled[0][0] if labelled else "")
        _, arguments, body = labelled[0]
        return Block(body, arguments or (), labelled[1][0] if labelled[1:] else "")

    def labelled_block(self, children: Children) -> Children:
        return children

    function_result = control_return = labelled_block

    def argument(self, children: Children) -> Argument:
        name, argument_type, attributes, location = children
        return Argument(_definition(name), argument_type, statements.plain(attributes, name), location, name.line)

    def module(self, children: Children) -> Statement:
        keyword, name, attributes, block = children
        made = Module(name=text_of(name) if name else "", attributes=statements.plain(attributes, keyword))
        return Statement(made, keyword.line, blocks=[block])

    def graph(self, children: Children) -> Statement:
        return statements.graph(*children)

    def function(self, children: Children) -> Statement:
        keyword, visibility, generic, name, arguments, results, attributes, block = children
        if block.arguments:
            first = block.arguments[0]
            raise TfgSyntaxError("a function's arguments are those of its signature", first.name, first.line)
        block.arguments, block.has_implied_controls = arguments or (), True
        if visibility or generic:
            marks: dict[str, Any] = {dialect.VISIBILITY: str(visibility)} if visibility else {}
            attributes = _merged(attributes, marks | ({"generic": UNIT} if generic else {}), keyword)
        return statements.function(keyword, text_of(name), results or (), attributes or {}, block)

    def node(self, children: Children) -> Statement:
        op_name, inputs, controls, device, assigned_device, name, attributes, signature = children
        if assigned_device is not None:
            attributes = _merged(attributes, {dialect.ASSIGNED_DEVICE: assigned_device}, op_name)
        made = statements.operation(_op_type(op_name), op_name, inputs, controls, attributes, signature)
        op = made.entity
        assert isinstance(op, Operation)
        if (name and op.name) or (device and op.device):
            raise TfgSyntaxError(f"the node's {'name' if name and op.name else 'device'} is given twice", op_name)
        op.name, op.device = name or op.name, device or op.device
        return made

    def only_inputs(self, children: Children) -> FunctionType:
        return FunctionType(children[0], ())

    def return_(self, children: Children) -> Statement:
        keyword, inputs, named_controls, attributes, types = children
        controls = [value for value, _ in named_controls or ()]
        made = statements.operation(RETURN, keyword, inputs, controls, attributes, FunctionType(types or (), ()))
        made.control_names = [statements.control_name(given, value) for value, given in named_controls or ()]
        return made

    def get_result(self, children: Children) -> Statement:
        keyword, inputs, name, number, attributes = children
        picked: Attributes = {"name": name, "number": Integer(integer(number, 0, 2**31, "an index"), INT32)}
        signature = FunctionType([OPAQUE], [OPAQUE])
        return statements.operation(GET_RESULT, keyword, inputs, (), _merged(attributes, picked, keyword), signature)

    def if_region(self, children: Children) -> Statement:
        keyword, test, controls, *blocks, attributes, signature = children
        return statements.operation(_op_type(keyword), keyword, [test], controls, attributes, signature, blocks)

    def case_region(self, children: Children) -> Statement:
        keyword, index, controls, blocks, attributes, signature = children
        return statements.operation(_op_type(keyword), keyword, [index], controls, attributes, signature, blocks)

    def while_region(self, children: Children) -> Statement:
        keyword, inputs, controls, *blocks, attributes, signature = children
        return statements.operation(_op_type(keyword), keyword, inputs, controls, attributes, signature, blocks)

    def for_region(self, children: Children) -> Statement:
        keyword, carried, controls, *bounds, block, attributes, signature = children
        inputs = [*bounds, *(carried or ())]
        return statements.operation(_op_type(keyword), keyword, inputs, controls, attributes, signature, [block])

    def for_signature(self, children: Children) -> FunctionType:
        return FunctionType(children[0], children[1] or ())

    def yield_(self, children: Children) -> Statement:
        keyword, inputs, controls, attributes, types = children
        return statements.operation(YIELD, keyword, inputs, controls, attributes, FunctionType(types or (), ()))

    def condition(self, children: Children) -> Statement:
        keyword, verdict, verdict_type, inputs, controls, attributes, types = children
        signature = FunctionType([verdict_type, *(types or ())], ())
        return statements.operation(CONDITION, keyword, [verdict, *(inputs or ())], controls, attributes, signature)

    def generic(self, children: Children) -> Statement:
        name, operands, properties, blocks, attributes, signature = children
        return statements.generic(
            text_of(name), name, operands, _merged(properties, attributes, name), signature, blocks or ()
        )
