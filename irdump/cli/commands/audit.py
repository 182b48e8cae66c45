"""`irdump audit`."""

from __future__ import annotations

import functools

import click

from irdump.cli import options, output
from irdump.cli.model_walk import ModelWalk
from irdump.cli.report_output import finish_report, report_format_option
from irdump.errors import NotAGraphError
from irdump.files.archives import enclosing_archive
from irdump.files.locating import Located, locate
from irdump.files.not_graphs import is_lost_graph
from irdump.files.saved_model import CHUNKED_FILE
from irdump.report.tally import ReportFormat
from irdump.summary.audit.archived import ambiguous_members
from irdump.summary.audit.models import audit_model
from irdump.summary.audit.report import AuditReport


def _may_skip(error: NotAGraphError) -> bool:
    """Not if TensorFlow could load the file, or could once its content has been fetched."""
    return not (error.file.endswith(CHUNKED_FILE) or is_lost_graph(error))


@click.command("audit", short_help="List what a model would do to the machine that runs it.")
@click.argument("files", nargs=-1, required=True, type=options.INPUT, metavar="MODEL...")
@report_format_option
@options.output_option
@functools.partial(options.load_options, has_tags=False)
@options.color_option
def command(
    files: tuple[str, ...], output_format: ReportFormat, target: str | None, load: options.Load, color: str
) -> None:
    """List each node that reads, writes or lists files, uses the network, calls Python or is unknown.

    Nothing is run. The exit status is 1 if there is such a node, apart from the model's own saver and assets. Each
    MODEL may be a folder or an archive, and every meta graph is audited. This is no sandbox: a model that passes can
    still attack TensorFlow itself.

    \b
    Examples:
      irdump audit saved_model_dir
      irdump audit --format json downloaded.tar.gz
    """
    report = AuditReport(output_format, color=output.use_color(color, target))
    load = options.collecting(load)

    def audited(source: str | Located) -> list[str]:
        located = locate(source) if isinstance(source, str) else source
        module = load(located)
        return report.audited(module.origin.file, audit_model(module, located.graph))

    def audited_archive(path: str) -> list[str]:
        found = ambiguous_members(enclosing_archive(path))
        return report.audited(path, found) if found else []

    walk = ModelWalk(report, audited, _may_skip, audited_archive)
    finish_report(report, (part for file in files for part in walk.every_model(file)), target)
