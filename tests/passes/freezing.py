"""Runs a model and the graph that is frozen from it in real TensorFlow, and compares them."""

import os
from typing import NamedTuple

import numpy as np

import irdump
from irdump.analysis.calls import nodes_running
from irdump.analysis.interface import likely_outputs
from irdump.analysis.uses import needed_by
from irdump.graphdef.exporter import export_bytes
from irdump.ir.dims import known_dims
from irdump.passes import Endpoints, PassManager
from irdump.tfg.dialect import PLACEHOLDER_OPS
from irdump.tfg.host_effects import HOST_EFFECTS
from irdump.tfg.names import parse_input, tensor_name

_HARMLESS = {"PrintV2", "XlaCallModule"}
"""As these models use them."""


class Request(NamedTuple):
    """`signature` is "" for a model that has none."""

    signature: str
    feeds: dict
    fetches: list


def _serialized_example(module):
    """With a value for each dense feature that the model parses, or None if it parses none."""
    import tensorflow as tf

    parsers = [op for body in module.bodies() for op in body if op.op_type in ("ParseExample", "ParseExampleV2")]
    example = tf.train.Example()
    for op in parsers:
        types, shapes = op.attributes.get("Tdense", ()), op.attributes.get("dense_shapes", ())
        sources = (
            op.inputs[3:4] if op.op_type.endswith("V2") else op.inputs[2 + op.attributes["Nsparse"] :][: len(types)]
        )
        keys = [
            key for value in sources if value.op.op_type == "Const" for key in value.op.attributes["value"].values()
        ]
        for key, dtype, shape in zip(keys, types, shapes, strict=False):
            field = getattr(example.features.feature[key], f"{dtype.name.replace('string', 'bytes')}_list")
            field.value[:] = [b"a" if dtype.name == "string" else 1] * abs(int(np.prod(shape.dims)))
    return example.SerializeToString() if parsers else None


def _example(dtype, dims, serialized, turn):
    import tensorflow as tf

    dtype = tf.as_dtype(dtype.number)
    shape = [2 if size is None else size for size in known_dims(dims) or ()]
    steps = np.arange(np.prod(shape, dtype=int)).reshape(shape) + turn
    if dtype == tf.string and turn and serialized is not None:
        return np.full([2] if dims is None else shape, serialized, object)
    if dtype == tf.string:
        return np.array([b"", b"green", b"a", b"b"], object)[steps % 4 * turn]
    return np.asarray(steps % 7 / 4 - 0.5 if dtype.is_floating else steps % 2).astype(dtype.as_numpy_dtype)


def _reaches_outside(op_type):
    return op_type not in _HARMLESS and any(one.kind not in ("read", "list") for one in HOST_EFFECTS.get(op_type, ()))


def requests(module):
    """One for each signature, or else for each of a few likely outputs. None writes a file or uses the network."""
    nodes = {op.name: op for op in module.graph}
    serialized = _serialized_example(module)
    found = [
        Request(
            key,
            {end.tensor: (end.type.dtype, end.type.shape, serialized) for end in signature.inputs.values()},
            [end.tensor for _, end in sorted(signature.outputs.items())],
        )
        for key, signature in (module.model.callable_signatures if module.model else {}).items()
    ]
    for value in [] if found else list(likely_outputs(module, module.graph).values())[:4]:
        inputs = [op for op in needed_by([value.op]) if op.op_type in PLACEHOLDER_OPS]
        shapes = {op: getattr(op.attributes.get("shape"), "dims", ()) for op in inputs}
        feeds = {f"{op.name}:0": (op.results[0].dtype, shapes[op], serialized) for op in inputs}
        found.append(Request("", feeds, [f"{value.op.name}:{value.port}"]))
    outside = nodes_running(module, module.graph, _reaches_outside)
    init = [module.model.init_op] if module.model else []
    for request in found:
        roots = (nodes.get(parse_input(name).node) for name in (*request.fetches, *init))
        if request.fetches and outside.isdisjoint(needed_by(filter(None, roots))):
            yield request


def _session():
    import tensorflow.compat.v1 as tf

    return tf.Session(
        graph=tf.Graph(), config=tf.ConfigProto(allow_soft_placement=True, operation_timeout_in_ms=20_000)
    )


def _turns(run, request):
    """The outputs for two inputs, one after the other, so that state shows. An input that is refused gives None."""
    import tensorflow as tf

    results, failure = [], None
    for turn in range(2):
        try:
            results.append(run({name: _example(*spec, turn) for name, spec in request.feeds.items()}))
        except tf.errors.InvalidArgumentError as error:
            results, failure = [*results, None], error
    if results == [None, None]:
        raise failure
    return results


def in_session(module, request):
    import tensorflow.compat.v1 as tf

    origin = module.origin
    with _session() as session:
        if origin.is_whole_saved_model:
            tf.saved_model.load(session, module.model.tags, os.path.dirname(origin.file))
        elif module.model:
            if saver := tf.train.import_meta_graph(origin.file, clear_devices=True):
                saver.restore(session, origin.checkpoint)
            session.run([tf.local_variables_initializer(), tf.tables_initializer()])
        else:
            with open(origin.file, "rb") as file:
                tf.import_graph_def(tf.GraphDef.FromString(file.read()), name="")
        return _turns(lambda feeds: session.run(request.fetches, feeds), request)


def _in_python(module, request, convert=lambda function: function):
    import tensorflow as tf

    model = tf.saved_model.load(os.path.dirname(module.origin.file), list(module.model.tags))
    function = convert(model.signatures[request.signature])
    inputs = module.signatures[request.signature].inputs

    def run(feeds):
        outputs = function(**{key: tf.constant(feeds[end.tensor]) for key, end in inputs.items()})
        return [outputs[key].numpy() for key in sorted(outputs)]

    return _turns(run, request)


def expected_outputs(module, request):
    """From a session, as in Serving, or else from `tf.saved_model.load`. Raises what TensorFlow does."""
    try:
        return in_session(module, request)
    except Exception:
        if not (request.signature and module.origin.is_whole_saved_model):
            raise
    return _in_python(module, request)


def frozen(module, request):
    endpoints = Endpoints(list(request.feeds), request.fetches)
    return PassManager(["freeze"]).run(module, endpoints).module


def frozen_outputs(module, request):
    """Of a frozen module, with nothing loaded but its GraphDef and what it says that it needs."""
    import tensorflow.compat.v1 as tf

    model = module.model
    nodes = {op.name: op for op in module.graph}
    paths = {one.tensor: os.path.join(module.origin.assets, one.filename) for one in (model.assets if model else ())}
    running = {op.name for op in needed_by(nodes[parse_input(name).node] for name in request.fetches)}
    always = {name: path for name, path in paths.items() if parse_input(name).node in running}
    with _session() as session:
        tf.import_graph_def(tf.GraphDef.FromString(export_bytes(module)), name="")
        if model and model.init_op:
            session.run(model.init_op, paths)
        return _turns(lambda feeds: session.run(request.fetches, feeds | always), request)


def converted_outputs(module, request):
    """Of the graph that TensorFlow's own converter makes, in a session of its own."""
    import tensorflow.compat.v1 as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    feeds = sorted(request.feeds)
    if request.signature and module.origin.is_whole_saved_model:
        model = tf.saved_model.load_v2(os.path.dirname(module.origin.file), list(module.model.tags))
        function = convert_variables_to_constants_v2(model.signatures[request.signature])
        graph_def = function.graph.as_graph_def()
        ends = module.signatures[request.signature].inputs
        inputs = {ends[key].tensor: tensor.name for key, tensor in zip(sorted(ends), function.inputs, strict=False)}
        fetches = [tensor.name for tensor in function.outputs]
    else:  # The same converter, from a session.
        with _session() as session:
            if saver := tf.train.import_meta_graph(module.origin.file, clear_devices=True):
                saver.restore(session, module.origin.checkpoint)
            session.run(tf.local_variables_initializer())
            kept = [parse_input(name).node for name in (*request.fetches, *feeds)]
            graph_def = tf.graph_util.convert_variables_to_constants(session, session.graph_def, kept)
        inputs, fetches = dict(zip(feeds, feeds, strict=True)), request.fetches
    with _session() as session:
        tf.import_graph_def(graph_def, name="")
        return _turns(lambda given: session.run(fetches, {inputs[name]: given[name] for name in given}), request)


def agree(first, second):
    """Floats may differ by rounding, since TensorFlow folds constants into the ops that use them."""
    if isinstance(first, list) or first is None or second is None:
        return type(first) is type(second) and (first is None or all(map(agree, first, second)))
    first, second = np.asarray(first), np.asarray(second)
    if (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    if first.dtype.kind in "fc":
        return np.allclose(first, second, rtol=1e-4, atol=1e-5, equal_nan=True)
    return first.tolist() == second.tolist()


def outcome(module, request):
    """A verdict, in capitals for a fault of ours, and what there is to say about it."""
    try:
        expected = expected_outputs(module, request)
    except Exception as error:
        expected, why = None, _brief(error)
    try:
        result = frozen(module, request)
    except irdump.IrdumpError as refusal:
        if expected is None:
            return "not run by TensorFlow, and refused", _brief(refusal)
        try:
            is_convertible = agree(expected, converted_outputs(module, request))
        except Exception:
            is_convertible = False
        return "REFUSED, BUT CONVERTIBLE" if is_convertible else "refused by both", _brief(refusal)
    if expected is None:
        return "not run by TensorFlow", why
    if left := [
        op for body in result.bodies() for op in body if op.op_type in ("VarHandleOp", "VariableV2", "Variable")
    ]:
        return "NOT FROZEN", tensor_name(left[0].results[0])
    try:
        actual = frozen_outputs(result, request)
    except Exception as error:
        return "FAILS", _brief(error)
    if agree(expected, actual):
        return "same", ""
    if not agree(expected, expected_outputs(module, request)):
        return "runs, and is random", ""
    if request.signature and agree(_in_python(module, request), actual):
        return "same as tf.saved_model.load, where the loaders differ", ""
    return "DIFFERS", f"{expected} and {actual}"[:300]


def _brief(error):
    return " ".join(str(error).split())[:300]
