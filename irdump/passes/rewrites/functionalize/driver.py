"""Replaces v1 control flow by If, Case and While.

Loops go first (`loops.py`), which leaves bodies with no cycles. In each body, from the outside in, every node gets a
guard (`guards.py`) and moves into the branch for that guard (`conditionals.py`). This file decides which nodes stay,
and refuses what functions cannot express.
"""

from __future__ import annotations

from collections.abc import Mapping

from irdump.analysis.references import drop_dangling
from irdump.analysis.rewritable import is_rewritable
from irdump.errors import counted, quote
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.passes.interface import Endpoints, RefusalError
from irdump.passes.rewrites.functionalize.conditionals import replace_conditionals
from irdump.passes.rewrites.functionalize.guards import ALWAYS, NEVER, Guards, Predicate
from irdump.passes.rewrites.functionalize.library import Library
from irdump.passes.rewrites.functionalize.loops import LOOP_OPS, replace_loops
from irdump.tfg import dialect
from irdump.tfg.colocation import drop_stale_colocation
from irdump.tfg.names import parse_input

_V1_OPS = LOOP_OPS | dialect.SWITCH_OPS | dialect.MERGE_OPS | dialect.REF_FLOW_OPS
_GRAPH_ONLY_OPS = dialect.PLACEHOLDER_OPS | dialect.TRANSFER_OPS | dialect.ARGUMENT_OPS | dialect.RETURN_OPS
_UNFETCHABLE_OPS = _V1_OPS - dialect.MERGE_OPS - dialect.EXIT_OPS
"""The ops that cannot be fed or fetched after the pass. A Merge or an Exit can, as it stays as an Identity."""


def functionalize(module: Module, endpoints: Endpoints) -> bool:
    """Turn v1 conditionals and loops (Switch, Merge, Enter, Exit) into If and While."""
    bodies = [body for body in module.bodies() if not _V1_OPS.isdisjoint({op.op_type for op in body.operations})]
    library = Library(module)
    for body in bodies:
        function = body if isinstance(body, Function) else None
        try:
            _check_nodes(body, module)
            functionalizer = _Functionalizer(module, body, Endpoints() if function else endpoints, library)
            module.functions += functionalizer.functionalize()
        except RefusalError as error:
            raise RefusalError(error.cause, error.operation, function, help=error.help) from None
    if bodies:
        drop_dangling(module)
    return bool(bodies)


def _check_nodes(body: Graph | Function, module: Module) -> None:
    if isinstance(body, Function) and not is_rewritable(body, module):
        raise RefusalError("v1 control flow cannot move out of a generic function, or one that passes whole lists")
    for op in body.operations:
        if op.op_type in dialect.REF_FLOW_OPS:
            cause = f"{op.label} is a {op.op_type}, and a ref cannot pass into a function"
            raise RefusalError(cause, op, help="run eliminate-ref-variables first")
        if op.op_type in _V1_OPS or op.op_type == "Identity":
            inputs, results = _arity(op)
            if (len(op.inputs), len(op.result_types)) != (inputs, results):
                cause = f"the {op.op_type} {op.label} needs {counted(inputs, 'input')} and {counted(results, 'result')}"
                raise RefusalError(cause, op)


def _arity(op: Operation) -> tuple[int, int]:
    """How many inputs and results a v1 control-flow op or an Identity must have."""
    if op.op_type in dialect.MERGE_OPS:
        return max(len(op.inputs), 1), 2
    if op.op_type == "_SwitchN":
        return 2, max(len(op.result_types), 1)
    return (2, 2) if op.op_type in dialect.SWITCH_OPS else (1, 1)


class _Functionalizer:
    """The pass over the graph or over one function, and over the functions that come out of it."""

    def __init__(self, module: Module, body: Graph | Function, endpoints: Endpoints, library: Library) -> None:
        self._body = body
        self._library = library
        self._knows_results = isinstance(body, Function) or bool(endpoints.wanted_nodes or module.signatures)
        names = [*endpoints.feeds, *endpoints.fetches, *endpoints.targets]
        fed = endpoints.fed_nodes
        for signature in module.signatures.values() if isinstance(body, Graph) and not names else ():
            names += [endpoint.tensor for endpoint in (*signature.inputs.values(), *signature.outputs.values())]
            fed |= {parse_input(endpoint.tensor).node for endpoint in signature.inputs.values()}
        nodes = {op.name: op for op in body.operations} if names else {}
        self._named = [Value(nodes[node], max(port, 0)) for node, _, port in map(parse_input, names) if node in nodes]
        self._fed = {nodes[name] for name in fed if name in nodes}
        self._new_functions: list[Function] = []
        self._pending: dict[Graph | Function, Mapping[Predicate, int]] = {body: {}}
        """The bodies whose conditionals are still to do, each with the predicates that are fixed around its While."""

    def functionalize(self) -> list[Function]:
        """Returns the new functions."""
        unfetchable = [op for op, _ in self._named if op.op_type in _UNFETCHABLE_OPS]
        replace_loops(self._body, self._library, knows_results=self._knows_results)
        done: set[Graph | Function] = set()
        while self._pending:
            body, known = self._pending.popitem()
            if body not in done:
                done.add(body)
                self._new_functions += [body] if isinstance(body, Function) and body is not self._body else []
                self._replace_conditionals(body, known)
        kept = set(self._body.operations)
        for op in (*unfetchable, *(op for op, _ in self._named if op not in kept)):
            raise RefusalError(f"{op.label} is fed or fetched, but is inside a conditional or a loop", op)
        for function in self._new_functions:
            self._check_moved(function)
        for body in self._body, *self._new_functions:
            self._check_refs(body)
            drop_stale_colocation(body)
        return self._new_functions

    def _replace_conditionals(self, body: Graph | Function, known: Mapping[Predicate, int]) -> None:
        guards = Guards(body, known, self._fed)
        for op in filter(self._library.has_state, guards.assumed):
            raise RefusalError(f"{op.label} has state, and is behind a Merge that leaves a side out", op)
        needed = self._needed(body, guards)
        for op in guards.order:
            if op in needed:
                self._enter_loop(op, guards)
            elif op in guards.choices and not guards.choices[op].is_merged and not self._knows_results:
                cause = f"the Switch {op.label} has no Merge, so what follows it has a value on one side only"
                raise RefusalError(cause, op, help="if that part is not needed, name what is with --fetch")
            elif op.op_type in _GRAPH_ONLY_OPS and op.op_type.startswith("_"):
                raise RefusalError(f"the {op.op_type} {op.label} is inside a conditional", op)
        for op in () if self._knows_results else guards.order:
            if op not in needed and guards.of[op] is not NEVER:
                self._library.check_droppable(op)
        self._new_functions += replace_conditionals(body, guards, needed, self._named, self._library)

    def _needed(self, body: Graph | Function, guards: Guards) -> set[Operation]:
        """The nodes outside all conditionals, and what they depend on. In a function, also every stateful node."""
        keeps_state = isinstance(self._body, Function)
        pending = [
            op
            for op in guards.order
            if (guards.of[op] is ALWAYS and op.op_type not in dialect.SWITCH_OPS)
            or (keeps_state and self._library.has_state(op))
        ]
        if body.terminator:
            guarded = [value.op for value in body.terminator.inputs if guards.of_value(value) is not ALWAYS]
            for op in (*guarded, *(op for op in body.terminator.controls if guards.of[op] is NEVER)):
                user = "the function returns" if body is self._body else "a loop goes on with"
                raise RefusalError(f"{user} {op.label}, which is behind a Switch with no Merge", op)
            pending += body.terminator.sources()
        needed: set[Operation] = set()
        while pending:
            op = pending.pop()
            if op not in needed and guards.of[op] is not NEVER:
                needed.add(op)
                pending += [value.op for value in op.inputs if guards.of_value(value) is not NEVER]
                pending += op.controls
        return needed

    def _enter_loop(self, op: Operation, guards: Guards) -> None:
        """If this is a new While, queue its functions. A gradient loop switches on the predicates that enclose it."""
        loop = self._library.loop_of(op)
        if not loop:
            return
        guard = guards.of[op]
        if guards.of_all(guards.of_value(op.inputs[slot]) for slot in loop.condition_inputs).depth != guard.depth:
            cause = f"the loop of {op.label} can run while some of its Enters are dead, and a While needs them all"
            raise RefusalError(cause, op)
        sides = {
            slot: guards.side_taken(guard, Predicate(guards.selector(op.inputs[slot])[0], 2))
            for slot in range(loop.first_invariant, len(op.inputs))
        }
        for function in loop.body, loop.condition:
            self._pending[function] = {
                Predicate(Value(function.arguments[slot]), 2): side for slot, side in sides.items() if side is not None
            }

    def _check_moved(self, function: Function) -> None:
        for op in function.operations:
            if op.op_type in _GRAPH_ONLY_OPS:
                raise RefusalError(f"the {op.op_type} {op.label} is inside a conditional or a loop", op)
        unknown = {op for op in function.operations if not self._library.registry.find(op.op_type)}
        for source in (value.op for op in function.walk() for value in op.inputs) if unknown else ():
            if source in unknown and dialect.OUTPUT_NAMES not in source.attributes:
                cause = f"{source.label} has to move into a function, which needs the output names of its op"
                raise RefusalError(cause, source, help=f"pass the signature of {quote(source.op_type)} with --op-defs")

    def _check_refs(self, body: Graph | Function) -> None:
        """A ref may reach a branch with no RefSwitch, but it arrives in the function as a copy."""
        copies = {op for op in body.operations if op.op_type == "If"}.union(
            () if body is self._body else body.arguments
        )
        for op in body.operations:
            for position, (source, _) in enumerate(op.inputs):
                if source in copies and self._library.needs_ref(op, position):
                    raise RefusalError(f"{op.label} needs a ref, which cannot pass into a function or out of one", op)
