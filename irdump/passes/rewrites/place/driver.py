"""Places a module's graph, and then the functions that it calls."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from irdump.analysis.calls import functions_named_in
from irdump.ir import Function, Graph, Module, Operation
from irdump.passes.interface import Endpoints, Pass, RefusalError
from irdump.passes.rewrites.place.body import BodyPlacer, Boundary
from irdump.passes.rewrites.place.constraints import Devices
from irdump.passes.rewrites.place.traits import Traits, is_lowered, is_resource
from irdump.tfg import dialect
from irdump.tfg.devices import DeviceName, parse_device

_MUST_COMPILE = "_XlaMustCompile"


def place(
    module: Module,
    endpoints: Endpoints,
    *,
    devices: Devices | None = None,
    functions: bool = False,
    earlier: Module | None = None,
) -> bool:
    """Give each node the device that TensorFlow's placer would.

    The stateful nodes of an `earlier` placed module stay where they are, since their state is there.
    """
    if module.graph is None:
        raise RefusalError("placement needs a graph, and this module has only functions")
    placer = _ModulePlacer(module, devices or Devices("CPU:0", soft=False))
    return placer.place(module.graph, earlier.graph if earlier else None, functions=functions)


def place_on(devices: str | Iterable[str], *, soft_placement: bool = False, functions: bool = False) -> Pass:
    """The `place` pass for these devices, such as `["CPU:0", "GPU:0"]`. Raises UsageError for a bad name."""
    return Pass("place", functools.partial(place, devices=Devices(devices, soft=soft_placement), functions=functions))


class _Site(NamedTuple):
    """All that the placement of a function takes from a call: its device, and those of the resources that it passes."""

    device: DeviceName
    resources: tuple[tuple[Operation, DeviceName], ...]


class _ModulePlacer:
    def __init__(self, module: Module, devices: Devices) -> None:
        self._devices = devices
        self._traits = Traits(module, devices.types)
        self._calls = self._traits.calls
        self._boundaries: dict[Function, list[Boundary]] = {}
        self._sites: dict[Function, set[_Site | None]] = defaultdict(set)
        """None stands for a use that leaves the function's placement to the runtime."""
        self._changed = False

    def place(self, graph: Graph, earlier: Graph | None, *, functions: bool) -> bool:
        before = {(op.name, op.op_type): parse_device(op.device) for op in earlier or ()}
        stateful = filter(self._traits.is_stateful, graph if before else ())
        pinned = {op: device for op in stateful if (device := before.get((op.name, op.op_type)))}
        self._place_body(graph, pinned, None, notes_sites=functions)
        if functions:
            self._place_functions(graph)
        return self._changed

    def _place_functions(self, graph: Graph) -> None:
        """Callers come first. A function is placed only if all its uses agree on where."""
        bodies = self._calls.reachable([graph])
        callees = {body: self._calls.callees(body) for body in bodies}
        finished: set[Graph | Function] = set()
        for body in bodies:
            self._leave(callee for callee in callees[body] if callee not in finished)  # It is recursive.
            finished.add(body)
        for function in (body for body in reversed(bodies) if isinstance(body, Function)):
            site, *others = self._sites[function] or [None]
            if site and not others and not function.is_generic:
                self._place_body(function, dict(site.resources), site.device, notes_sites=True)
            else:
                self._leave(callees[function])

    def _leave(self, functions: Iterable[Function | None]) -> None:
        for function in filter(None, functions):
            self._sites[function].add(None)

    def _place_body(
        self,
        body: Graph | Function,
        pinned: Mapping[Operation, DeviceName],
        default: DeviceName | None,
        *,
        notes_sites: bool,
    ) -> None:
        self._find_boundaries(body)
        placer = BodyPlacer(body, self._devices, self._traits, self._boundaries, pinned)
        placed = placer.place(default)
        texts = {device: str(device) for device in self._devices.names}
        for op in body:
            self._changed |= op.device != texts[placed[op]]
            op.device = texts[placed[op]]
        for op in body if notes_sites else ():
            if not self._spreads(op):
                named = [op.op_type, *functions_named_in(op.attributes)]
                self._leave(map(self._calls.functions.get, named))
                continue
            for callee, arguments, *_ in self._calls.calls(op):
                passed = ((argument, op.inputs[position]) for position, argument in arguments.items())
                resources = tuple((argument, placer.home_of(value)) for argument, value in passed if is_resource(value))
                self._sites[callee].add(_Site(placed[op], resources))

    def _spreads(self, op: Operation) -> bool:
        """Whether TensorFlow places the nodes of its functions one by one. Other calls run whole on one device."""
        if op.op_type not in dialect.PARTITIONED_CALLS:
            return is_lowered(op)
        callee = self._calls.direct_callee(op)
        marks = op.attributes.get(_MUST_COMPILE), callee and callee.attributes.get(dialect.USER_PREFIX + _MUST_COMPILE)
        return True not in marks

    def _find_boundaries(self, body: Graph | Function) -> None:
        """Of each function that returns a resource to the body, after those that return one to it in turn."""
        seen = {body}
        path = [(body, self._resource_callees(body))]
        while path:
            callee = next((one for one in path[-1][1] if one not in seen and one not in self._boundaries), None)
            if callee:
                seen.add(callee)
                path.append((callee, self._resource_callees(callee)))
            elif isinstance(done := path.pop()[0], Function) and path:
                placer = BodyPlacer(done, self._devices, self._traits, self._boundaries, {})
                self._boundaries[done] = placer.boundaries()

    def _resource_callees(self, body: Graph | Function) -> Iterator[Function]:
        return filter(None, map(self._calls.direct_callee, filter(self._traits.returns_resource, body)))
