"""`irdump variables`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import click

from irdump import progress
from irdump.cli import options, output
from irdump.errors import UsageError, counted, quote
from irdump.files.locating import locate
from irdump.ir.module import Module, Origin
from irdump.model.checkpoint.bundle import Checkpoint, CheckpointError, StoredTensor
from irdump.summary import variables_forms as forms
from irdump.summary.variables import checkpoint_of, labelled, matching
from irdump.summary.variables_statistics import statistics_of


@click.command("variables", short_help="List or extract the weights of a model or a checkpoint.")
@click.argument("model", metavar="MODEL_OR_CHECKPOINT", type=options.INPUT)
@click.argument("patterns", metavar="[PATTERN]...", nargs=-1)
@click.option("--stats", is_flag=True, help="Add the range, the mean, and counts of zeros, NaN and infinities.")
@click.option("--values", is_flag=True, help="Print every element of one variable.")
@options.format_option
@options.output_file_option("Write to this file, and not to stdout. A .npz file gets the arrays themselves.")
def command(
    model: str, patterns: tuple[str, ...], stats: bool, values: bool, output_format: str, target: str | None
) -> None:
    """List the name, dtype, shape, size and checkpoint key of each variable.

    A PATTERN is a name or a key, and may have the shell's wildcards.

    \b
    Examples:
      irdump variables saved_model_dir --stats
      irdump variables model.ckpt-1000 dense/bias --values
      irdump variables saved_model_dir '*/kernel' -o kernels.npz
    """
    is_npz = (target or "").lower().endswith(".npz")
    if is_npz and (stats or values or output_format == "json"):
        raise click.UsageError("a .npz file holds just the arrays, so it goes without --stats, --values and --format")
    if stats and values:
        raise click.UsageError("--stats and --values cannot go together")
    located = locate(model)
    checkpoint = checkpoint_of(located)
    output.warn(Module(origin=Origin(file=model)), located.notes)
    # Without its names, what is intact can still be had by key.
    errors = _object_graph_errors(checkpoint, model)
    _report(errors)
    everything = labelled(checkpoint)
    chosen = matching(everything, patterns)
    if values and len(chosen) != 1:
        raise _not_one(chosen)

    byte_count = sum(tensor.byte_count for tensor in chosen.values())
    with progress.task("checking the weights", byte_count):
        damage = checkpoint.inspect((tensor.key for tensor in chosen.values()), checksums=stats or values).damage
    if not is_npz and not values:
        damaged = {key for each in damage for key in each.keys}
        readable = (tensor.key for tensor in chosen.values() if tensor.dtype.size and tensor.key not in damaged)
        with progress.task("summing up the weights", byte_count):
            statistics = {key: statistics_of(checkpoint.blocks(key)) for key in readable} if stats else None
        listing = forms.Listing(checkpoint.prefix, list(chosen.values()), len(everything), statistics)
        _write_listing(listing, output_format, target)
    elif is_npz and not damage:
        from irdump.summary.variables_npz import npz_blocks

        with progress.task("writing the weights", byte_count):
            output.write_bytes(npz_blocks(checkpoint, chosen, output.warn_of), target)
    elif not damage:
        _write_values(checkpoint, next(iter(chosen.values())), output_format, target)
    _report(
        CheckpointError(each.cause, file=model, details=_others_hit(len(each.keys) - 1), help=each.help)
        for each in damage
    )
    output.finish(int(bool(errors or damage)))


def _object_graph_errors(checkpoint: Checkpoint, model: str) -> list[CheckpointError]:
    try:
        _ = checkpoint.objects
    except CheckpointError as error:
        note = "  note: that holds the names of the variables, so they go by their keys"
        return [CheckpointError(error.cause, file=model, details=[note], help=error.help)]
    return []


def _others_hit(count: int) -> list[str]:
    return [f"  note: the same goes for {counted(count, 'other variable')}"] if count else []


def _report(errors: Iterable[CheckpointError]) -> None:
    for error in errors:
        output.report_error(error)


def _not_one(chosen: Mapping[str, StoredTensor]) -> UsageError:
    example = f"; name one, such as {quote(next(iter(chosen)))}" if chosen else ""
    return UsageError(f"--values prints one variable, and there are {len(chosen):,}{example}")


def _write_listing(listing: forms.Listing, output_format: str, target: str | None) -> None:
    if output_format == "json":
        output.write_json(forms.listing_as_json(listing), target)
    else:
        output.write((f"{line}\n" for line in forms.listing_lines(listing)), target)


def _write_values(checkpoint: Checkpoint, tensor: StoredTensor, output_format: str, target: str | None) -> None:
    blocks = checkpoint.blocks(tensor.key)
    if output_format == "json":
        output.write(forms.value_json_chunks(tensor, blocks), target)
    else:
        output.write((f"{line}\n" for line in forms.value_lines(tensor, blocks)), target)
