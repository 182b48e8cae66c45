"""`irdump diff`."""

from __future__ import annotations

import os
from functools import partial

import click

from irdump.cli import options, output
from irdump.compare.differences import wording
from irdump.compare.json_form import diff_as_json
from irdump.compare.models.comparison import diff_files, open_model
from irdump.errors import InputError, UsageError, printable
from irdump.files.locating import Located
from irdump.files.weights_progress import reading_weights
from irdump.ir import Module


def _load_picked(load: options.Load, source: str | Located) -> Module:
    """The meta graph that --tags picks is all that was asked about."""
    module = load(source)
    module.origin.tag_sets = ()
    return module


@click.command("diff", short_help="Show how two graphs, models or checkpoints differ.")
@click.argument("files", nargs=-1, type=options.INPUT, metavar="OLD NEW")
@options.list_option(
    "--ignore",
    metavar="NAME,...",
    help="Attributes to leave out, with wildcards; also device, version, signature, weights, assets, tags, saver,"
    " collections and objects.",
)
@click.option("--signature", metavar="KEY", help="Compare just what this signature reaches.")
@click.option("--all", "complete", is_flag=True, help="Also list the shapes that follow from other changes.")
@click.option("--stat", is_flag=True, help="Only count the changes, in the graph and in each function.")
@options.format_option
@options.output_option
@options.load_options
@options.color_option
def command(
    files: tuple[str, ...],
    ignore: list[str],
    signature: str | None,
    complete: bool,
    stat: bool,
    output_format: str,
    target: str | None,
    load: options.Load,
    color: str,
) -> None:
    """Show how two graphs, models or checkpoints differ, whatever their formats. The exit status is 1 if they do.

    Node order, value numbers, default attributes, tensor encodings and the numbers in function names are no difference.
    Given the arguments that git passes to a diff driver, it acts as one.

    \b
    Examples:
      irdump diff before.pb after.pb
      irdump diff model_v1 model_v2 --signature serving_default
      irdump diff model_v1 model_v2 --ignore weights,device,_class --stat
      git config diff.irdump.command "irdump diff --"
    """
    is_driver = len(files) in (7, 9)
    if len(files) == 1 and "GIT_DIFF_PATH_TOTAL" in os.environ:
        output.write([f"{printable(files[0])} is unmerged\n"], target)
        return
    if not is_driver and len(files) != 2:
        raise click.UsageError("name two graphs, OLD and NEW")
    if not is_driver:
        options.refuse_two_standard_inputs(*files)
    if click.get_current_context().params["tags"]:
        load = partial(_load_picked, load)

    if is_driver:
        from irdump.compare.models.git_files import diff_versions, versions_from

        old, new = versions_from(files)
        names, lines = (old.name, new.name), [f"irdump diff {printable(old.name)} {printable(new.name)}"]
        try:
            found = diff_versions(old, new, load, ignore, signature)
        except (InputError, UsageError) as error:  # Git gives up on all files at the first failure.
            output.write([f"{lines[0]}\n{error}\n"], target)
            return
        if found is None:
            return
    else:
        names, lines = (files[0], files[1]), []
        before, after = (open_model(file, load) for file in files)
        with reading_weights(before.origin.checkpoint, after.origin.checkpoint):
            found = diff_files(before, after, ignore, signature)

    if output_format == "json":
        head = {"old_file": names[0], "new_file": names[1]}
        output.write_json(head | diff_as_json(found, with_changes=not stat), target)
    else:
        lines += wording.stat_report(found) if stat else wording.report(found, complete=complete)
        output.write(wording.as_text(lines, color=output.use_color(color, target)), target)
    output.finish(0 if found.is_equal or is_driver else 1)
