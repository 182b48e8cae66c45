"""MLIR's printing flags."""

from __future__ import annotations

import attrs


@attrs.frozen(kw_only=True)
class PrintFlags:
    """How to print. Each field is the `--mlir-...` flag named beside it."""

    generic: bool = False
    """print-op-generic"""
    debug_info: bool = False
    """print-debuginfo"""
    pretty_debug_info: bool = False
    """pretty-debuginfo, which implies `debug_info`."""
    elide_larger_than: int | None = None
    """elide-elementsattrs-if-larger"""
    hex_larger_than: int = 100
    """print-elementsattrs-with-hex-if-larger; -1 for never."""
    local_scope: bool = False
    """print-local-scope"""
    skip_regions: bool = False
    """print-skip-regions"""
    value_users: bool = False
    """print-value-users"""
    unique_ssa_ids: bool = False
    """print-unique-ssa-ids"""
    nameloc_as_prefix: bool = False
    """use-nameloc-as-prefix"""
    assume_verified: bool = False
    """print-assume-verified. It changes nothing, since the printer never checks and prints a broken module too."""

    @property
    def shows_locations(self) -> bool:
        return self.debug_info or self.pretty_debug_info
