"""Which functions call which."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from typing import Literal, NamedTuple

from irdump.ir import Attributes, Dictionary, FuncRef, Function, Graph, Module, Operation, Symbol
from irdump.ir.attributes import walk_attribute
from irdump.tfg.calling import BY_OP_NAME, CAPTURED_INPUTS, Convention, convention_of
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import known_ports

_MAY_NAME = frozenset({FuncRef, Symbol, tuple, dict, Dictionary})
"""A call lists hundreds of dtypes, which are not worth walking."""


def functions_named_in(attributes: Attributes) -> list[str]:
    """The names in function references and symbols, however deeply they are nested."""
    return [
        part.name
        for value in attributes.values()
        if type(value) in _MAY_NAME and not (type(value) is tuple and _MAY_NAME.isdisjoint(map(type, value)))
        for part in walk_attribute(value)
        if isinstance(part, FuncRef | Symbol) and part.name
    ]


class Call(NamedTuple):
    """One function that a node runs."""

    callee: Function
    arguments: dict[int, Operation]
    """The callee's argument that each of the node's inputs becomes, by the input's position."""
    gives: Literal["results", "next iteration", "nothing"]
    """What the callee's results are to the node."""
    first_carried: int = 0
    """In a loop, the position of the input that becomes the first result."""


class CallGraph:
    """The references from a module's graph and functions to its functions."""

    def __init__(self, module: Module) -> None:
        self.functions = module.functions_by_name()
        self._registry = Registry.of(module)

    def convention(self, op: Operation) -> Convention | None:
        """How the node calls functions, if it is known to."""
        is_by_name = op.op_type in self.functions and self._registry.is_function(op.op_type)
        return BY_OP_NAME if is_by_name else convention_of(op)

    def named_by(self, op: Operation) -> list[Function | None]:
        """The functions that the node runs, in the order of its convention, with None for one that is missing."""
        convention = self.convention(op)
        if convention is BY_OP_NAME:
            return [self.functions[op.op_type]]
        references = convention.references(op.attributes) if convention else ()
        return [self.functions.get(one.name) if isinstance(one, FuncRef) else None for one in references]

    def direct_callee(self, op: Operation) -> Function | None:
        """The function that an ordinary call runs: one by op name, or a partitioned call."""
        convention = self.convention(op)
        return next(iter(self.named_by(op)), None) if convention and convention.is_direct else None

    def calls(self, op: Operation) -> list[Call]:
        """Each function that the node runs, with the way in which values go in and out."""
        convention = self.convention(op)
        if convention is None:
            return []
        callees = self.named_by(op)
        if convention.kind == "dataset":
            return [call for callee in callees if callee for call in self._capturing_call(op, callee)]
        passed = range(len(op.inputs))[convention.passed(len(op.inputs))]
        found = []
        for position, callee in enumerate(callees):
            if callee:
                after_counter = callee.arguments[1:] if convention.kind == "for" else callee.arguments
                call = Call(callee, dict(zip(passed, after_counter, strict=False)), "results")
                if convention.is_loop:  # The body comes last.
                    call = call._replace(gives="next iteration" if position == len(callees) - 1 else "nothing")
                found.append(call._replace(first_carried=convention.leading))
        return found

    def _capturing_call(self, op: Operation, callee: Function) -> Iterator[Call]:
        signature = self._registry.find(op.op_type)
        for arg, positions in known_ports(signature.inputs if signature else (), op.attributes):
            if arg.name in CAPTURED_INPUTS and positions:
                yield Call(callee, dict(zip(reversed(positions), reversed(callee.arguments), strict=False)), "nothing")

    def callees(self, body: Graph | Function) -> list[Function]:
        """Every function that the body refers to in any way, its gradient included, each once."""
        kinds = {(op.op_type, id(op.attributes)): op for op in body.walk()}
        names = functions_named_in(body.attributes)
        for op in kinds.values():
            names += functions_named_in(op.attributes)
            if op.op_type in self.functions and self._registry.is_function(op.op_type):
                names.append(op.op_type)
        return [self.functions[name] for name in dict.fromkeys(names) if name in self.functions]

    def reachable(self, roots: Iterable[Graph | Function], skipped: Container[Function] = ()) -> list[Graph | Function]:
        """The roots and all that they lead to, each after its callees unless they recurse.

        It does not follow a reference to one of the `skipped`.
        """
        order: list[Graph | Function] = []
        seen: set[Graph | Function] = set()
        for root in roots:
            path = [] if root in seen else [(root, iter(self.callees(root)))]
            seen.add(root)
            while path:
                callee = next((callee for callee in path[-1][1] if callee not in seen and callee not in skipped), None)
                if callee is None:
                    order.append(path.pop()[0])
                else:
                    seen.add(callee)
                    path.append((callee, iter(self.callees(callee))))
        return order


def nodes_running(module: Module, graph: Graph, is_meant: Callable[[str], object]) -> set[Operation]:
    """The graph's nodes whose op is meant, or that call a function in which one is."""
    functions: set[str] = set()
    found: set[Operation] = set()
    for body in CallGraph(module).reachable([graph]):  # The graph comes last.
        kinds = {(op.op_type, id(op.attributes)): op for op in body.walk()}
        meant = {
            kind
            for kind, op in kinds.items()
            if is_meant(op.op_type) or not functions.isdisjoint([op.op_type, *functions_named_in(op.attributes)])
        }
        if isinstance(body, Graph):
            found = {op for op in body if (op.op_type, id(op.attributes)) in meant}
        elif meant:
            functions.add(body.name)
    return found
