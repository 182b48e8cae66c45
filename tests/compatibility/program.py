"""A user's program, written against the release's manual. It runs in tests/data/released.

`program.txt` there is what the release printed for it. The wording of messages is no promise, so it prints none.
"""

import io
import logging
import os
from pathlib import Path

import numpy

import irdump
from irdump import ir
from irdump.compare import diff, follow, trace
from irdump.passes import PASSES, Endpoints, Observer, Pass, PassManager, RefusalError

DENSE = "inputs/dense.pbtxt"


def raised(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except irdump.IrdumpError as error:
        return error
    raise AssertionError("nothing was raised")


def kinds(error):
    classes = irdump.InputError, irdump.VerificationError, irdump.FileAccessError, irdump.UsageError, RefusalError
    return [each.__name__ for each in classes if isinstance(error, each)]


def nodes(region):
    return [(op.op_type, op.name) for op in region]


def loading_and_saving():
    module = irdump.load(Path(DENSE), tags=None, debug_info=None, op_defs=(), builtin_ops=True)
    print(module, end="")
    flags = irdump.PrintFlags(generic=True, debug_info=True, hex_larger_than=2, local_scope=True)
    text = irdump.to_text(module, flags)
    print(text, end="")
    graph_def = irdump.export_graph(irdump.parse(text, file="dense.mlir"), strip_default_attrs=True)
    print([(node.name, list(node.input), sorted(node.attr)) for node in graph_def.node])
    print([nodes(irdump.import_graph(given).graph) for given in (graph_def, graph_def.SerializeToString())])
    for name in "saved.mlir", "saved.pbtxt", "saved.pb":
        irdump.save(module, name, flags=irdump.PrintFlags(debug_info=True), strip_default_attrs=True)
        print(name, str(irdump.load(name)) == str(module))

    model = irdump.load("inputs/scaler", tags=["serve"], op_defs=["inputs/ops.pbtxt"])
    print([function.name for function in model.functions], len(list(model.bodies())))
    library = irdump.export_graph(model).library
    print(len(irdump.import_graph(graph_def, library).functions))
    alone = irdump.import_graph(library.function[0])
    print(nodes(alone.graph or ()), [function.name for function in alone.functions])


def errors_and_diagnostics():
    error = raised(irdump.parse, "tfg.graph {\n  ?", file="typed.mlir")
    print(kinds(error), error.code, error.file, error.line, error.column, bool(error.cause))
    print(kinds(raised(irdump.load, "no_such_file.pb")))
    print(kinds(raised(irdump.infer_shapes, irdump.load(DENSE), {"nothing": (1,)})))
    error = raised(irdump.export_graph, irdump.load("written/elided.mlir"))
    print(kinds(error), error.code)
    for name in "frozen_in_training.pbtxt", "faults/unknown-op.pbtxt", "faults/function-return.mlir":
        for fault in irdump.verify(irdump.load(f"inputs/{name}")):
            place = fault.operation and fault.operation.label, fault.function and fault.function.name
            print(fault.code, fault.severity, fault.is_error, place, type(fault.message), type(fault.notes))
    for name, options in ("colocation", {"internal": True}), ("shape-mismatch", {"shapes": False}):
        module = irdump.load(f"inputs/faults/{name}.pbtxt")
        print([fault.code for fault in irdump.verify(module)], irdump.verify(module, **options))
    own = irdump.Diagnostic("cycle", "mine", severity="warning", notes=("a note",), help="some help")
    print(own.is_error, own.message, own.notes, own.help)


def reading_the_ir():
    module = irdump.load("inputs/functional_if.pbtxt")
    print(module.graph.versions.producer, module.graph.versions.min_consumer)
    for function in module.functions:
        results = [(result.name, result.type.dtype.name, dict(result.attributes)) for result in function.results]
        print(function.name, function.is_generic, results, list(function.control_outputs))
        print(len(function.arguments), [value.op.name for value in function.terminator.inputs])
    for op in module.graph.walk():
        inputs = [(value.op.name, value.port, value.dtype.name) for value in op.inputs]
        print(op.label, inputs, list(op.controls), [each.shape for each in op.result_types], op.device, op.location)
        print({name: type(value).__name__ for name, value in sorted(op.attributes.items())})
    tensor = irdump.load(DENSE).graph.operations[1].attributes["value"]
    print(tensor.dtype.name, tensor.shape, tensor.count, tensor.is_splat, tensor.is_elided, tensor.values())
    ref = ir.dtype_named("float_ref")
    print(ref.name, ref.is_ref, ref.base.name, ref.base.tensor.shape, ir.Float.of(0.5).value)
    print([type(op.location).__name__ for op in irdump.load("inputs/debug_original_names.pbtxt").graph])
    print([len(op.regions) for op in irdump.load("inputs/while_region.mlir").functions[0]])


def editing_the_ir():
    original = irdump.load(DENSE)
    module = original.copy()
    x, _, dense, relu, y = module.graph
    dense.attributes = {
        **dense.attributes,
        "transpose_b": True,
        "_all": (1, 2),
        "_rate": ir.Float.of(0.25),
        "_shape": ir.Shape((2, -1)),
        "_callback": ir.FuncRef("f", {"T": ir.dtype_named("half")}),
        "_bytes": "\udcff",
        "_unit": ir.UNIT,
    }
    dense.device, dense.location = "/device:CPU:0", ir.NameLocation("origin")
    y.controls = [relu]
    module.graph.rewire({ir.Value(relu): ir.Value(dense, 0)}, {relu: [x]})
    module.graph.remove({relu})
    print(irdump.to_text(module, irdump.PrintFlags(debug_info=True)), len(original.graph.operations))
    print(ir.Module(ir.Graph([ir.Operation("NoOp", "alone")], versions=ir.Versions(producer=27))), end="")


def built():
    b = irdump.Builder()
    f = b.function("Scale", ["a:float"], ["scaled:float"])
    f.returns(f.op("Mul", f.arguments[0], f.constant(3.0)), after=[f.op("NoOp", name="always")])
    x = b.placeholder("x", "float32", [None, 2])
    halves = b.op("Split", 1, b.op("Scale", x), num_split=2, device="/device:CPU:0")
    total = b.op("AddN", halves.results, name="total", after=[x])
    b.op("AddV2", total, total, name="twice")
    b.op("Identity", b.op("Neg", b.constant(numpy.arange(3, dtype=numpy.int32), name="range")), name="folded")
    return b


def building():
    b = built()
    print(irdump.verify(b.module))
    b.op("MyOp", b.constant([["a", "b"]]), b.constant(1, "int64"), results=["float"], mode="fast")
    print(b.module, [fault.code for fault in irdump.verify(b.module)])
    print(kinds(raised(b.op, "MyOtherOp")))


def analysing():
    module = irdump.load(DENSE)
    (output,) = module.graph.operations[-1].results
    print(irdump.infer_shapes(module).shape(output), irdump.infer_shapes(module, {"x": (8, 2)}).shape(output))
    model = irdump.load("inputs/scaler")
    print(list(irdump.resource_usage(model)))
    for source in irdump.resource_usage(model, all_kinds=True):
        print(source.function, source.node, source.op, source.kind)
        print([(user.function, user.node, user.op, user.access) for user in source.users])


def double_by_multiplying(module, endpoints):
    sums = [op for op in module.graph if op.op_type == "AddV2" and op.inputs[0] == op.inputs[1]]
    for op in sums:
        dtype = op.attributes["T"]
        attributes = {"dtype": dtype, "value": ir.Tensor.of_values(dtype, (), [2])}
        two = ir.Operation("Const", f"{op.name}/two", result_types=(dtype.tensor,), attributes=attributes)
        module.graph.operations.append(two)
        op.op_type, op.inputs = "Mul", [op.inputs[0], ir.Value(two)]
    return bool(sums)


def drop_constants(module, endpoints):
    module.graph.remove({op for op in module.graph if op.op_type == "Const"})
    return True


def refuse(module, endpoints):
    raise RefusalError("not this one", module.graph.operations[0], help="try another")


class Watcher(Observer):
    def before_pass(self, name, module):
        print("before", name, len(module.graph.operations))

    def after_pass(self, stage, module):
        print("after", stage.name, stage.changed, stage.seconds >= 0)


def running_passes():
    module = built().module
    passes = ["prune", PASSES["inline"], double_by_multiplying, Pass("idle", lambda module, endpoints: False), "cse"]
    result = PassManager(passes, observers=[Watcher()]).run(module, Endpoints(feeds=["x"], fetches=["twice"]))
    print(result.changed, [stage.name for stage in result.stages], nodes(result.module.graph), nodes(module.graph))
    error = raised(PassManager([drop_constants]).run, module)
    print(kinds(error), [fault.code for fault in error.diagnostics], len(error.module.graph.operations))
    error = raised(PassManager([refuse]).run, module)
    print(kinds(error), error.code, error.operation.name, error.help)
    print(kinds(raised(PassManager, ["no-such-pass"])))
    endpoints = Endpoints().with_signature(irdump.load("inputs/scaler"), "serving_default")
    print(list(endpoints.feeds), list(endpoints.fetches), list(endpoints.targets))
    print(nodes(PassManager(["functionalize"]).run(irdump.load("inputs/v1_loop.pbtxt")).module.graph))


def keeping_an_execution_state():
    state = irdump.GraphExecutionState(
        built().module, optimize_functions=False, build_xla_launch=True, use_grappler=False, dump_dir=None
    )
    more = irdump.Builder()
    more.op("Sqrt", more.constant(9.0, name="nine"), name="three")
    state.extend(more.module)
    print(kinds(raised(state.extend, more.module)))
    print(len(state.original_graph.graph.operations), len(state.graph.graph.operations))
    result = state.create_optimized_graph([], ["three", "folded"], [], observers=[Watcher()])
    print(result.module, result.is_optimized, result.functionalization_seconds + result.optimization_seconds >= 0)


def dumping():
    graph = irdump.export_graph(irdump.load(DENSE))
    function = irdump.export_graph(built().module).library.function[0]
    print(irdump.dump_graph_to_file("before", graph, dirname="hook"))
    print(irdump.dump_graph_def_to_file("a/b", graph, "hook"))
    print(irdump.dump_function_def_to_file("function", function, dirname="hook"))
    config = irdump.DumpConfig().elide_large_attributes(16).emit_location_information(pretty=False)
    with irdump.use_mlir_for_graph_dump(config.emit_dialect(irdump.Dialect.TFG)):
        print([irdump.dump_graph_to_file("after", graph, None, "hook") for _ in range(2)])
    os.environ.update(TF_DUMP_GRAPH_PREFIX="hook", TF_DUMP_GRAPH_FMT="BIN")
    print(irdump.dump_proto_to_file("binary", graph), Path("hook/irdump_index.txt").read_text().split())

    installed = irdump.set_graph_dumper(lambda graph, library, file: file.write(b"mine"), ".txt")
    print(Path(irdump.dump_graph_to_file("own", graph, dirname="own")).read_text())
    installed.restore()
    print(irdump.dump_graph_to_file("restored", graph, dirname="own"))
    del os.environ["TF_DUMP_GRAPH_PREFIX"]

    warnings = io.StringIO()
    logging.getLogger("irdump").addHandler(logging.StreamHandler(warnings))
    print(irdump.dump_graph_to_file("nowhere", graph), len(warnings.getvalue().splitlines()))
    text, closed = io.StringIO(), io.BytesIO()
    closed.close()
    print([irdump.dump_textual_ir(irdump.DumpConfig(config.flags), graph, None, file) for file in (text, closed)])
    print(text.getvalue() == Path("hook/after.mlir").read_text(), len(warnings.getvalue().splitlines()))
    print(kinds(raised(irdump.dump_textual_ir, config, irdump.load("inputs/faults/missing-input.pbtxt"), None, text)))
    for file in io.BytesIO(), closed:
        sink = irdump.Sink(file)
        sink.write("text")
        sink.flush()
        print(sink.is_whole, sink.error is None)
        sink.close()


def logging_nodes():
    print(irdump.NodeFileWriter.for_device())
    os.environ["TF_NODE_FILE_WRITER_DIRECTORY"] = "logged"
    writer = irdump.NodeFileWriter.for_device("/job:localhost/replica:0/task:0/device:CPU:0")
    module = irdump.load(DENSE)
    relu, dense = module.graph.operations[3], irdump.export_graph(module).node[2]
    print(writer.record(relu, [numpy.zeros((4, 2), numpy.float32)]), writer.record(relu, [((4, 2), "float32")]))
    print(writer.record(dense.SerializeToString(), [((4, 2), "float"), ((2, 2), "float")]))
    print(kinds(raised(writer.record, relu, [((None, 2), "float32")])))
    print(os.path.relpath(writer.filename).rpartition("_")[0], os.path.getsize(writer.filename))


def comparing():
    old, new = irdump.load(DENSE), irdump.load(DENSE)
    _, weights, dense, relu, _ = new.graph
    value = weights.attributes["value"]
    weights.attributes = {**weights.attributes, "value": ir.Tensor.of_values(value.dtype, value.shape, [1, -1, 4, 2])}
    dense.name, relu.op_type = "fc", "Relu6"
    found = diff(old, new)
    print(found.is_equal, found.counts(), found.renumbered, found.notes, diff(old, new, ignore=["value"]).counts())
    for change in found.changes:
        print(change.kind, change.function, change.node, change.op)
        for detail in change.details:
            elements = detail.elements
            counts = elements and (elements.differing, elements.total, elements.largest_difference)
            print(detail.kind, detail.key, detail.old, detail.new, counts)

    traced = trace("inputs/dumps", graph="step", ignore=["device"], load=irdump.load)
    print(traced.folder, traced.order.source, bool(traced.order.warning), list(traced.skipped))
    for timeline in traced.timelines:
        for step in timeline.steps:
            counts = step.diff and step.diff.counts()
            print(timeline.name, step.stage, step.name, step.node_count, counts, step.error_count, step.breaks)
    story = follow("inputs/dumps", "scaled")
    for graph, events in story.events.items():
        for event in events:
            print(graph, event.step.name, event.kind, event.function, event.node, event.op, event.replacements)


for part in (
    loading_and_saving,
    errors_and_diagnostics,
    reading_the_ir,
    editing_the_ir,
    building,
    analysing,
    running_passes,
    keeping_an_execution_state,
    dumping,
    logging_nodes,
    comparing,
):
    print(f"== {part.__name__}")
    part()
