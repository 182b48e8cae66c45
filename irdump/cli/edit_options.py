"""`--pin`, `--input-shape` and `--rename`: the edits that a command makes before its own work."""

from __future__ import annotations

import functools
from typing import Any

import click

from irdump.cli import options
from irdump.ir import Module
from irdump.ir.types import Dims
from irdump.passes.interface import Endpoints
from irdump.passes.protection import checked_endpoints
from irdump.passes.rewrites.pin import pin_inputs, without_pins
from irdump.passes.rewrites.rename import rename_to
from irdump.passes.rewrites.set_input_shapes import set_input_shapes
from irdump.tfg.dialect import PLACEHOLDER_OPS


def _pairs(_context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for value in values:
        name, equals, given = value.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"{value!r} is not of the form {parameter.metavar}")
        if pairs.setdefault(name, given) != given:
            raise click.BadParameter(f"{name!r} is given twice")
    return pairs


def edit_options(command: options.Command) -> options.Command:
    """The command gets `edits`, a list of passes to run first, with no endpoints.

    All three options take the input's names, so the command's other options take the new ones.
    """

    @functools.wraps(command)
    def with_edits(*, pins: dict[str, str], input_shapes: dict[str, Dims], renames: dict[str, str], **rest: Any) -> Any:
        edits = [set_input_shapes(input_shapes)] if input_shapes else []
        edits += [pin_inputs(pins)] if pins else []
        edits += [rename_to(renames)] if renames else []
        return command(edits=edits, **rest)

    pair_option = functools.partial(click.option, multiple=True, callback=_pairs)
    pin = pair_option("--pin", "pins", metavar="NAME=VALUE", help="Make an input a constant, such as training=false.")
    rename = pair_option("--rename", "renames", metavar="OLD=NEW", help="Rename a node, a signature or a key of one.")
    decorated: options.Command = pin(rename(options.input_shape_option(with_edits)))
    return decorated


def stated_shapes(module: Module) -> dict[str, Dims]:
    """What `--input-shape` promises of this module's inputs, by the names that they have after the edits."""
    given = click.get_current_context().params
    if not given["input_shapes"]:
        return {}
    stated = checked_endpoints(module, Endpoints(input_shapes=given["input_shapes"]))
    shapes = without_pins(stated, module, given["pins"]).input_shapes
    placeholders = {op.name for op in module.graph or () if op.op_type in PLACEHOLDER_OPS}
    return {given["renames"].get(name, name): dims for name, dims in shapes.items() if name in placeholders}
