"""Runs two graphs, or one with and without XLA, on the same inputs, and compares what they give."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import attrs

from irdump.check import sessions
from irdump.check.initial_state import InitialState
from irdump.check.inputs import Input, feeds_for, read_arrays
from irdump.check.model_loader import loader_of
from irdump.check.outputs import compare
from irdump.check.report import CacheUse, Report, Run, Side
from irdump.check.runnable import NO_SIGNATURE, Runnable, pick_signature, session_name
from irdump.check.runnable_form import is_random
from irdump.check.wiring import Wiring, default_fetches, input_label, inputs_of, wire
from irdump.errors import FileAccessError, UsageError, printable, quote
from irdump.graphdef.exporter import export_bytes
from irdump.ir import Module
from irdump.ir.arrays import Array
from irdump.ir.types import Dims
from irdump.xla_cache.entries import entry_names


@attrs.frozen(kw_only=True)
class Request:
    """What to check. docs/check.md explains each field under the name of its option."""

    fetches: Sequence[str]
    signature: str | None
    inputs_file: str | None
    input_shapes: Mapping[str, Dims]
    batches: Sequence[int]
    seed: int
    tolerance: float
    xla: bool
    """Whether the second graph is compiled."""
    cache_dir: str | None


def check(first: Module, second: Module, request: Request) -> Report:
    """Both modules are well-formed, and may be the same. Raises RunError if TensorFlow fails on one."""
    graphs = _runnables([first, second], request.signature)
    arrays = read_arrays(request.inputs_file) if request.inputs_file else {}
    given = {input_label(name, graphs): array for name, array in arrays.items()}
    shapes = {input_label(name, graphs): dims for name, dims in request.input_shapes.items()}
    fetches = list(dict.fromkeys(request.fetches or default_fetches(graphs[0])))
    names = [fetch.partition("=")[0] for fetch in fetches], [fetch.rpartition("=")[2] for fetch in fetches]
    wirings = [wire(graph, own, [*given, *shapes]) for graph, own in zip(graphs, names, strict=True)]
    inputs = inputs_of(wirings, shapes)
    for name in given.keys() & inputs.keys():
        inputs[name] = inputs[name].with_values(given[name], request.inputs_file or "")
    is_batched = any(one.is_batched for one in inputs.values())
    batches: Sequence[int | None] = request.batches if request.batches and is_batched else [None]
    feeds = [feeds_for(inputs, batch, request.seed) for batch in batches]

    entries = _cache_entries(request.cache_dir)
    outcomes, origins = _run(wirings, feeds, request)
    runs = [
        Run(
            batch,
            {name: array.shape for name, array in fed.items()},
            [compare(name, a, b, request.tolerance) for name, a, b in zip(fetches, *outputs, strict=True)],
        )
        for batch, fed, *outputs in zip(batches, feeds, outcomes[0].outputs, outcomes[1].outputs, strict=True)
    ]
    titles = [graph.file for graph in graphs]
    if titles[0] == titles[1]:
        titles = ["the plain run", "the XLA run"] if request.xla else ["the first run", "the second run"]
    written = len(_cache_entries(request.cache_dir) - entries)
    report = Report(
        sides=(Side(graphs[0].file, titles[0], origins[0]), Side(graphs[1].file, titles[1], origins[1])),
        tolerance=request.tolerance,
        runs=runs,
        xla_clusters=outcomes[1].xla_clusters if request.xla else None,
        cache=CacheUse(request.cache_dir, len(entries), written) if request.cache_dir else None,
        warnings=(),
    )
    warnings = [*_input_warnings(wirings, inputs, [*given, *shapes], request), *_result_warnings(wirings, report)]
    return attrs.evolve(report, warnings=warnings)


def _runnables(modules: Sequence[Module], signature: str | None) -> list[Runnable]:
    """A graph that was made from a model has lost the signature, but most often kept the tensors that it names."""
    signatures = [pick_signature(module, signature) for module in modules]
    either = signatures[0] or signatures[1]
    if signature and not either:
        raise UsageError("--signature needs a SavedModel that has signatures")
    if modules[0] is modules[1]:
        return [Runnable(modules[0], either or NO_SIGNATURE)] * 2
    return [Runnable(module, own or either or NO_SIGNATURE) for module, own in zip(modules, signatures, strict=True)]


def _cache_entries(folder: str | None) -> set[str]:
    if not folder:
        return set()
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise FileAccessError.of("create", folder, error) from None
    return set(entry_names(folder))


def _run(
    wirings: Sequence[Wiring], feeds: Sequence[Mapping[str, Array]], request: Request
) -> tuple[list[sessions.Outcome], list[str]]:
    """For each graph, its outputs, and where its variables came from."""
    loaders = [loader_of(wiring.graph.module) for wiring in wirings]
    states = [
        InitialState(wiring.graph, wiring.needed, own or loaders[0] or loaders[1])
        for wiring, own in zip(wirings, loaders, strict=True)
    ]
    # The graph that has the real values goes first, so that the other can copy them.
    leader, follower = order = (1, 0) if states[1].is_restored and not states[0].is_restored else (0, 1)
    plans = {leader: states[leader].plan(None, request.seed)}
    plans[follower] = states[follower].plan(states[leader], request.seed)
    modes: list[Literal["as written", "plain", "xla"]] = ["plain", "xla"] if request.xla else ["as written"] * 2
    jobs = [
        sessions.Job(
            file=wiring.graph.file,
            graph_def=export_bytes(wiring.graph.module),
            mode=modes[side],
            setup=plans[side][0],
            fetches=list(map(session_name, wiring.fetches)),
            runs=[{session_name(value): fed[name] for name, value in wiring.feeds.items()} for fed in feeds],
        )
        for side, wiring in enumerate(wirings)
    ]
    flags = sessions.xla_flags(request.cache_dir) if request.xla or request.cache_dir else None
    outcomes = sessions.run_jobs([jobs[side] for side in order], flags)
    return [outcomes[side] for side in order], [plans[0][1], plans[1][1]]


def _input_warnings(
    wirings: Sequence[Wiring], inputs: Mapping[str, Input], named: Sequence[str], request: Request
) -> Iterator[str]:
    for name in dict.fromkeys(named):
        if name not in inputs:
            yield f"{quote(name)} is not fed, since no fetch depends on it"
    for name, one in inputs.items():
        users = [wiring.graph.file for wiring in wirings if name in wiring.feeds]
        if len(users) == 1:
            yield f"input {quote(name)} is used only by {printable(users[0])}"
        if one.shape is None and one.given is None:
            yield f"the rank of input {quote(name)} is a guess; give its shape with --input-shape"
    if request.batches and not any(one.is_batched for one in inputs.values()):
        yield "--batch changes nothing, since no input has an unknown first dimension"


def _result_warnings(wirings: Sequence[Wiring], report: Report) -> Iterator[str]:
    if report.xla_clusters == 0:
        yield "XLA found nothing to cluster, so this says little about it"
    outputs = [output for run in report.runs for output in run.outputs]
    for name in dict.fromkeys(output.name for output in outputs if output.matches and output.is_all_nan):
        yield f"{quote(name)} is all NaN on both sides, which says little; try --inputs"
    for wiring in wirings if not report.matches else ():
        random = wiring.graph.running(is_random)
        if op := next((op for op in wiring.needed if op in random), None):
            yield f"{op.label} draws random numbers, which agree only between nodes of one name, and not under XLA"
            return
