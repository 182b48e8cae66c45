"""`irdump verify`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import attrs
import click

from irdump.cli import options, output
from irdump.errors import InputError, IrdumpError, NotAGraphError
from irdump.files.archives import unpacked
from irdump.files.checkpoints import prefix_of_file
from irdump.files.folders import is_plain_folder
from irdump.files.found_models import found_models
from irdump.files.locating import Located
from irdump.files.not_graphs import MissingContentError
from irdump.files.reading import display_name
from irdump.files.suffixes import has_graph_suffix
from irdump.ir import Module
from irdump.ir.types import Dims
from irdump.report.tally import Tally
from irdump.tfg.kernels import DEVICES, Device
from irdump.verifier.checks import Verdict, examine


def _is_lost_graph(error: NotAGraphError) -> bool:
    """Whether the file is named as a graph, and is empty, a Git LFS pointer or the like."""
    return isinstance(error, MissingContentError) and (has_graph_suffix(error.file) or error.file.endswith(".meta"))


@attrs.frozen
class _Run:
    """Verifies inputs one by one. Its methods give the text to show for each graph."""

    tally: Tally
    load: options.Load
    check: Callable[[Module], Verdict]

    def one_model(self, path: str) -> Iterator[list[str]]:
        try:
            yield self._verified(path)
        except IrdumpError as error:
            yield self._refused(path, error)

    def every_model(self, path: str) -> Iterator[list[str]]:
        """Of a folder or an archive. Any other input is one model."""
        try:
            folder = unpacked(path)
        except IrdumpError as error:
            yield self._refused(path, error)
            return
        if not is_plain_folder(folder):
            yield from self.one_model(path)
            return
        before = self.tally.file_count
        yield from (self._found(display_name(found), located) for found, located in found_models(folder))
        if folder != path and self.tally.file_count == before:
            yield self._refused(path, NotAGraphError("this archive holds no graph", file=path))

    def _found(self, path: str, located: Located) -> list[str]:
        try:
            return self._verified(located)
        except NotAGraphError as error:
            is_refused = error.file != path or (self.tally.is_strict and _is_lost_graph(error))
            if is_refused:
                return self._refused(path, error)
            return self.tally.skipped(path, error, is_checkpoint=bool(prefix_of_file(located.graph)))
        except IrdumpError as error:
            return self._refused(path, error)

    def _verified(self, source: str | Located) -> list[str]:
        module = self.load(source)
        verdict = self.check(module)
        return self.tally.verified(module, verdict.diagnostics, verdict.unchecked, verdict.notes)

    def _refused(self, path: str, error: IrdumpError) -> list[str]:
        if not isinstance(error, InputError):
            output.report_error(error)
        return self.tally.refused(path, error)


@click.command("verify", short_help="Report every fault that would keep a model from loading.")
@click.argument("files", nargs=-1, required=True, type=options.INPUT, metavar="FILE...")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--internal", is_flag=True, help="Allow what is normal between TensorFlow's passes.")
@click.option("--no-shapes", is_flag=True, help="Do not infer and check shapes, which is faster.")
@click.option("--no-checksums", is_flag=True, help="Do not read the weights, which is faster.")
@options.runtime_option
@click.option("--device", type=click.Choice(DEVICES), help="Check that it runs there. gpu has a CPU too.")
@click.option(
    "--fetch",
    "fetches",
    multiple=True,
    callback=options.comma_separated,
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
    check = partial(
        examine,
        internal=internal,
        shapes=not no_shapes,
        input_shapes=input_shapes,
        checksums=not no_checksums,
        device=device,
        fetches=fetches,
    )
    run = _Run(tally, options.collecting(load), check)
    is_paired = click.get_current_context().params["checkpoint"] is not None

    def parts() -> Iterator[list[str]]:
        for file in files:
            yield from run.one_model(file) if is_paired else run.every_model(file)
        yield output.json_chunks(tally.json()) if output_format == "json" else [tally.last_line()]

    output.write_in_parts(parts(), target)
    output.finish(tally.status)
