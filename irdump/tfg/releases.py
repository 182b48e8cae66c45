"""The releases of TensorFlow that irdump knows: their ops, kernels and limits, as the real wheels list them.

Each has two files in `data/releases`, which tests/tools/regenerate_releases.py writes. They say only how it differs
from the next release. The `.binpb` is an OpList of the signatures that differ, and the `.json` has the rest. There, a
kernel table is under `OP DEVICE_TYPE`, and a set of dtypes is a number with the bit of each dtype's number set.
"""

from __future__ import annotations

import functools
import json
import os
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

import attrs

from irdump.errors import UsageError, quote
from irdump.ir import Attribute
from irdump.ir.types import DTYPES
from irdump.tfg.op_lists import NEWEST, OpList, shipped_ops

RELEASES = "1.15", *(f"2.{minor}" for minor in range(int(NEWEST.removeprefix("2.")) + 1))
"""The oldest first."""

DeviceType: TypeAlias = Literal["CPU", "GPU", "DEFAULT", "XLA_CPU_JIT", "XLA_GPU_JIT"]
"""What a kernel is registered for. A `DEFAULT` kernel serves a CPU or a GPU that has none of its own."""


class Kernel(NamedTuple):
    """One implementation of an op, or several that differ only in what they accept."""

    constraints: Mapping[str, frozenset[Attribute]]
    """By attribute, the values that it accepts. It takes any value of the others."""
    label: str = ""
    """A kernel that has one serves only the nodes that ask for it in `_kernel`."""
    priority: int = 0


@attrs.frozen(kw_only=True, eq=False)
class Release:
    """One minor release, such as 2.8."""

    name: str
    wheel: str
    """The version that was probed, such as 2.8.4."""
    graph_def_version: int
    refuses_unknown_attributes: bool
    """If not, it ignores them."""
    xla_module_versions: list[int] | None
    """The first and the last that XlaCallModule takes. None if it does not check them."""
    last_dtype: int
    """The highest number that it knows of a dtype."""
    lacks_fields: list[str]
    """Those of TensorFlow's messages that came later, each as `NodeDef.experimental_type`."""
    lacks_ops: list[str]
    """Those that the next release adds."""
    changed_ops: OpList
    """The signatures that the next release changes or drops."""
    newer: Release | None
    _kernels: ChainMap[str, Any]

    @property
    def ops(self) -> OpList:
        return _ops(self)

    def kernels(self, op_type: str, device_type: DeviceType) -> tuple[Kernel, ...]:
        key = f"{op_type} {device_type}"
        return _decoded_kernels(self, key) if key in self._kernels else ()

    def first_unknown_field(self, fields: Iterable[str]) -> str | None:
        """Of those that `fields_used` gives. Protobuf skips an unknown field in binary, but refuses it in text."""
        return next((field for field in fields if field in self.lacks_fields), None)

    def __str__(self) -> str:
        return f"TensorFlow {self.name}"


@functools.cache
def _ops(release: Release) -> OpList:
    return _ops(release.newer).changed(release.changed_ops, release.lacks_ops) if release.newer else shipped_ops("ops")


@functools.cache
def _decoded_kernels(release: Release, key: str) -> tuple[Kernel, ...]:
    return tuple(
        Kernel({name: _values(values) for name, values in constraints.items()}, *others)
        for constraints, *others in release._kernels[key]
    )


def _values(listed: int | list[Attribute]) -> frozenset[Attribute]:
    if isinstance(listed, int):
        return frozenset(dtype for number, dtype in DTYPES.items() if listed >> number & 1)
    return frozenset(listed)


def release_name(version: str) -> str:
    """`2.8` for `2.8`, `2.8.4` or `v2.8.0-rc1`. Raises UsageError if that release is not known."""
    name = ".".join(version.strip().removeprefix("v").split(".")[:2])
    if name not in RELEASES:
        raise UsageError(f"{quote(version)} is no release that irdump knows; it knows 1.15, and 2.0 to {NEWEST}")
    return name


def releases_before(name: str) -> tuple[str, ...]:
    return RELEASES[: RELEASES.index(name)]


def _read(file_name: str) -> bytes:
    with open(os.path.join(os.path.dirname(__file__), "data", "releases", file_name), "rb") as file:
        return file.read()


@functools.cache
def release_named(name: str) -> Release:
    """One of `RELEASES`. It reads the files of that release and of those after it."""
    newer = None if name == NEWEST else release_named(RELEASES[RELEASES.index(name) + 1])
    facts = json.loads(_read(f"{name}.json"))
    kernels = facts.pop("kernels")
    return Release(
        name=name,
        changed_ops=OpList(_read(f"{name}.binpb")),
        newer=newer,
        kernels=newer._kernels.new_child(kernels) if newer else ChainMap(kernels),
        **facts,
    )


def releases_where(holds: Callable[[Release], bool]) -> list[str]:
    """The oldest first."""
    return [name for name in RELEASES if holds(release_named(name))]


def release_listing(ops: OpList) -> str:
    """The release of the runtime whose ops these are, or "" if they are too few to tell."""

    def declared(op_list: OpList) -> set[tuple[str, str]]:
        return {(name, attr.name) for name in op_list.names for attr in op_list.proto(name).attr}

    listed = declared(ops)
    ours = {name: declared(release_named(name).ops) for name in RELEASES}
    closest = min(RELEASES, key=lambda name: len(ours[name] ^ listed))
    return closest if len(ours[closest] & listed) > 0.9 * len(ours[closest]) else ""
