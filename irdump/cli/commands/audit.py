"""`irdump audit`."""

from __future__ import annotations

from collections.abc import Iterator

import attrs
import click

from irdump.cli import options, output
from irdump.errors import InputError, IrdumpError, NotAGraphError
from irdump.files.archives import enclosing_archive, unpacked
from irdump.files.folders import is_plain_folder
from irdump.files.found_models import found_models
from irdump.files.locating import Located, locate
from irdump.files.not_graphs import MissingContentError
from irdump.files.reading import display_name
from irdump.files.saved_model import CHUNKED_FILE
from irdump.files.suffixes import has_graph_suffix
from irdump.summary.audit.models import audit_model
from irdump.summary.audit.own_files import archived_links
from irdump.summary.audit.report import Report


def _stands_for_a_graph(error: NotAGraphError) -> bool:
    """Whether TensorFlow could load the file, or could once its content has been fetched."""
    is_named_so = has_graph_suffix(error.file) or error.file.endswith(".meta")
    return error.file.endswith(CHUNKED_FILE) or (is_named_so and isinstance(error, MissingContentError))


@attrs.frozen
class _Run:
    """Audits inputs one by one. Its methods give the text to show for each model."""

    report: Report
    load: options.Load

    def every_model(self, path: str) -> Iterator[list[str]]:
        """Of a folder or an archive. Any other input is one model."""
        try:
            folder = unpacked(path)
            if folder != path and (links := archived_links(enclosing_archive(path))):
                yield self.report.audited(path, links)
            if not is_plain_folder(folder):
                yield self._audited(locate(path))
                return
            before = self.report.file_count
            yield from (self._found(display_name(found), located) for found, located in found_models(folder))
            if folder != path and self.report.file_count == before:
                raise NotAGraphError("this archive holds no graph", file=path)
        except IrdumpError as error:
            yield self._refused(path, error)

    def _found(self, path: str, located: Located) -> list[str]:
        try:
            return self._audited(located)
        except IrdumpError as error:
            if isinstance(error, NotAGraphError) and error.file == path and not _stands_for_a_graph(error):
                return self.report.skipped(path, error)
            return self._refused(path, error)

    def _audited(self, located: Located) -> list[str]:
        module = self.load(located)
        return self.report.audited(module.origin.file, audit_model(module, located.graph))

    def _refused(self, path: str, error: IrdumpError) -> list[str]:
        if not isinstance(error, InputError):
            output.report_error(error)
        return self.report.refused(path, error)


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
    run = _Run(report, options.collecting(load))

    def parts() -> Iterator[list[str]]:
        for file in files:
            yield from run.every_model(file)
        yield output.json_chunks(report.json()) if output_format == "json" else [report.last_line()]

    output.write_in_parts(parts(), target)
    output.finish(report.status)
