"""Finds the signature behind an op type."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping

from irdump.ir import Module
from irdump.ir.module import OpSources
from irdump.tfg.op_lists import OpList, shipped_ops
from irdump.tfg.signatures import OpSignature, function_signature

GRAPH_DEF_VERSION = 2474
"""Of the TensorFlow whose ops are built in."""


def builtin_signature(op_type: str) -> OpSignature | None:
    """The signature of one of TensorFlow's own ops."""
    return shipped_ops("ops").find(op_type) or shipped_ops("python_ops").find(op_type)


def _ops_of(release: str) -> OpList:
    if not release:
        return shipped_ops("ops")
    from irdump.tfg.releases import release_named  # A dump does not pay for it.

    return release_named(release).ops


class Registry:
    """The ops and functions that one module can use. Make a new one after changing the module's functions."""

    def __init__(self, sources: OpSources, functions: Mapping[str, Callable[[], OpSignature]]) -> None:
        self._sources = sources
        self._functions = functions
        self._found: dict[str, OpSignature | None] = {}
        # As in TensorFlow an op hides a function of its name, but the test ops of its Python package do not.
        self._before_functions = [OpList(sources.given), *([_ops_of(sources.release)] if sources.builtin else [])]

    @classmethod
    def of(cls, module: Module) -> Registry:
        functions = module.functions_by_name().items()
        return cls(module.op_sources, {name: functools.partial(function_signature, f) for name, f in functions})

    @functools.cached_property
    def _after_functions(self) -> list[OpList]:
        if not self._sources.builtin:
            return []
        # An op that an earlier release lacks is still read by the newest's signature.
        return [shipped_ops("python_ops"), shipped_ops("ops"), OpList(self._sources.model)]

    def find(self, op_type: str) -> OpSignature | None:
        """The signature of an op or a function, or None if the op is unknown."""
        if op_type not in self._found:
            if self.is_function(op_type):
                self._found[op_type] = self._functions[op_type]()
            else:
                self._found[op_type] = _first(self._before_functions, op_type) or _first(self._after_functions, op_type)
        return self._found[op_type]

    def is_function(self, op_type: str) -> bool:
        """Whether a node of this type calls a function of the library."""
        return op_type in self._functions and not any(op_type in ops.names for ops in self._before_functions)

    def is_in_runtime(self, op_type: str) -> bool:
        """Whether the runtime has the op or the module the function. A model's own op list does not make it so."""
        if op_type in self._functions or any(op_type in ops.names for ops in self._before_functions):
            return True
        return self._sources.builtin and op_type in shipped_ops("python_ops").names

    def is_custom(self, op_type: str) -> bool:
        """Whether this is neither a function nor an op of TensorFlow, whether or not its signature is known."""
        return not self.is_function(op_type) and builtin_signature(op_type) is None

    def names(self) -> Iterator[str]:
        """Every op type that `find` knows."""
        yield from self._functions
        for ops in (*self._before_functions, *self._after_functions):
            yield from ops.names


def _first(op_lists: list[OpList], op_type: str) -> OpSignature | None:
    return next(filter(None, (ops.find(op_type) for ops in op_lists)), None)
