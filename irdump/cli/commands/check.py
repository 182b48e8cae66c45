"""`irdump check`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import click

from irdump.cli import options, output

if TYPE_CHECKING:
    from irdump.check.lone_report import LoneReport
    from irdump.check.report import Report

_LONGEST_TIMEOUT = 1_000_000
"""The system counts a wait in milliseconds, in 32 bits."""


def _batches(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[int]:
    listed = options.comma_separated(context, parameter, values)
    return [click.IntRange(1)(size, parameter, context) for size in listed]


def _tolerance(_context: click.Context, _parameter: click.Parameter, value: float) -> float:
    if not 0 <= value < math.inf:
        raise click.BadParameter("it must be a finite number, and not negative")
    return value


@click.command("check", short_help="Run a model on TensorFlow, and compare it with another or XLA.")
@click.argument("first", metavar="A", type=options.INPUT)
@click.argument("second", metavar="[B]", type=options.INPUT, required=False)
@click.option("--xla", is_flag=True, help="Compile the second run with XLA. Without B, both runs are of A.")
@options.list_option(
    "--fetch",
    "fetches",
    metavar="TENSOR,...",
    help="A tensor or signature output to fetch, or T=U if B calls it U. By default, the outputs of A.",
)
@options.list_option(
    "--feed",
    "feeds",
    metavar="TENSOR,...",
    help="A tensor or signature input to feed, or T=U if B calls it U. By default, inputs pair by name.",
)
@click.option("--signature", metavar="KEY", help="The signature of a SavedModel (serving_default by default).")
@click.option("--inputs", "inputs_file", type=options.INPUT, metavar="FILE.npz", help="Inputs; the rest is generated.")
@options.input_shape_option
@click.option("--batch", "batches", multiple=True, callback=_batches, metavar="N,...", help="Run at each batch size.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Generate other inputs.")
@click.option(
    "--tolerance",
    default=1e-3,
    callback=_tolerance,
    help="How far floats may differ: absolute up to 1, relative beyond (0.001 by default).",
)
@click.option("--cache-dir", type=options.OUTPUT, metavar="DIR", help="Use XLA's persistent cache.")
@click.option(
    "--timeout",
    type=click.IntRange(0, _LONGEST_TIMEOUT),
    default=3600,
    metavar="SECONDS",
    help="Stop TensorFlow after this long (an hour by default; 0 for never).",
)
@options.checkpoint_option
@options.format_option
@options.output_file_option("Write to this file, and not to stdout. FILE.npz gets the outputs of A alone.")
@options.load_options
def command(
    first: str, second: str | None, output_format: str, target: str | None, load: options.Load, **asked: Any
) -> None:
    """Run A on real TensorFlow and show its outputs, or compare them with B's on the same inputs and variables.

    The exit status is 1 if an output differs, or if TensorFlow fails on a graph. This executes the graphs, so trust
    them as you would a program.

    \b
    Examples:
      irdump check saved_model_dir --inputs images.npz -o outputs.npz
      irdump check model.pb optimised.mlir --fetch logits
      irdump check old.pb new.pb --feed image=pixels --fetch scores=logits
      irdump check saved_model_dir --xla --batch 1,2,4 --cache-dir xla_cache
    """
    from irdump.check.checked_run import Request, check, run_alone

    is_alone = second is None and not asked["xla"]
    is_archive = is_alone and (target or "").lower().endswith(".npz")
    if is_archive and output_format == "json":
        raise click.UsageError("--format json cannot be written to an .npz file")
    if is_alone and any("=" in name for name in (*asked["fetches"], *asked["feeds"])):
        raise click.UsageError("T=U pairs the tensors of two graphs; give an input's values with --inputs")
    options.refuse_two_standard_inputs(first, second)
    modules = {path: load(path) for path in dict.fromkeys([first, second or first])}
    for module in modules.values():
        output.require_well_formed(module)
    is_paired = click.get_current_context().params["checkpoint"] is not None
    request = Request(**asked, checkpoint=modules[first].origin.checkpoint if is_paired else "")
    if not is_alone:
        comparison = check(modules[first], modules[second or first], request)
        _show(comparison, output_format, target)
        output.finish(0 if comparison.matches else 1)
    report = run_alone(modules[first], request)
    if is_archive:
        output.write_bytes([report.as_npz()], target)
        output.write(report.lines(values=False))
        _warn(report)
    else:
        _show(report, output_format, target)


def _show(report: LoneReport | Report, output_format: str, target: str | None) -> None:
    if output_format == "json":
        output.write_json(report.as_json(), target)
    else:
        output.write(report.lines(), target)
    _warn(report)


def _warn(report: LoneReport | Report) -> None:
    for warning in report.warnings:
        output.warn_of(warning)
