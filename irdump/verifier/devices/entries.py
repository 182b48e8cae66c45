"""The runs that a device must make of a module."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

from irdump.analysis.calls import CallGraph
from irdump.analysis.interface import likely_outputs
from irdump.analysis.named_values import named_values
from irdump.analysis.selection import no_such_node
from irdump.ir import Function
from irdump.tfg.names import parse_input
from irdump.verifier.devices.reach import Entry, Reach, object_functions
from irdump.verifier.subject import Subject


def reach_of(subject: Subject, fetches: Sequence[str], *, compiles: bool) -> Reach:
    """`compiles` is for XLA, which takes the outputs but not the loader's runs. Raises UsageError for a bad fetch."""
    module = subject.module
    names = dict.fromkeys(op.name for op in module.graph or ()) if fetches else {}
    for node, _, _ in map(parse_input, fetches):
        if node not in names:
            raise no_such_node(node, list(names))
    model = module.model
    names_outputs = bool(fetches or (model and (model.callable_signatures or model.object_graph)))
    if compiles and not names_outputs:
        subject.skipped.append("what no likely output needs")
    entries = _entries(subject, fetches, compiles) if names_outputs else _entries_of_bare_graph(subject, compiles)
    return Reach(subject, entries, runs_whole_graph=not names_outputs and not compiles)


def _entries(subject: Subject, fetches: Sequence[str], compiles: bool) -> Iterator[Entry]:
    model = subject.module.model
    values = functools.partial(named_values, {op.name: op for op in subject.module.graph or ()})
    if model:
        yield Entry(values([model.init_op, model.saver.restore_op if model.saver else ""]))
    if fetches:
        yield Entry(values(fetches), is_compiled=compiles)
    elif model and model.callable_signatures:
        for signature in model.callable_signatures.values():
            outputs = values(end.tensor for end in signature.outputs.values())
            inputs = values(end.tensor for end in signature.inputs.values())
            yield Entry(outputs, inputs, compiles)
    else:
        yield Entry(list(object_functions(subject)), is_compiled=compiles)


def _entries_of_bare_graph(subject: Subject, compiles: bool) -> Iterator[Entry]:
    """Any node may be fetched, and any function of a library alone may be called."""
    module = subject.module
    if not module.graph or not module.graph.operations:
        yield Entry(_outermost_functions(subject), is_compiled=compiles)
    elif compiles:
        yield Entry(list(likely_outputs(module, module.graph).values()), is_compiled=True)
    else:
        yield Entry(module.graph.operations)


def _outermost_functions(subject: Subject) -> list[Function]:
    calls = CallGraph(subject.module)
    called = {callee for function in subject.module.functions for callee in calls.callees(function)}
    return [function for function in subject.module.functions if function not in called]
