"""Writes the report of `verify` or `audit` in the format that was asked for."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import NoReturn

import click

from irdump.cli import output
from irdump.report.tally import FileTally

report_format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "sarif"]),
    default="text",
    help="Text by default. sarif is for code scanning.",
)


def finish_report(report: FileTally, parts: Iterable[list[str]], target: str | None) -> NoReturn:
    """`parts` fills the report as it gives the text for each model."""
    output.write_in_parts(itertools.chain(parts, [_ending(report)]), target)
    output.finish(report.status)


def _ending(report: FileTally) -> Iterator[str]:
    """A generator, so that it runs only once the report is full."""
    if report.output_format == "text":
        yield report.last_line()
    elif report.output_format == "json":
        yield from output.json_chunks(report.json())
    else:
        from irdump.cli.sarif_artifacts import artifact_of
        from irdump.report.sarif import sarif_log

        results, notifications = list(report.sarif_results()), list(report.sarif_notifications())
        yield from output.json_chunks(sarif_log(report.sarif_rules(), results, notifications, artifact_of))
