"""Options that several commands share, so that they are spelled and explained alike."""

from __future__ import annotations

import functools
import gc
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import attrs
import click

from irdump.cli import output
from irdump.errors import printable
from irdump.files.archives import is_unpacked
from irdump.files.loading import load_located
from irdump.files.locating import Located, locate
from irdump.files.recognition import TFG
from irdump.ir import Module
from irdump.ir.types import Dims
from irdump.text.flags import PrintFlags

Command: TypeAlias = Callable[..., Any]
Load: TypeAlias = Callable[[str | Located], Module]

_NODES_BETWEEN_COLLECTIONS = 50_000

INPUT = click.Path(allow_dash=True, readable=False)
"""The type of every path that is read, which `protect_inputs` goes by. Loading reports what is wrong with a file."""


class _Output(click.Path):
    """An empty name is most likely an unset shell variable, so it does not mean stdout."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(value, param, ctx) if value else self.fail("the name is empty", param, ctx)


OUTPUT = _Output(allow_dash=True, readable=False)


def _input_paths(context: click.Context) -> Iterator[str]:
    for parameter in context.command.params:
        if parameter.type is INPUT and (given := context.params.get(parameter.name or "")):
            yield from [given] if isinstance(given, str) else given


def protect_inputs(targets: Iterable[str | None], kind: str | None = None, found: Iterable[str] | None = None) -> None:
    """Refuse to write over what the running command reads, unless that is a graph of this `kind`.

    `output_option` does this by itself. A command that can rewrite a graph in place calls it with the kind.
    `found` are the paths that it reads in its input folder, if not all.
    """
    if files := [target for target in targets if target and not output.is_stdout(target)]:
        from irdump.cli.overwriting import refuse_to_replace

        refuse_to_replace(_input_paths(click.get_current_context()), files, kind, found)


def refuse_two_standard_inputs(*paths: str | None) -> None:
    if paths.count("-") > 1:
        raise click.UsageError("only one of the two graphs can come from standard input")


def kind_printed_with(flags: PrintFlags) -> str | None:
    """TFG, unless the text leaves out part of the graph or cannot be read back."""
    is_partial = flags.elide_larger_than is not None or flags.skip_regions or flags.pretty_debug_info
    return None if is_partial else TFG


def comma_separated(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    """The callback of an option that may be repeated, and may list several values with commas."""
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


list_option = functools.partial(click.option, multiple=True, callback=comma_separated)


def _with_options(command: Command, *options: Callable[[Command], Command]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


class _Loader:
    """Loads a command's inputs. It crosses to the workers that convert a folder."""

    def __init__(self, *, weights: bool, has_use_for_tags: bool, **asked: Any) -> None:
        self._weights = weights
        self._asked = asked
        self._may_warn_of_tags = bool(asked["tags"]) and not has_use_for_tags

    def __call__(self, source: str | Located) -> Module:
        located = locate(source, weights=self._weights) if isinstance(source, str) else source
        module = load_located(located, **self._asked)
        origin = module.origin
        if not self._weights and is_unpacked(origin.checkpoint):
            origin.checkpoint = origin.assets = ""
        if self._may_warn_of_tags and not module.model:
            self._may_warn_of_tags = False  # Once is enough for a report on many files.
            output.warn_of(
                printable(f"--tags has no effect on {origin.file}: only a SavedModel or a meta graph has tags")
            )
        return module


def load_options(
    command: Command, *, weights: bool = True, release: str | None = None, has_tags: bool = True
) -> Command:
    """How to read a graph. The command gets `load`, a function from a path to a module.

    It also heeds `checkpoint_option`, `debug_info_option`, `no_builtin_ops_option` and `runtime_option`.
    """

    @functools.wraps(command)
    def with_loader(
        *,
        op_defs: tuple[str, ...],
        tags: Sequence[str] = (),
        checkpoint: str | None = None,
        debug_info: str | None = None,
        no_builtin_ops: bool = False,
        runtime: str | None = release,
        **others: Any,
    ) -> Any:
        loader = _Loader(
            weights=weights,
            has_use_for_tags=bool(others.get("into")),  # They then pick the meta graph to replace.
            tags=tags,
            debug_info=debug_info,
            op_defs=op_defs,
            builtin_ops=not no_builtin_ops,
            checkpoint=checkpoint,
            runtime=runtime,
        )
        return command(load=loader, **others)

    tags_option = list_option("--tags", metavar="TAG,...", help="Pick a SavedModel's meta graph.")
    op_defs_option = click.option(
        "--op-defs", multiple=True, type=INPUT, metavar="FILE", help="An OpList with more op signatures."
    )
    return _with_options(with_loader, *([tags_option] if has_tags else []), op_defs_option)


graph_load_options = functools.partial(load_options, weights=False)
"""For a command that looks at the graph alone, and so need not unpack the weights in an archive."""

checkpoint_option = click.option(
    "--checkpoint", type=INPUT, metavar="PATH", help="Pair the graph with this checkpoint, and not its own."
)

debug_info_option = click.option(
    "--debug-info",
    type=INPUT,
    metavar="FILE|auto",
    help="Take source locations from a GraphDebugInfo, or with auto from the model's own.",
)

no_builtin_ops_option = click.option(
    "--no-builtin-ops", is_flag=True, help="Know only the ops of --op-defs, as another runtime would."
)


def _release(_context: click.Context, _parameter: click.Parameter, version: str | None) -> str | None:
    from irdump.tfg.releases import release_name

    return None if version is None else release_name(version)


runtime_option = click.option(
    "--runtime", callback=_release, metavar="RELEASE", help="The TensorFlow that will run it, such as 1.15 or 2.8."
)


def collecting(load: Load) -> Load:
    """For loading many files. The collector is paused, but a graph with a loop is not freed without it."""
    nodes = 0

    def load_next(source: str | Located) -> Module:
        nonlocal nodes
        if nodes > _NODES_BETWEEN_COLLECTIONS:
            gc.collect()
            nodes = 0
        module = load(source)
        nodes += sum(len(body.operations) for body in module.bodies())
        return module

    return load_next


def of_found_files(load: Load) -> Callable[[str], Module]:
    """For the files of a dump folder. An archive or a checkpoint among them is not opened as a model."""
    from irdump.files.found_models import as_found

    load = collecting(load)
    return lambda path: load(as_found(path))


def print_options(command: Command) -> Command:
    """MLIR's printing flags. The command gets `flags`."""

    @functools.wraps(command)
    def with_flags(**given: Any) -> Any:
        flags = PrintFlags(**{field.name: given.pop(f"mlir_{field.name}") for field in attrs.fields(PrintFlags)})
        return command(flags=flags, **given)

    def switch(flag: str, field: str, explanation: str) -> Callable[[Command], Command]:
        return click.option(f"--mlir-{flag}", f"mlir_{field}", is_flag=True, help=explanation)

    return _with_options(
        with_flags,
        switch("print-op-generic", "generic", "Print the generic form."),
        switch("print-debuginfo", "debug_info", "Print locations."),
        switch("pretty-debuginfo", "pretty_debug_info", "Print locations for reading; they cannot be parsed."),
        click.option(
            "--mlir-elide-elementsattrs-if-larger",
            "mlir_elide_larger_than",
            type=int,
            metavar="N",
            help="Hide constants of over N elements.",
        ),
        click.option(
            "--mlir-print-elementsattrs-with-hex-if-larger",
            "mlir_hex_larger_than",
            default=100,
            metavar="N",
            help="Print constants of over N elements in hex (100 by default; -1 for never).",
        ),
        switch("print-local-scope", "local_scope", "Use no aliases."),
        switch("print-skip-regions", "skip_regions", "Print {...} for bodies."),
        switch("print-value-users", "value_users", "List each value's users in a comment."),
        switch("print-unique-ssa-ids", "unique_ssa_ids", "Carry the counter in value names across functions."),
        switch("use-nameloc-as-prefix", "nameloc_as_prefix", "Name values after their location."),
        switch("print-assume-verified", "assume_verified", "Accepted, as in MLIR; it changes nothing."),
    )


def output_file_option(explanation: str, *, required: bool = False) -> Callable[[Command], Command]:
    """`-o`, for a result that must not replace any of the command's inputs. The command gets `target`."""

    def add_to(command: Command) -> Command:
        @functools.wraps(command)
        def protected(**given: Any) -> Any:
            protect_inputs([given["target"]])
            return command(**given)

        option = click.option(
            "-o", "--output", "target", type=OUTPUT, required=required, metavar="FILE", help=explanation
        )
        return option(protected)

    return add_to


output_option = output_file_option("Write to this file, and not to stdout.")

color_option = click.option(
    "--color",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    help="By default, colour only on a terminal and unless NO_COLOR is set.",
)

format_option = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="Text by default."
)


def _input_shapes(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, Dims]:
    shapes: dict[str, Dims] = {}
    for value in values:
        name, equals, listed = value.rpartition("=")
        sizes = [size for size in re.split(r"[x,\s]+", listed.strip("()[] ")) if size]
        if not (name and equals and all(re.fullmatch(r"[0-9]{1,18}|\?|-1|None", size) for size in sizes)):
            raise click.BadParameter(f"{value!r} is not of the form NAME=1,224,224,3 (with ? for an unknown size)")
        shapes[name] = tuple(int(size) if size.isdigit() else None for size in sizes)
    return shapes


input_shape_option = click.option(
    "--input-shape",
    "input_shapes",
    multiple=True,
    callback=_input_shapes,
    metavar="NAME=DIMS",
    help="The shape of an input, such as image=1,224,224,3.",
)
