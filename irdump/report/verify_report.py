"""The report of one run of `irdump verify`, as text, JSON or SARIF."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from irdump.errors import InputError, counted
from irdump.ir import Diagnostic, Module
from irdump.report.tally import FileTally, ReportFormat

if TYPE_CHECKING:
    from irdump.report.sarif import Notification, Result, Rule

_LONE_CHECKPOINTS = "checkpoints with no graph"


def _fixable(diagnostics: Sequence[Diagnostic]) -> dict[str, int]:
    risks = [diagnostic.fix.risk for diagnostic in diagnostics if diagnostic.fix]
    return {"fixable": risks.count(""), "fixable_unsafely": len(risks) - risks.count("")}


def fix_offer(module: Module, diagnostics: Sequence[Diagnostic], device: str | None) -> list[str]:
    """A line that says how many of them `irdump fix` can mend, if any."""
    safe, unsafe = _fixable(diagnostics).values()
    if not (safe or unsafe):
        return []
    from irdump.verifier.fixes.planning import fix_command

    command = fix_command(module, device)
    if not safe:
        return [f"`{command} --unsafe` can mend {unsafe:,} of these\n"]
    return [f"`{command}` can mend {safe:,} of these" + (f", and {unsafe:,} more with --unsafe\n" if unsafe else "\n")]


class VerifyReport(FileTally):
    def __init__(self, output_format: ReportFormat, *, strict: bool, device: str | None, color: bool) -> None:
        super().__init__(output_format, color=color)
        self._is_strict = strict
        self._device = device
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
        if not self._is_text:
            from irdump.report.json_form import diagnostics_as_json

            entry["diagnostics"] = diagnostics_as_json(module, diagnostics)
            entry["notes"] = diagnostics_as_json(module, notes)
            return []
        from irdump.report.rendering import render

        blocks = render(module, [*diagnostics, *notes], color=self._color)
        return [*blocks, *fix_offer(module, diagnostics, self._device)]

    def skipped(self, file: str, error: InputError, *, is_checkpoint: bool, is_lost_graph: bool) -> list[str]:
        if is_checkpoint:
            self._unchecked[_LONE_CHECKPOINTS] = None
        return super().skipped(file, error, is_checkpoint=is_checkpoint, is_lost_graph=is_lost_graph)

    def _add_refused(self, file: str, error: dict[str, object]) -> None:
        self._add(file, 1, 0, ["what could not be read"])["diagnostics"] = [error]

    def _totals(self) -> str:
        counts = f"{counted(self._errors, 'error')}, {counted(self._warnings, 'warning')}"
        strictly = " (--strict)" if self._is_strict and self._warnings else ""
        return f"{counts}{strictly}; not checked: {', '.join(self._unchecked)}"

    def _no_graph(self) -> str:
        advice = "; irdump variables --stats checks a checkpoint by itself"
        return super()._no_graph() + (advice if _LONE_CHECKPOINTS in self._unchecked else "")

    def sarif_rules(self) -> list[Rule]:
        from irdump.codes import CODES
        from irdump.report.sarif import rule_of

        return list(map(rule_of, CODES))

    def sarif_results(self) -> Iterator[Result]:
        from irdump.report.sarif import result_of

        yield from (result_of(each) for entry in self._files for each in (*entry["diagnostics"], *entry["notes"]))
        yield from super().sarif_results()

    def sarif_notifications(self) -> Iterator[Notification]:
        from irdump.report.sarif import Notification

        yield from super().sarif_notifications()
        for entry in self._files:
            yield Notification("note", f"{entry['file']}: not checked: {', '.join(entry['not_checked'])}")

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
