"""The report of one run over any number of files, and that of `irdump verify`: its text, JSON and exit status."""

from __future__ import annotations

import abc
from collections import Counter
from collections.abc import Sequence

from irdump.errors import InputError, IrdumpError, counted, printable
from irdump.ir import Diagnostic, Module


def _fixable(diagnostics: Sequence[Diagnostic]) -> dict[str, int]:
    risks = [diagnostic.fix.risk for diagnostic in diagnostics if diagnostic.fix]
    return {"fixable": risks.count(""), "fixable_unsafely": len(risks) - risks.count("")}


def fix_offer(diagnostics: Sequence[Diagnostic]) -> list[str]:
    """A line that says how many of them `irdump fix` can mend, if any."""
    safe, unsafe = _fixable(diagnostics).values()
    if not safe:
        return [f"irdump fix --unsafe can mend {unsafe:,} of these\n"] if unsafe else []
    return [f"irdump fix can mend {safe:,} of these" + (f", and {unsafe:,} more with --unsafe\n" if unsafe else "\n")]


class FileTally(abc.ABC):
    """Takes the files one by one, and keeps none of their modules. Each method returns the text to show now."""

    _SKIPPED = "skipped"

    def __init__(self, *, as_json: bool, color: bool) -> None:
        self._as_json = as_json
        self._color = color
        self._files: list[dict[str, object]] = []
        """As in the JSON, each with its `file` and whether it is `ok`."""
        self._skipped: list[dict[str, object]] = []
        self._is_incomplete = False

    @property
    def status(self) -> int:
        if self._is_incomplete:
            return 2
        return 1 if self._failed or not self._files else 0

    @property
    def file_count(self) -> int:
        """Those that were not skipped."""
        return len(self._files)

    @property
    def _failed(self) -> int:
        return sum(not entry["ok"] for entry in self._files)

    def refused(self, file: str, error: IrdumpError) -> list[str]:
        """A file that could not be looked into at all."""
        from irdump.report.json_form import error_as_json

        is_at_fault = isinstance(error, InputError)
        self._is_incomplete |= not is_at_fault
        self._add_refused(file, error_as_json(error, file))
        return [f"{error}\n"] if is_at_fault and not self._as_json else []

    def skipped(self, file: str, error: InputError, *, is_checkpoint: bool) -> list[str]:
        """A file in a folder that is no graph."""
        self._skipped.append({"file": file, "reason": error.cause})
        return [] if self._as_json else [printable(f"{file}: note: {self._SKIPPED}, since {error.cause}") + "\n"]

    def last_line(self) -> str:
        if len(self._files) == 1 and not self._skipped:
            head = printable(str(self._files[0]["file"]))
        else:
            head = f"{counted(len(self._files), 'file')}, {self._failed:,} failed"
            head += f", {len(self._skipped):,} skipped" if self._skipped else ""
        return f"{head}: {self._totals() if self._files else 'no graph was found'}\n"

    @abc.abstractmethod
    def _add_refused(self, file: str, error: object) -> None:
        """`error` is as in the JSON."""

    @abc.abstractmethod
    def _totals(self) -> str:
        """What the last line says of all the files."""


class Tally(FileTally):
    """That of `irdump verify`."""

    def __init__(self, *, strict: bool, as_json: bool, color: bool) -> None:
        super().__init__(as_json=as_json, color=color)
        self._is_strict = strict
        self._unchecked: dict[str, None] = {}
        self._errors = self._warnings = 0
        self._fixable = Counter(_fixable([]))

    def verified(
        self, module: Module, diagnostics: Sequence[Diagnostic], unchecked: Sequence[str], notes: Sequence[Diagnostic]
    ) -> list[str]:
        """The `notes` are shown, and never counted."""
        errors = sum(diagnostic.is_error for diagnostic in diagnostics)
        entry = self._add(module.origin.file, errors, len(diagnostics) - errors, unchecked)
        entry |= _fixable(diagnostics)
        self._fixable.update(_fixable(diagnostics))
        if not diagnostics and not notes:
            return []
        # Most runs find nothing, and need not pay for importing the printer.
        if self._as_json:
            from irdump.report.json_form import diagnostics_as_json

            entry["diagnostics"] = diagnostics_as_json(module, diagnostics)
            entry["notes"] = diagnostics_as_json(module, notes)
            return []
        from irdump.report.rendering import render

        return [*render(module, [*diagnostics, *notes], color=self._color), *fix_offer(diagnostics)]

    def skipped(self, file: str, error: InputError, *, is_checkpoint: bool) -> list[str]:
        if is_checkpoint:
            self._unchecked["checkpoints with no graph"] = None
        return super().skipped(file, error, is_checkpoint=is_checkpoint)

    def _add_refused(self, file: str, error: object) -> None:
        self._add(file, 1, 0, ["what could not be read"])["diagnostics"] = [error]

    def _totals(self) -> str:
        counts = f"{counted(self._errors, 'error')}, {counted(self._warnings, 'warning')}"
        strictly = " (--strict)" if self._is_strict and self._warnings else ""
        return f"{counts}{strictly}; not checked: {', '.join(self._unchecked)}"

    def json(self) -> dict[str, object]:
        counts = {"ok": not self.status, "errors": self._errors, "warnings": self._warnings}
        return {**counts, **self._fixable, "files": self._files, "skipped": self._skipped}

    def _add(self, file: str, errors: int, warnings: int, unchecked: Sequence[str]) -> dict[str, object]:
        has_failed = bool(errors or (self._is_strict and warnings))
        self._errors += errors
        self._warnings += warnings
        self._unchecked |= dict.fromkeys(unchecked)
        counts = {"ok": not has_failed, "errors": errors, "warnings": warnings, **_fixable([])}
        self._files.append({"file": file, **counts, "not_checked": list(unchecked), "diagnostics": [], "notes": []})
        return self._files[-1]
