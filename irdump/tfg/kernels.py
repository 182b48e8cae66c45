"""Which kernel serves a node on a type of device, as TensorFlow's kernel registry picks it."""

from __future__ import annotations

import re
from typing import Literal, TypeAlias, get_args

from irdump.ir import Attribute, Attributes
from irdump.tfg.releases import DeviceType, Kernel, Release, releases_before

Device: TypeAlias = Literal["cpu", "gpu", "xla"]
DEVICES: tuple[Device, ...] = get_args(Device)

LABEL = "_kernel"
XLA_MODULE = "XlaCallModule"

_PLACED_AS = {"AccumulateNV2": "AssignAdd", "XlaClusterOutput": "Identity"}
"""The ops that the runtime replaces before it places them, each with the op that then needs a kernel."""
_is_abandoned = re.compile(r"(Is)?BoostedTrees|Risc|QuantizedReluX|FilterByLastComponentDataset").match
"""Ops that have kept their signatures, though nothing implements them."""
_FIRST_PORTABLE_MODULE = 4
"""From this version on, a module is serialised in a form that the releases which check no version cannot read."""


def is_before(release: Release, name: str) -> bool:
    return release.name in releases_before(name)


def accepts(allowed: frozenset[Attribute], value: Attribute | None) -> bool:
    """Whether a kernel's constraint holds for an attribute, which may be a list."""
    return allowed.issuperset(value) if isinstance(value, tuple) else value in allowed


def find_kernel(release: Release, op_type: str, attributes: Attributes, device_type: DeviceType) -> Kernel | None:
    """`attributes` have their defaults, and plain dtypes."""
    label = attributes.get(LABEL, "")
    registries: list[DeviceType] = [device_type, "DEFAULT"] if device_type in ("CPU", "GPU") else [device_type]
    for registry in registries:
        matching = [
            kernel
            for kernel in release.kernels(op_type, registry)
            if kernel.label == label
            and all(accepts(allowed, attributes.get(name)) for name, allowed in kernel.constraints.items())
        ]
        if matching:
            return max(matching, key=lambda kernel: kernel.priority)
    return None


def registries_of(release: Release, device: Device) -> list[DeviceType]:
    """Where the kernels of a device are. Until 2.4, XLA's devices stand beside the others, and take what they lack."""
    if device == "xla":
        return ["XLA_CPU_JIT", "XLA_GPU_JIT"]
    registries: list[DeviceType] = ["CPU", "XLA_CPU_JIT"] if device == "cpu" else ["GPU", "XLA_GPU_JIT"]
    return registries if is_before(release, "2.4") else registries[:1]


def placed_as(op_type: str) -> str:
    """The op whose kernel a node of this op needs."""
    return _PLACED_AS.get(op_type, op_type)


def kernels_on(release: Release, op_type: str, device: Device) -> list[Kernel]:
    """All that a node of the op may get there."""
    registries = registries_of(release, device) + ([] if device == "xla" else ["DEFAULT"])
    return [kernel for registry in registries for kernel in release.kernels(placed_as(op_type), registry)]


def devices_for(release: Release, op_type: str, attributes: Attributes) -> frozenset[Device]:
    """Those with a kernel for the node. `attributes` are as for `find_kernel`."""
    return frozenset(
        device
        for device in DEVICES
        if any(find_kernel(release, placed_as(op_type), attributes, one) for one in registries_of(release, device))
    )


def needs_other_runtime(release: Release, op_type: str) -> bool:
    """Whether the op is for a runtime whose kernels are not in the wheel: a TPU's, or DTensor's."""
    return not _is_abandoned(op_type) and not any(kernels_on(release, op_type, device) for device in DEVICES)


def has_kernel(release: Release, op_type: str, attributes: Attributes) -> bool:
    """Whether some device may run the node. True too where the release cannot tell, as for a custom or a TPU op."""
    signature = release.ops.find(op_type)
    if signature is None or needs_other_runtime(release, op_type):
        return True
    return bool(devices_for(release, op_type, signature.with_defaults(attributes)))


def xla_module_versions(release: Release) -> range:
    """Those of an XlaCallModule that the release can run."""
    first, last = release.xla_module_versions or (1, _FIRST_PORTABLE_MODULE - 1)
    return range(first, last + 1)


def takes_xla_module(release: Release, attributes: Attributes) -> bool:
    """Whether the version of an XlaCallModule suits the release. The op's first form has none."""
    return attributes.get("version", 1) in xla_module_versions(release)
