"""Which functions an edit may look into."""

from __future__ import annotations

from irdump.ir import Function, Module


def is_rewritable(function: Function, module: Module) -> bool:
    """Not if its types are open, or an input in it stands for a whole list, of which the IR shows one value."""
    whole_lists = module.origin.whole_output_inputs.keys()
    return not function.is_generic and (not whole_lists or whole_lists.isdisjoint(function.walk()))
