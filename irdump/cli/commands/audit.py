"""`irdump audit`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from irdump.cli import options, output
from irdump.cli.model_walk import ModelWalk, is_lost_graph
from irdump.errors import NotAGraphError
from irdump.files.archives import enclosing_archive
from irdump.files.locating import Located, locate
from irdump.files.saved_model import CHUNKED_FILE
from irdump.summary.audit.models import audit_model
from irdump.summary.audit.own_files import archived_links
from irdump.summary.audit.report import Report


def _may_skip(error: NotAGraphError) -> bool:
    """Not if TensorFlow could load the file, or could once its content has been fetched."""
    return not (error.file.endswith(CHUNKED_FILE) or is_lost_graph(error))


@click.command("audit", short_help="List what a model would do to the machine that runs it.")
@click.argument("files", nargs=-1, required=True, type=options.INPUT, metavar="MODEL...")
@options.format_option
@options.output_option
@options.load_options
@options.color_option
def command(files: tuple[str, ...], output_format: str, target: str | None, load: options.Load, color: str) -> None:
    """List each node that reads, writes or lists files, uses the network, calls Python or is unknown.

    Nothing is run. The exit status is 1 if there is such a node, apart from the model's own saver and assets. Each
    MODEL may be a folder or an archive, and every meta graph is audited, whatever --tags says. This is no sandbox:
    a model that passes can still attack TensorFlow itself.

    \b
    Examples:
      irdump audit saved_model_dir
      irdump audit --format json downloaded.tar.gz
    """
    report = Report(as_json=output_format == "json", color=output.use_color(color, target))
    load = options.collecting(load)

    def audited(source: str | Located) -> list[str]:
        located = locate(source) if isinstance(source, str) else source
        module = load(located)
        return report.audited(module.origin.file, audit_model(module, located.graph))

    def audited_archive(path: str) -> list[str]:
        links = archived_links(enclosing_archive(path))
        return report.audited(path, links) if links else []

    walk = ModelWalk(report, audited, _may_skip, audited_archive)

    def parts() -> Iterator[list[str]]:
        for file in files:
            yield from walk.every_model(file)
        yield output.json_chunks(report.json()) if output_format == "json" else [report.last_line()]

    output.write_in_parts(parts(), target)
    output.finish(report.status)
