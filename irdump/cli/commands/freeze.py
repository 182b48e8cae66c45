"""`irdump freeze`."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator

import click

from irdump import progress
from irdump.analysis.uses import needed_by
from irdump.cli import options, output
from irdump.cli.edit_options import edit_options
from irdump.cli.streams import say
from irdump.errors import VerificationError, printable, quote
from irdump.files.saving import TEXT_PROTO_SUFFIXES, write_module
from irdump.files.weights_progress import reading_weights
from irdump.graphdef.exporter import export_pieces
from irdump.ir import Module, Shape, Value
from irdump.ir.dims import known_dims, shape_text
from irdump.ir.model import Model
from irdump.ir.types import Dims, dtype_text
from irdump.passes.interface import Endpoints, Pass
from irdump.passes.manager import PassManager
from irdump.passes.rewrites.freeze.driver import freeze, serving_signature
from irdump.tfg import dialect
from irdump.tfg.host_effects import PYTHON_CALLBACKS
from irdump.tfg.names import parse_input
from irdump.verifier.checks import verify

_LEFT_TO_THE_LOADER = "unknown-op", "python-callback"
"""These are no fault if the program that loads the graph supplies the op or the callback."""


@click.command("freeze", short_help="Turn a model into one graph that holds its weights.")
@click.argument("file", metavar="MODEL", type=options.INPUT)
@options.output_file_option("The .pb, .pbtxt or .mlir file to write.", required=True)
@options.list_option("--signature", "signatures", metavar="KEY,...", help="The signature; by default, the serving one.")
@options.list_option("--fetch", "fetches", metavar="TENSOR,...", help="An output, in place of the serving signature's.")
@options.list_option(
    "--feed", "feeds", metavar="TENSOR,...", help="A tensor that will be fed, other than a placeholder."
)
@click.option("--keep-devices", is_flag=True, help="Leave the devices that the nodes ask for.")
@edit_options
@options.load_options
@options.checkpoint_option
def command(
    *,
    file: str,
    target: str,
    signatures: list[str],
    fetches: list[str],
    feeds: list[str],
    keep_devices: bool,
    edits: list[Pass],
    load: options.Load,
) -> None:
    """Turn a SavedModel or a checkpoint into one GraphDef, whose variables are constants.

    It inlines calls, drops what the outputs do not need, and prints the inputs, the outputs, and what a table or an
    asset still needs. It refuses a variable that the outputs write.

    \b
    Examples:
      irdump freeze saved_model_dir -o frozen.pb
      irdump freeze training_dir --fetch probs --pin is_training=false -o frozen.pb
    """
    module = load(file)
    output.require_well_formed(module)
    if edits:
        module = PassManager(edits).run(module).module
    endpoints = Endpoints(feeds, fetches)
    for key in signatures if signatures or fetches else [serving_signature(module)]:
        endpoints = endpoints.with_signature(module, key)
    freezing = Pass("freeze", functools.partial(freeze, keep_devices=keep_devices))
    with output.showing_logged_warnings(), reading_weights(module.origin.checkpoint):
        frozen = PassManager([freezing]).run(module, endpoints).module
    _require_loadable(frozen)
    if output.is_stdout(target) or not target.lower().endswith((".mlir", *TEXT_PROTO_SUFFIXES)):
        pieces = export_pieces(frozen)
        with progress.task("writing the graph", sum(map(len, pieces))):
            output.write_bytes(progress.counting(pieces), target)
    else:
        write_module(frozen, target)
    report = "".join(f"{printable(line)}\n" for line in _interface(frozen, endpoints))
    if output.is_stdout(target):
        say(report)
    else:
        output.write([report])
    output.finish()


def _require_loadable(frozen: Module) -> None:
    """A pass lets the input's own faults through. Those in the part that is frozen would keep it from loading."""
    faults = verify(frozen, internal=True, shapes=False)
    if errors := [fault for fault in faults if fault.is_error and fault.code not in _LEFT_TO_THE_LOADER]:
        headline = "the frozen graph would not load, because of faults in the model; irdump fix may mend them first"
        raise VerificationError(frozen, errors, headline)


def _interface(module: Module, endpoints: Endpoints) -> Iterator[str]:
    """How to run the frozen graph."""
    model = module.model or Model()
    nodes = {op.name: op for op in module.graph or ()}

    def value(name: str) -> Value:
        return Value(nodes[parse_input(name).node], parse_input(name).port)

    assets = {value(asset.tensor): asset.filename for asset in model.assets}
    outputs = list(dict.fromkeys(map(value, endpoints.fetches)))
    running = needed_by(one.op for one in outputs)
    inputs = [value(feed) for feed in endpoints.feeds]
    inputs += [Value(op) for op in nodes.values() if op in running and op.op_type in dialect.INPUT_OPS]
    signatures = model.callable_signatures.values()
    for title, values, ends in (
        ("input ", [one for one in dict.fromkeys(inputs) if one not in assets], [s.inputs for s in signatures]),
        ("output", outputs, [s.outputs for s in signatures]),
    ):
        keyed = {value(end.tensor): (key, end.type.shape) for each in ends for key, end in each.items()}
        for one in values:
            key, declared = keyed.get(one, ("", None))
            is_optional = title != "output" and one.op.op_type == "PlaceholderWithDefault"
            remarks = [f"({key})"] * bool(key) + ["optional"] * is_optional
            yield "  ".join([f"{title} {_tensor(one)}", _type(one, declared), *remarks])
    initializing = needed_by([nodes[model.init_op]] if model.init_op else [])
    if initializing:
        yield f"needs  one run of the node {quote(model.init_op)} at the start of each session, to fill its tables"
    for one, filename in assets.items():
        runs = [
            title for title, ops in (("that run", initializing), ("each run for outputs", running)) if one.op in ops
        ]
        path = os.path.join(module.origin.assets or "assets", filename)
        missing = "" if os.path.exists(path) else ", which is missing"
        where = f"{quote(_tensor(one))} in {' and in '.join(runs)}"
        yield f"needs  the file {quote(path)}{missing}: feed its path to {where}"
    callbacks = (op for body in module.bodies() for op in body.walk() if op.op_type in PYTHON_CALLBACKS)
    for token in dict.fromkeys(str(op.attributes.get("token", "")) for op in callbacks):
        yield f"needs  the Python function {quote(token)}, which only the process that built the model has"


def _tensor(value: Value) -> str:
    return f"{value.op.name}:{value.port}" if value.op.result_types else value.op.name


def _type(value: Value, declared: Dims | None) -> str:
    if not value.op.result_types:
        return "no value"
    shape = value.op.attributes.get("shape") if value.op.op_type in dialect.INPUT_OPS else None
    recorded = value.op.attributes.get(dialect.OUTPUT_SHAPES)
    if shape is None and isinstance(recorded, tuple) and value.port < len(recorded):
        shape = recorded[value.port]
    dims = shape.dims if isinstance(shape, Shape) else declared
    return f"{dtype_text(value.dtype)} {shape_text(known_dims(dims), '')}".strip()
