"""Compares which nodes share a resource, where the numbers in its shared name do not count."""

from __future__ import annotations

from collections.abc import Iterable

from irdump.compare.differences.changes import Detail
from irdump.compare.differences.normal_form import Forms
from irdump.ir import Operation


def sharing_details(forms: Forms, pairs: Iterable[tuple[Operation, Operation]]) -> dict[Operation, Detail]:
    """For each old node at which the old shared names stop matching the new ones one to one."""
    if forms.ignores("shared_name"):
        return {}
    new_names: dict[str, str] = {}
    taken: set[str] = set()
    details = {}
    for old, new in pairs:
        before, after = forms.old.numbered_shared_name(old), forms.new.numbered_shared_name(new)
        if before is None or after is None:
            continue
        if before not in new_names and after not in taken:
            new_names[before] = after
            taken.add(after)
        elif new_names.get(before) != after:
            details[old] = Detail("attribute", f'"{before}"', f'"{after}" (shared differently)', "shared_name")
    return details
