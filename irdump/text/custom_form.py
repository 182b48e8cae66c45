"""The custom form, which is the default: `Op(data) [controls] name("n") {attributes} : (inputs) -> (results)`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from irdump.ir import Function, Graph, Integer, Module, Operation, Region, Value
from irdump.ir.attributes import string_to_bytes
from irdump.ir.operations import CONDITION, GET_RESULT, RETURN, YIELD
from irdump.ir.types import CONTROL
from irdump.text import forms
from irdump.text.attribute_text import AttributePrinter, sorted_keys
from irdump.text.forms import Form, Parts, Streamed
from irdump.text.generic_form import GenericForm
from irdump.text.literals import BARE_OP_TYPE, key_literal, name_literal, string_literal
from irdump.text.value_names import ValueNames
from irdump.tfg import dialect

_is_bare_op_type = re.compile(BARE_OP_TYPE).fullmatch
_SPECIAL = dialect.WITHOUT_CONTROL_RESULT | dialect.REGION_OPS.keys()


def _op_name(op_type: str) -> str | None:
    """None if only the generic form can spell it so that it reads back."""
    if not _is_bare_op_type(op_type) or op_type in dialect.RESERVED_OP_TYPES or op_type == "module":
        return None
    return f"tfg.{op_type}" if "." in op_type else op_type


class CustomForm(Form):
    """Spells each kind of operation in its own short way."""

    def __init__(self, names: ValueNames, attributes: AttributePrinter) -> None:
        super().__init__(names, attributes)
        self._generic = GenericForm(names, attributes)
        # By op type and the identities of attributes and result types, which the module keeps alive.
        self._shared: dict[tuple[str, int, int], tuple[str, str, str, str] | None] = {}

    def module(self, module: Module) -> Parts:
        name = f" @{key_literal(module.name)}" if module.name else ""
        return [f"module{name}", *self._keyword_dictionary(self._dictionary(module.attributes)), module]

    def graph(self, graph: Graph) -> Parts:
        head = f"tfg.graph {self._attributes.text(graph.versions)}"
        return [head, *self._keyword_dictionary(self._dictionary(graph.attributes)), graph]

    def function(self, function: Function) -> Parts:
        dictionary = self._attributes.optional_dictionary
        properties = dict(forms.function_properties(function))
        visibility = f"{properties.pop(dialect.VISIBILITY)} " if dialect.VISIBILITY in properties else ""
        indent = " " * (len(f"  tfg.func {visibility}@(") + len(string_to_bytes(function.name)))
        arguments = f", \n{indent}".join(
            f"{self._names.data[arg]}: {arg.result_types[0]}{dictionary(forms.with_name(arg.name, arg.attributes))}"
            for arg in function.arguments
        )
        generic = "generic " if function.is_generic else ""
        head = f"tfg.func {visibility}{generic}@{key_literal(function.name)}({arguments})"
        results = [f"{r.type}{dictionary(forms.with_name(r.name, r.attributes))}" for r in function.results]
        if function.is_generic:
            results += [f"{CONTROL}{dictionary(forms.with_name(name, {}))}" for name in function.control_outputs]
        if results:
            head += "\n       -> (" + ", \n           ".join(results) + ")"
        others = {key: value for key, value in function.attributes.items() if key not in dialect.FUNCTION_PROPERTIES}
        entries = [self._attributes.entry(key, part[key]) for part in (others, properties) for key in sorted_keys(part)]
        return [f"{head}\n  ", *self._keyword_dictionary(f" {{{', '.join(entries)}}}" if entries else ""), function]

    def plain_line(self, op: Operation) -> str | None:
        result_types = op.result_types
        key = op.op_type, id(op.attributes), id(result_types)
        shared = self._shared.get(key) or self._share(key, op)
        if shared is None:
            return None
        op_name, assigned, dictionary, results = shared
        data, control = self._names.data, self._names.control
        operands = types = ""
        for source, port in op.inputs:
            source_types = source.result_types
            if len(source_types) == 1 and not port:
                name, spelling = data[source], source_types[0].spelling
            elif port < len(source_types):
                name, spelling = f"{data[source]}#{port}", source_types[port].spelling
            else:
                return None
            if operands:
                operands += f", {name}"
                types += f", {spelling}"
            else:
                operands, types = name, spelling
        if operands:
            operands = f"({operands})"
        if op.controls:
            operands += self._controls(op)
        name = op.name
        if name and not op.device and name.isprintable() and '"' not in name and "\\" not in name:
            middle = f'{op_name}{operands}{assigned} name("{name}"){dictionary}'
        else:
            middle = f"{op_name}{operands}{self._fields(op, assigned)}{dictionary}"
        if len(result_types) == 1:
            return f"{data[op]}, {control[op]} = {middle} : ({types}) -> ({results})"
        return f"{self._names.definition(op)}{middle}{self._signature(types, results)}"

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

    def _share(self, key: tuple[str, int, int], op: Operation) -> tuple[str, str, str, str] | None:
        if key not in self._shared:
            self._shared[key] = None
            if op.op_type not in _SPECIAL and (op_name := _op_name(op.op_type)):
                assigned, dictionary = self._node_attributes(op)
                if isinstance(dictionary, str):
                    self._shared[key] = op_name, assigned, dictionary, forms.type_list(op.result_types)
        return self._shared[key]

    def _node_attributes(self, op: Operation) -> tuple[str, str | Streamed]:
        """The text of the assigned device, and of the other attributes."""
        attributes = dialect.visible_attributes(op)
        assigned = attributes.get(dialect.ASSIGNED_DEVICE)
        if not isinstance(assigned, str):
            return "", self._dictionary(attributes)
        others = {key: value for key, value in attributes.items() if key != dialect.ASSIGNED_DEVICE}
        return f" assigned_device({name_literal(assigned)})", self._dictionary(others)

    @staticmethod
    def _fields(op: Operation, assigned: str) -> str:
        device = f" device({name_literal(op.device)})" if op.device else ""
        return f"{device}{assigned} name({name_literal(op.name)})" if op.name else f"{device}{assigned}"

    @staticmethod
    def _signature(inputs: str, results: str) -> str:
        return f" : ({inputs}) -> ({results})" if results else f" : {inputs}" if inputs else ""

    @staticmethod
    def _keyword_dictionary(dictionary: str | Streamed) -> list[str | Streamed]:
        return [" attributes", dictionary, " "] if dictionary else [" "]

    def _operands(self, values: Sequence[Value]) -> str:
        return f"({self._values(values)})" if values else ""

    def _controls(self, op: Operation) -> str:
        control = self._names.control
        return f" [{', '.join([control[source] for source in op.controls])}]" if op.controls else ""

    def _terminator(self, op: Operation, function: Function | None) -> Parts:
        inputs, controls = op.inputs, self._controls(op)
        head = "yield" if op.op_type == YIELD else "return"
        if op.op_type == CONDITION and inputs:
            verdict, *inputs = inputs
            head = f"condition {self._values([verdict])} : {verdict.type}{' ' if inputs else ''}"
        elif op.op_type == RETURN and op.controls:
            named = zip(op.controls, forms.control_return_attributes(function, op), strict=True)
            listed = (
                self._names.control[source] + self._attributes.optional_dictionary(name) for source, name in named
            )
            controls = f" [{', '.join(listed)}]"
        types = self._signature(forms.type_list(value.type for value in inputs), "")
        return [f"{head}{self._operands(inputs)}{controls}", self._dictionary(forms.with_name_and_device(op)), types]

    def _region_op(self, op: Operation) -> Parts:
        """Empty if it has the wrong number of inputs or regions for its custom form."""
        twin, inputs, regions, controls = dialect.REGION_OPS[op.op_type], op.inputs, op.regions, self._controls(op)
        types = op.input_types
        signature = f" : {forms.function_type(types, op.result_types)}"
        parts: list[str | Region] = []
        if twin in dialect.IF_OPS and (len(inputs), len(regions)) == (1, 2):
            parts = [f" {self._values(inputs)}{controls} then ", regions[0], " else ", regions[1]]
        elif twin in dialect.CASE_OPS and len(inputs) == 1 and regions:
            for position, region in enumerate(regions):
                parts += [", " if position else f" {self._values(inputs)}{controls} ", region]
        elif twin in dialect.WHILE_OPS and len(regions) == 2:
            parts = [f"{self._operands(inputs)}{controls} ", regions[0], " do ", regions[1]]
            signature = signature if inputs or op.result_types else ""
        elif twin == "For" and len(inputs) >= 3 and len(regions) == 1:
            start, limit, step = map(self._names.value, inputs[:3])
            parts = [f"{self._operands(inputs[3:])}{controls} from {start} to {limit} by {step} ", regions[0]]
            results = f" -> ({forms.type_list(op.result_types)})" if op.result_types else ""
            signature = f" : ({forms.type_list(types)}){results}"
        return [*parts, self._dictionary(forms.with_name_and_device(op)), signature] if parts else []
