"""`irdump verify`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from irdump.cli import options, output
from irdump.cli.model_walk import ModelWalk, is_lost_graph
from irdump.files.locating import Located
from irdump.ir.types import Dims
from irdump.report.tally import Tally
from irdump.tfg.kernels import DEVICES, Device
from irdump.verifier.checks import examine


@click.command("verify", short_help="Report every fault that would keep a model from loading.")
@click.argument("files", nargs=-1, required=True, type=options.INPUT, metavar="FILE...")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--internal", is_flag=True, help="Allow what is normal between TensorFlow's passes.")
@click.option("--no-shapes", is_flag=True, help="Do not infer and check shapes, which is faster.")
@click.option("--no-checksums", is_flag=True, help="Do not read the weights, which is faster.")
@options.runtime_option
@click.option("--device", type=click.Choice(DEVICES), help="Check that it runs there. gpu has a CPU too.")
@options.list_option(
    "--fetch",
    "fetches",
    metavar="TENSOR,...",
    help="A tensor that the device must compute. By default, the signatures' outputs.",
)
@options.input_shape_option
@options.format_option
@options.output_option
@options.checkpoint_option
@options.load_options
@options.no_builtin_ops_option
@options.debug_info_option
@options.color_option
def command(
    files: tuple[str, ...],
    strict: bool,
    internal: bool,
    no_shapes: bool,
    no_checksums: bool,
    device: Device | None,
    fetches: list[str],
    input_shapes: dict[str, Dims],
    output_format: str,
    target: str | None,
    load: options.Load,
    color: str,
) -> None:
    """Report every fault that would keep a model from loading or running in TensorFlow.

    Each FILE may be a folder or an archive, in which files that are not graphs are skipped. The last line says what
    could not be checked.

    \b
    Examples:
      irdump verify frozen.pb
      irdump verify model.tar.gz
      irdump verify saved_model_dir --runtime 2.8 --device cpu
      irdump verify --internal dumps
      irdump verify saved_model_dir --op-defs server_ops.pbtxt --no-builtin-ops
    """
    if no_shapes and input_shapes:
        raise click.UsageError("--input-shape has no effect with --no-shapes")
    if fetches and not device:
        raise click.UsageError("--fetch has no effect without --device")
    tally = Tally(strict=strict, as_json=output_format == "json", color=output.use_color(color, target))
    load = options.collecting(load)

    def verified(source: str | Located) -> list[str]:
        module = load(source)
        verdict = examine(
            module,
            internal=internal,
            shapes=not no_shapes,
            input_shapes=input_shapes,
            checksums=not no_checksums,
            device=device,
            fetches=fetches,
        )
        return tally.verified(module, verdict.diagnostics, verdict.unchecked, verdict.notes)

    walk = ModelWalk(tally, verified, may_skip=lambda error: not (strict and is_lost_graph(error)))
    is_paired = click.get_current_context().params["checkpoint"] is not None

    def parts() -> Iterator[list[str]]:
        for file in files:
            yield from walk.one_model(file) if is_paired else walk.every_model(file)
        yield output.json_chunks(tally.json()) if output_format == "json" else [tally.last_line()]

    output.write_in_parts(parts(), target)
    output.finish(tally.status)
