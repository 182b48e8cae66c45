"""Observers that show a pipeline at work, as MLIR's printing and timing flags do."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

import attrs

from irdump.errors import printable
from irdump.ir import Module
from irdump.passes.manager import Observer, Stage
from irdump.text.flags import PrintFlags
from irdump.text.printing.printer import Printer


@attrs.frozen
class IrPrinter(Observer):
    """Hands `write` the module as text, under a banner that names the pass."""

    write: Callable[[Iterable[str]], object]
    flags: PrintFlags
    before_all: bool
    after_all: bool
    after_change: bool
    """As in MLIR, this narrows `after_all`."""

    def before_pass(self, name: str, module: Module) -> None:
        if self.before_all:
            self._print(f"Before {name}", module)

    def after_pass(self, stage: Stage, module: Module) -> None:
        if stage.changed if self.after_change else self.after_all:
            self._print(f"After {stage.name}", module)

    def _print(self, moment: str, module: Module) -> None:
        self.write([f"// -----// IR Dump {printable(moment)} //----- //\n"])
        self.write(Printer(module, self.flags).chunks())
        self.write(["\n"])


class Timer(Observer):
    """Gathers the time of each pass, from when it is made."""

    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._stages: list[Stage] = []

    def after_pass(self, stage: Stage, module: Module) -> None:
        self._stages.append(stage)

    def report(self) -> str:
        total = time.perf_counter() - self._start
        rows = [(stage.seconds, stage.name + ("" if stage.changed else " (no change)")) for stage in self._stages]
        rows += [(total - sum(seconds for seconds, _ in rows), "Rest"), (total, "Total")]
        rule = f"==={'-' * 73}==="
        lines = [rule, "... Execution time report ...".center(len(rule)).rstrip(), rule]
        lines += [f"  Total Execution Time: {total:.4f} seconds", "", "  ----Wall Time----  ----Name----"]
        lines += [f"  {seconds:8.4f} ({seconds / (total or 1):6.1%})  {printable(name)}" for seconds, name in rows]
        return "\n".join(lines)
