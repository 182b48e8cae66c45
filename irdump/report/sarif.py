"""A report as a SARIF 2.1.0 log, with all that GitHub's code scanning requires of one."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import attrs

from irdump.codes import NEXT_STEPS, Code
from irdump.errors import counted, printable
from irdump.ir.diagnostics import Severity
from irdump.report.code_summaries import SUMMARIES
from irdump.report.repeats import ordinals
from irdump.report.text_proto_lines import Place

MOST_RESULTS = 25_000
"""GitHub refuses a log with more."""

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"
_TRACE_NUMBER = re.compile(r"_[0-9]+\Z")
"""TensorFlow numbers a function anew each time that a model is exported."""


class Rule(NamedTuple):
    id: str
    summary: str
    help: str
    tags: tuple[str, ...]


@attrs.frozen
class Result:
    rule: str
    level: Severity
    message: str
    file: str
    """As the text report names it."""
    remarks: Sequence[tuple[str, str]] = ()
    """Further lines, each with a label such as `help`."""
    line: int = 0
    column: int = 0
    function: str | None = None
    node: str | None = None
    part: Hashable = None
    """What tells it from other results of its rule on its node, such as the input at fault."""


class Notification(NamedTuple):
    """What the run did not look at. With an error, the run did not succeed."""

    level: Severity
    message: str


class Artifact(NamedTuple):
    """The file on disk that stands for one that a report names."""

    uri: str
    member: str = ""
    """The path inside it, if it is an archive."""
    lines: Mapping[Place, int] | None = None
    """None unless it is plain text."""


def rule_of(code: Code) -> Rule:
    advice = NEXT_STEPS.get(code, "see the alert's own `help` line")
    manual = f"See `{code}` on the Diagnostic codes page of irdump's manual."
    return Rule(code, SUMMARIES[code], f"To mend it, {advice}. {manual}", ("correctness",))


def result_of(diagnostic: Mapping[str, Any]) -> Result:
    """From its JSON form."""
    source = diagnostic["source"]
    remarks = [("source", f"{source['file']}:{source['line']}")] if source else []
    remarks += [("note", note) for note in diagnostic["notes"]]
    remarks += [("help", diagnostic["help"])] if diagnostic["help"] else []
    return Result(
        diagnostic["code"],
        diagnostic["severity"],
        diagnostic["message"],
        diagnostic["file"],
        remarks,
        diagnostic["line"] or 0,
        diagnostic["column"] or 0,
        diagnostic["function"],
        diagnostic["node"],
        (diagnostic["input"], diagnostic["attribute"]),
    )


def sarif_log(
    rules: Sequence[Rule],
    results: Sequence[Result],
    notifications: Sequence[Notification],
    artifact_of: Callable[[str], Artifact],
) -> dict[str, object]:
    """One run. It holds no time, and no path of the machine unless an input is outside the working directory."""
    if len(results) > MOST_RESULTS:
        left_out = f"left out {counted(len(results) - MOST_RESULTS, 'result')}; --format json has them all"
        results, notifications = _most_varied(results), [*notifications, Notification("warning", left_out)]
    artifacts = {file: artifact_of(file) for file in dict.fromkeys(result.file for result in results)}
    described = [
        {
            "ruleId": result.rule,
            "level": result.level,
            "message": _result_message(result, artifacts[result.file]),
            "locations": [_location(result, artifacts[result.file])],
            # GitHub reads no other key. Left to itself, it would take all of a binary file's results for one.
            "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        }
        for result, fingerprint in zip(results, _fingerprints(results, artifacts), strict=True)
    ]
    invocation = {
        "executionSuccessful": all(each.level != "error" for each in notifications),
        "toolExecutionNotifications": [{"level": level, "message": _message([text])} for level, text in notifications],
    }
    run = {
        "tool": {"driver": {"name": "irdump", "version": version("irdump"), "rules": list(map(_rule, rules))}},
        "invocations": [invocation],
        "originalUriBaseIds": {_ROOT: {"description": {"text": "The directory in which irdump was run."}}},
        "columnKind": "unicodeCodePoints",
        "results": described,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _most_varied(results: Sequence[Result]) -> list[Result]:
    """The first of each rule in each file, then the second, and so on: one flood must not hide another fault."""
    ranks = ordinals((result.file, result.rule) for result in results)
    kept = sorted(range(len(results)), key=ranks.__getitem__)[:MOST_RESULTS]
    return [results[position] for position in sorted(kept)]


def _fingerprints(results: Sequence[Result], artifacts: Mapping[str, Artifact]) -> list[str]:
    """They outlast a move of the node in its file, and a change in the wording of what is said about it."""
    digests = []
    for result in results:
        artifact, function = artifacts[result.file], _TRACE_NUMBER.sub("", result.function or "")
        subject = result.node or (None if result.function else result.message)
        identity = ascii((artifact.uri, artifact.member, result.rule, function, subject, result.part))
        digests.append(hashlib.sha256(identity.encode()).hexdigest()[:16])
    return [f"{digest}:{ordinal}" for digest, ordinal in zip(digests, ordinals(digests), strict=True)]


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": f"{rule.summary} {rule.help}"},
        "properties": {"tags": rule.tags},
    }


def _message(lines: Iterable[str]) -> dict[str, str]:
    """SARIF takes `{0}` for a placeholder and `[text](target)` for a link, even in a name that comes from a model."""
    text = "\n".join(map(printable, lines))
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _result_message(result: Result, artifact: Artifact) -> dict[str, str]:
    member = f"{artifact.member}:{result.line}" if result.line else artifact.member
    remarks = [("member", member), *result.remarks] if artifact.member else result.remarks
    return _message([result.message, *(f"{label}: {text}" for label, text in remarks)])


def _location(result: Result, artifact: Artifact) -> dict[str, object]:
    base = {} if artifact.uri.startswith("file:") else {"uriBaseId": _ROOT}
    physical = {"artifactLocation": {"uri": artifact.uri, **base}, "region": _region(result, artifact)}
    names = [printable(name) for name in (result.function, result.node) if name]
    if not names:
        return {"physicalLocation": physical}
    logical = {"name": names[-1], "fullyQualifiedName": "::".join(names), "kind": "node" if result.node else "function"}
    return {"physicalLocation": physical, "logicalLocations": [logical]}


def _region(result: Result, artifact: Artifact) -> dict[str, int]:
    """GitHub needs a line even in a binary file, so the first stands for the whole."""
    if artifact.lines is None:
        return {"startLine": 1}
    if result.line:
        return {"startLine": result.line} | ({"startColumn": result.column} if result.column else {})
    places = (result.function, result.node), (result.function, None)
    return {"startLine": next(filter(None, map(artifact.lines.get, places)), 1)}
