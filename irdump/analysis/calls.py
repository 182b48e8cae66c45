"""Which functions call which."""

from __future__ import annotations

from collections.abc import Iterable

from irdump.ir import Attributes, FuncRef, Function, Graph, Module, Operation, Symbol
from irdump.ir.attributes import walk_attribute
from irdump.tfg.dialect import PARTITIONED_CALLS
from irdump.tfg.registry import Registry


def functions_named_in(attributes: Attributes) -> list[str]:
    """The names in function references and symbols, however deeply they are nested."""
    return [
        part.name
        for value in attributes.values()
        if isinstance(value, FuncRef | Symbol | tuple | dict)
        for part in walk_attribute(value)
        if isinstance(part, FuncRef | Symbol) and part.name
    ]


class CallGraph:
    """The references from a module's graph and functions to its functions."""

    def __init__(self, module: Module) -> None:
        self.functions = module.functions_by_name()
        self._registry = Registry.of(module)

    def direct_callee(self, op: Operation) -> Function | None:
        """The function that a plain call runs: one by op name, or a partitioned call."""
        if op.op_type in PARTITIONED_CALLS:
            reference = op.attributes.get("f")
            return self.functions.get(reference.name) if isinstance(reference, FuncRef) else None
        is_call = op.op_type in self.functions and self._registry.is_function(op.op_type)
        return self.functions[op.op_type] if is_call else None

    def callees(self, body: Graph | Function) -> list[Function]:
        """Every function that the body refers to in any way, its gradient included, each once."""
        kinds = {(op.op_type, id(op.attributes)): op for op in body.walk()}
        names = functions_named_in(body.attributes)
        for op in kinds.values():
            names += functions_named_in(op.attributes)
            if op.op_type in self.functions and self._registry.is_function(op.op_type):
                names.append(op.op_type)
        return [self.functions[name] for name in dict.fromkeys(names) if name in self.functions]

    def reachable(self, roots: Iterable[Graph | Function]) -> list[Graph | Function]:
        """The roots and all that they lead to, each after its callees unless they recurse."""
        order: list[Graph | Function] = []
        seen: set[Graph | Function] = set()
        for root in roots:
            path = [] if root in seen else [(root, iter(self.callees(root)))]
            seen.add(root)
            while path:
                callee = next((callee for callee in path[-1][1] if callee not in seen), None)
                if callee is None:
                    order.append(path.pop()[0])
                else:
                    seen.add(callee)
                    path.append((callee, iter(self.callees(callee))))
        return order
