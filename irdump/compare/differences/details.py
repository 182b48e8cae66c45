"""Says how two paired nodes, functions or graphs differ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from irdump.compare.differences.changes import Detail, DetailKind, mapping_details
from irdump.compare.differences.normal_form import (
    Form,
    Forms,
    origin_of,
    with_function_names,
    without_initializer_number,
    without_numbers,
)
from irdump.ir import Attribute, Function, Graph, Operation, Tensor, Value
from irdump.ir.attributes import attribute_key
from irdump.ir.operations import ARGUMENT, UNRESOLVED
from irdump.text.flags import PrintFlags
from irdump.text.printing.attributes import AttributePrinter

_MOST_ELEMENTS_SHOWN = 8


def _spelling(value: Value) -> str:
    source, port = origin_of(value)
    name = _name(source)
    return f"{name}:{port}" if port not in (0, ":0") else name


def _name(op: Operation) -> str:
    return op.name.removeprefix("^") if op.op_type == UNRESOLVED else op.name or f"<{op.op_type}>"


def _equal_if_elided(old: Attribute | None, new: Attribute | None) -> bool:
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) == len(new) and all(a == b or _equal_if_elided(a, b) for a, b in zip(old, new, strict=True))
    if isinstance(old, Tensor) and isinstance(new, Tensor):
        return old.type == new.type and (old.is_elided or new.is_elided)
    return False


class Details:
    """`function_names` gives the new name of each old function that has another now."""

    def __init__(self, forms: Forms, function_names: Mapping[str, str]) -> None:
        self._forms = forms
        self._function_names = function_names
        self._printer = AttributePrinter(PrintFlags(elide_larger_than=_MOST_ELEMENTS_SHOWN))
        self._ignores_devices = forms.ignores("device")
        self._between_forms: dict[tuple[int, int], list[Detail]] = {}

    def new_name(self, function: str) -> str:
        return self._function_names.get(function, function)

    def of_nodes(self, old: Operation, new: Operation, pairs: Mapping[Operation, Operation]) -> list[Detail]:
        """Nearly all nodes are unchanged, so each part has a quick way out."""
        found = []
        if old.name != new.name and _is_renamed(old, new):
            found.append(Detail("name", old.name, new.name))
        if old.op_type != new.op_type and self.new_name(old.op_type) != new.op_type:
            found.append(Detail("op", old.op_type, new.op_type))
        if [(pairs.get(source), port) for source, port in old.inputs] != list(new.inputs):
            found += self._inputs("input", old.inputs, new.inputs, pairs)
        if old.controls or new.controls:
            found += self._controls(old.controls, new.controls, pairs)
        if old.device != new.device and not self._ignores_devices:
            found.append(Detail("device", old.device or None, new.device or None))
        if old.op_type == ARGUMENT == new.op_type and Value(old).dtype is not Value(new).dtype:
            found.append(Detail("attribute", str(Value(old).dtype), str(Value(new).dtype), "type"))
        old_form, new_form = self._forms.old.form(old), self._forms.new.form(new)
        if old_form.key != new_form.key or old_form.callees:
            found += self._attributes(old_form, new_form)
        return found

    def of_graphs(self, old: Graph, new: Graph) -> Iterator[Detail]:
        if not self._forms.ignores("version"):
            for field in "producer", "min_consumer", "bad_consumers":
                versions = getattr(old.versions, field), getattr(new.versions, field)
                if versions[0] != versions[1]:
                    yield Detail("version", self._text(versions[0]), self._text(versions[1]), field)
        yield from self._own_attributes(old, new)

    def of_functions(self, old: Function, new: Function, pairs: Mapping[Operation, Operation]) -> Iterator[Detail]:
        if without_numbers(old.name) != without_numbers(new.name):
            yield Detail("name", old.name, new.name)
        old_results, new_results = (
            {str(position): f"{result.name}: {result.type.dtype}" for position, result in enumerate(function.results)}
            for function in (old, new)
        )
        for detail in mapping_details("result", old_results, new_results):
            if without_numbers(detail.old or "") != without_numbers(detail.new or ""):
                yield detail
        for position, (before, after) in enumerate(zip(old.results, new.results, strict=False)):
            forms = self._forms.old.own_form(before), self._forms.new.own_form(after)
            for detail in self._attributes(*forms):
                yield Detail("result", detail.old, detail.new, f"{position} {detail.key}")
        if old.terminator and new.terminator:
            yield from self._inputs("result", old.terminator.inputs, new.terminator.inputs, pairs, " value")
            yield from self._controls(old.terminator.controls, new.terminator.controls, pairs)
        yield from self._own_attributes(old, new)

    def _own_attributes(self, old: Graph | Function, new: Graph | Function) -> list[Detail]:
        return self._attributes(self._forms.old.own_form(old), self._forms.new.own_form(new))

    def _inputs(
        self,
        kind: DetailKind,
        old: Sequence[Value],
        new: Sequence[Value],
        pairs: Mapping[Operation, Operation],
        suffix: str = "",
    ) -> Iterator[Detail]:
        for position in range(max(len(old), len(new))):
            before, after = (values[position] if position < len(values) else None for values in (old, new))
            if before and after:
                (old_source, old_port), (new_source, new_port) = origin_of(before), origin_of(after)
                if old_port == new_port and _identity(pairs.get(old_source, old_source)) == _identity(new_source):
                    continue
            yield Detail(kind, before and _spelling(before), after and _spelling(after), f"{position}{suffix}")

    def _controls(
        self, old: Sequence[Operation], new: Sequence[Operation], pairs: Mapping[Operation, Operation]
    ) -> Iterator[Detail]:
        """Their order, and repeats, mean nothing."""
        before, after = {_identity(pairs.get(op, op)): op for op in old}, {_identity(op): op for op in new}
        yield from (Detail("control", _name(op), None) for key, op in before.items() if key not in after)
        yield from (Detail("control", None, _name(op)) for key, op in after.items() if key not in before)

    def _attributes(self, old: Form, new: Form) -> list[Detail]:
        key = id(old), id(new)
        if old.key == new.key and tuple(map(self.new_name, old.callees)) == new.callees:
            return []
        if key not in self._between_forms:
            details = (
                self._attribute(name, *(form.attributes.get(name, form.defaults.get(name)) for form in (old, new)))
                for name in sorted({*old.attributes, *new.attributes})
            )
            self._between_forms[key] = list(filter(None, details))
        return self._between_forms[key]

    def _attribute(self, name: str, old: Attribute | None, new: Attribute | None) -> Detail | None:
        elements = None
        if old is not None and new is not None:
            if attribute_key(with_function_names(old, self.new_name)) == attribute_key(new):
                return None
            if _equal_if_elided(old, new):
                return None
            if isinstance(old, Tensor) and isinstance(new, Tensor) and old.type == new.type:
                from irdump.compare.differences.constants import compare_elements

                elements = compare_elements(old, new)
        return Detail("attribute", self._text(old), self._text(new), name, elements)

    def _text(self, value: Attribute | None) -> str | None:
        if isinstance(value, Tensor) and (
            value.is_elided or (value.count > _MOST_ELEMENTS_SHOWN and not value.is_splat)
        ):
            return str(value.type)
        return None if value is None else self._printer.text(value, in_list=True)


def _identity(op: Operation) -> Operation | str:
    """Two inputs that name nothing are the same if they are spelled alike."""
    return op.name if op.op_type == UNRESOLVED else op


def _is_renamed(old: Operation, new: Operation) -> bool:
    """Not if a name is missing, as in hand-written text, or if just TensorFlow's counter in it differs."""
    lasting = without_numbers if old.op_type == ARGUMENT else without_initializer_number
    is_renumbered = lasting(old.name) == lasting(new.name)
    return bool(old.name and new.name) and not is_renumbered
