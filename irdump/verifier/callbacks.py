"""A saved graph has no Python callback, since only the callback's name is saved."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.analysis.named_values import named_values
from irdump.analysis.uses import needed_by
from irdump.errors import quote
from irdump.ir import Diagnostic, Graph, Module, Operation
from irdump.ir.diagnostics import node_fault
from irdump.tfg.host_effects import PYTHON_CALLBACKS
from irdump.verifier.subject import Subject

if TYPE_CHECKING:
    from irdump.ir.model import Model


def check_callbacks(subject: Subject) -> Iterator[Diagnostic]:
    module = subject.module
    callbacks = [(op, body.function) for body in subject.bodies for op in body.of_types(PYTHON_CALLBACKS)]
    if subject.internal or not callbacks:
        return
    running = _running(module, module.graph, module.model) if module.graph and module.model else set()
    for op, function in callbacks:
        name = quote(str(op.attributes.get("token", "")))
        yield node_fault(
            "python-callback",
            op,
            function,
            f"calls the Python function {name}, which is not saved with the model",
            severity="warning" if op in running else "note",
            notes=("it runs only in the process that built the graph",),
            help="write it with TensorFlow's ops, or do that step outside the model",
        )


def _running(module: Module, graph: Graph, model: Model) -> set[Operation]:
    """What the loaders and the signatures run. A model with no signature is called through its objects."""
    nodes = {op.name: op for op in graph}
    of_loaders = named_values(nodes, [model.init_op, model.saver.restore_op if model.saver else ""])
    running = needed_by(value.op for value in of_loaders)
    for signature in model.callable_signatures.values():
        fed = set(named_values(nodes, [end.tensor for end in signature.inputs.values()]))
        fetched = set(named_values(nodes, [end.tensor for end in signature.outputs.values()])) - fed
        running |= needed_by((value.op for value in fetched), fed)
    names = [name for op in running for name in (op.op_type, *functions_named_in(op.attributes))]
    if model.object_graph and not model.callable_signatures:
        names += [name for one in model.object_graph.objects for name in one.functions]
    calls = CallGraph(module)
    called = calls.reachable(calls.functions[name] for name in names if name in calls.functions)
    return running.union(*(body.walk() for body in called))
