"""Converts a folder of graphs in a process pool. One bad file does not stop the rest."""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Literal, TypeAlias

import click

from irdump.cli import options, output
from irdump.cli.signals import stopping_cleanly
from irdump.cli.streams import ERASE_LINE, say
from irdump.errors import FileAccessError, IrdumpError, NotAGraphError, counted, printable
from irdump.files.found_models import as_found
from irdump.files.locating import Located
from irdump.files.output_paths import output_paths
from irdump.ir import Diagnostic, Module
from irdump.report.rendering import render

Dump: TypeAlias = Callable[[Located], tuple[Module, list[Diagnostic], Iterator[str]]]
Outcome: TypeAlias = tuple[Literal["converted", "skipped", "failed"], int, str]
"""What became of a file, the exit status for that, and what to say."""


def _convert(dump: Dump, source: str, target: str) -> Outcome:
    try:
        module, warnings, chunks = dump(as_found(source))
        output.make_folder(os.path.dirname(target))
        with stopping_cleanly():
            output.write(chunks, target)
        return "converted", 0, "".join(render(module, warnings))
    except NotAGraphError as error:
        return "skipped", 0, printable(f"{source}: note: skipped, since {error.cause}") + "\n"
    except IrdumpError as error:
        return "failed", *output.describe_error(error)
    finally:
        gc.collect()  # The command turns the collector off, and a graph with a loop is a cycle.


@contextlib.contextmanager
def _workers(count: int) -> Iterator[ProcessPoolExecutor]:
    """A pool whose workers are stopped, and not waited for, if the block fails. Ctrl-C is left to this process."""
    pool = ProcessPoolExecutor(count, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        yield pool
    except BrokenProcessPool:
        pool.shutdown()
        raise FileAccessError("a worker was killed, perhaps for lack of memory") from None
    except BaseException:
        workers = multiprocessing.active_children()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()
        raise
    pool.shutdown()


def convert_folder(folder: str, target: str, suffix: str, kind: str | None, dump: Dump) -> None:
    """Write what `dump` gives for each graph below `folder`, and exit with the worst status.

    `kind` is as for `protect_inputs`.
    """
    targets = output_paths(folder, target, suffix)
    options.protect_inputs(targets.values(), kind, found=targets)
    outcomes: Counter[str] = Counter()
    status = 0
    with (
        _workers(max(1, min(len(targets), os.cpu_count() or 1, 16))) as pool,
        click.progressbar(length=len(targets), file=sys.stderr, show_pos=True, hidden=not sys.stderr.isatty()) as bar,
    ):
        # Not `pool.map`: it cancels what is pending, which Python 3.11 meets with a traceback once a worker is stopped.
        for future in [pool.submit(_convert, dump, *paths) for paths in targets.items()]:
            outcome, file_status, said = future.result()
            if said:
                say(said if bar.hidden else ERASE_LINE + said)
            outcomes[outcome] += 1
            status = max(status, file_status)
            bar.update(1)
    if not outcomes["converted"] and not outcomes["failed"]:
        raise NotAGraphError("no file in this folder holds a graph", file=folder)
    others = "".join(f", {outcomes[outcome]:,} {outcome}" for outcome in ("failed", "skipped") if outcomes[outcome])
    say(f"{counted(outcomes['converted'], 'graph')} converted{others}\n")
    output.finish(status)
