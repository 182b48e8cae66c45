"""Ordinary inputs that are hard on a text reader: long strings, a comment, tabs, and many small functions."""

import pathlib
import random

import tensorflow as tf

FLOAT, STRING = tf.float32.as_datatype_enum, tf.string.as_datatype_enum


def _one_constant(dtype):
    graph = tf.compat.v1.GraphDef()
    node = graph.node.add(name="value", op="Const")
    node.attr["dtype"].type = node.attr["value"].tensor.dtype = dtype
    node.attr["value"].tensor.tensor_shape.SetInParent()
    return graph, node.attr["value"].tensor


def weights_and_comment(out):
    graph, tensor = _one_constant(FLOAT)
    tensor.tensor_shape.dim.add(size=4_000_000)
    tensor.tensor_content = random.Random(0).randbytes(16_000_000)
    out.write_text(str(graph).replace('op: "Const"', 'op: "Const"  # The weights.'))


def binary_string(out):
    """As a tokenizer's model is stored."""
    graph, tensor = _one_constant(STRING)
    tensor.string_val.append(random.Random(0).randbytes(16_000_000))
    out.write_bytes(graph.SerializeToString())


def many_functions(out):
    graph = tf.compat.v1.GraphDef()
    graph.node.add(name="call_0", op="Placeholder").attr["dtype"].type = FLOAT
    for number in range(1, 5001):
        function = graph.library.function.add(ret={"y": "negated:y:0"})
        function.signature.name = f"step_{number}"
        function.signature.input_arg.add(name="x", type=FLOAT)
        function.signature.output_arg.add(name="y", type=FLOAT)
        function.node_def.add(name="negated", op="Neg", input=["x"]).attr["T"].type = FLOAT
        graph.node.add(name=f"call_{number}", op=function.signature.name, input=[f"call_{number - 1}"])
    out.write_bytes(graph.SerializeToString())


def indented_with_tabs(source, out):
    out.write_bytes(pathlib.Path(source).read_bytes().replace(b"\n    ", b"\n\t\t"))
