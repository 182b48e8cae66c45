"""`irdump verify`."""

from __future__ import annotations

import click

from irdump.cli import options, output
from irdump.cli.model_walk import ModelWalk
from irdump.cli.report_output import finish_report, report_format_option
from irdump.files.locating import Located
from irdump.files.not_graphs import is_lost_graph
from irdump.files.weights_progress import reading_weights
from irdump.ir.types import Dims
from irdump.report.tally import ReportFormat
from irdump.report.verify_report import VerifyReport
from irdump.tfg.kernels import DEVICES, Device
from irdump.verifier.checks import examine


@click.command("verify", short_help="Report every fault that would keep a model from loading.")
@click.argument("files", nargs=-1, required=True, type=options.INPUT, metavar="FILE...")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--internal", is_flag=True, help="Allow what is normal between TensorFlow's passes.")
@click.option("--no-shapes", is_flag=True, help="Do not infer and check shapes, which is faster.")
@click.option("--no-checksums", is_flag=True, help="Do not read weights or vocabularies, which is faster.")
@options.runtime_option
@click.option("--device", type=click.Choice(DEVICES), help="Check that it runs there. gpu has a CPU too.")
@options.list_option(
    "--fetch",
    "fetches",
    metavar="TENSOR,...",
    help="A tensor that the device must compute. By default, the signatures' outputs.",
)
@options.input_shape_option
@report_format_option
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
    output_format: ReportFormat,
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
      irdump verify models --format sarif -o irdump.sarif
      irdump verify saved_model_dir --op-defs server_ops.pbtxt --no-builtin-ops
    """
    if no_shapes and input_shapes:
        raise click.UsageError("--input-shape has no effect with --no-shapes")
    if fetches and not device:
        raise click.UsageError("--fetch has no effect without --device")
    report = VerifyReport(output_format, strict=strict, device=device, color=output.use_color(color, target))
    load = options.collecting(load)

    def verified(source: str | Located) -> list[str]:
        module = load(source)
        with reading_weights(module.origin.checkpoint):
            verdict = examine(
                module,
                internal=internal,
                shapes=not no_shapes,
                input_shapes=input_shapes,
                checksums=not no_checksums,
                device=device,
                fetches=fetches,
            )
        return report.verified(module, verdict.diagnostics, verdict.unchecked, verdict.notes)

    walk = ModelWalk(report, verified, may_skip=lambda error: not (strict and is_lost_graph(error)))
    is_paired = click.get_current_context().params["checkpoint"] is not None
    models_of = walk.one_model if is_paired else walk.every_model
    finish_report(report, (part for file in files for part in models_of(file)), target)
