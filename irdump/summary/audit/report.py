"""The report of one run of `irdump audit` over any number of files: its text, its JSON and its exit status."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from irdump.color import Style, styled
from irdump.errors import counted, printable, quote
from irdump.report.tally import FileTally
from irdump.summary.audit.findings import Finding, Source, Trigger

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


class Report(FileTally):
    _SKIPPED = "not audited"

    def __init__(self, *, as_json: bool, color: bool) -> None:
        super().__init__(as_json=as_json, color=color)
        self._findings = self._expected = self._unread = 0

    def audited(self, file: str, findings: Sequence[Finding]) -> list[str]:
        listed = [finding for finding in findings if not finding.is_expected]
        expected = [finding for finding in findings if finding.is_expected]
        self._findings += len(listed)
        self._expected += len(expected)
        self._add(file, listed, expected, None)
        return [] if self._as_json else [f"{line}\n" for finding in listed for line in self._lines(file, finding)]

    def _add_refused(self, file: str, error: object) -> None:
        self._unread += 1
        self._add(file, [], [], error)

    def _totals(self) -> str:
        parts = [counted(self._findings, "finding")] if self._unread < len(self._files) else []
        if self._expected:
            parts.append(f"{counted(self._expected, 'expected use')} of a checkpoint or an asset")
        if self._unread:
            parts.append(f"{counted(self._unread, 'file')} could not be audited")
        return "; ".join(parts)

    def json(self) -> dict[str, object]:
        return {"ok": not self.status, "findings": self._findings, "files": self._files, "skipped": self._skipped}

    def _add(self, file: str, listed: list[Finding], expected: list[Finding], error: object) -> None:
        has_failed = bool(listed or error)
        lists = {"findings": list(map(_as_json, listed)), "expected": list(map(_as_json, expected))}
        self._files.append({"file": file, "ok": not has_failed, "error": error, **lists})

    def _lines(self, file: str, finding: Finding) -> Iterator[str]:
        place = printable(f"{file}:{finding.line}" if finding.line else file)
        subject = ""
        if finding.op is not None:
            op = quote(finding.op)[1:-1]
            subject = f"{quote(finding.node)} ({op}) " if finding.node else f"an unnamed {op.removeprefix('tfg.')} "
        yield f"{place}: {self._styled(f'error[{finding.kind}]', 'error')}: {subject}{finding.message}"
        yield from (f"  {self._styled(label, 'label')}: {text}" for label, text in _details(finding) if text)

    def _styled(self, text: str, style: Style) -> str:
        return styled(text, style) if self._color else text


def _details(finding: Finding) -> Iterator[tuple[str, str]]:
    yield _TARGETS.get(finding.kind, "path"), " or ".join(dict.fromkeys(map(_source_text, finding.targets)))
    places = [f"the graph that {quote(node)} runs" for node in reversed(finding.embedded_in)]
    if finding.function is not None:
        places.insert(0, f"the function {quote(finding.function)}")
    if finding.tags is not None:
        places.append(f"the meta graph {quote(','.join(finding.tags))}")
    yield "in", ", in ".join(places)
    if finding.op is not None:
        triggers = [*map(_trigger_text, finding.triggers), *(["and more"] if finding.has_more_triggers else [])]
        yield "runs", "; ".join(triggers) or "nothing in the model reaches it"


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
