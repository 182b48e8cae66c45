"""Visits a region, and each function that it calls once for each distinct way in which it is called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from irdump.analysis.shapes.context import Context
from irdump.analysis.shapes.facts import UNKNOWN
from irdump.analysis.shapes.propagation import Propagation
from irdump.analysis.shapes.visits import Request, Resumable, Visit
from irdump.ir import Function, Region

_FREE_VISITS = 8
_NODE_BUDGET = 200_000
"""How many nodes may be evaluated beyond the free visits of each region. Nested calls can grow exponentially."""


class Visitor:
    """Answers requests, and remembers the answers. `on_visit` is told of each new one, callees first."""

    def __init__(self, context: Context, on_visit: Callable[[Request, Visit], None] = lambda *_: None) -> None:
        self._context = context
        self._on_visit = on_visit
        self.visit_counts: Counter[Region] = Counter()
        self.has_dropped_facts = False
        """Whether the budget ran out, so that some call was followed without what is known of its arguments."""
        self._visits: dict[Request, Visit] = {}
        self._node_budget = _NODE_BUDGET

    def visit(self, request: Request) -> Visit:
        stack: list[tuple[Request, Visit, Resumable[None]]] = []
        active: set[Region] = set()
        while True:
            request = self._within_budget(request)
            region = request.region
            result = self._visits.get(request)
            if result is None and region in active:
                self._context.escaped.add(getattr(region, "name", ""))
                result = Visit(region, None)  # A recursive call, of which nothing is known.
            elif result is None:
                enclosing = stack[-1][1].function if stack else None
                visit = Visit(region, region if isinstance(region, Function) else enclosing)
                stack.append((request, visit, Propagation(self._context, request, visit).run()))
                active.add(region)
                self._count(region)
            while stack:
                try:
                    request = stack[-1][2].send(result) if result else next(stack[-1][2])
                    break
                except StopIteration:
                    finished, result, _ = stack.pop()
                    active.remove(finished.region)
                    self._visits[finished] = result
                    self._on_visit(finished, result)
            else:
                assert result
                return result

    def _count(self, region: Region) -> None:
        self.visit_counts[region] += 1
        if self.visit_counts[region] > _FREE_VISITS:
            self._node_budget -= len(region.operations) + len(region.arguments) + 1

    def _within_budget(self, request: Request) -> Request:
        region, arguments, captured, trusts = request
        if self._node_budget > 0 or request in self._visits or self.visit_counts[region] < _FREE_VISITS:
            return request
        vague = Request(region, (UNKNOWN,) * len(arguments), (UNKNOWN,) * len(captured), trusts and not arguments)
        self.has_dropped_facts |= vague != request
        return vague
