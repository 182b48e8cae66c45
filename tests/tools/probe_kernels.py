"""Ask the TensorFlow of this Python which one-op graphs have a kernel: `probe_kernels.py cpu|xla COUNT FILE`.

It takes COUNT of them, or all if that is 0, and pickles each one's title, its GraphDef, and why it has no kernel or "".
A graph that TensorFlow refuses for another reason is left out. It runs on Python 3.7 too.
"""

import functools
import itertools
import logging
import pathlib
import pickle
import random
import re
import sys

import tensorflow.compat.v1 as tf
from tensorflow.core.framework import op_def_pb2, types_pb2

from tests.tools.isolation import isolated
from tests.tools.probe_release import every_op

ABORTS = re.compile(r"_FusedQuantized|_(Device)?(Arg|Retval)$")
"""TensorFlow aborts on a graph that has one of these internal ops as it is built here."""
OPS = {op.name: op for op in op_def_pb2.OpList.FromString(every_op()).op if not ABORTS.match(op.name)}
DTYPES = [number for number in types_pb2.DataType.values() if 0 < number < 100]
HANDLES = types_pb2.DT_RESOURCE, types_pb2.DT_VARIANT
MOST_COMBINATIONS = 64
GUESSES = list(itertools.product([1, 2], [4, 5, 1, 2, 3]))
"""A value for each integer attribute, and a length for each list, which an op's shape function may accept."""
NO_KERNEL = re.compile(
    r"No OpKernel was registered|Cannot assign a device|No registered '\w+' OpKernel|Detected unsupported op"
)


def dtype_choices(op):
    """Every combination of its dtypes; if there are many, each dtype of each attribute, and of all together."""
    allowed = {attr.name: list(attr.allowed_values.list.type) or DTYPES for attr in op.attr if "type" in attr.type}
    choices = list(itertools.islice(itertools.product(*allowed.values()), MOST_COMBINATIONS + 1))
    if len(choices) > MOST_COMBINATIONS:
        defaults = {attr.name: attr.default_value.type for attr in op.attr}
        usual = {name: defaults[name] or min(dtypes) for name, dtypes in allowed.items()}
        changes = [{name: dtype} for name in allowed for dtype in allowed[name]]
        changes += [{name: dtype for name in allowed if dtype in allowed[name]} for dtype in DTYPES]
        choices = [tuple({**usual, **change}.values()) for change in changes]
    return [tuple(zip(allowed, choice)) for choice in sorted(set(choices))]  # noqa: B905


def fill(value, attr, dtypes, number, length):
    kind = attr.type.replace("list(", "").rstrip(")")
    items = {
        "type": dtypes.get(attr.name),
        "int": max(number, attr.minimum if kind == attr.type else 0),
        "float": 1.0,
        "bool": False,
        "string": attr.allowed_values.list.s[0] if attr.allowed_values.list.s else b"x",
        "shape": {},
        "tensor": {"dtype": dtypes.get("dtype", types_pb2.DT_FLOAT)},
        "func": {"name": "nothing"},
    }
    field = {"int": "i", "float": "f", "bool": "b", "string": "s"}.get(kind, kind)
    count = max(attr.minimum, length if kind == "int" else 1)
    value.CopyFrom(
        tf.AttrValue(**{field: items[kind]} if kind == attr.type else {"list": {field: [items[kind]] * count}})
    )


def tensors(args, node):
    """The dtype of each, and whether it is a ref."""
    for arg in args:
        dtypes = (
            node.attr[arg.type_list_attr].list.type
            if arg.type_list_attr
            else [arg.type or node.attr[arg.type_attr].type]
        )
        for dtype in list(dtypes) * (node.attr[arg.number_attr].i if arg.number_attr else 1):
            yield dtype, arg.is_ref


def one_op_graph(op, dtypes, guess):
    graph = tf.GraphDef(versions={"producer": tf.GRAPH_DEF_VERSION})
    node = graph.node.add(name="op", op=op.name)
    for attr in op.attr:
        if "type" in attr.type or not attr.HasField("default_value"):
            fill(node.attr[attr.name], attr, dict(dtypes), *guess)
        else:
            node.attr[attr.name].CopyFrom(attr.default_value)
    for position, (dtype, is_ref) in enumerate(tensors(op.input_arg, node)):
        source = graph.node.add(name=f"x{position}", op="VariableV2" if is_ref else "Placeholder")
        source.attr["dtype"].type, source.attr["shape"].shape.unknown_rank = dtype, True
        node.input.append(source.name)
    if any("func" in attr.type for attr in op.attr):
        graph.library.function.add().signature.name = "nothing"
    return graph


def compiled(graph):
    """A graph whose `start` calls the op, on scalars, in a function that must be compiled."""
    node, *sources = graph.node
    outer = tf.GraphDef(versions=graph.versions, library=graph.library)
    function = outer.library.function.add(node_def=[node], signature={"name": "compiled"})
    call = outer.node.add(name="start", op="StatefulPartitionedCall", input=node.input)
    call.attr["f"].func.name, call.attr["_XlaMustCompile"].b = "compiled", True
    call.attr["_disable_call_shape_inference"].b = True
    call.attr["Tin"].list.SetInParent()
    call.attr["Tout"].list.SetInParent()
    for source in sources:
        dtype = source.attr["dtype"].type
        function.signature.input_arg.add(name=source.name, type=dtype)
        call.attr["Tin"].list.type.append(dtype)
        constant = outer.node.add(name=source.name, op="Const")
        constant.attr["dtype"].type = constant.attr["value"].tensor.dtype = dtype
    function.signature.control_output.append("op")
    function.control_ret["op"] = "op"
    for arg in OPS[node.op].output_arg[:1]:
        for dtype, _ in itertools.islice(tensors([arg], node), 1):
            function.signature.output_arg.add(name="y", type=dtype)
            function.ret["y"] = f"op:{arg.name}:0"
            call.attr["Tout"].list.type.append(dtype)
    return outer


def with_placeholders(graph):
    """In place of the constants, which a compiler of the whole graph would fold."""
    for node in graph.node[1:]:
        node.op = "Placeholder"
        del node.attr["value"]
    return graph


def imported(graph):
    with tf.Graph().as_default() as found:
        tf.import_graph_def(graph, name="")
    return found


def failure(graph):
    options = {"optimizer_options": {"opt_level": -1}, "rewrite_options": {"disable_meta_optimizer": True}}
    config = tf.ConfigProto(graph_options=options, device_count={"GPU": 0}, inter_op_parallelism_threads=-1)
    try:
        with tf.Session(graph=graph, config=config) as session:
            session.run("start")
    except tf.errors.OpError as error:
        return error.message
    return ""


def verdict(device, case):
    """A session places the whole graph, so it is enough to run a NoOp beside the op."""
    op = OPS[case[0]]
    for guess in GUESSES:
        graph = one_op_graph(op, case[1], guess)
        try:
            loaded = imported(graph)
            if device == "xla":
                loaded = imported(compiled(graph))
            else:
                with loaded.as_default():
                    tf.no_op("start")
        except (ValueError, TypeError, KeyError, tf.errors.OpError):
            continue
        reason = failure(loaded)
        graph = with_placeholders(compiled(graph)) if device == "xla" else graph
        if NO_KERNEL.search(reason):
            return graph.SerializeToString(), " ".join(reason.split())[:200]
        # XLA looks for kernels first, and then often refuses the scalars that it is given.
        return (graph.SerializeToString(), "") if device == "xla" or not reason else None
    return None


def can_be_called(case):
    """With constants as its inputs."""
    op = OPS[case[0]]
    dtypes = [arg.type for arg in (*op.input_arg, *op.output_arg)] + [dtype for _, dtype in case[1]]
    has_refs = any(arg.is_ref for arg in (*op.input_arg, *op.output_arg))
    return op.input_arg and not has_refs and not set(dtypes).intersection(HANDLES)


def main(device, count, path):
    logging.disable(logging.CRITICAL)
    cases = [(name, dtypes) for name, op in sorted(OPS.items()) for dtypes in dtype_choices(op)]
    cases = list(filter(can_be_called, cases)) if device == "xla" else cases
    cases = sorted(random.Random(0).sample(cases, min(count, len(cases)))) if count else cases
    found = [
        (" ".join([name, *(f"{key}={types_pb2.DataType.Name(dtype)[3:].lower()}" for key, dtype in dtypes)]), *answer)
        for (name, dtypes), answer in isolated(functools.partial(verdict, device), cases, seconds=10)
        if answer
    ]
    path.write_bytes(pickle.dumps((len(cases), found)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), pathlib.Path(sys.argv[3]))
