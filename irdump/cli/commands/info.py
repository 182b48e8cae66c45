"""`irdump info`."""

from __future__ import annotations

import functools

import click

from irdump.cli import options, output
from irdump.summary.overview import overview_of
from irdump.summary.overview_forms import overview_as_json, overview_lines
from irdump.tfg.op_lists import NEWEST


@click.command("info", short_help="Sum up a model on one screen.")
@click.argument("file", type=options.INPUT)
@click.option("--all-ops", is_flag=True, help="List every op, and not just the commonest.")
@options.format_option
@options.output_option
@options.checkpoint_option
@functools.partial(options.load_options, release=NEWEST)
def command(file: str, all_ops: bool, output_format: str, target: str | None, load: options.Load) -> None:
    """Sum up a model: its inputs and outputs, ops, functions, devices, parameters, multiply-adds and files.

    It also gives the oldest release of TensorFlow that can run the model, and what the one before that lacks.

    The text cuts long lists short, and the JSON has them whole. A broken graph is summed up too.

    \b
    Example:
      irdump info saved_model_dir
    """
    overview = overview_of(load(file))
    if output_format == "json":
        output.write_json(overview_as_json(overview), target)
    else:
        output.write((f"{line}\n" for line in overview_lines(overview, all_ops=all_ops)), target)
