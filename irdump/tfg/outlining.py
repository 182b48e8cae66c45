"""Outlines region-form control flow into functions, which is the only form that a GraphDef has."""

from __future__ import annotations

from collections.abc import Sequence

from irdump.ir import (
    UNIT,
    Attribute,
    Attributes,
    Dictionary,
    FuncRef,
    Function,
    Graph,
    Module,
    Operation,
    Region,
    RegionAttributes,
    Result,
    Value,
)
from irdump.ir.operations import ARGUMENT, RETURN
from irdump.tfg import dialect
from irdump.tfg.calling import CONVENTIONS
from irdump.tfg.names import UniqueNames
from irdump.tfg.registry import Registry

_NOTHING_KEPT = RegionAttributes(Dictionary(), (), ())


def without_regions(module: Module) -> Module:
    """The well-formed module itself if it has no regions, and else a copy with If, Case, While and For."""
    if not any(op.regions for body in module.bodies() for op in body.operations):
        return module
    module = module.copy()
    outliner = _Outliner(module)
    for body in module.bodies():
        outliner.outline_all(body)
    return module


def _dtypes(values: Sequence[Value]) -> tuple[Attribute, ...]:
    return tuple(value.dtype for value in values)


def _nth(items: Attribute | None, position: int) -> Attribute | None:
    return items[position] if isinstance(items, tuple) and position < len(items) else None


def _name_and_rest(kept: Attribute | None) -> tuple[str, Attributes]:
    rest = dict(kept) if isinstance(kept, Dictionary) else {}
    return str(rest.pop(dialect.ARGUMENT_NAME, "")), rest


class _Outliner:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._registry = Registry.of(module)
        self._function_names = UniqueNames(function.name for function in module.functions)
        self._stateful: set[Operation] = set()

    def outline_all(self, body: Graph | Function) -> None:
        for region in reversed(body.regions()):  # The innermost first, so that each holds no regions in its turn.
            for op in region.operations:
                if op.regions:
                    self._outline(op)

    def _outline(self, op: Operation) -> None:
        captured = self._capture(op)
        attributes = dict(op.attributes)
        op.op_type = dialect.REGION_OPS[op.op_type].replace("Stateful", "")
        convention = CONVENTIONS[op.op_type]
        is_loop = convention.is_loop
        if op.op_type in dialect.CASE_OPS:
            calls, kept = attributes.pop("branch_attrs", None), attributes.pop("region_attrs", None)
            attributes["branches"] = tuple(
                self._function(op, region, f"branch{n}", captured, _nth(calls, n), _nth(kept, n))
                for n, region in enumerate(op.regions)
            )
        else:
            for key, region in zip(convention.attributes, op.regions, strict=True):
                role = key.removesuffix("_branch")
                kept = attributes.pop("region_attrs" if op.op_type == "For" else f"{role}_region_attrs", None)
                if region.terminator and role == "cond":
                    region.terminator.inputs = region.terminator.inputs[:1]
                elif region.terminator and is_loop:  # A loop carries what it captures through unchanged.
                    region.terminator.inputs = [*region.terminator.inputs, *captured]
                callee = self._function(op, region, role, captured, attributes.pop(f"{role}_attrs", None), kept)
                attributes[key] = callee
        op.inputs, op.regions = [*op.inputs, *captured], ()
        if is_loop:
            op.result_types += tuple(value.type for value in captured)
            attributes["T"] = _dtypes(op.results)
        else:
            attributes["Tin"], attributes["Tout"] = _dtypes(captured), _dtypes(op.results)
            if op.op_type in dialect.IF_OPS:
                attributes["Tcond"] = op.inputs[0].dtype
        op.attributes = attributes

    def _capture(self, op: Operation) -> list[Value]:
        """The outer values that the regions use. A control edge from outside moves to the op itself."""
        values: dict[Value, None] = {}
        controls = dict.fromkeys(op.controls)
        for region in op.regions:
            inside = {*region.arguments, *region.operations}
            for user in region.walk():
                values |= {value: None for value in user.inputs if value.op not in inside}
                controls |= {source: None for source in user.controls if source not in inside}
                user.controls = [source for source in user.controls if source in inside]
        op.controls = list(controls)
        return list(values)

    def _function(
        self,
        op: Operation,
        region: Region,
        role: str,
        captured: list[Value],
        call: Attribute | None,
        kept: Attribute | None,
    ) -> FuncRef:
        assert region.terminator, "the verifier checks this"
        kept = kept if isinstance(kept, RegionAttributes) else _NOTHING_KEPT
        attributes = dict(kept.function)
        name = str(attributes.pop("sym_name", "")) or f"{op.name.replace('/', '_') or op.op_type}_{role}"
        if any(map(self._is_stateful, region.operations)):
            attributes[dialect.IS_STATEFUL] = UNIT
            self._stateful.add(op)
        function = Function(region.operations, name=self._function_names.claim(name), attributes=attributes)

        names = UniqueNames(node.name for node in region.operations)
        stand_ins = {value: Value(Operation(ARGUMENT, result_types=(value.type,))) for value in captured}
        function.arguments = [*region.arguments, *(value.op for value in stand_ins.values())]
        for position, argument in enumerate(function.arguments):
            wanted, argument.attributes = _name_and_rest(_nth(kept.arguments, position))
            argument.name = names.claim(wanted or f"arg{position}")
        for position, value in enumerate(region.terminator.inputs):
            wanted, rest = _name_and_rest(_nth(kept.results, position))
            function.results.append(Result(names.claim(wanted or f"result{position}"), value.type, rest))
        function.control_outputs = [names.claim(f"done{n}") for n in range(len(region.terminator.controls))]
        function.terminator = Operation(RETURN, "", region.terminator.inputs, region.terminator.controls)
        function.rewire(stand_ins, {})
        self._module.functions.append(function)
        return FuncRef(function.name, call if isinstance(call, Dictionary) else Dictionary())

    def _is_stateful(self, op: Operation) -> bool:
        signature = self._registry.find(op.op_type)
        return op in self._stateful or signature is None or signature.is_stateful
