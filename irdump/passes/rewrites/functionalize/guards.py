"""Works out when each node of a body without v1 loops runs.

A Switch gives a value on one side and a *dead* tensor on the others. A node with a dead input does not run, but a Merge
takes whichever input is live. So each node has a guard: the sides that must all be taken for it to run.
"""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import attrs

from irdump.analysis.order import topological_order
from irdump.ir import Operation, Region, Value
from irdump.passes.interface import RefusalError
from irdump.tfg.dialect import MERGE_OPS, REF_VARIABLE_OPS, SWITCH_OPS


class Predicate(NamedTuple):
    """What a Switch branches on: the value that picks a side, and the number of sides."""

    selector: Value
    side_count: int


@attrs.define(eq=False, repr=False)
class Guard:
    """A path condition: one side of a choice, with all the sides that enclose it."""

    choice: Choice | None = None
    side: int = 0
    depth: int = 0

    @property
    def outer(self) -> Guard:
        return self.choice.outer if self.choice else self

    def below(self, ancestor: Guard) -> list[tuple[Choice, int]]:
        """The choices and their sides that lead from the ancestor to this."""
        path, guard = [], self
        while guard is not ancestor and guard.choice:
            path.append((guard.choice, guard.side))
            guard = guard.outer
        return path[::-1]

    def conditions(self) -> set[tuple[Predicate, int]]:
        return {(choice.predicate, side) for choice, side in self.below(ALWAYS)}

    def shared_with(self, other: Guard) -> Guard:
        """The deepest guard that encloses both."""
        guard = self
        while guard is not other:
            if not (guard.depth and other.depth):
                return ALWAYS
            guard, other = (guard.outer, other) if guard.depth > other.depth else (guard, other.outer)
        return guard


ALWAYS = Guard()
NEVER = Guard()


@attrs.define(eq=False, repr=False)
class Choice:
    """A branch on a predicate, under a guard. All the Switches on that predicate under that guard share it."""

    outer: Guard
    predicate: Predicate
    sides: list[Guard] = attrs.Factory(list)
    is_merged: bool = False


@attrs.frozen
class MergePlan:
    """How a Merge picks its input."""

    inputs: Mapping[Guard, int]
    """The position of the input that is live under each guard."""
    choices: list[Choice]
    """The choices that it joins, the innermost first."""


class Guards:
    """The guards of a region's nodes.

    `known` are the predicates whose side is fixed outside the region. A `fed` node is not taken to forward its input.
    """

    def __init__(self, region: Region, known: Mapping[Predicate, int], fed: set[Operation]) -> None:
        self.order = topological_order(region)
        self.of: dict[Operation, Guard] = dict.fromkeys(region.arguments, ALWAYS)
        self.choices: dict[Operation, Choice] = {}
        """The choice of each Switch, unless its guard already fixes the side."""
        self.merge_plans: dict[Operation, MergePlan] = {}
        self.assumed: dict[Operation, set[tuple[Predicate, int]]] = {}
        """The nodes that may run in more cases than their guard says, each with the conditions that it may not need."""
        self._regrouped_merges: set[Operation] = set()
        self._known = known
        self._fed = fed
        self._results: dict[Value, Guard] = {}
        self._selectors: dict[Operation, tuple[Value, bool]] = {}
        self._choices: dict[Predicate, dict[Guard, Choice]] = defaultdict(dict)
        for op in self.order:
            try:
                self._visit(op)
            except KeyError:
                cause = f"{op.label} is on a cycle: it is in no loop, or a loop needs one of its own results"
                raise RefusalError(cause, op) from None

    def of_value(self, value: Value) -> Guard:
        return self._results.get(value) or self.of[value.op]

    def of_all(self, guards: Iterable[Guard]) -> Guard:
        """The guard that holds when all of these do."""
        joined = ALWAYS
        for guard in guards:
            if guard is not ALWAYS and guard is not joined:
                joined = self._join(joined, guard)
        return joined

    def selector(self, value: Value) -> tuple[Value, bool]:
        """The value behind a chain of Identities and Switches, and whether the chain has a control input."""
        return self._selectors.get(value.op, (value, False))

    def side_taken(self, guard: Guard, predicate: Predicate) -> int | None:
        """The side that the predicate takes under this guard, if that is fixed."""
        if predicate in self._known:
            return self._known[predicate]
        choices = self._choices.get(predicate)
        while choices and guard.choice and guard not in choices:
            if guard.choice.predicate == predicate:
                return guard.side
            guard = guard.outer
        return None

    def _visit(self, op: Operation) -> None:
        waits = [self.of[source] for source in op.controls]
        if op.op_type in MERGE_OPS:  # A Merge and a ControlTrigger run even if a control input is dead.
            self.of[op] = self._merge(op)
        elif op.op_type == "ControlTrigger":
            self.of[op] = ALWAYS
        else:
            self.of[op] = self.of_all([*map(self.of_value, op.inputs), *waits])
        if op in self._regrouped_merges or (self.assumed and not self.assumed.keys().isdisjoint(op.sources())):
            self._assume(op)
        if op.op_type in SWITCH_OPS and self.of[op] is not NEVER:
            self._switch(op)
        if (op.op_type == "Identity" or op.op_type in SWITCH_OPS) and op not in self._fed:
            source = op.inputs[0]
            # Two reads of a ref variable may differ.
            if not source.dtype.is_ref and source.op.op_type not in REF_VARIABLE_OPS:
                selector, is_ordered = self.selector(source)
                is_ordered = is_ordered or bool(op.controls) or self.selector(op.inputs[-1])[1]
                self._selectors[op] = selector, is_ordered

    def _switch(self, op: Operation) -> None:
        guard = self.of[op]
        predicate = Predicate(self.selector(op.inputs[1])[0], len(op.result_types))
        taken = self.side_taken(guard, predicate)
        if taken is None:
            choice = self.choices[op] = self._choice(guard, predicate)
            self._results.update(zip(op.results, choice.sides, strict=True))
        else:
            self._results.update({value: NEVER for value in op.results if value.port != taken})

    def _choice(self, outer: Guard, predicate: Predicate) -> Choice:
        if outer not in self._choices[predicate]:
            choice = self._choices[predicate][outer] = Choice(outer, predicate)
            choice.sides = [Guard(choice, side, outer.depth + 1) for side in range(predicate.side_count)]
        return self._choices[predicate][outer]

    def _join(self, first: Guard, second: Guard) -> Guard:
        if first is NEVER or second is NEVER:
            return NEVER
        shared = first.shared_with(second)
        return second if shared is first else self._narrowed(first, second.below(shared))

    def _narrowed(self, guard: Guard, sides: Iterable[tuple[Choice, int]]) -> Guard:
        for choice, side in sides:
            taken = self.side_taken(guard, choice.predicate)
            if taken is None:
                guard = self._choice(guard, choice.predicate).sides[side]
            elif taken != side:
                return NEVER
        return guard

    def _merge(self, op: Operation) -> Guard:
        # The same value twice is how TensorFlow spells a Merge of one input.
        positions = {value: position for position, value in reversed(list(enumerate(op.inputs)))}
        live = [(self.of_value(value), n) for value, n in positions.items() if self.of_value(value) is not NEVER]
        if not live:
            return NEVER
        guards = [guard for guard, _ in live]
        choices = _joined_choices(guards)
        if choices is None:
            guards = self._regrouped(guards)
            self._regrouped_merges.add(op)
            choices = _joined_choices(guards)
        if choices is None:
            names = " and ".join(op.inputs[position].op.label for _, position in live[:-3:-1])
            cause = f"the Merge {op.label} does not join the sides of a conditional: its inputs, such as {names},"
            raise RefusalError(f"{cause} can be live together, or leave a side out", op)
        for choice in choices:
            choice.is_merged = True
        self.merge_plans[op] = MergePlan({guard: n for guard, (_, n) in zip(guards, live, strict=True)}, choices)
        return choices[-1].outer if choices else guards[0]

    def _regrouped(self, guards: list[Guard]) -> list[Guard]:
        """The guards, rewritten to start with each condition that no other guard contradicts.

        That turns `p, q` and `not p, q` into `q, p` and `q, not p`, which a Merge can join. It also narrows a lone
        `not p` to `q, not p`. The gradient of a loop needs that: TensorFlow guards its zeros by the innermost predicate
        alone, and relies on a later Merge to discard them.
        """
        paths = [guard.below(ALWAYS) for guard in guards]
        side_counts = Counter(predicate for predicate, _ in set().union(*(guard.conditions() for guard in guards)))
        outer = ALWAYS
        for choice, side in itertools.chain(*paths):
            is_live = self._join(outer, self.of_value(choice.predicate.selector)) is outer
            if side_counts[choice.predicate] == 1 and is_live:
                outer = self._narrowed(outer, [(choice, side)])
        return [self._narrowed(outer, path) for path in paths]

    def _assume(self, op: Operation) -> None:
        """Record the conditions in the node's guard that come only from the narrowing of a Merge's inputs."""
        sources = [(value.op, self.of_value(value)) for value in op.inputs]
        is_merge = op.op_type in MERGE_OPS
        sources += [] if is_merge else [(source, self.of[source]) for source in op.controls]
        certain = [
            guard.conditions() - self.assumed.get(source, set()) for source, guard in sources if guard is not NEVER
        ]
        if self.of[op] is NEVER:
            assumed = set().union(*(self.assumed.get(source, ()) for source, _ in sources))
        else:
            assumed = self.of[op].conditions() - (set.intersection(*certain) if is_merge else set().union(*certain))
        if assumed:
            self.assumed[op] = assumed


def _joined_choices(guards: list[Guard]) -> list[Choice] | None:
    """The choices whose sides join these guards into one, or None if they overlap or leave a side out."""
    left = set(guards)
    if len(left) < len(guards):
        return None
    by_depth: dict[int, list[Guard]] = defaultdict(list)
    for guard in guards:
        by_depth[guard.depth].append(guard)
    choices: list[Choice] = []
    depth = max(by_depth)
    while len(left) > 1:
        for guard in by_depth[depth]:
            if guard in left:
                if not guard.choice or not left.issuperset(guard.choice.sides) or guard.outer in left:
                    return None
                left.difference_update(guard.choice.sides)
                left.add(guard.outer)
                by_depth[depth - 1].append(guard.outer)
                choices.append(guard.choice)
        depth -= 1
    return choices
