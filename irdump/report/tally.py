"""What the reports of `verify` and `audit` share: one run over any number of files, and its exit status."""

from __future__ import annotations

import abc
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from irdump.errors import InputError, IrdumpError, counted, printable

if TYPE_CHECKING:
    from irdump.report.sarif import Notification, Result, Rule

ReportFormat: TypeAlias = Literal["text", "json", "sarif"]


class FileTally(abc.ABC):
    """Takes the files one by one, and keeps none of their modules. Each method returns the text to show now."""

    _SKIPPED = "skipped"

    def __init__(self, output_format: ReportFormat, *, color: bool) -> None:
        self.output_format = output_format
        self._is_text = output_format == "text"
        self._color = color
        self._files: list[dict[str, Any]] = []
        """As in the JSON, each with its `file` and whether it is `ok`."""
        self._skipped: list[dict[str, str]] = []
        self._lost_graphs: list[InputError] = []
        self._failures: list[str] = []
        """The errors that are no fault of an input, such as a file that cannot be opened."""

    @property
    def status(self) -> int:
        if self._failures:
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

        self._add_refused(file, error_as_json(error, file))
        if not isinstance(error, InputError):
            self._failures.append(str(error))
            return []
        return [f"{error}\n"] if self._is_text else []

    def skipped(self, file: str, error: InputError, *, is_checkpoint: bool, is_lost_graph: bool) -> list[str]:
        """A file in a folder that is no graph. A lost graph is named as one, and is a Git LFS pointer or the like."""
        self._skipped.append({"file": file, "reason": error.cause})
        if is_lost_graph:
            self._lost_graphs.append(error)
        return [printable(f"{file}: note: {self._SKIPPED}, since {error.cause}") + "\n"] if self._is_text else []

    def last_line(self) -> str:
        if len(self._files) == 1 and not self._skipped:
            head = printable(self._files[0]["file"])
        else:
            head = f"{counted(len(self._files), 'file')}, {self._failed:,} failed"
            head += f", {len(self._skipped):,} skipped" if self._skipped else ""
        return f"{head}: {self._totals() if self._files else self._no_graph()}\n"

    def sarif_results(self) -> Iterator[Result]:
        """Code scanning shows no notifications, so a graph that was skipped for lack of content is a result."""
        from irdump.report.sarif import Result

        for error in self._lost_graphs:
            yield Result(error.code, "warning", error.cause, error.file, [("help", error.help)])

    def sarif_notifications(self) -> Iterator[Notification]:
        from irdump.report.sarif import Notification

        for failure in self._failures if self._files else [self._no_graph()]:
            yield Notification("error", failure)
        for entry in self._skipped:
            yield Notification("note", f"{entry['file']}: {self._SKIPPED}, since {entry['reason']}")

    def _no_graph(self) -> str:
        return "no graph was found"

    @abc.abstractmethod
    def sarif_rules(self) -> list[Rule]:
        """All that the command has, whatever it found."""

    @abc.abstractmethod
    def json(self) -> dict[str, object]: ...

    @abc.abstractmethod
    def _add_refused(self, file: str, error: dict[str, object]) -> None:
        """`error` is as in the JSON."""

    @abc.abstractmethod
    def _totals(self) -> str:
        """What the last line says of all the files."""
