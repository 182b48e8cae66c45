"""Ask the TensorFlow of this Python what it can run: `probe_release.py FOLDER`. It runs on Python 3.7 too.

Writes `ops.pb`, an OpList; `kernels.pb`, a KernelList; and `facts.json`, with what experiments show.
"""

import json
import pathlib
import sys

import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework import types_pb2
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import kernels

v1 = tf.compat.v1

ONE = """name: "x" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape {} float_val: 1 } } }"""
NEGATION = 'name: "y" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } }'
UNKNOWN = 'attr { key: "unknown" value { b: true } }'
XLA_MODULE = """name: "y" op: "XlaCallModule" input: "x"
    attr { key: "module" value { s: "" } } attr { key: "dim_args_spec" value { list {} } }
    attr { key: "Tin" value { list { type: DT_FLOAT } } } attr { key: "Tout" value { list { type: DT_FLOAT } } }
    attr { key: "Sout" value { list { shape {} } } } attr { key: "platforms" value { list { s: "CPU" } } }"""


def every_op():
    try:
        from tensorflow.python.client import pywrap_tf_session as c_api
    except ImportError:
        from tensorflow.python import pywrap_tensorflow as c_api
    return c_api.TF_GetBuffer(c_api.TF_GetAllOpList())


def failure(node):
    """Why a graph of `x` and this `y` does not run, or ""."""
    text = f"node {{ {ONE} }} node {{ {node} }} versions {{ producer: {tf.version.GRAPH_DEF_VERSION} }}"
    with v1.Session(graph=tf.Graph()) as session:
        try:
            tf.import_graph_def(text_format.Parse(text, v1.GraphDef()), name="")
            session.run("y:0")
        except (ValueError, tf.errors.OpError) as error:
            return str(error)
    return ""


def register_xla_kernels():
    """They are registered by the first compilation."""
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, [])
        session.run(tf.xla.experimental.compile(lambda: -x), {x: 1})


def xla_module_versions():
    """The first and the last, or None if any will do. The version is checked before the module, which is empty."""
    failures = {n: failure(f'{XLA_MODULE} attr {{ key: "version" value {{ i: {n} }} }}') for n in range(1, 30)}
    taken = [n for n, said in failures.items() if f"with version {n} is not supported" not in said]
    return [min(taken), max(taken)] if len(taken) < len(failures) else None


def message_fields():
    """Of all that a SavedModel can hold, each as `NodeDef.name`."""
    messages = [saved_model_pb2.SavedModel.DESCRIPTOR]
    for message in messages:
        messages.extend({field.message_type for field in message.fields if field.message_type} - set(messages))
    return sorted({f"{message.name}.{field.name}" for message in messages for field in message.fields})


def main(folder):
    register_xla_kernels()
    assert not failure(NEGATION)
    facts = {
        "wheel": tf.__version__,
        "graph_def_version": tf.version.GRAPH_DEF_VERSION,
        "refuses_unknown_attributes": bool(failure(f"{NEGATION} {UNKNOWN}")),
        "xla_module_versions": xla_module_versions(),
        "last_dtype": max(number for number in types_pb2.DataType.values() if number < 100),
        "fields": message_fields(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ops.pb").write_bytes(every_op())
    (folder / "kernels.pb").write_bytes(kernels.get_all_registered_kernels().SerializeToString())
    (folder / "facts.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
