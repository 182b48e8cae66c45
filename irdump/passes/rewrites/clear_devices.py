"""Leaves the choice of devices to the runtime. Colocation stays, since it names no device."""

from __future__ import annotations

from irdump.ir import Module
from irdump.passes.interface import Endpoints
from irdump.tfg.dialect import ASSIGNED_DEVICE


def clear_devices(module: Module, endpoints: Endpoints) -> bool:
    """Drop the device that each node asks for."""
    placed = [op for body in module.bodies() for op in body.nodes() if op.device or ASSIGNED_DEVICE in op.attributes]
    for op in placed:
        op.device = ""
        if ASSIGNED_DEVICE in op.attributes:
            op.attributes = {key: value for key, value in op.attributes.items() if key != ASSIGNED_DEVICE}
    return bool(placed)
