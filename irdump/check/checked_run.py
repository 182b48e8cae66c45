"""Runs one graph; or two, or one with and without XLA, on the same inputs, and compares what they give."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import attrs
import numpy as np

from irdump.check import sessions
from irdump.check.initial_state import InitialState, StatePlan
from irdump.check.inputs import Input, feeds_for, read_arrays
from irdump.check.lone_report import LoneReport, LoneRun
from irdump.check.model_loader import LoadRecipe, recipe_of
from irdump.check.outputs import compare
from irdump.check.pairing import InputPairs
from irdump.check.report import CacheUse, Report, Run, Side
from irdump.check.runnable import NO_SIGNATURE, Runnable, pick_signature, session_name
from irdump.check.runnable_form import is_random
from irdump.check.wiring import Wiring, default_fetches, inputs_of, require_working_signature, wire
from irdump.errors import FileAccessError, InputError, UsageError, printable, quote
from irdump.graphdef.exporter import export_bytes
from irdump.ir import Module
from irdump.ir.arrays import Array
from irdump.ir.types import Dims
from irdump.xla_cache.entries import entry_names


@attrs.frozen(kw_only=True)
class Request:
    """What to check. Each field is the option of that name in `irdump check --help`."""

    fetches: Sequence[str]
    feeds: Sequence[str]
    signature: str | None
    inputs_file: str | None
    input_shapes: Mapping[str, Dims]
    batches: Sequence[int]
    seed: int
    tolerance: float
    xla: bool
    """Whether the second graph is compiled."""
    cache_dir: str | None
    timeout: int
    checkpoint: str
    """The prefix of the one that the user named, or ""."""


class _Preparation(NamedTuple):
    """What both sides are to run."""

    fetches: list[str]
    wirings: list[Wiring]
    recipes: list[LoadRecipe | None]
    inputs: dict[str, Input]
    batches: Sequence[int | None]
    feeds: list[dict[str, Array]]
    """For each batch."""
    warnings: list[str]


def _prepare(first: Module, second: Module, request: Request) -> _Preparation:
    graphs = _runnables([first, second], request.signature)
    arrays = read_arrays(request.inputs_file) if request.inputs_file else {}
    fetches = list(dict.fromkeys(request.fetches or default_fetches(graphs[0])))
    pairs = InputPairs(graphs)
    wirings, named, warnings = _wire(graphs, fetches, pairs, list(arrays), request)
    recipes = [recipe_of(graph.module) for graph in graphs]
    for wiring, recipe in zip(wirings, recipes, strict=True):
        if recipe and recipe.is_saved_model:
            warnings += _check_signature(wiring, named, request)
    given = _by_label(arrays, pairs, request.inputs_file or "")
    shapes = {pairs.label(name): dims for name, dims in request.input_shapes.items()}
    inputs = inputs_of(wirings, shapes)
    for name in given.keys() & inputs.keys():
        inputs[name] = inputs[name].with_values(given[name], request.inputs_file or "")
    is_batched = any(one.is_batched for one in inputs.values())
    batches: Sequence[int | None] = request.batches if request.batches and is_batched else [None]
    feeds = [feeds_for(inputs, batch, request.seed) for batch in batches]
    warnings += _input_warnings(wirings, inputs, named, request)
    return _Preparation(fetches, wirings, recipes, inputs, batches, feeds, warnings)


def run_alone(module: Module, request: Request) -> LoneReport:
    """The module is well-formed. Raises RunError if TensorFlow fails on it."""
    fetches, (wiring, _), (recipe, _), inputs, batches, feeds, warnings = _prepare(module, module, request)
    _cache_entries(request.cache_dir)
    plan = InitialState(wiring.graph, wiring.needed, recipe, None).plan(None, request.seed, request.checkpoint)
    (outcome,) = _run([wiring], [plan], [0], feeds, request)
    if plan.lacks:
        warnings.append(f"these outputs say little, since {printable(wiring.graph.file)} lacks {plan.lacks}")
    runs = [
        LoneRun(batch, {name: array.shape for name, array in fed.items()}, dict(zip(fetches, outputs, strict=True)))
        for batch, fed, outputs in zip(batches, feeds, outcome.outputs, strict=True)
    ]
    return LoneReport(
        file=wiring.graph.file,
        variables=plan.variables,
        runs_by_itself=not plan.lacks,
        generated_inputs=[name for name, one in inputs.items() if one.given is None],
        runs=runs,
        warnings=warnings,
    )


def check(first: Module, second: Module, request: Request) -> Report:
    """Both modules are well-formed, and may be the same. Raises RunError if TensorFlow fails on one."""
    fetches, wirings, recipes, inputs, batches, feeds, warnings = _prepare(first, second, request)
    graphs = [wiring.graph for wiring in wirings]
    entries = _cache_entries(request.cache_dir)
    plans, order = _plan_states(wirings, recipes, request)
    outcomes = _run(wirings, plans, order, feeds, request)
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
    unpaired = [sorted(inputs.keys() - other.feeds.keys()) for other in reversed(wirings)]
    sides = [Side(graphs[n].file, titles[n], plans[n].variables, plans[n].lacks, unpaired[n]) for n in (0, 1)]
    report = Report(
        sides=(sides[0], sides[1]),
        tolerance=request.tolerance,
        runs=runs,
        xla_clusters=outcomes[1].xla_clusters if request.xla else None,
        cache=CacheUse(request.cache_dir, len(entries), written) if request.cache_dir else None,
        warnings=(),
    )
    warnings += _result_warnings(wirings, report)
    return attrs.evolve(report, warnings=warnings)


def _runnables(modules: Sequence[Module], signature: str | None) -> list[Runnable]:
    """A graph with no signature borrows the other's: if it was made from that model, it has the same tensors."""
    signatures = [pick_signature(module, signature) for module in modules]
    either = signatures[0] or signatures[1]
    if signature and not either:
        raise UsageError("--signature needs a SavedModel that has signatures")
    if modules[0] is modules[1]:
        return [Runnable(modules[0], either or NO_SIGNATURE)] * 2
    return [Runnable(module, own or either or NO_SIGNATURE) for module, own in zip(modules, signatures, strict=True)]


def _wire(
    graphs: Sequence[Runnable], fetches: Sequence[str], pairs: InputPairs, given: Sequence[str], request: Request
) -> tuple[list[Wiring], list[str], list[str]]:
    """Fills `pairs`. Returns each graph's wiring, the labels of the inputs that the user named, and warnings."""
    paired = [pairs.add(*feed.split("=", 1)) for feed in request.feeds if "=" in feed]
    alone = [feed for feed in request.feeds if "=" not in feed]
    outputs = [fetch.partition("=")[0] for fetch in fetches], [fetch.rpartition("=")[2] for fetch in fetches]

    def wired() -> tuple[list[Wiring], list[str]]:
        named = [*paired, *map(pairs.label, [*given, *request.input_shapes, *alone])]
        return [wire(graphs[side], outputs[side], named, pairs.labels[side]) for side in (0, 1)], named

    wirings, named = wired()
    renamed = pairs.renamed(wirings, set(map(pairs.label, given)), set(map(pairs.label, alone)))
    if renamed is None:
        return wirings, named, []
    pairs.add(*renamed)
    first, second = map(quote, renamed)
    return *wired(), [f"input {first} is taken to be {second} in {printable(graphs[1].file)}; --feed pairs inputs"]


def _check_signature(wiring: Wiring, named: Sequence[str], request: Request) -> list[str]:
    """Of a SavedModel. Raises RunError if no request to it could succeed, and returns warnings."""
    graph = wiring.graph
    if graph.signature is NO_SIGNATURE:
        return []
    if pick_signature(graph.module, request.signature) is None:
        return [f"{printable(graph.file)} lacks the signature, so it borrows the other side's names"]
    require_working_signature(wiring, set(named))
    return []


def _by_label(arrays: Mapping[str, Array], pairs: InputPairs, file: str) -> dict[str, Array]:
    given: dict[str, Array] = {}
    for name, array in arrays.items():
        label = pairs.label(name)
        first = given.setdefault(label, array)
        if not np.array_equal(first, array, equal_nan={first.dtype.kind, array.dtype.kind} <= set("fc")):
            raise InputError(f"it has two different arrays for input {quote(label)}", file=file)
    return given


def _cache_entries(folder: str | None) -> set[str]:
    if not folder:
        return set()
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise FileAccessError.of("create", folder, error) from None
    return set(entry_names(folder))


def _plan_states(
    wirings: Sequence[Wiring], recipes: Sequence[LoadRecipe | None], request: Request
) -> tuple[list[StatePlan], tuple[int, int]]:
    """Each graph's plan, and the order to run them in: one with a model's values first, for the other to copy."""
    states = [InitialState(wirings[n].graph, wirings[n].needed, recipes[n], recipes[1 - n]) for n in (0, 1)]
    seed, checkpoint = request.seed, request.checkpoint
    if states[1].has_model_values and not states[0].has_model_values:
        leading = states[1].plan(None, seed)
        return [states[0].plan(states[1], seed), leading], (1, 0)
    return [states[0].plan(None, seed, checkpoint), states[1].plan(states[0], seed, checkpoint)], (0, 1)


def _run(
    wirings: Sequence[Wiring],
    plans: Sequence[StatePlan],
    order: Sequence[int],
    feeds: Sequence[Mapping[str, Array]],
    request: Request,
) -> list[sessions.Outcome]:
    modes: list[Literal["as written", "plain", "xla"]] = ["plain", "xla"] if request.xla else ["as written"] * 2
    jobs = [
        sessions.Job(
            file=wiring.graph.file,
            graph_def=export_bytes(wiring.graph.module),
            mode=modes[side],
            setup=plans[side].setup,
            fetches=list(map(session_name, wiring.fetches)),
            runs=[{session_name(value): fed[name] for name, value in wiring.feeds.items()} for fed in feeds],
        )
        for side, wiring in enumerate(wirings)
    ]
    flags = sessions.xla_flags(request.cache_dir) if request.xla or request.cache_dir else None
    outcomes = sessions.run_jobs([jobs[side] for side in order], flags, request.timeout or None)
    return [outcomes[side] for side in order]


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
    if report.matches:
        return
    for wiring in wirings:
        random = wiring.graph.running(is_random)
        if op := next((op for op in wiring.needed if op in random), None):
            yield f"{op.label} draws random numbers, which agree only between nodes of one name, and not under XLA"
            return
