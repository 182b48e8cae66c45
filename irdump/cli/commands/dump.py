"""`irdump dump`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

import click

from irdump.cli import options, output
from irdump.errors import UsageError, printable
from irdump.files.folders import is_plain_folder
from irdump.files.locating import Located, in_folder
from irdump.ir import Diagnostic, Module
from irdump.ir.types import Dims
from irdump.text.flags import PrintFlags
from irdump.text.printing.printer import Printer
from irdump.verifier.well_formed import check_well_formed

_SUFFIXES = ".mlir", ".dot"


class _Request(NamedTuple):
    """All that is asked of one dump. It crosses to the workers that convert a folder."""

    load: options.Load
    flags: PrintFlags
    no_verify: bool
    shapes: bool
    input_shapes: dict[str, Dims]
    function: str | None
    around: tuple[str, ...]
    depth: int
    scope: str | None
    output_format: str

    @property
    def kind(self) -> str | None:
        """What the dump is, if it is the whole graph."""
        is_whole_text = self.output_format == "text" and not self.function and not self.around
        return options.kind_printed_with(self.flags) if is_whole_text else None

    def dump(self, source: str | Located) -> tuple[Module, list[Diagnostic], Iterator[str]]:
        module = self.load(source)
        diagnostics = check_well_formed(module)
        errors = [diagnostic for diagnostic in diagnostics if diagnostic.is_error]
        if errors and not self.no_verify:
            raise output.not_well_formed(
                module, diagnostics, "--no-verify prints the graph anyway, with its faults marked"
            )
        if self.shapes or self.input_shapes:
            from irdump.analysis.shapes import apply_shapes

            apply_shapes(module, self.input_shapes)
        return module, diagnostics, self._text(module, errors)

    def _text(self, module: Module, errors: list[Diagnostic]) -> Iterator[str]:
        if self.scope is not None:
            from irdump.viewer.scope_dot import scope_chunks

            return scope_chunks(module, self.scope, self.function)
        only = comments = None
        if self.function or self.around:
            from irdump.analysis.selection import select

            only = select(module, function=self.function, around=self.around, depth=self.depth)
        if self.output_format == "dot":
            from irdump.viewer.dot import dot_chunks

            return dot_chunks(module, only)
        if errors:
            from irdump.report.rendering import fault_comments

            comments = fault_comments(errors)
        return Printer(module, self.flags, comments=comments, only=only).chunks()


def _is_one_model(file: str, target: str | None) -> bool:
    """A training folder or a folder of versions is one, unless the output is a folder."""
    if not is_plain_folder(file):
        return True
    is_to_folder = target and not output.is_stdout(target) and (os.path.isdir(target) or not target.endswith(_SUFFIXES))
    return not is_to_folder and in_folder(file) is not None


@click.command("dump", short_help="Print a graph as TFG text.")
@click.argument("file", type=options.INPUT)
@click.option(
    "-o",
    "--output",
    "target",
    type=options.OUTPUT,
    help="Write to this file, or for a folder of graphs to this folder.",
)
@click.option("--no-verify", is_flag=True, help="Print a broken graph too, with each fault marked in a comment.")
@click.option("--shapes", is_flag=True, help="Infer shapes, and print ranked types.")
@options.input_shape_option
@click.option("--function", metavar="NAME", help="Print just this function.")
@click.option("--around", multiple=True, metavar="NODE", help="Print just this node and its neighbours.")
@click.option(
    "--depth", type=click.IntRange(0), default=1, metavar="N", help="How far --around reaches (1 by default)."
)
@click.option("--scope", metavar="NAME", help="With --format dot, draw this name scope with its children closed.")
@click.option(
    "--format", "output_format", type=click.Choice(["text", "dot"]), default="text", help="dot is for Graphviz."
)
@options.graph_load_options
@options.debug_info_option
@options.print_options
@options.color_option
def command(file: str, target: str | None, color: str, **asked: object) -> None:
    """Print a graph as TFG text, byte for byte as TensorFlow does.

    If FILE is a folder of graphs and -o names a folder, each graph is converted to a file in that.

    \b
    Examples:
      irdump dump saved_model_dir --mlir-elide-elementsattrs-if-larger=16
      irdump dump frozen.pb --shapes --around dense/MatMul --depth 2
      irdump dump saved_model_dir --format dot --scope encoder
      irdump dump dumps -o dumps_as_text
    """
    request = _Request(**asked)  # type: ignore[arg-type]
    has_depth = click.get_current_context().get_parameter_source("depth") != click.core.ParameterSource.DEFAULT
    if has_depth and not request.around:
        raise click.UsageError("--depth has no effect without --around")
    if request.scope is not None and (request.output_format != "dot" or request.around):
        raise click.UsageError("--scope needs --format dot, and cannot go with --around")
    if _is_one_model(file, target):
        options.protect_inputs([target], request.kind)
        module, diagnostics, chunks = request.dump(file)
        output.warn(module, diagnostics)
        output.write_ir(chunks, target, color if request.output_format == "text" else "never")
        output.finish()
    elif target and not output.is_stdout(target):
        from irdump.cli.batch import convert_folder

        convert_folder(file, target, ".mlir" if request.output_format == "text" else ".dot", request.kind, request.dump)
    else:
        raise UsageError(f"{printable(file)} has no saved_model.pb; to convert each graph in it, name a folder with -o")
