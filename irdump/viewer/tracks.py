"""Every node's way through one graph's dumps, as the data that the page's `Tracks` reads.

`trace --node` follows one name, in time that grows with the changes. This follows all at once, to the same events.
"""

from __future__ import annotations

from typing import TypeAlias

from irdump.compare.differences.changes import Diff, removed_functions, renamed_functions
from irdump.compare.history.story import Event, Story, former_place, replacements_in
from irdump.compare.history.timeline import Order, Step
from irdump.compare.history.wording import event_lines
from irdump.errors import printable
from irdump.ir import Function, Module
from irdump.viewer.snapshot import Json

_Place: TypeAlias = tuple[str | None, str]
Track: TypeAlias = list[Json]


class Tracks:
    """A track lists what happens to one node. An entry with no lines says just that its function has another name."""

    def __init__(self, order: Order) -> None:
        self.tracks: list[Track] = []
        self._order = order
        self._living: dict[_Place, tuple[Track, str]] = {}
        """With the op of each."""

    def add(self, number: int, step: Step, module: Module) -> None:
        if step.diff == Diff():
            return
        if step.diff is not None:
            self._apply(number, step, step.diff)
        for body in module.bodies():
            function = body.name if isinstance(body, Function) else None
            for op in body.nodes():
                if (function, op.name) not in self._living:
                    event = Event(step, "present" if step.diff is None else "added", function, op.name, op.op_type)
                    self.tracks.append([self._entry(number, event)])
                    self._living[function, op.name] = self.tracks[-1], op.op_type

    def _apply(self, number: int, step: Step, diff: Diff) -> None:
        new_names, removed = renamed_functions(diff), removed_functions(diff)
        before, after = {}, {}
        for (function, node), (track, op) in self._living.items():
            before[new_names.get(function, function), node] = track, op
            if name := new_names.get(function):
                track.append(track[-1] | {"step": number, "kind": "changed", "function": printable(name), "lines": []})
        replacements = replacements_in(diff)
        for change in diff.changes:
            function, node = former_place(change)
            former = new_names.get(function, function), node
            if change.node is None or change.kind == "added" or former not in before:
                continue
            (track, _), place, op = before.pop(former), (change.function, change.node), change.op or ""
            if change.kind == "removed":
                instead = () if place in step.fusions_by_node else tuple(replacements[place])
                event = Event(step, "removed", *place, op, replacements=instead)
            else:
                event, after[place] = Event(step, "changed", *place, op, change.details), (track, op)
            track.append(self._entry(number, event))
        for place, (track, op) in before.items():
            if place in step.fusions_by_node:  # Fused, and left for a later pass to remove.
                track.append(self._entry(number, Event(step, "changed", *place, op)))
            if place[0] in removed:
                track.append(self._entry(number, Event(step, "removed", *place, op)))
            else:
                after.setdefault(place, (track, op))
        self._living = after

    def _entry(self, number: int, event: Event) -> Json:
        return {
            "step": number,
            "kind": event.kind,
            "function": event.function and printable(event.function),
            "node": printable(event.node),
            "op": printable(event.op),
            "lines": list(event_lines(event, Story("", event.node, self._order, {}))),
        }
