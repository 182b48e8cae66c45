"""Whether a node computes the same on a release that came before one of its attributes."""

from __future__ import annotations

from irdump.ir import Attributes
from irdump.ir.attributes import attribute_key
from irdump.tfg.registry import builtin_signature
from irdump.tfg.signatures import AttrDef

_DESCRIPTIVE = frozenset(
    [
        # Names, and records of where a node came from
        *("debug_name", "metadata", "tfdbg_run_id", "grad_a", "grad_b", "grad_x", "grad_y", "is_files"),
        # Of the gradient alone
        "sparse_gradient",
        # Checks and logging, which give no result
        *("validate_shape", "allowed_devices", "allow_missing_files", "log_warning", "timeout_seconds"),
        # Speed and memory
        *("legacy_autotune", "buffer_size_min", "ram_budget", "parallel_copy", "force_synchronous", "is_async"),
        *("use_unbounded_threadpool", "communication_hint", "max_subdivs_per_device"),
    ]
)
"""Of all the attributes that ops have gained since 1.15, those that never change a result."""


def _declared(op_type: str, key: str) -> AttrDef | None:
    signature = builtin_signature(op_type)
    return signature.attributes.get(key) if signature else None


def _has_default_value(op_type: str, key: str, attributes: Attributes) -> bool:
    """A new attribute's default is what the op did before it."""
    default = declared.default if (declared := _declared(op_type, key)) else None
    return default is not None and attribute_key(default) == attribute_key(attributes[key])


def can_do_without(op_type: str, key: str, attributes: Attributes) -> bool:
    """False for an attribute that the newest release does not have either, since nothing says what it does."""
    is_unused = key == "exponential_avg_factor" and attributes.get("is_training") is False
    is_harmless = (is_unused or key in _DESCRIPTIVE) and _declared(op_type, key) is not None
    return is_harmless or _has_default_value(op_type, key, attributes)
