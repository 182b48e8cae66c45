"""The report of one run of `irdump audit`, as text, JSON or SARIF."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from irdump.color import Style, styled
from irdump.errors import counted, printable, quote
from irdump.report.tally import FileTally, ReportFormat
from irdump.summary.audit.findings import Finding, Source, Trigger
from irdump.tfg.host_effects import Kind

if TYPE_CHECKING:
    from irdump.report.sarif import Result, Rule

_SUMMARIES: dict[Kind, str] = {
    "read": "The model reads a file that is not its own checkpoint or asset.",
    "write": "The model writes a file that is not its own checkpoint.",
    "list": "The model lists files.",
    "network": "The model uses the network.",
    "python": "The model calls Python code.",
    "process": "The model ends the process or changes its setup.",
    "unaudited": "A part of the model cannot be audited.",
    "unknown-op": "The model has an unknown op, which may do anything.",
}
_ADVICE = "Unless you know why it does and trust its source, do not load it outside a sandbox."
_SOURCES = {
    "constant": "{}",
    "checkpoint": "the checkpoint's prefix",
    "asset": "the asset {}",
    "input": "the input {}",
}
_TRIGGERS = {
    "restore": "on load, in the restore",
    "init": "on load, in the init op",
    "load": "on load in Python, as {}",
    "signature": "from the signature {}",
    "save": "when a checkpoint is saved",
    "method": "from the method {}",
    "gradient": "when a gradient is taken",
    "fetch": "when it, or a node that needs it, is fetched",
}
_TARGETS = {"network": "address", "python": "token", "unaudited": "calls"}
_LONGEST_TARGET = 4096


class AuditReport(FileTally):
    _SKIPPED = "not audited"

    def __init__(self, output_format: ReportFormat, *, color: bool) -> None:
        super().__init__(output_format, color=color)
        self._findings: list[tuple[str, Finding]] = []
        """Each with its file, apart from the expected ones."""
        self._expected = self._unread = 0

    def audited(self, file: str, findings: Sequence[Finding]) -> list[str]:
        listed = [finding for finding in findings if not finding.is_expected]
        expected = [finding for finding in findings if finding.is_expected]
        self._findings += [(file, finding) for finding in listed]
        self._expected += len(expected)
        self._add(file, listed, expected, None)
        return [f"{line}\n" for finding in listed for line in self._lines(file, finding)] if self._is_text else []

    def _add_refused(self, file: str, error: dict[str, object]) -> None:
        self._unread += 1
        self._add(file, [], [], error)

    def _totals(self) -> str:
        parts = [counted(len(self._findings), "finding")] if self._unread < len(self._files) else []
        if self._expected:
            parts.append(f"{counted(self._expected, 'expected use')} of a checkpoint or an asset")
        if self._unread:
            parts.append(f"{counted(self._unread, 'file')} could not be audited")
        return "; ".join(parts)

    def json(self) -> dict[str, object]:
        counts = {"ok": not self.status, "finding_count": len(self._findings)}
        return {**counts, "files": self._files, "skipped": self._skipped}

    def sarif_rules(self) -> list[Rule]:
        from irdump.report.sarif import Rule, rule_of

        of_findings = [Rule(kind, summary, _ADVICE, ("security",)) for kind, summary in _SUMMARIES.items()]
        return [*of_findings, rule_of("unreadable"), rule_of("not-a-graph"), rule_of("syntax")]

    def sarif_results(self) -> Iterator[Result]:
        from irdump.report.sarif import Result, result_of

        for file, finding in self._findings:
            yield Result(
                finding.kind,
                "error",
                _headline(finding),
                file,
                _details(finding),
                finding.line,
                function=finding.function,
                node=finding.node,
                # To dismiss an alert on one path must not dismiss another path.
                part=(finding.targets, finding.embedded_in, finding.tags),
            )
        yield from (result_of(entry["error"]) for entry in self._files if entry["error"])
        yield from super().sarif_results()

    def _add(self, file: str, listed: list[Finding], expected: list[Finding], error: object) -> None:
        has_failed = bool(listed or error)
        lists = {"findings": list(map(_as_json, listed)), "expected": list(map(_as_json, expected))}
        self._files.append({"file": file, "ok": not has_failed, "error": error, **lists})

    def _lines(self, file: str, finding: Finding) -> Iterator[str]:
        place = printable(f"{file}:{finding.line}" if finding.line else file)
        yield f"{place}: {self._styled(f'error[{finding.kind}]', 'error')}: {_headline(finding)}"
        yield from (f"  {self._styled(label, 'label')}: {text}" for label, text in _details(finding))

    def _styled(self, text: str, style: Style) -> str:
        return styled(text, style) if self._color else text


def _headline(finding: Finding) -> str:
    if finding.op is None:
        return finding.message
    op = quote(finding.op)[1:-1]
    subject = f"{quote(finding.node)} ({op})" if finding.node else f"an unnamed {op.removeprefix('tfg.')}"
    return f"{subject} {finding.message}"


def _details(finding: Finding) -> list[tuple[str, str]]:
    """Each line with its label."""
    places = [f"the graph that {quote(node)} runs" for node in reversed(finding.embedded_in)]
    if finding.function is not None:
        places.insert(0, f"the function {quote(finding.function)}")
    if finding.tags is not None:
        places.append(f"the meta graph {quote(','.join(finding.tags))}")
    details = {
        _TARGETS.get(finding.kind, "path"): " or ".join(dict.fromkeys(map(_source_text, finding.targets))),
        "in": ", in ".join(places),
    }
    if finding.op is not None:
        triggers = [*map(_trigger_text, finding.triggers), *(["and more"] if finding.has_more_triggers else [])]
        details["runs"] = "; ".join(triggers) or "nothing in the model reaches it"
    return [(label, text) for label, text in details.items() if text]


def _source_text(source: Source) -> str:
    text = _SOURCES.get(source.kind, "computed when it runs").format(quote(source.name))
    return f"{text} + {quote(source.suffix)}" if source.suffix else text


def _trigger_text(trigger: Trigger) -> str:
    return _TRIGGERS[trigger.kind].format(quote(trigger.name))


def _as_json(finding: Finding) -> dict[str, object]:
    return {
        "kind": finding.kind,
        "message": finding.message,
        "line": finding.line or None,
        "tags": finding.tags,
        "embedded_in": finding.embedded_in,
        "function": finding.function,
        "node": finding.node or None,
        "op": finding.op,
        "targets": [source._replace(name=source.name[:_LONGEST_TARGET])._asdict() for source in finding.targets],
        "triggers": [trigger._asdict() for trigger in finding.triggers],
        "has_more_triggers": finding.has_more_triggers,
    }
