"""The module under verification, indexed once for all the rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from irdump.ir import Diagnostic, Function, Graph, Module, Operation
from irdump.tfg.registry import Registry


class Body:
    """The graph or a function."""

    def __init__(self, region: Graph | Function) -> None:
        self.region = region
        self.function = region if isinstance(region, Function) else None
        self.operations = region.walk()
        """With nested ones and terminators."""
        self.kinds: dict[tuple[str, int], list[Operation]] = defaultdict(list)
        """The operations that share an op type and one attribute mapping. Most rules need look at just the first."""
        for op in self.operations:
            self.kinds[op.op_type, id(op.attributes)].append(op)

    def of_types(self, op_types: Container[str]) -> Iterator[Operation]:
        for (op_type, _), alike in self.kinds.items():
            if op_type in op_types:
                yield from alike


class Subject:
    """What every rule is handed."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.registry = Registry.of(module)
        self.functions = module.functions_by_name()
        self.bodies = [Body(region) for region in module.bodies()]

    def still_present(self, faults: Iterable[Diagnostic]) -> list[Diagnostic]:
        """Of the faults recorded on reading, those whose operation or function no edit has removed since."""
        faults = list(faults)
        if not any(fault.operation or fault.function for fault in faults):
            return faults
        present = {part for body in self.bodies for part in (body.function, *body.operations)} | {None}
        return [fault for fault in faults if (fault.operation or fault.function) in present]
