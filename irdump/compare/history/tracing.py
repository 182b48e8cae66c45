"""Follows each graph of a dump folder from pass to pass, with two of its modules in memory at a time."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Collection, Iterable, Iterator

import attrs

from irdump.analysis.calls import CallGraph
from irdump.compare.differences.changes import Diff
from irdump.compare.differences.comparison import diff_graphs
from irdump.compare.history.dump_names import PipelineStage
from irdump.compare.history.fusion import find_fusions
from irdump.compare.history.grouping import Group, group_dumps
from irdump.compare.history.ordering import order_dumps
from irdump.compare.history.survey import Dump, Survey, main_nodes
from irdump.compare.history.timeline import Fusion, Step, Timeline, Trace
from irdump.errors import FileAccessError, InputError, NotAGraphError, UsageError, printable, quote
from irdump.files import loading
from irdump.ir import Function, Module
from irdump.verifier.checks import verify


class DumpFolder:
    """A folder's dumps, ordered and grouped. With `graph`, just the graphs whose names contain it."""

    def __init__(self, folder: str, load: Callable[[str], Module], graph: str, ignore: Collection[str]) -> None:
        self.survey = Survey(folder, load)
        if not any(dump.is_readable for dump in self.survey.dumps):
            details = [f"  note: {skipped.path}: {skipped.reason}" for skipped in self.survey.skipped[:5]]
            advice = "irdump capture makes TensorFlow write dumps"
            raise NotAGraphError("no file in this folder holds a graph", file=folder, details=details, help=advice)
        dumps, self.order = order_dumps(folder, self.survey.dumps)
        groups = group_dumps(dumps)
        self.groups = [g for g in groups if g.name == graph] or [g for g in groups if graph in g.name]
        if not self.groups:
            names = ", ".join(quote(group.name) for group in groups[:10]) + (", ..." if len(groups) > 10 else "")
            raise UsageError(f"no graph in {printable(folder)} is named like {quote(graph)}; it has {names}")
        self._ignore = ignore

    def steps(self, group: Group) -> Iterator[tuple[Step, Module]]:
        """Each step, not verified yet, with its module."""
        before: tuple[Dump, Module] | None = None
        gap: list[Dump] = []
        for dump in group.dumps:
            module = self._module(dump, before)
            if module is None:
                gap.append(dump)
                continue
            label, changes = dump.name.label, None
            fusions: tuple[Fusion, ...] = ()
            if before:
                label = _either([_pass_name(b, a) for a, b in itertools.pairwise([before[0], *gap, dump])])
                changes = Diff() if module is before[1] else diff_graphs(before[1], module, self._ignore)
                fusions = find_fusions(before[1], module, changes)
            node_count, unread = len(main_nodes(module)), tuple(missing.path for missing in gap)
            yield Step(dump.path, label, dump.name.stage_text, node_count, changes, gap=unread, fusions=fusions), module
            before, gap = (dump, module), []

    def _module(self, dump: Dump, before: tuple[Dump, Module] | None) -> Module | None:
        """None if it cannot be read."""
        if not dump.is_readable:
            return None
        if before and dump.contents is before[0].contents:
            return before[1]
        try:
            return _with_library(dump, self.survey.module(dump), before[1].functions if before else [])
        except (InputError, FileAccessError) as error:  # The program may still be writing the folder.
            self.survey.skip(dump.path, error)
            return None


def _either(passes: list[str]) -> str:
    distinct = list(dict.fromkeys(passes))
    if len(distinct) <= 3:
        return " or ".join(distinct)
    return f"one of {len(passes):,} passes, {passes[0]} to {passes[-1]}"


def _pass_name(dump: Dump, before: Dump) -> str:
    """Only the placer runs between pre-placement and post-placement, and by default it writes no dump of its own."""
    follows_placer = (before.name.stage, dump.name.stage) == (PipelineStage.PRE_PLACEMENT, PipelineStage.POST_PLACEMENT)
    return "Placer" if follows_placer and dump.name.label.startswith("before_") else dump.name.label


def _used_functions(module: Module) -> list[Function]:
    if module.graph is None:
        return module.functions
    reachable = set(CallGraph(module).reachable([module.graph]))
    return [function for function in module.functions if function in reachable]


def _with_library(dump: Dump, module: Module, earlier: list[Function]) -> Module:
    """The module with the functions that its graph had at that point.

    TensorFlow's dumps have all the functions of the process, or those in use, or none, whatever the pass did. So a
    function counts from when the graph first uses it, and stays. Other dumps are believed, unless they have none.
    """
    if module.graph is None or (module.functions and not dump.name.is_tensorflows):
        return module
    functions = {function.name: function for function in earlier} | module.functions_by_name()
    used = set(_used_functions(attrs.evolve(module, functions=list(functions.values()))))
    staying = {function.name for function in earlier} if dump.name.is_tensorflows else set()
    return attrs.evolve(module, functions=[f for f in functions.values() if f in used or f.name in staying])


def timeline_of(group: Group, dumps: Iterable[tuple[Step, Module]]) -> Timeline:
    """Verifies the group's `steps`."""
    steps: list[Step] = []
    errors: list[str] = []
    verified = None
    for step, module in dumps:
        was_valid = not errors
        if module is not verified:
            verified = module
            is_tensorflows = group.last_read.name.is_tensorflows
            subject = attrs.evolve(module, functions=_used_functions(module)) if is_tensorflows else module
            errors = [str(fault) for fault in verify(subject, internal=True, shapes=False) if fault.is_error]
        if errors:
            step = attrs.evolve(step, error_count=len(errors), first_error=errors[0], breaks=was_valid)
        steps.append(step)
    paths = [dump.path for dump in group.dumps]
    gap = paths[paths.index(steps[-1].path) + 1 :] if steps else []
    return Timeline(group.name, tuple(steps), tuple(gap))


def trace(
    folder: loading.Path,
    *,
    graph: str = "",
    ignore: Collection[str] = (),
    load: Callable[[str], Module] = loading.load,
) -> Trace:
    """Order a folder of dumps, group them by graph, and compare and verify each with the one before.

    `graph` keeps the graphs whose names contain it, and `ignore` is as for `diff`. A file that cannot be read is
    listed as skipped, and as a gap in its timeline. Raises InputError if none can, and FileAccessError.
    """
    dumps = DumpFolder(os.fspath(folder), load, graph, ignore)
    timelines = [timeline for group in dumps.groups if (timeline := timeline_of(group, dumps.steps(group))).steps]
    return Trace(os.fspath(folder), dumps.order, tuple(timelines), tuple(dumps.survey.skipped))
