"""Builds a module from statements: puts each in its place, and links each use of a value to its definition."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import cast

from irdump.errors import counted, quote
from irdump.ir import Function, Graph, Module, Operation, Region, TensorType, Value
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import CONTROL
from irdump.text.flags import PrintFlags
from irdump.text.parsing import statements
from irdump.text.parsing.locations import LocationAliases
from irdump.text.parsing.syntax import MAX_NESTING, Argument, Block, Note, Statement, TfgSyntaxError
from irdump.text.printing.value_names import ValueNames
from irdump.tfg import dialect

_new_tuple = tuple.__new__


def _kind(statement: Statement) -> tuple[str, str]:
    """How a message names a statement, and the word to underline on its line."""
    entity = statement.entity
    if isinstance(entity, Operation):
        op_type = entity.op_type.removeprefix("tfg.")
        return f"the {op_type} {quote(entity.name)}" if entity.name else f"the {op_type}", op_type
    if isinstance(entity, Function):
        return f"function {quote(entity.name)}", "func"
    return ("tfg.graph", "graph") if isinstance(entity, Graph) else ("a module", "module")


def _error(statement: Statement, cause: str) -> TfgSyntaxError:
    noun, near = _kind(statement)
    return TfgSyntaxError(f"{noun} {cause}", near, statement.line)


def _only_block(statement: Statement, block: Block) -> Block:
    if block.second_label:
        raise TfgSyntaxError(f"{_kind(statement)[0]} has a second block, and can have only one", block.second_label)
    if not isinstance(statement.entity, Operation) and statement.results:
        raise _error(statement, "has no results to name")
    if block.arguments and isinstance(statement.entity, Graph | Module):
        raise _error(statement, "has no arguments")
    return block


class _Scope:
    """The values that one region defines, under each spelling that a use may have."""

    def __init__(self, outer: _Scope | None) -> None:
        self.outer = outer
        self.depth: int = outer.depth + 1 if outer else 0
        self.values: dict[str, Value | Operation] = {}

    def find(self, name: str) -> Value | Operation | None:
        found = self.values.get(name) or (self.values.get(name[:-2]) if name.endswith("#0") else None)
        return found or (self.outer.find(name) if self.outer else None)

    def define(self, name: str, value: Value | Operation, line: int) -> None:
        earlier = self.find(name) if self.outer else self.values.get(name)
        # As in MLIR, an outer region may take a name after a nested one has finished with it.
        if earlier and (name in self.values or _line_of(earlier) < line):
            first = Note("it is first defined here", str(name), _line_of(earlier))
            raise TfgSyntaxError(f"{name} is defined twice", name, line, see=first)
        self.values[str(name)] = value

    def control(self, name: str, line: int) -> Operation:
        found = self.values.get(name)
        return found if type(found) is Operation else cast(Operation, self.use(name, CONTROL, line))

    def use(self, name: str, wanted: TensorType, line: int) -> Value | Operation:
        found = self.find(name)
        group = str(name).partition("#")[0]
        if found is None and (first := self.find(group)):
            definition = Note(f"{group} is defined here", group, _line_of(first))
            raise TfgSyntaxError(f"{group} has no result {name[len(group) :]}", name, line, see=definition)
        if found is None:
            raise TfgSyntaxError(f"{name} is never defined", name, line, help=did_you_mean(name, self.values))
        actual = found.type if isinstance(found, Value) else CONTROL
        if actual != wanted:
            definition = Note(f"it is defined here as {actual}", group, _line_of(found))
            raise TfgSyntaxError(f"{name} is used as {wanted}, but its type is {actual}", name, line, see=definition)
        return found


def _line_of(value: Value | Operation) -> int:
    return value.op.line if isinstance(value, Value) else value.line


def _define_implied_controls(function: Function, arguments: dict[Operation, str], scope: _Scope) -> None:
    """The control of `%x` is `%x.ctl`. Where names clash, the printer may give the two different suffixes."""
    if not all(op.name.isidentifier() and name[1:] == op.name for op, name in arguments.items()):
        printed = ValueNames(Module(None, [function]), PrintFlags())
        for op, name in arguments.items():
            if printed.of_data(op) == name:
                scope.values.setdefault(printed.of_control(op), op)
    for op, name in arguments.items():
        scope.values.setdefault(name + ".ctl", op)


class Linker:
    """Links the statements of one text."""

    def __init__(self, locations: LocationAliases) -> None:
        self._locations = locations

    def module(self, top: Sequence[Statement]) -> Module:
        module = Module()
        if len(top) == 1 and isinstance(top[0].entity, Module):
            module = top[0].entity
            module.location = self._locations.resolve(top[0].location, top[0].line)
            top = _only_block(top[0], top[0].blocks[0]).statements
        for statement in top:
            body = statement.entity
            if not isinstance(body, Graph | Function):
                is_node = isinstance(body, Operation)
                raise _error(
                    statement, "stands outside tfg.graph and tfg.func" if is_node else "must be all of the file"
                )
            if isinstance(body, Function):
                body.line = statement.line
                module.functions.append(body)
            elif module.graph:
                raise _error(statement, "comes a second time, and a module has only one")
            else:
                module.graph, module.graph_position = body, len(module.functions)
            body.location = self._locations.resolve(statement.location, statement.line)
            self._fill(body, statement, statement.blocks[0], None)
        return module

    def _fill(self, region: Region, owner: Statement, block: Block, outer: _Scope | None) -> None:
        scope = _Scope(outer)
        if scope.depth > MAX_NESTING:
            raise _error(owner, f"is nested more than {MAX_NESTING} deep, which is the limit")
        members = _only_block(owner, block).statements
        self._define_arguments(region, owner, block, scope)
        operations = [self._define(member, scope) for member in members]
        for member, op in zip(members, operations, strict=True):
            self._link(member, op, scope)
        if operations and operations[-1].op_type in dialect.TERMINATORS and not isinstance(region, Graph):
            region.terminator = operations.pop()
            if isinstance(region, Function) and not region.control_outputs:
                region.control_outputs = list(members[-1].control_names)
        region.operations = operations

    def _define_arguments(self, region: Region, owner: Statement, block: Block, scope: _Scope) -> None:
        data = block.arguments
        controls: Sequence[Argument] = ()
        if not block.has_implied_controls:
            given, half = data, len(data) // 2
            data, controls = (given[::2], given[1::2]) if isinstance(region, Function) else (given[:half], given[half:])
            if len(data) != len(controls) or any(control.type is not CONTROL for control in controls):
                where = "right after it" if isinstance(region, Function) else "after all the data arguments"
                raise _error(owner, f"needs a control argument for each data argument, {where}")
        named = {self._argument(argument): argument.name for argument in data}
        region.arguments = list(named)
        for op, name in named.items():
            scope.define(name, _new_tuple(Value, (op, 0)), op.line)
        if isinstance(region, Function) and block.has_implied_controls:
            _define_implied_controls(region, named, scope)
        else:
            for control, op in zip(controls, named, strict=True):
                scope.define(control.name, op, op.line)

    def _argument(self, argument: Argument) -> Operation:
        near, argument_type, attributes, location, line = argument
        name, attributes = statements.without_name(attributes)
        types = statements.data_types([argument_type], near, line)
        location = self._locations.resolve(location, line) if location else None
        return Operation(ARGUMENT, name, (), (), types, attributes, location=location, line=line)

    def _define(self, statement: Statement, scope: _Scope) -> Operation:
        op, results, values = statement.entity, statement.results, scope.values
        if not isinstance(op, Operation):
            raise _error(statement, "cannot stand inside a graph, a function or a region")
        op.line = statement.line
        if statement.location:
            op.location = self._locations.resolve(statement.location, op.line)
        is_node = op.op_type not in dialect.WITHOUT_CONTROL_RESULT
        if is_node and len(results) == 2 and len(op.result_types) == 1 and not scope.outer:  # Nearly every line.
            (data, data_count), (control, control_count) = results
            if data_count == control_count == 1 and data not in values and control not in values and data != control:
                values[data], values[control] = _new_tuple(Value, (op, 0)), op
                return op
        if not results:
            return op
        defined: list[Value | Operation] = [*op.results, op] if is_node else [*op.results]
        if (named := sum(count for _, count in results)) != len(defined):
            control_note = ", the last of them its control" if is_node else ""
            raise _error(statement, f"has {counted(len(defined), 'result')}{control_note}, but names {named:,}")
        remaining = iter(defined)
        for name, count in results:
            for position, value in enumerate(itertools.islice(remaining, count)):
                scope.define(f"{name}#{position}" if position else name, value, op.line)
        return op

    def _link(self, statement: Statement, op: Operation, scope: _Scope) -> None:
        if statement.inputs:
            inputs = []
            for name, wanted in zip(statement.inputs, statement.input_types, strict=True):
                found = scope.values.get(name)
                if type(found) is not Value or found[0].result_types[found[1]] is not wanted:
                    found = scope.use(name, wanted, op.line)
                inputs.append(found)
            op.inputs = inputs  # type: ignore[assignment]  # `use` has checked the kinds.
        if statement.controls:
            op.controls = [scope.control(name, op.line) for name in statement.controls]
        if statement.blocks:
            op.regions = tuple(Region() for _ in statement.blocks)
            for region, block in zip(op.regions, statement.blocks, strict=True):
                self._fill(region, statement, block, scope)
