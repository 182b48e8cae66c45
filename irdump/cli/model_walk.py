"""Hands each model of a file, a folder or an archive to a command that reports on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import attrs

from irdump.cli import output
from irdump.errors import InputError, IrdumpError, NotAGraphError
from irdump.files.archives import unpacked
from irdump.files.checkpoints import prefix_of_file
from irdump.files.folders import is_plain_folder
from irdump.files.found_models import found_models
from irdump.files.locating import Located
from irdump.files.not_graphs import is_lost_graph
from irdump.files.reading import display_name
from irdump.report.tally import FileTally


@attrs.frozen
class ModelWalk:
    """Its methods give the text to show for each model."""

    tally: FileTally
    report_on: Callable[[str | Located], list[str]]
    """Raises IrdumpError."""
    may_skip: Callable[[NotAGraphError], bool]
    """Whether a file in a folder that is no graph may be passed over."""
    report_on_archive: Callable[[str], list[str]] = lambda path: []

    def one_model(self, path: str) -> Iterator[list[str]]:
        try:
            yield self.report_on(path)
        except IrdumpError as error:
            yield self._refused(path, error)

    def every_model(self, path: str) -> Iterator[list[str]]:
        """Of a folder or an archive. Any other input is one model."""
        try:
            if (folder := unpacked(path)) != path:
                yield self.report_on_archive(path)
            if not is_plain_folder(folder):
                yield self.report_on(path)
                return
            before = self.tally.file_count
            yield from (self._found(display_name(found), located) for found, located in found_models(folder))
            if folder != path and self.tally.file_count == before:
                raise NotAGraphError("this archive holds no graph", file=path)
        except IrdumpError as error:
            yield self._refused(path, error)

    def _found(self, path: str, located: Located) -> list[str]:
        try:
            return self.report_on(located)
        except IrdumpError as error:
            if isinstance(error, NotAGraphError) and error.file == path and self.may_skip(error):
                is_checkpoint = bool(prefix_of_file(located.graph))
                return self.tally.skipped(path, error, is_checkpoint=is_checkpoint, is_lost_graph=is_lost_graph(error))
            return self._refused(path, error)

    def _refused(self, path: str, error: IrdumpError) -> list[str]:
        if not isinstance(error, InputError):
            output.report_error(error)
        return self.tally.refused(path, error)
