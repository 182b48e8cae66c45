"""`irdump nodes`."""

from __future__ import annotations

import click

from irdump.cli import options, output
from irdump.cli.streams import say
from irdump.errors import printable
from irdump.ir.types import Dims


@click.group("nodes", short_help="Show or write node files, TensorFlow's logs of executed ops.")
def command() -> None:
    """Show or write node files, in which TensorFlow logs each distinct op that it executes.

    \b
    Example:
      irdump nodes show node_files/node_defs_*
    """


@command.command("show", short_help="List the records of node files.")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=options.INPUT)
@options.format_option
@options.output_option
@options.color_option
def show(paths: tuple[str, ...], output_format: str, target: str | None, color: str) -> None:
    """List the records of node files, or of a folder of them, as a graph in TFG text or as JSON.

    \b
    Example:
      irdump nodes show node_files/node_defs_*
    """
    from irdump.node_files.listing import as_json, ir_chunks, read_node_files

    files = read_node_files(paths)
    for file in files:
        if file.warning:
            say(f"{printable(file.warning)}\n")
    if output_format == "json":
        output.write_json(as_json(files), target)
    else:
        output.write_ir(ir_chunks(files), target, color)


@command.command("write", short_help="Write a graph's node file without running it.")
@click.argument("file", type=options.INPUT)
@click.option("-o", "--output", "folder", required=True, type=options.OUTPUT, metavar="DIR", help="For the new file.")
@options.input_shape_option
@options.format_option
@options.graph_load_options
def write(file: str, folder: str, input_shapes: dict[str, Dims], output_format: str, load: options.Load) -> None:
    """Write the records that a run of FILE would leave, from inferred shapes, and count the nodes that lack them.

    \b
    Example:
      irdump nodes write frozen.pb --input-shape image=1,224,224,3 -o node_files
    """
    from irdump.node_files.plan import plan_node_file

    module = load(file)
    output.require_well_formed(module)
    plan = plan_node_file(module, input_shapes)
    path = plan.write(folder)
    if output_format == "json":
        output.write_json(plan.as_json(path))
    else:
        output.write(plan.lines(path))
