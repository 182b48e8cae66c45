"""`irdump view`."""

from __future__ import annotations

import click

from irdump.cli import options, output
from irdump.errors import IrdumpError, UsageError, quote
from irdump.files.checkpoints import TRAINING_GRAPH
from irdump.files.folders import folder_entries, is_plain_folder
from irdump.files.locating import in_folder
from irdump.files.suffixes import has_graph_suffix
from irdump.ir.types import Dims
from irdump.viewer.graph_page import graph_page


def _is_dump_folder(path: str) -> bool:
    """A training folder or a folder of versions is one model, unless there are dumps in it too."""
    if not is_plain_folder(path):
        return False
    if any(has_graph_suffix(entry.name) and entry.name != TRAINING_GRAPH for entry in folder_entries(path)):
        return True
    try:
        located = in_folder(path)
    except IrdumpError:  # No one model stands out, so the page shows them all.
        return True
    return not (located and located.graph)


def _check_pair(old: str, new: str) -> None:
    given = click.get_current_context().params
    options.refuse_two_standard_inputs(old, new)
    if given["checkpoint"] is not None:
        raise click.UsageError("--checkpoint is for one graph, and two are named")
    if given["debug_info"] not in (None, "auto"):
        raise click.UsageError("a file of debug info is for one graph; with two, use --debug-info auto")
    for folder in filter(_is_dump_folder, [old, new]):
        raise UsageError(f"{quote(folder)} is a folder of dumps, and no one model; view it alone, or name two files")


@click.command("view", short_help="Write a page for browsing a graph, two models or a dump folder.")
@click.argument("file", metavar="FILE_OR_DIR", type=options.INPUT)
@click.argument("new", metavar="[NEW]", type=options.INPUT, required=False)
@options.output_file_option("The HTML file.", required=True)
@click.option("--shapes", is_flag=True, help="Infer shapes, and show ranked types.")
@options.input_shape_option
@options.checkpoint_option
@options.load_options
@options.no_builtin_ops_option
@options.debug_info_option
def command(
    file: str, new: str | None, target: str, shapes: bool, input_shapes: dict[str, Dims], load: options.Load
) -> None:
    """Write one HTML page that works offline: a map of the model beside its IR, with search and any faults in place.

    With a second model, NEW, the page shows what was added, removed and changed. For a dump folder, it has a timeline
    of the passes, with what each changed. The exit status is 1 if a dump could not be read; the page has the others.

    \b
    Examples:
      irdump view saved_model_dir --shapes -o model.html
      irdump view before.pb after.pb -o changes.html
      irdump view dumps -o passes.html
    """
    fed = input_shapes if shapes or input_shapes else None
    if new is not None:
        from irdump.viewer.pair_page import pair_page

        _check_pair(file, new)
        output.write([pair_page(load(file), load(new), fed)], target)
        return
    if click.get_current_context().params["checkpoint"] is not None or not _is_dump_folder(file):
        output.write([graph_page(load(file), fed)], target)
        return
    if input_shapes:
        raise UsageError("--input-shape is for one graph, and a dump folder holds several")
    from irdump.viewer.folder_page import folder_page

    page = folder_page(file, options.of_found_files(load), shapes=shapes)
    for warning in page.warnings:
        output.warn_of(warning)
    output.write([page.html], target)
    output.finish(0 if page.is_complete else 1)
