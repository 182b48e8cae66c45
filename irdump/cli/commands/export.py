"""`irdump export`."""

from __future__ import annotations

import click

from irdump.cli import options, output
from irdump.errors import UsageError
from irdump.files.model_copy import write_into_saved_model
from irdump.files.saving import write_module
from irdump.graphdef.exporter import export_bytes


@click.command("export", short_help="Write a graph as a GraphDef, or into a SavedModel.")
@click.argument("file", type=options.INPUT)
@click.option(
    "-o",
    "--output",
    "target",
    required=True,
    type=options.OUTPUT,
    help="A .pb or .pbtxt file, or with --into a new folder.",
)
@click.option(
    "--into", type=options.INPUT, metavar="SAVED_MODEL", help="Write a copy of this model with FILE as its graph."
)
@click.option("--strip-default-attrs", is_flag=True, help="Leave out default attributes, for an older runtime.")
@options.graph_load_options
@options.debug_info_option
def command(file: str, target: str, into: str | None, strip_default_attrs: bool, load: options.Load) -> None:
    """Write a graph as a GraphDef: as text if the output ends in .pbtxt, and else as binary.

    \b
    Examples:
      irdump export edited.mlir -o edited.pb
      irdump export edited.mlir --into saved_model_dir -o edited_model_dir
    """
    if target.lower().endswith(".mlir") and not into:
        raise UsageError("export writes a GraphDef; for TFG text, use irdump dump")
    if into and output.is_stdout(target):
        raise UsageError("--into writes a folder, which cannot go to standard output")
    if not into:
        options.protect_inputs([target], "GraphDef")
    module = load(file)
    output.require_well_formed(module)
    if into:
        tags = click.get_current_context().params["tags"]
        for warning in write_into_saved_model(module, into, target, tags=tags, strip_default_attrs=strip_default_attrs):
            output.warn_of(warning)
    elif output.is_stdout(target):
        output.write_bytes([export_bytes(module, strip_default_attrs=strip_default_attrs)])
    else:
        write_module(module, target, strip_default_attrs=strip_default_attrs)
    output.finish()
