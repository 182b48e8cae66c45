"""`irdump opt`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable

import click

from irdump.analysis.storage import storage_of
from irdump.analysis.unfilled_tables import unfilled_tables
from irdump.analysis.unfilled_variables import unfilled_variables
from irdump.cli import options, output
from irdump.cli.edit_options import edit_options, stated_shapes
from irdump.cli.streams import say
from irdump.dump.config import DumpConfig
from irdump.dump.folder import recording_dumps
from irdump.dump.hook import use_mlir_for_graph_dump
from irdump.errors import FileAccessError, UsageError, counted, printable, quote
from irdump.execution.state import ALL_PASSES, GraphExecutionState, StageDumper
from irdump.files.locating import locate
from irdump.files.model_copy import require_free_folder, write_whole_model
from irdump.files.recognition import TFG
from irdump.files.saving import kind_saved_to, write_module
from irdump.ir import Module
from irdump.passes.catalogue import find_pass
from irdump.passes.interface import Endpoints, Pass
from irdump.passes.manager import Observer, PassManager
from irdump.passes.observers import IrPrinter, Timer
from irdump.passes.rewrites.place.driver import place_on
from irdump.passes.whole_models import kept_whole, require_loadable
from irdump.real_tensorflow import require_tensorflow
from irdump.text.flags import PrintFlags
from irdump.text.printing.printer import Printer


def _list_passes(context: click.Context, _parameter: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        width = max(map(len, ALL_PASSES))
        output.write(f"{name:{width}}  {each.summary}\n" for name, each in ALL_PASSES.items())
        context.exit()


def _to_stderr(chunks: Iterable[str]) -> None:
    for chunk in chunks:
        say(chunk)


def _warn_of_unfilled_variables(module: Module) -> None:
    if names := unfilled_variables(module):
        listed = ", ".join(map(quote, names[:3])) + (", ..." if names[3:] else "")
        output.warn_of(
            f"the result reads {counted(len(names), 'variable')} that nothing in it initialises: {listed}\n"
            "  help: a graph holds no values of variables; irdump export --into puts it back in its SavedModel"
        )


def _warn_of_unfilled_tables(module: Module, original: Module) -> None:
    """No output depends on a table's initialiser, so pruning drops it."""
    if tables := unfilled_tables(module):
        listed = ", ".join(table.label for table in tables[:3]) + (", ..." if tables[3:] else "")
        init_op = (original.model and original.model.init_op) or "init_all_tables"
        advice = f"name the initialiser as a target, as in --target {shlex.quote(init_op)}"
        if set(map(storage_of, tables)) <= set(map(storage_of, unfilled_tables(original))):
            advice = "the input has no initialiser either; start from the model that it was made from"
        output.warn_of(
            f"the result looks up {counted(len(tables), 'table')} that nothing in it fills: {listed}\n  help: {advice}"
        )


def _load_whole(file: str, path: str | None, load: options.Load) -> Module:
    if not path or output.is_stdout(path):
        raise click.UsageError("--saved-model writes a folder; name it with -o")
    located = locate(file)  # With the weights, if it is an archive.
    module = load(located)
    if not (located.assets and module.model and module.origin.kind == "SavedModel"):
        raise UsageError(f"--saved-model needs the folder of a SavedModel, and {printable(file)} is not one")
    require_free_folder(path, located.graph)
    module.origin.checkpoint, module.origin.assets = located.checkpoint, located.assets
    return kept_whole(module)


def _write_whole(module: Module, original: Module, path: str) -> None:
    require_loadable(module, original)
    write_whole_model(module, path)
    if module.model and not module.model.callable_signatures:
        output.warn_of("the model has no signature left to call\n  help: --signature says which ones pruning keeps")
    warmup = os.path.join(path, "assets.extra", "tf_serving_warmup_requests")
    if os.path.exists(warmup) and _keys(module) != _keys(original):
        output.warn_of(
            f"{printable(warmup)} was written for the old signatures, and Serving will not load a model that fails it\n"
            "  help: write it again, or remove it"
        )
    if len(tag_sets := module.origin.tag_sets) > 1:
        output.warn_of(f"only one of the model's {len(tag_sets):,} meta graphs is edited\n  help: --tags picks it")


def _keys(module: Module) -> dict[str, set[str]]:
    return {name: {*signature.inputs, *signature.outputs} for name, signature in module.signatures.items()}


def _write_graph(module: Module, path: str | None, flags: PrintFlags, color: str) -> None:
    if path and not output.is_stdout(path):
        write_module(module, path, flags=flags)
    else:
        output.write_ir(Printer(module, flags).chunks(), None, color)
    _warn_of_unfilled_variables(module)


@click.command("opt", short_help="Transform a graph with passes.")
@click.argument("file", type=options.INPUT)
@options.list_option(
    "-p", "--passes", "names", metavar="PASS,...", help="Passes to run, or none; by default, the pipeline."
)
@click.option(
    "--list-passes", is_flag=True, is_eager=True, expose_value=False, callback=_list_passes, help="List the passes."
)
@options.list_option("--feed", "feeds", metavar="TENSOR,...", help="A tensor that will be fed.")
@options.list_option("--fetch", "fetches", metavar="TENSOR,...", help="A tensor that will be fetched.")
@options.list_option("--target", "targets", metavar="NODE,...", help="A node that will be run.")
@options.list_option(
    "--signature", "signatures", metavar="KEY,...", help="Take feeds and fetches from a SavedModel's signature."
)
@edit_options
@click.option(
    "-o",
    "--output",
    "path",
    type=options.OUTPUT,
    help="Write a .mlir, .pbtxt or .pb file, and not text to stdout.",
)
@click.option("--saved-model", is_flag=True, help="Write a whole SavedModel, to the new folder that -o names.")
@click.option("--xla-launch", is_flag=True, help="In the whole pipeline, build XlaLaunch ops.")
@click.option("--grappler", is_flag=True, help="In the whole pipeline, optimise with Grappler.")
@click.option("--no-optimize-functions", is_flag=True, help="In the whole pipeline, optimise the graph alone.")
@options.list_option("--devices", metavar="DEVICE,...", help="Place the nodes on these, such as CPU:0,GPU:0.")
@click.option("--soft-placement", is_flag=True, help="Let a node have another device than it asks for.")
@click.option("--place-functions", is_flag=True, help="Place the bodies of called functions too.")
@click.option("--dump-dir", type=options.OUTPUT, metavar="DIR", help="Dump each stage as text, for irdump trace.")
@click.option("--mlir-print-ir-before-all", "before_all", is_flag=True, help="Print the IR before each pass.")
@click.option("--mlir-print-ir-after-all", "after_all", is_flag=True, help="Print the IR after each pass.")
@click.option("--mlir-print-ir-after-change", "after_change", is_flag=True, help="Print it after those that change it.")
@click.option("--mlir-timing", "timing", is_flag=True, help="Report the time that each pass takes.")
@options.graph_load_options
@options.debug_info_option
@options.print_options
@options.color_option
def command(
    *,
    file: str,
    names: list[str],
    feeds: list[str],
    fetches: list[str],
    targets: list[str],
    signatures: list[str],
    edits: list[Pass],
    path: str | None,
    saved_model: bool,
    xla_launch: bool,
    grappler: bool,
    no_optimize_functions: bool,
    devices: list[str],
    soft_placement: bool,
    place_functions: bool,
    dump_dir: str | None,
    before_all: bool,
    after_all: bool,
    after_change: bool,
    timing: bool,
    load: options.Load,
    flags: PrintFlags,
    color: str,
) -> None:
    """Transform a graph, and verify it after each pass.

    --input-shape, --pin and --rename come first, so the other options take the new names.

    With no -p, this prepares the graph as TensorFlow's serving runtime does: it prunes it, turns v1 control flow into
    If and While, and cleans up. The IR that is printed between passes, and the timings, go to stderr.

    \b
    Examples:
      irdump opt frozen.pb -p prune,cse --fetch logits -o small.pb
      irdump opt saved_model_dir --signature serving_default --dump-dir stages
      irdump opt saved_model_dir --pin training=false --rename x=pixels --saved-model -o new_dir
      irdump opt train.pb -p place --devices CPU:0,GPU:0 --soft-placement
    """
    placer = place_on(devices or "CPU:0", soft_placement=soft_placement, functions=place_functions)
    passes = [find_pass(name, {**ALL_PASSES, "place": placer}) for name in names if name != "none"]
    is_placing = placer in passes if names else bool(devices)
    if (devices or soft_placement or place_functions) and not is_placing:
        remedy = "add place to -p" if names else "name the devices with --devices"
        raise click.UsageError(f"--devices, --soft-placement and --place-functions shape placement; {remedy}")
    if names and (xla_launch or grappler or no_optimize_functions):
        raise click.UsageError("--xla-launch, --grappler and --no-optimize-functions shape the whole pipeline; drop -p")
    if dump_dir and names and not passes:
        raise click.UsageError("--dump-dir dumps the result of each pass, and -p names none")
    if grappler:
        require_tensorflow("--grappler")
    if path and not saved_model:
        kind = kind_saved_to(path)
        options.protect_inputs([path], options.kind_printed_with(flags) if kind == TFG else kind)
    timer = Timer()
    observers: list[Observer] = [timer, IrPrinter(_to_stderr, flags, before_all, after_all, after_change)]
    module = original = _load_whole(file, path, load) if saved_model else load(file)
    output.require_well_formed(module)
    # No loader checks a fed shape. If a SavedModel's graph relied on one, it could disagree with its Python functions.
    input_shapes = {} if saved_model else stated_shapes(module)
    if edits:
        with output.showing_logged_warnings():
            module = PassManager(edits, observers=observers).run(module).module
    endpoints = Endpoints(feeds, fetches, targets, input_shapes=input_shapes)
    for key in signatures:
        endpoints = endpoints.with_signature(module, key)
    if dump_dir:
        output.make_folder(dump_dir)  # The hook only warns of a failure.
        dump_dir = os.path.join(os.curdir, dump_dir)  # The hook takes a bare name such as "sponge" for a keyword.
    with use_mlir_for_graph_dump(DumpConfig(flags)), output.showing_logged_warnings(), recording_dumps() as dumps:
        if names:
            observers += [StageDumper(dump_dir)] if dump_dir else []
            module = PassManager(passes, observers=observers).run(module, endpoints).module
        else:
            state = GraphExecutionState(
                module,
                optimize_functions=not no_optimize_functions,
                build_xla_launch=xla_launch,
                use_grappler=grappler,
                dump_dir=dump_dir,
                devices=devices or None,
                soft_placement=soft_placement,
                place_functions=place_functions,
            )
            module = state.create_optimized_graph(
                endpoints.feeds, endpoints.fetches, endpoints.targets, input_shapes=input_shapes, observers=observers
            ).module
    if dump_dir and not dumps:
        raise FileAccessError(f"no stage could be written to {printable(os.path.normpath(dump_dir))}")
    if path and saved_model:
        _write_whole(module, original, path)
    else:
        _write_graph(module, path, flags, color)
        _warn_of_unfilled_tables(module, original)
    if timing:
        say(f"{timer.report()}\n")
    output.finish()
