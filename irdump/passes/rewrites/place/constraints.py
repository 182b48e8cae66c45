"""What a node or a group of nodes demands of its device, and the devices that meet that."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from irdump.errors import UsageError, quote
from irdump.tfg.devices import DeviceName, parse_device

DeviceType: TypeAlias = Literal["GPU", "CPU"]
Kernels: TypeAlias = tuple[tuple[DeviceType, int], ...]
"""The types of device that have a kernel, each with the kernel's priority. The preferred type is first."""

DEVICE_TYPES: tuple[DeviceType, ...] = "GPU", "CPU"
"""In TensorFlow's order of preference."""
ANYWHERE = DeviceName()
_FIRST_LOCAL = DeviceName("localhost", 0, 0, index=0)


def ranked(kernels: Iterable[tuple[DeviceType, int]]) -> Kernels:
    return tuple(sorted(kernels, key=lambda kernel: (-kernel[1], DEVICE_TYPES.index(kernel[0]))))


def common_kernels(ours: Kernels, theirs: Kernels) -> Kernels:
    """Where the two sides' priorities disagree, neither counts."""
    shared = dict(ours).keys() & dict(theirs).keys()
    sides = [tuple(kernel for kernel in side if kernel[0] in shared) for side in (ours, theirs)]
    opinions = [side for side in sides if any(priority for _, priority in side)]
    if len({side[0][0] for side in opinions}) == 1:
        return opinions[0]
    return ranked((device_type, 0) for device_type in shared)


class Constraint(NamedTuple):
    """`requested` is at least as specific as the other two names."""

    kernels: Kernels
    requested: DeviceName = ANYWHERE
    """A wish, which gives way to a resource, and to soft placement."""
    resource: DeviceName = ANYWHERE
    """What the maker of a variable or another resource asks for. It gives way only if no device meets it."""
    assigned: DeviceName = ANYWHERE
    """Where a node already is. It never gives way."""

    def settled(self) -> Constraint:
        """With the assigned device in place of all wishes."""
        return Constraint(self.kernels, self.assigned, assigned=self.assigned)

    def following(self, source: Constraint) -> Constraint:
        """For the user of a ref or a resource, whose wish gives way to that of the `source`."""
        if not self.requested.conflicts(source.requested):
            return self
        return self._replace(requested=self.resource.merge(self.assigned).merge(source.requested))

    def clash(self, other: Constraint, *, soft: bool) -> str:
        """The field in which the two cannot both be met, or "" if they can."""
        if self.assigned.conflicts(other.assigned):
            return "assigned"
        if self.resource.conflicts(other.resource):
            return "resource"
        if (self.requested.task_only() if soft else self.requested).conflicts(other.requested):
            return "requested"
        return "" if common_kernels(self.kernels, other.kernels) else "kernels"

    def merge(self, other: Constraint) -> Constraint:
        """Of two that do not clash. Wishes that soft placement lets differ cancel out."""
        requested = self.requested.merge(other.requested)
        if DeviceName(type=self.requested.type).conflicts(other.requested):
            requested = requested.task_only()
        elif self.requested.conflicts(other.requested):
            requested = requested._replace(index=None)
        resource, assigned = self.resource.merge(other.resource), self.assigned.merge(other.assigned)
        kernels = common_kernels(self.kernels, other.kernels)
        return Constraint(kernels, resource.merge(assigned).merge(requested), resource, assigned)


def _full_name(text: str) -> DeviceName:
    name = parse_device(text)
    if name is None or name.type not in DEVICE_TYPES:
        raise UsageError(f"{quote(text)} is not the name of a CPU or a GPU, such as CPU:0 or /job:ps/task:1/GPU:0")
    return name.merge(_FIRST_LOCAL)


class Devices:
    """The devices to place on. Raises UsageError for a bad name, or for none."""

    def __init__(self, names: str | Iterable[str], *, soft: bool) -> None:
        self.names = sorted(set(map(_full_name, names.split(",") if isinstance(names, str) else names)), key=str)
        if not self.names:
            raise UsageError("placement needs at least one device")
        self.types = tuple(each for each in DEVICE_TYPES if any(name.type == each for name in self.names))
        self.soft = soft
        self.candidates = functools.cache(self._candidates)

    def _candidates(self, constraint: Constraint) -> list[DeviceName]:
        """The best is first."""
        requested, resource, assigned = constraint[1:]
        wishes = [requested]
        if self.soft:
            wishes += [_relaxed(requested, assigned.merge(resource)), _relaxed(requested, assigned)]
        for wish in wishes:
            matching = list(filter(wish.matches, self.names))
            if found := [name for kind, _ in constraint.kernels for name in matching if name.type == kind]:
                return found
        return []


def _relaxed(requested: DeviceName, firm: DeviceName) -> DeviceName:
    """Soft placement keeps the job, replica and task. It keeps a type or an index only if `firm` has one."""
    return requested._replace(type=firm.type and requested.type, index=None if firm.index is None else requested.index)
