"""The custom form, which is the default: `Op(data) [controls] name("n") {attributes} : (inputs) -> (results)`."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence

from irdump.ir import Attributes, Function, Graph, Integer, Module, Operation, Region, TensorType, Value
from irdump.ir.attributes import string_to_bytes
from irdump.ir.operations import CONDITION, GET_RESULT, RETURN, YIELD
from irdump.ir.types import CONTROL
from irdump.text.literals import BARE_OP_TYPE, key_literal, name_literal, string_literal
from irdump.text.printing import forms
from irdump.text.printing.attributes import AttributePrinter
from irdump.text.printing.forms import Form, Parts, Streamed
from irdump.text.printing.generic_form import GenericForm
from irdump.text.printing.value_names import ValueNames
from irdump.tfg import dialect

_is_bare_op_type = re.compile(BARE_OP_TYPE).fullmatch
_MOST_INPUTS = 32
"""The limit of `plain_lines`, which copies the line for each input that it adds."""
_SPECIAL = dialect.WITHOUT_CONTROL_RESULT | dialect.REGION_OPS.keys()


def _op_name(op_type: str) -> str | None:
    """None if the custom form would not parse back, so that the op needs the generic form."""
    if not _is_bare_op_type(op_type) or op_type in dialect.RESERVED_OP_TYPES or op_type == "module":
        return None
    return f"tfg.{op_type}" if "." in op_type else op_type


class CustomForm(Form):
    """Spells each kind of operation in its own short way."""

    def __init__(self, names: ValueNames, attributes: AttributePrinter) -> None:
        super().__init__(names, attributes)
        self._generic = GenericForm(names, attributes)
        self._device_field = functools.cache(lambda device: f" device({name_literal(device)})")
        self._op_names: dict[str, str | None] = {}
        self._dictionaries: dict[int, str | None] = {}
        """By the identity of the attributes, which the module keeps alive."""

    def module(self, module: Module) -> Parts:
        name = f" @{key_literal(module.name)}" if module.name else ""
        return [f"module{name}", *self._keyword_dictionary(self._dictionary(module.attributes)), module]

    def graph(self, graph: Graph) -> Parts:
        head = f"tfg.graph {self._attributes.text(graph.versions)}"
        return [head, *self._keyword_dictionary(self._dictionary(graph.attributes)), graph]

    def function(self, function: Function) -> Parts:
        properties = dict(forms.function_properties(function))
        visibility = f"{properties.pop(dialect.VISIBILITY)} " if dialect.VISIBILITY in properties else ""
        indent = " " * (len(f"  tfg.func {visibility}@(") + len(string_to_bytes(function.name)))
        arguments = [
            f"{self._names.of_data(one)}: {self._parameter(one.result_types[0], one.name, one.attributes)}"
            for one in function.arguments
        ]
        generic = "generic " if function.is_generic else ""
        head = f"tfg.func {visibility}{generic}@{key_literal(function.name)}(" + f", \n{indent}".join(arguments) + ")"
        results = [self._parameter(one.type, one.name, one.attributes) for one in function.results]
        if function.is_generic:
            results += [self._parameter(CONTROL, name, {}) for name in function.control_outputs]
        if results:
            head += "\n       -> (" + ", \n           ".join(results) + ")"
        if not (function.attributes or properties):
            return [f"{head}\n   ", function]
        others = {key: value for key, value in function.attributes.items() if key not in dialect.FUNCTION_PROPERTIES}
        entries = [self._attributes.entry(key, part[key]) for part in (others, properties) for key in sorted(part)]
        return [f"{head}\n  ", *self._keyword_dictionary(f" {{{', '.join(entries)}}}" if entries else ""), function]

    def _parameter(self, value_type: TensorType, name: str, attributes: Attributes) -> str:
        if name and not attributes:
            return f"{value_type.spelling} {{{dialect.ARGUMENT_NAME} = {string_literal(name)}}}"
        return value_type.spelling + self._attributes.optional_dictionary(forms.with_name(name, attributes))

    def plain_lines(self, operations: Sequence[Operation]) -> list[str]:
        # This loop prints nearly every line of a dump, so it does without calls.
        data, control, dictionaries = self._names.data, self._names.control, self._dictionaries
        op_names = self._op_names
        names = "".join([op.name for op in operations])
        names_are_plain = names.isprintable() and '"' not in names and "\\" not in names
        lines = []
        for op in operations:
            op_name = op_names.get(op.op_type) or (op.name and self._plain_op_name(op.op_type))
            if not op_name:
                lines.append("")
                continue
            dictionary = dictionaries.get(id(op.attributes))
            if dictionary is None:
                dictionary = self._plain_dictionary(op.attributes)
            name, inputs, results = op.name, op.inputs, op.result_types
            if dictionary is None or not name or len(inputs) > _MOST_INPUTS:
                lines.append("")
                continue
            operands = types = ""
            for value in inputs:
                source = value.op
                if len(source.result_types) == 1 and not value.port and source in data:
                    operand, spelling = data[source], source.result_types[0].spelling
                else:
                    operand, spelling = self._names.value(value), value.type.spelling
                if types:
                    operands, types = f"{operands}, {operand}", f"{types}, {spelling}"
                else:
                    operands, types = operand, spelling
            head = f"{op_name}({operands})" if inputs else op_name
            if op.controls:
                head += self._controls(op)
            if op.device:
                head += self._device_field(op.device)
            if not names_are_plain:
                name = name_literal(name)[1:-1]
            if len(results) == 1 and op in data:
                lines.append(
                    f'{data[op]}, {control[op]} = {head} name("{name}"){dictionary}'
                    f" : ({types}) -> ({results[0].spelling})"
                )
            else:
                signature = self._signature(types, forms.type_list(results) if results else "")
                lines.append(f'{self._names.definition(op)}{head} name("{name}"){dictionary}{signature}')
        return lines

    def plain_terminator(self, op: Operation, function: Function | None) -> str:
        if op.op_type == RETURN and op.inputs and not (op.controls or op.attributes or op.name or op.device):
            return f"return({self._values(op.inputs)}) : {forms.type_list(op.input_types)}"
        return super().plain_terminator(op, function)

    def operation(self, op: Operation, function: Function | None) -> Parts:
        if op.op_type in dialect.TERMINATORS:
            return self._terminator(op, function)
        if op.op_type == GET_RESULT and isinstance(number := op.attributes.get("number"), Integer):
            others = {key: value for key, value in op.attributes.items() if key not in ("name", "number")}
            pick = f"({self._values(op.inputs)}) {string_literal(str(op.attributes.get('name')))} : {number.value}"
            return [f"{self._names.definition(op)}get_result{pick}", self._dictionary(others)]
        if op.op_type in dialect.REGION_OPS and (parts := self._region_op(op)):
            return [f"{self._names.definition(op)}{op.op_type}", *parts]
        if (op_name := _op_name(op.op_type)) is None or op.op_type in _SPECIAL or op.regions:
            return self._generic.operation(op, function)
        assigned, dictionary = self._node_attributes(op)
        signature = self._signature(forms.type_list(op.input_types), forms.type_list(op.result_types))
        operands = self._operands(op.inputs) + self._controls(op)
        return [f"{self._names.definition(op)}{op_name}{operands}{self._fields(op, assigned)}", dictionary, signature]

    def _plain_op_name(self, op_type: str) -> str | None:
        is_plain = op_type not in _SPECIAL and op_type not in dialect.FUNCTIONAL_OPS
        name = self._op_names[op_type] = _op_name(op_type) if is_plain else None
        return name

    def _plain_dictionary(self, attributes: Attributes) -> str | None:
        text = None if dialect.ASSIGNED_DEVICE in attributes else self._attributes.small_dictionary(attributes)
        self._dictionaries[id(attributes)] = text
        return text

    def _node_attributes(self, op: Operation) -> tuple[str, str | Streamed]:
        """The text of the assigned device, and of the other attributes."""
        attributes = dialect.visible_attributes(op)
        assigned = attributes.get(dialect.ASSIGNED_DEVICE)
        if not isinstance(assigned, str):
            return "", self._dictionary(attributes)
        others = {key: value for key, value in attributes.items() if key != dialect.ASSIGNED_DEVICE}
        return f" assigned_device({name_literal(assigned)})", self._dictionary(others)

    def _fields(self, op: Operation, assigned: str) -> str:
        device = self._device_field(op.device) if op.device else ""
        return f"{device}{assigned} name({name_literal(op.name)})" if op.name else f"{device}{assigned}"

    @staticmethod
    def _signature(inputs: str, results: str) -> str:
        if results:
            return f" : ({inputs}) -> ({results})"
        return f" : {inputs}" if inputs else ""

    @staticmethod
    def _keyword_dictionary(dictionary: str | Streamed) -> list[str | Streamed]:
        return [" attributes", dictionary, " "] if dictionary else [" "]

    def _operands(self, values: Sequence[Value]) -> str:
        return f"({self._values(values)})" if values else ""

    def _controls(self, op: Operation) -> str:
        return f" [{', '.join(map(self._names.of_control, op.controls))}]" if op.controls else ""

    def _terminator(self, op: Operation, function: Function | None) -> Parts:
        inputs, controls = op.inputs, self._controls(op)
        head = "yield" if op.op_type == YIELD else "return"
        if op.op_type == CONDITION and inputs:
            verdict, *inputs = inputs
            head = f"condition {self._values([verdict])} : {verdict.type}{' ' if inputs else ''}"
        elif op.op_type == RETURN and op.controls:
            named = zip(op.controls, forms.control_return_attributes(function, op), strict=True)
            listed = (
                self._names.of_control(source) + self._attributes.optional_dictionary(name) for source, name in named
            )
            controls = f" [{', '.join(listed)}]"
        types = self._signature(forms.type_list([value.type for value in inputs]), "")
        return [f"{head}{self._operands(inputs)}{controls}", self._dictionary(forms.with_name_and_device(op)), types]

    def _region_op(self, op: Operation) -> Parts:
        """Empty if it has the wrong number of inputs or regions for its custom form."""
        functional, inputs, regions, controls = (
            dialect.REGION_OPS[op.op_type],
            op.inputs,
            op.regions,
            self._controls(op),
        )
        types = op.input_types
        signature = f" : {forms.function_type(types, op.result_types)}"
        parts: list[str | Region] = []
        if functional in dialect.IF_OPS and (len(inputs), len(regions)) == (1, 2):
            parts = [f" {self._values(inputs)}{controls} then ", regions[0], " else ", regions[1]]
        elif functional in dialect.CASE_OPS and len(inputs) == 1 and regions:
            for position, region in enumerate(regions):
                parts += [", " if position else f" {self._values(inputs)}{controls} ", region]
        elif functional in dialect.WHILE_OPS and len(regions) == 2:
            parts = [f"{self._operands(inputs)}{controls} ", regions[0], " do ", regions[1]]
            signature = signature if inputs or op.result_types else ""
        elif functional == "For" and len(inputs) >= 3 and len(regions) == 1:
            start, limit, step = map(self._names.value, inputs[:3])
            parts = [f"{self._operands(inputs[3:])}{controls} from {start} to {limit} by {step} ", regions[0]]
            results = f" -> ({forms.type_list(op.result_types)})" if op.result_types else ""
            signature = f" : ({forms.type_list(types)}){results}"
        return [*parts, self._dictionary(forms.with_name_and_device(op)), signature] if parts else []
