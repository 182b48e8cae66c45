"""The generic form: `"tfg.Op"(operands) <{properties}> (regions) {attributes} : type`."""

from __future__ import annotations

from collections.abc import Mapping

from irdump.ir import UNIT, Attribute, Attributes, Dictionary, Function, Graph, Module, Operation, Region
from irdump.ir.operations import CONDITION, RETURN, YIELD
from irdump.ir.types import CONTROL
from irdump.text.literals import string_literal
from irdump.text.printing import forms
from irdump.text.printing.forms import Form, Parts, Streamed
from irdump.tfg import dialect


def _operand_groups(op: Operation) -> list[int]:
    """The sizes of an op's groups of operands, if it has more than one of varying size."""
    inputs, controls = len(op.inputs), len(op.controls)
    if op.op_type == YIELD or dialect.REGION_OPS.get(op.op_type) in dialect.WHILE_OPS:
        return [inputs, controls]
    if op.op_type == CONDITION:
        return [1, inputs - 1, controls]
    return [1, 1, 1, inputs - 3, controls] if op.op_type == "ForRegion" else []


class GenericForm(Form):
    """Spells every operation alike."""

    def module(self, module: Module) -> Parts:
        head = '"builtin.module"()' + self._properties({"sym_name": module.name} if module.name else {})
        return [f"{head} (", module, ")", self._dictionary(module.attributes), " : () -> ()"]

    def graph(self, graph: Graph) -> Parts:
        head = '"tfg.graph"()' + self._properties({"version": graph.versions})
        return [f"{head} (", graph, ")", self._dictionary(graph.attributes), " : () -> ()"]

    def function(self, function: Function) -> Parts:
        control_results = function.control_outputs if function.is_generic else []
        results = [forms.with_name(result.name, result.attributes) for result in function.results]
        results += [forms.with_name(name, {}) for name in control_results]
        arguments = [part for arg in function.arguments for part in (forms.with_name(arg.name, arg.attributes), {})]
        properties: dict[str, Attribute] = {
            **forms.function_properties(function),
            "sym_name": function.name,
            "arg_attrs": tuple(map(Dictionary, arguments)),
            "res_attrs": tuple(map(Dictionary, results)),
        }
        if function.is_generic:
            properties["generic"] = UNIT
        signature = forms.function_type(
            [part for argument in function.arguments for part in (argument.result_types[0], CONTROL)],
            [result.type for result in function.results] + [CONTROL] * len(control_results),
        )
        head = '"tfg.func"()' + self._properties(properties, {"function_type": signature})
        others = {key: value for key, value in function.attributes.items() if key not in dialect.FUNCTION_PROPERTIES}
        return [f"{head} (", function, ")", self._dictionary(others), " : () -> ()"]

    def operation(self, op: Operation, function: Function | None) -> Parts:
        attributes = forms.with_name_and_device(op)
        properties: dict[str, Attribute] = {}
        if built_in := dialect.PROPERTIES.get(op.op_type):
            properties = {key: value for key, value in attributes.items() if key in built_in}
            attributes = {key: value for key, value in attributes.items() if key not in built_in}
        elif op.op_type == RETURN:
            properties["control_ret_attrs"] = tuple(map(Dictionary, forms.control_return_attributes(function, op)))
        groups = ", ".join(map(str, _operand_groups(op)))
        spelled = {"operandSegmentSizes": f"array<i32: {groups}>"} if groups else {}

        names = self._names
        is_dialect_op = op.op_type in dialect.WITHOUT_CONTROL_RESULT
        operands = ", ".join([*map(names.value, op.inputs), *(names.of_control(source) for source in op.controls)])
        op_name = string_literal(op.op_type if is_dialect_op else f"tfg.{op.op_type}")
        parts: list[str | Region | Streamed] = [f"{names.definition(op)}{op_name}({operands})"]
        parts.append(self._properties(properties, spelled))
        for position, region in enumerate(op.regions):
            parts += [", " if position else " (", region]
        signature = forms.function_type(
            op.input_types + [CONTROL] * len(op.controls),
            op.result_types if is_dialect_op else (*op.result_types, CONTROL),
        )
        return [*parts, ")" if op.regions else "", self._dictionary(attributes), f" : {signature}"]

    def _properties(self, properties: Attributes, spelled: Mapping[str, str] | None = None) -> str:
        """`spelled` has the text of those that the IR does not hold as attributes."""
        if not properties and not spelled:
            return ""
        entries = {key: self._attributes.entry(key, value) for key, value in properties.items()}
        entries |= {key: f"{key} = {text}" for key, text in (spelled or {}).items()}
        return f" <{{{', '.join(entries[key] for key in sorted(entries))}}}>"
