"""Converts a folder of graphs in a process pool. One bad file does not stop the rest."""

from __future__ import annotations

import functools
import gc
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Literal, TypeAlias

import click

from irdump.cli import output
from irdump.errors import FileAccessError, IrdumpError, NotAGraphError, counted, printable
from irdump.files.output_paths import output_paths
from irdump.ir import Diagnostic, Module
from irdump.report.rendering import render

Dump: TypeAlias = Callable[[str], tuple[Module, list[Diagnostic], Iterator[str]]]
Outcome: TypeAlias = tuple[Literal["converted", "skipped", "failed"], int, str]
"""What became of a file, the exit status for that, and what to say."""


def _convert(dump: Dump, source: str, target: str) -> Outcome:
    try:
        module, warnings, chunks = dump(source)
        output.make_folder(os.path.dirname(target))
        output.write(chunks, target)
        return "converted", 0, "".join(render(module, warnings))
    except NotAGraphError as error:
        return "skipped", 0, printable(f"{source}: note: skipped, since {error.cause}") + "\n"
    except IrdumpError as error:
        return "failed", *output.describe_error(error)
    finally:
        gc.collect()  # The command turns the collector off, and a graph with a loop is a cycle.


def convert_folder(folder: str, target: str, suffix: str, dump: Dump) -> None:
    """Write what `dump` gives for each graph below `folder`, and exit with the worst status."""
    targets = output_paths(folder, target, suffix)
    outcomes: Counter[str] = Counter()
    status = 0
    with (
        ProcessPoolExecutor(max(1, min(len(targets), os.cpu_count() or 1, 16))) as pool,
        click.progressbar(length=len(targets), file=sys.stderr, show_pos=True, hidden=not sys.stderr.isatty()) as bar,
    ):
        try:
            for outcome, file_status, said in pool.map(functools.partial(_convert, dump), targets, targets.values()):
                if said:
                    click.echo(("" if bar.hidden else "\r\033[K") + said, err=True, nl=False)
                outcomes[outcome] += 1
                status = max(status, file_status)
                bar.update(1)
        except BrokenProcessPool:
            raise FileAccessError("a worker was killed, perhaps for lack of memory") from None
        finally:
            pool.shutdown(cancel_futures=True)
    if not outcomes["converted"] and not outcomes["failed"]:
        raise NotAGraphError("no file in this folder holds a graph", file=folder)
    others = "".join(f", {outcomes[outcome]:,} {outcome}" for outcome in ("failed", "skipped") if outcomes[outcome])
    click.echo(f"{counted(outcomes['converted'], 'graph')} converted{others}", err=True)
    output.finish(status)
