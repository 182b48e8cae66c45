"""Drops each function's `_input_shapes`.

They record the shapes with which it was traced, and an optimiser that trusts them breaks a call with any other.
"""

from __future__ import annotations

from irdump.ir import Module
from irdump.passes.interface import Endpoints
from irdump.tfg.dialect import INPUT_SHAPES


def remove_input_shapes(module: Module, endpoints: Endpoints) -> bool:
    """Drop the _input_shapes of functions."""
    shaped = [function for function in module.functions if INPUT_SHAPES in function.attributes]
    for function in shaped:
        function.attributes = {key: value for key, value in function.attributes.items() if key != INPUT_SHAPES}
    return bool(shaped)
