"""Rewrite irdump/protos/data from the installed TensorFlow: `tox -e regenerate-data`.

irdump/protos/messages.py says what each schema is for.
"""

import pathlib
import subprocess
import sys

import tensorflow as tf
from google.protobuf import descriptor_pb2
from tensorflow.core.framework import op_def_pb2
from tensorflow.core.protobuf import (
    control_flow_pb2,
    queue_runner_pb2,
    saved_model_pb2,
    tensor_bundle_pb2,
)
from tensorflow.python.client import pywrap_tf_session

DATA = pathlib.Path(__file__).resolve().parents[2] / "irdump/protos/data"
Field = descriptor_pb2.FieldDescriptorProto

# Run in a process that has not imported TensorFlow's Python package, which registers more ops.
LIST_LIBRARY_OPS = """
import ctypes, sys
ctypes.CDLL(sys.argv[1] + "/libtensorflow_framework.so.2", ctypes.RTLD_GLOBAL)
library = ctypes.CDLL(sys.argv[1] + "/libtensorflow_cc.so.2")
class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("length", ctypes.c_size_t)]
library.TF_GetAllOpList.restype = ctypes.POINTER(Buffer)
ops = library.TF_GetAllOpList().contents
sys.stdout.buffer.write(ctypes.string_at(ops.data, ops.length))
"""


def schema(*others):
    """saved_model.proto, any others, and all that they import, each file after its imports."""
    files = {}

    def add(file):
        for imported in file.dependencies:
            add(imported)
        files.setdefault(file.name, descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb))

    for module in saved_model_pb2, *others:
        add(module.DESCRIPTOR)
    for file in files.values():
        file.ClearField("options")
    return descriptor_pb2.FileDescriptorSet(file=files.values())


def messages(files):
    found = [message for file in files.file for message in file.message_type]
    for message in found:
        found.extend(message.nested_type)
    return found


def retype(field, new_type):
    field.type = new_type
    field.ClearField("type_name")


def raw_schema():
    opaque = {("NodeDef", "attr"), ("NodeDef", "experimental_debug_info"), ("NodeDef", "experimental_type")}
    opaque |= {("GraphDef", "debug_info"), ("MetaGraphDef", "object_graph_def"), ("MetaInfoDef", "stripped_op_list")}
    opaque |= {("GraphDef", "node"), ("FunctionDef", "node_def")}
    files = as_raw(schema(), opaque)
    add_views(files)
    return files


def add_views(files):
    """Add the messages that are irdump's own ways of reading NodeDefs and OpLists."""
    views = files.file.add(name="irdump/views.proto", package="tensorflow", syntax="proto3")
    columns = views.message_type.add(name="NodeColumns")
    for field in next(message for message in messages(files) if message.name == "NodeDef").field:
        columns.field.add(name=field.name, number=field.number, type=field.type, label=Field.LABEL_REPEATED)
    named = views.message_type.add(name="NamedOp")
    named.field.add(name="name", number=1, type=Field.TYPE_STRING, label=Field.LABEL_OPTIONAL)
    listed = views.message_type.add(name="NamedOpList")
    listed.field.add(
        name="op", number=1, type=Field.TYPE_MESSAGE, type_name=".tensorflow.NamedOp", label=Field.LABEL_REPEATED
    )


def model_schema():
    return as_raw(schema(control_flow_pb2, queue_runner_pb2, tensor_bundle_pb2), {("MetaGraphDef", "graph_def")})


def as_raw(files, opaque):
    for message in messages(files):
        message.options.ClearField("map_entry")
        for field in message.field:
            if (message.name, field.name) in opaque:
                retype(field, Field.TYPE_BYTES)
                if field.name == "experimental_type":  # Present and empty is not the same as absent.
                    field.label = Field.LABEL_REPEATED
            elif field.type in (Field.TYPE_FLOAT, Field.TYPE_DOUBLE):
                retype(field, Field.TYPE_FIXED32 if field.type == Field.TYPE_FLOAT else Field.TYPE_FIXED64)
    return files


def merged_schema():
    files = schema()
    for message in messages(files):
        message.options.ClearField("map_entry")
        message.ClearField("oneof_decl")
        for field in message.field:
            field.ClearField("oneof_index")
            field.ClearField("proto3_optional")
            if field.type in (Field.TYPE_MESSAGE, Field.TYPE_STRING, Field.TYPE_BYTES):
                field.label = Field.LABEL_OPTIONAL
    return files


def without_descriptions(ops):
    ops = op_def_pb2.OpList(op=sorted(ops, key=lambda op: op.name))
    for op in ops.op:
        op.ClearField("summary")
        for part in (op, *op.input_arg, *op.output_arg, *op.attr):
            part.ClearField("description")
    return ops


def main():
    every_op = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())).op
    command = [sys.executable, "-c", LIST_LIBRARY_OPS, tf.sysconfig.get_lib()]
    listed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    in_library = {op.name for op in op_def_pb2.OpList.FromString(listed).op}
    contents = {
        "schema": schema(),
        "raw_schema": raw_schema(),
        "model_schema": model_schema(),
        "merged_schema": merged_schema(),
        "ops": without_descriptions(op for op in every_op if op.name in in_library),
        "python_ops": without_descriptions(op for op in every_op if op.name not in in_library),
    }
    for name, message in contents.items():
        (DATA / f"{name}.binpb").write_bytes(message.SerializeToString(deterministic=True))
    print(f"TensorFlow {tf.__version__}, GraphDef version {tf.version.GRAPH_DEF_VERSION}:", len(every_op), "ops")


if __name__ == "__main__":
    main()
