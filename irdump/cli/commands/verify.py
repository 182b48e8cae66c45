"""`irdump verify`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import click

from irdump.cli import options, output
from irdump.errors import InputError, IrdumpError, NotAGraphError
from irdump.files.folders import graph_paths, is_plain_folder
from irdump.files.found_models import as_found
from irdump.files.not_graphs import MissingContentError
from irdump.ir import Module
from irdump.ir.types import Dims
from irdump.report.tally import Tally
from irdump.verifier.checks import Verdict, examine


def _paths(files: tuple[str, ...]) -> Iterator[tuple[str, bool]]:
    """Each input, and whether it was merely found in a folder."""
    for file in files:
        yield from ((path, True) for path in graph_paths(file)) if is_plain_folder(file) else [(file, False)]


def _is_lost_graph(error: NotAGraphError) -> bool:
    """Whether the file is named as a graph, and is empty, a Git LFS pointer or the like."""
    from irdump.compare.history.dump_names import has_graph_suffix

    return isinstance(error, MissingContentError) and (has_graph_suffix(error.file) or error.file.endswith(".meta"))


def _report(
    tally: Tally, path: str, is_found: bool, load: options.Load, check: Callable[[Module], Verdict]
) -> list[str]:
    try:
        module = load(as_found(path) if is_found else path)
        verdict = check(module)
    except IrdumpError as error:
        if is_found and isinstance(error, NotAGraphError) and error.file == path:
            is_refused = tally.is_strict and _is_lost_graph(error)
            return tally.refused(path, error) if is_refused else tally.skipped(path, error)
        if not isinstance(error, InputError):
            output.report_error(error)
        return tally.refused(path, error)
    return tally.verified(module, verdict.diagnostics, verdict.unchecked, verdict.notes)


@click.command("verify", short_help="Report every fault that would keep a model from loading.")
@click.argument("files", nargs=-1, required=True, type=options.INPUT, metavar="FILE...")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--internal", is_flag=True, help="Allow what is normal between TensorFlow's passes.")
@click.option("--no-shapes", is_flag=True, help="Do not infer and check shapes, which is faster.")
@click.option("--no-checksums", is_flag=True, help="Do not read the weights, which is faster.")
@options.input_shape_option
@options.format_option
@options.output_option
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
    input_shapes: dict[str, Dims],
    output_format: str,
    target: str | None,
    load: options.Load,
    color: str,
) -> None:
    """Report every fault that would keep a model from loading or running in TensorFlow.

    Each FILE may be a folder, in which files that are not graphs are skipped. The last line says what could not be
    checked.

    \b
    Examples:
      irdump verify frozen.pb
      irdump verify --internal dumps
      irdump verify saved_model_dir --op-defs server_ops.pbtxt --no-builtin-ops
    """
    if no_shapes and input_shapes:
        raise click.UsageError("--input-shape has no effect with --no-shapes")
    tally = Tally(strict=strict, as_json=output_format == "json", color=output.use_color(color, target))
    check = partial(
        examine, internal=internal, shapes=not no_shapes, input_shapes=input_shapes, checksums=not no_checksums
    )
    load = options.collecting(load)

    def parts() -> Iterator[list[str]]:
        yield from (_report(tally, path, is_found, load, check) for path, is_found in _paths(files))
        yield output.json_chunks(tally.json()) if output_format == "json" else [tally.last_line()]

    output.write_in_parts(parts(), target)
    output.finish(tally.status)
