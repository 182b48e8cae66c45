"""The passes that irdump brings, by name."""

from __future__ import annotations

from collections.abc import Mapping

from irdump.errors import UsageError, quote
from irdump.ir.diagnostics import did_you_mean
from irdump.passes.interface import Pass, Transform
from irdump.passes.rewrites.build_xla_launch import build_xla_launch
from irdump.passes.rewrites.clear_devices import clear_devices
from irdump.passes.rewrites.cse import cse
from irdump.passes.rewrites.eliminate_ref_variables import eliminate_ref_variables
from irdump.passes.rewrites.fold_conditions.driver import fold_conditions
from irdump.passes.rewrites.fold_constants.folding import fold_constants
from irdump.passes.rewrites.freeze.driver import freeze
from irdump.passes.rewrites.functionalize.driver import functionalize
from irdump.passes.rewrites.inline.splicing import inline
from irdump.passes.rewrites.place.driver import place
from irdump.passes.rewrites.prune import prune
from irdump.passes.rewrites.remove_dead_functions import remove_dead_functions
from irdump.passes.rewrites.remove_identities import remove_identities
from irdump.passes.rewrites.remove_input_shapes import remove_input_shapes

PREPARATIONS = prune, eliminate_ref_variables, remove_input_shapes, functionalize, build_xla_launch
CLEAN_UPS = inline, remove_identities, fold_constants, cse
"""The whole pipeline runs both lists in this order, in which each pass leaves most for the next."""


def named_pass(transform: Transform) -> Pass:
    """The pass that is called as its function is, with dashes."""
    return Pass(getattr(transform, "__name__", type(transform).__name__).replace("_", "-"), transform)


PASSES: Mapping[str, Pass] = {
    each.name: each
    for each in map(
        named_pass, (*PREPARATIONS, *CLEAN_UPS, remove_dead_functions, fold_conditions, clear_devices, freeze, place)
    )
}


def find_pass(name: str, passes: Mapping[str, Pass] = PASSES) -> Pass:
    if name not in passes:
        hint = did_you_mean(name, passes) or f"the passes are {', '.join(passes)}"
        raise UsageError(f"there is no pass {quote(name)}; {hint}")
    return passes[name]
