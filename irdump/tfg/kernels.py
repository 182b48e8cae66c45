"""Which kernel serves a node on a type of device, as TensorFlow's kernel registry picks it."""

from __future__ import annotations

from irdump.ir import Attribute, Attributes
from irdump.tfg.releases import DeviceType, Kernel, Release

_LABEL = "_kernel"


def accepts(allowed: frozenset[Attribute], value: Attribute | None) -> bool:
    """Whether a kernel's constraint holds for an attribute, which may be a list."""
    return allowed.issuperset(value) if isinstance(value, tuple) else value in allowed


def find_kernel(release: Release, op_type: str, attributes: Attributes, device_type: DeviceType) -> Kernel | None:
    """`attributes` have their defaults, and plain dtypes."""
    label = attributes.get(_LABEL, "")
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
