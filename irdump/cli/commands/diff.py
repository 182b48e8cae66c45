"""`irdump diff`."""

from __future__ import annotations

import os
from typing import NamedTuple

import click

from irdump.cli import options, output
from irdump.compare.differences import wording
from irdump.compare.differences.comparison import diff
from irdump.compare.json_form import diff_as_json
from irdump.errors import InputError, printable
from irdump.ir import Module


class _Input(NamedTuple):
    path: str
    name: str


def _git_inputs(arguments: tuple[str, ...]) -> tuple[_Input, _Input]:
    """Git passes: path, then file, hash and mode for each side, then after a rename the new path and a message."""
    new_path = arguments[7] if len(arguments) > 7 else arguments[0]
    return _Input(arguments[1], f"a/{arguments[0]}"), _Input(arguments[4], f"b/{new_path}")


@click.command("diff", short_help="Show how two graphs differ.")
@click.argument("files", nargs=-1, type=options.INPUT, metavar="OLD NEW")
@click.option(
    "--ignore",
    multiple=True,
    callback=options.comma_separated,
    metavar="NAME,...",
    help="Attributes to leave out, with wildcards; also device, version and signature.",
)
@click.option("--stat", is_flag=True, help="Only count the changes, in the graph and in each function.")
@options.format_option
@options.output_option
@options.load_options
@options.color_option
def command(
    files: tuple[str, ...],
    ignore: list[str],
    stat: bool,
    output_format: str,
    target: str | None,
    load: options.Load,
    color: str,
) -> None:
    """Show how two graphs differ, whatever their formats. The exit status is 1 if they do.

    Node order, value numbers, default attributes, tensor encodings and the numbers in function names are no difference.
    Given the arguments that git passes to a diff driver, it acts as one.

    \b
    Examples:
      irdump diff before.pb after.pb
      irdump diff model_v1 model_v2 --ignore device,_class --stat
      git config diff.irdump.command "irdump diff --"
    """
    is_driver = len(files) in (7, 9)
    if len(files) == 1 and "GIT_DIFF_PATH_TOTAL" in os.environ:
        output.write([f"{printable(files[0])} is unmerged\n"], target)
        return
    if not is_driver and len(files) != 2:
        raise click.UsageError("name two graphs, OLD and NEW")
    if files == ("-", "-"):
        raise click.UsageError("only one of the two graphs can come from standard input")
    inputs = _git_inputs(files) if is_driver else [_Input(file, file) for file in files]
    lines = [f"irdump diff {printable(inputs[0].name)} {printable(inputs[1].name)}"] if is_driver else []

    modules = []
    for path, name in inputs:
        try:
            modules.append(Module() if path in ("/dev/null", os.devnull) else load(path))
        except InputError as error:
            if not is_driver:
                raise
            error.file = name  # Git gives up on all files at the first failure, and not every .pb is a graph.
            output.write([f"{lines[0]}\n{error}\n"], target)
            return
    found = diff(*modules, ignore=ignore)

    if output_format == "json":
        names = {"old_file": inputs[0].name, "new_file": inputs[1].name}
        output.write_json(names | diff_as_json(found, with_changes=not stat), target)
    else:
        lines += wording.stat_lines(found) if stat else wording.diff_lines(found)
        lines += [*wording.notes(found), wording.summary(found)]
        output.write(wording.as_text(lines, color=output.use_color(color, target)), target)
    output.finish(0 if found.is_equal or is_driver else 1)
