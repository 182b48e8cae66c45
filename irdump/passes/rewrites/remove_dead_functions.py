"""Drops the functions that neither the graph nor a model's objects can reach.

A function is reached by a call, by any attribute that names it, as the gradient of one that is reached, or as another
implementation of the same `api_implements`. A module with no graph is a library, and keeps everything.
"""

from __future__ import annotations

from collections import defaultdict

import attrs

from irdump.analysis.calls import CallGraph
from irdump.ir import Attribute, Module
from irdump.passes.interface import Endpoints

_INTERFACE = "tf.api_implements"
_PARTNERS = ("tf.forward_function_name", "tf.backward_function_name")


def remove_dead_functions(module: Module, endpoints: Endpoints) -> bool:
    """Drop the functions that nothing calls."""
    if not module.graph or not module.functions:
        return False
    calls = CallGraph(module)
    rest = module.origin.unprinted
    gradients = dict(rest.gradients)
    implementations: dict[Attribute, list[str]] = defaultdict(list)
    for function in module.functions:
        if _INTERFACE in function.attributes:
            implementations[function.attributes[_INTERFACE]].append(function.name)

    pending = [callee.name for callee in calls.callees(module.graph)]
    pending += [gradient for gradient, _ in rest.registered_gradients]
    references = module.model.references() if module.model else ()
    pending += [reference.name for reference in references if reference.use == "function"]
    live: set[str] = set()
    while pending:
        name = pending.pop()
        if name in calls.functions and name not in live:
            live.add(name)
            attributes = calls.functions[name].attributes
            pending += [callee.name for callee in calls.callees(calls.functions[name])]
            pending += [gradients.get(name, ""), *(str(attributes.get(key, "")) for key in _PARTNERS)]
            pending += implementations.pop(attributes.get(_INTERFACE, ""), ())
    dead = calls.functions.keys() - live

    module.graph_position = sum(function.name in live for function in module.functions[: module.graph_position])
    module.functions = [function for function in module.functions if function.name in live]
    module.origin.unprinted = attrs.evolve(rest, gradients=tuple(one for one in rest.gradients if one[0] not in dead))
    return bool(dead)
