"""Finds what a checked run fetches and feeds, under names that hold for both graphs."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence

import attrs

from irdump.analysis.input_values import array_dtype
from irdump.check.inputs import Input
from irdump.check.runnable import Runnable
from irdump.check.sessions import RunError
from irdump.errors import UsageError, counted, printable, quote
from irdump.ir import Operation, Value
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.dims import compatible, merge_dims, shape_text
from irdump.ir.types import Dims
from irdump.tfg.names import parse_input


@attrs.frozen
class Wiring:
    """How one graph is run."""

    graph: Runnable
    fetches: list[Value]
    feeds: dict[str, Value]
    needed: list[Operation]


def default_fetches(graph: Runnable) -> list[str]:
    """The outputs of the signature or the function, or else those that `irdump info` gives as likely."""
    if graph.signature.outputs:
        return list(graph.signature.outputs)
    names = [graph.label(value) for value in graph.likely_outputs if array_dtype(value.dtype) is not None]
    if not names:
        raise UsageError(f"{printable(graph.file)} has no evident outputs; name some with --fetch")
    return names


def not_found(name: str, graphs: Sequence[Runnable], keys: Iterable[str], what: str) -> str:
    node = next((graph.nodes[found] for graph in graphs if (found := parse_input(name).node) in graph.nodes), None)
    hint = did_you_mean(name, [*keys, *(other for graph in graphs for other in graph.nodes)])
    if node:
        hint = f"{node.label} ({node.op_type}) has {counted(len(node.result_types), 'result')}"
    files = " or ".join(dict.fromkeys(graph.file for graph in graphs))
    return printable(f"there is no {what} {quote(name)} in {files}{f'; {hint}' if hint else ''}")


def wire(graph: Runnable, fetches: Sequence[str], fed: Iterable[str], paired: Mapping[Value, str]) -> Wiring:
    """Feeds the placeholders, the signature's inputs, those of `fed` that the graph has, and `paired` by its labels."""
    values = []
    for name in fetches:
        value = graph.output(name)
        if value is None:
            raise UsageError(not_found(name, [graph], graph.signature.outputs, "output"))
        if value.dtype.kind == "handle":
            raise UsageError(f"{quote(name)} is a {value.dtype.name}, which has no value to fetch")
        values.append(value)
    needed, inputs = graph.needed(values, {*paired, *map(graph.input, [*graph.signature.inputs, *fed])})
    for op in needed:
        if op.op_type.startswith("QueueDequeue"):
            cause = f"{op.label} would wait for ever on a queue that nothing fills"
            raise RunError(cause, file=graph.file, help="feed its results, with --inputs or --input-shape")
    return Wiring(graph, values, {paired.get(value) or graph.label(value): value for value in inputs}, needed)


def require_working_signature(wiring: Wiring, named: Container[str]) -> None:
    """A request to a SavedModel feeds its signature's inputs and no others. The user may feed those in `named` too."""
    graph = wiring.graph
    tensors = {end.tensor: graph.tensor(end.tensor) for end in graph.signature.inputs.values()}
    for name, value in tensors.items():
        if value is None:
            raise RunError(f"the graph has no tensor {quote(name)}, which its signature feeds", file=graph.file)
    if not {graph.output(key) for key in graph.signature.outputs}.issuperset(wiring.fetches):
        return
    offered = set(tensors.values())
    for name, value in wiring.feeds.items():
        if value not in offered and name not in named:
            cause = f"the signature's outputs need {quote(name)}, which is not among its inputs"
            raise RunError(cause, file=graph.file, help="to generate it anyway, name it in --feed")


def inputs_of(wirings: Sequence[Wiring], shapes: Mapping[str, Dims]) -> dict[str, Input]:
    """What is fed to either graph, with all that is known of its shape."""
    inputs: dict[str, Input] = {}
    for wiring in wirings:
        file = wiring.graph.file
        for name, value in wiring.feeds.items():
            dtype, shape = value.dtype.base, wiring.graph.declared_shape(value)
            if array_dtype(dtype) is None:
                cause = f"input {quote(name)} is of type {dtype.name}, which cannot be fed"
                raise RunError(cause, file=file, help="check the model that holds it, or feed what is read from it")
            other = inputs.get(name, Input(name, dtype, None))
            inputs[name] = Input(name, dtype, merge_dims(other.shape, shape))
            if other.dtype is not dtype or not compatible(other.shape, shape):
                ours, theirs = (
                    f"{one.dtype.name} {shape_text(one.shape, 'of unknown rank')}"
                    for one in (Input(name, dtype, shape), other)
                )
                raise RunError(f"input {quote(name)} is {ours}, but {theirs} in {wirings[0].graph.file}", file=file)
    for name in shapes.keys() & inputs.keys():
        if not compatible(inputs[name].shape, shapes[name]):
            wanted = f"--input-shape says {shape_text(shapes[name])}"
            raise UsageError(f"input {quote(name)} is {shape_text(inputs[name].shape)}, but {wanted}")
        inputs[name] = attrs.evolve(inputs[name], shape=merge_dims(inputs[name].shape, shapes[name]))
    return dict(sorted(inputs.items()))
