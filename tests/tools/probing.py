"""Asks one op's shape function whether it takes given inputs, under many settings of its attributes."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.python.client import pywrap_tf_session as c_api

from irdump.ir.types import DTYPES
from irdump.protos.attributes import encode_node_entry
from irdump.tfg.registry import GRAPH_DEF_VERSION, builtin_signature
from tests.analysis.shapes.cases import Case, attribute_of

SAMPLES = {
    "int": [-1, 0, 1, 2, 3, 4],
    "bool": [True, False],
    "string": ["", "NHWC", "NCHW", "ab->ab", "ab,bc->ac", "a,a->", "{}"],
    "type": ["float", "int8", "int64", "complex64", "variant"],
    "shape": ["*", "s", "2", "2x3", "2x3x4"],
    "list(shape)": [[], ["s"], ["2"], ["2x3"], ["2", "2"]],
    "list(int)": [[1] * length for length in range(6)],
    "list(type)": [[], ["float"], ["float"] * 2, ["float"] * 3],
    "list(string)": [[], ["a"], ["ROW_SPLITS"], ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]],
}
_NUMBERS = {dtype: number for number, dtype in DTYPES.items()}
_NAMES = map("n{}".format, itertools.count())


class Constant(NamedTuple):
    """An input that holds integers. Any other input is given by its shape."""

    shape: tuple[int, ...]
    elements: tuple[int, ...]


@functools.cache
def _graph(producer):
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": producer}))
    return graph


@functools.cache
def _source(producer, dtype, is_ref, given):
    dtype = tf.as_dtype(_NUMBERS[dtype])
    with _graph(producer).as_default():
        if isinstance(given, Constant):
            tensor = tf.constant(np.reshape(given.elements, given.shape), dtype)
        elif is_ref:
            tensor = tf.raw_ops.VariableV2(shape=given, dtype=dtype)
        else:
            # In an old graph, a Placeholder cannot be a scalar.
            tensor = tf.raw_ops.EnsureShape(input=tf.compat.v1.placeholder(dtype), shape=given)
    return tensor._as_tf_output()


class Setting:
    """A node without its inputs. `varied` is the attribute in which it differs from the op's first setting."""

    def __init__(self, signature, attributes, varied=None, producer=GRAPH_DEF_VERSION):
        self.signature, self.attributes, self.varied, self._producer = signature, attributes, varied, producer
        self.dtypes = [arg.dtypes(attributes) for arg in signature.inputs]
        entry = tf.compat.v1.NodeDef.AttrEntry
        self._encoded = {
            name: entry.FromString(encode_node_entry(name, value)).value.SerializeToString()
            for name, value in attributes.items()
        }

    def takes(self, given, item=0):
        """`given` has some of the op's inputs, by number, and the others are unknown. Of a list it is the `item`."""
        inputs = [
            [
                _source(self._producer, dtype, arg.is_ref, given.get(number) if place == item % len(dtypes) else None)
                for place, dtype in enumerate(dtypes)
            ]
            for number, (arg, dtypes) in enumerate(zip(self.signature.inputs, self.dtypes, strict=True))
        ]
        with _graph(self._producer)._c_graph.get() as graph:
            node = c_api.TF_NewOperation(graph, self.signature.name, f"probe/{next(_NAMES)}")
        for arg, sources in zip(self.signature.inputs, inputs, strict=True):
            if arg.number_attr or arg.type_list_attr:
                c_api.TF_AddInputList(node, sources)
            else:
                c_api.TF_AddInput(node, *sources)
        for name, value in self._encoded.items():
            c_api.TF_SetAttrValueProto(node, name, value)
        try:
            c_api.TF_FinishOperation(node)
        except tf.errors.OpError:
            return False
        return True


def _values(attr):
    if attr.type == "string" and attr.allowed:
        return attr.allowed
    values = [attribute_of(attr.type, sample) for sample in SAMPLES.get(attr.type, ())]
    return [value for value in values if attr.type != "type" or not attr.allowed or value in attr.allowed]


def _loading(signature, attributes, varied=None, producer=GRAPH_DEF_VERSION):
    try:
        setting = Setting(signature, attributes, varied, producer)
    except ValueError:  # A negative count.
        return None
    return setting if setting.takes({}) else None


def _guesses(signature):
    lists = sum(bool(arg.number_attr or arg.type_list_attr) for arg in signature.inputs)
    required = [attr for attr in signature.attributes.values() if attr.default is None]
    for extra in lists, 0:
        guess = Case(signature.name, ("=1",) * (len(signature.inputs) + extra), ()).attributes(signature)
        yield guess
        for kind, samples in SAMPLES.items():
            for sample in samples:
                yield guess | {attr.name: attribute_of(kind, sample) for attr in required if attr.type == kind}
        yield from (guess | {attr.name: value} for attr in signature.attributes.values() for value in _values(attr))


def settings_of(op_type):
    """The settings with which the op takes unknown inputs: a first one, and those that differ from it in one thing."""
    signature = builtin_signature(op_type)
    tried = (
        _loading(signature, guess, producer=0 if signature.removed_in else GRAPH_DEF_VERSION)
        for guess in _guesses(signature)
    )
    if not (first := next(filter(None, tried), None)):
        return []
    others = [
        _loading(signature, first.attributes | {attr.name: value}, attr, first._producer)
        for attr in signature.attributes.values()
        for value in _values(attr)
        if value != first.attributes[attr.name]
    ]
    return [first, *filter(None, [*others, _loading(signature, first.attributes, producer=0)])]
