"""The demands on each op, gathered from the derived limits and the families."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from irdump.analysis.shapes.demands import handles, images, indexing, layout, matrix, numeric, records, windows
from irdump.analysis.shapes.demands.checks import Demand
from irdump.analysis.shapes.demands.derived import derived_demands

FAMILIES = handles, images, indexing, layout, matrix, numeric, records, windows


@functools.cache
def demands_on(op_type: str) -> Sequence[Demand]:
    written = [family.DEMANDS[op_type] for family in FAMILIES if op_type in family.DEMANDS]
    return [*derived_demands(op_type), *written]
