"""One-node graphs, written in a line: `Conv2D 1x8x8x3 3x3x3x4 strides=[1,2,2,1] padding='SAME'`.

An input is a shape (`2x?`, `s` for a scalar, `*` for an unknown rank), a constant (`=[1,2]`), or a constant that is
stacked from parts of which some are unknown (`=[1,None]`). A resource input is a variable of that shape. Types and
required attributes that the line leaves out are chosen to fit.
"""

import ast
from typing import NamedTuple

import numpy as np

from irdump.ir import DType, Float, FuncRef, Graph, Module, Operation, Shape, Tensor, Value, Versions, dtype_named
from irdump.ir.types import BOOL, FLOAT32, INT32, INT64, RESOURCE
from irdump.tfg.registry import GRAPH_DEF_VERSION, builtin_signature

REQUIRED = {
    "int": 2,
    "float": 1.0,
    "bool": False,
    "string": "a",
    "shape": "2x3",
    "func": "f",
    "list(shape)": ["2x3"],
    "list(type)": ["float"],
    "list(int)": [1, 2, 2, 1],
    "list(float)": [1.0, 1.0, 1.0, 1.0],
}


def parse_shape(text):
    if text in ("*", "s"):
        return None if text == "*" else ()
    return tuple(None if size == "?" else int(size) for size in text.split("x"))


def shape_word(shape):
    if shape is None:
        return "*"
    return "x".join("?" if size is None else str(size) for size in shape) or "s"


def attribute_of(kind, value):
    if kind.startswith("list("):
        return tuple(attribute_of(kind[5:-1], item) for item in value)
    make = {"shape": lambda text: Shape(parse_shape(text)), "type": dtype_named, "float": Float.of, "func": FuncRef}
    return make[kind](value) if kind in make else value


def natural_dtype(word):
    if "True" in word or "False" in word:
        return BOOL
    return INT32 if word[0] == "=" and "." not in word else FLOAT32


class Case(NamedTuple):
    op_type: str
    inputs: tuple[str, ...]
    settings: tuple[str, ...]

    @classmethod
    def parse(cls, line):
        op_type, *words = line.split()
        settings = tuple(word for word in words if "=" in word[1:])
        return cls(op_type, tuple(word for word in words if word not in settings), settings)

    def __str__(self):
        return " ".join([self.op_type, *self.inputs, *self.settings])

    @property
    def is_concrete(self):
        return not any(mark in word for word in self.inputs for mark in ("?", "*", "None"))

    def attributes(self, signature):
        declared = signature.attributes
        pairs = (setting.split("=", 1) for setting in self.settings)
        attributes = {name: attribute_of(declared[name].type, ast.literal_eval(text)) for name, text in pairs}
        lists = [arg for arg in signature.inputs if arg.number_attr or arg.type_list_attr]
        open_lists = [arg for arg in lists if (arg.number_attr or arg.type_list_attr) not in attributes]
        spare = len(self.inputs) - sum(arg.length(attributes) for arg in signature.inputs if arg not in open_lists)
        for arg in open_lists:
            count = spare // len(open_lists)
            attributes[arg.number_attr or arg.type_list_attr] = count if arg.number_attr else (FLOAT32,) * count
        words = dict(
            zip(
                [arg.type_attr for arg in signature.inputs for _ in range(arg.length(attributes))][::-1],
                self.inputs[::-1],
                strict=True,
            )
        )
        for name, attr in declared.items():
            if name in attributes:
                continue
            if attr.type == "type" and (attr.default is None or words.get(name, "*")[0] == "="):
                choices = [natural_dtype(words.get(name, "*")), FLOAT32, INT32, INT64, *(attr.allowed or ())]
                attributes[name] = next(dtype for dtype in choices if not attr.allowed or dtype in attr.allowed)
            elif attr.default is not None:
                attributes[name] = attr.default
            else:
                attributes[name] = (
                    attr.allowed[0]
                    if attr.allowed and attr.type == "string"
                    else attribute_of(attr.type, REQUIRED.get(attr.type, []))
                )
        return attributes

    def module(self):
        """The node under test comes last, and is named `it`."""
        signature = builtin_signature(self.op_type)
        attributes = self.attributes(signature)
        graph = Graph(versions=Versions(GRAPH_DEF_VERSION))

        def add(op_type, result, inputs=(), **attributes):
            op = Operation(op_type, f"n{len(graph.operations)}", inputs, (), (result.tensor,), attributes)
            graph.operations.append(op)
            return Value(op)

        def constant(value, dtype):
            if value is None:
                return add("Placeholder", dtype, dtype=dtype, shape=Shape(()))
            if isinstance(value, list) and None in value:
                return add("Pack", dtype, [constant(item, dtype) for item in value], T=dtype, N=len(value), axis=0)
            array = np.array(value)
            return add("Const", dtype, dtype=dtype, value=Tensor.of_values(dtype, array.shape, array.ravel().tolist()))

        def source(word: str, dtype: DType, is_ref):
            if word[0] == "=":
                return constant(ast.literal_eval(word[1:]), dtype)
            shape = Shape(parse_shape(word))
            if dtype is RESOURCE:
                return add("VarHandleOp", dtype, dtype=FLOAT32, shape=shape)
            return add("VariableV2" if is_ref else "Placeholder", dtype, dtype=dtype, shape=shape)

        kinds = [(dtype, arg.is_ref) for arg in signature.inputs for dtype in arg.dtypes(attributes)]
        inputs = [source(word, *kind) for word, kind in zip(self.inputs, kinds, strict=True)]
        types = tuple(dtype.tensor for dtype in signature.output_dtypes(attributes))
        graph.operations.append(Operation(self.op_type, "it", inputs, (), types, attributes))
        return Module(graph)
