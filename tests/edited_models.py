"""Edits a SavedModel with `opt --saved-model`, and holds the result to the original in each of TensorFlow's loaders."""

import functools
import json
import zlib
from typing import NamedTuple

import numpy as np

import irdump
from tests.serving_loader import run_requests
from tests.support import run
from tests.whole_models import meta_graph_of

BATCH = 2


class Edit(NamedTuple):
    """`pins` and `shapes` are keys of inputs, which get the value or the shape of their `example`."""

    options: tuple = ()
    renames: tuple = ()
    pins: tuple = ()
    shapes: tuple = ()


def signatures_of(folder):
    return {key: one for key, one in sorted(meta_graph_of(folder).signature_def.items()) if not key.startswith("__")}


def _dims(info):
    return None if info.tensor_shape.unknown_rank else [dim.size for dim in info.tensor_shape.dim]


def _shape(info):
    import tensorflow as tf

    return tf.TensorShape(None if _dims(info) is None else [None if size < 0 else size for size in _dims(info)])


def example(info, seed):
    """Values differ from one input to the next, so that two that are swapped show."""
    import tensorflow as tf

    dtype = tf.as_dtype(info.dtype).base_dtype
    shape = [BATCH if size < 0 else size for size in _dims(info) or []]
    random = np.random.default_rng(zlib.crc32(seed.encode()))
    if dtype == tf.string:
        return np.full(shape, random.choice(["green", "red"]).encode(), object)
    values = random.integers(0, 8 if dtype.is_floating else 2, shape)
    return np.asarray(values / 4 if dtype.is_floating else values).astype(dtype.as_numpy_dtype)


@functools.cache
def examples(folder):
    """By signature and key. Inputs that share a key or a tensor have one value, since an edit takes them together."""
    seeds, found = {}, {}
    for name, signature in signatures_of(folder).items():
        if all(info.name for info in signature.inputs.values()):
            found[name] = {}
            for key, info in sorted(signature.inputs.items()):
                seeds[key] = seeds[info.name] = seeds.get(key) or seeds.get(info.name) or key
                found[name][key] = example(info, seeds[key])
    return found


def _tensors(info):
    if info.HasField("coo_sparse"):
        return [getattr(info.coo_sparse, f"{part}_tensor_name") for part in ("indices", "values", "dense_shape")]
    return [name for part in info.composite_tensor.components for name in _tensors(part)] or [info.name]


def _attempt(work, *arguments):
    try:
        return work(*arguments)
    except Exception as error:
        return RuntimeError(" ".join(f"{type(error).__name__}: {error}".split())[:300])


def _in_session(folder, requests):
    import tensorflow.compat.v1 as tf

    def answer(signature, feeds):
        fetches = {key: _tensors(info) for key, info in signature.outputs.items()}
        return session.run(fetches, {info.name: feeds[key] for key, info in signature.inputs.items()})

    signatures = signatures_of(folder)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.saved_model.load(session, meta_graph_of(folder).meta_info_def.tags, str(folder))
        return [_attempt(answer, signatures[name], feeds) for name, feeds in requests]


def _called(folder, requests):
    import tensorflow as tf

    def answer(name, feeds):
        function, inputs = model.signatures[name], signatures[name].inputs
        if meta_graph.HasField("object_graph_def"):
            for spec in function.structured_input_signature[1].values():
                if spec.name in inputs and spec.shape != _shape(inputs[spec.name]):
                    raise ValueError(f"Python has the shape {spec.shape} for {spec.name}")
        outputs = function(**{key: tf.constant(feeds[key]) for key in inputs})
        return {key: [part.numpy() for part in tf.nest.flatten(one, True)] for key, one in outputs.items()}

    meta_graph, signatures = meta_graph_of(folder), signatures_of(folder)
    model = tf.saved_model.load(str(folder), list(meta_graph.meta_info_def.tags))
    if extra := {name for name in model.signatures if not name.startswith("__")} - signatures.keys():
        raise ValueError(f"only Python has the signatures {extra}")
    return [_attempt(answer, name, feeds) for name, feeds in requests]


def _served(folder, requests):
    """It gives no values. Its session runs the same graph as Python's does."""
    import tensorflow as tf

    def request(signature, feeds):
        fetches = [name for info in signature.outputs.values() for name in _tensors(info)]
        dtypes = {key: tf.as_dtype(info.dtype).base_dtype.as_datatype_enum for key, info in signature.inputs.items()}
        return {info.name: (dtypes[key], feeds[key]) for key, info in signature.inputs.items()}, fetches

    signatures, tags = signatures_of(folder), meta_graph_of(folder).meta_info_def.tags
    listed = [request(signatures[name], feeds) for name, feeds in requests]
    if isinstance(failure := _attempt(run_requests, folder, tags, listed), Exception):
        run_requests(folder, tags, [])
    return [failure or {}] * len(requests)


LOADERS = {"session": _in_session, "tf.saved_model.load": _called, "C++": _served}


@functools.cache
def _original(folder, loader, names, _repeat=0):
    return _attempt(LOADERS[loader], folder, [(name, examples(folder)[name]) for name in names])


def loaders_that_run(folder):
    """Those in which some signature of the original runs, so that there is something to compare."""
    answers = {loader: _original(folder, loader, tuple(examples(folder))) for loader in LOADERS}
    return [loader for loader, each in answers.items() if isinstance(each, list) and dict in map(type, each)]


def _agree(wanted, got):
    def close(one, other):
        one, other = np.asarray(one), np.asarray(other)
        if one.shape != other.shape or one.dtype.kind != "f":
            return np.array_equal(one, other)
        return np.allclose(one, other, rtol=1e-4, atol=1e-5, equal_nan=True)

    pairs = (pair for key in wanted for pair in zip(wanted[key], got[key], strict=True))
    return isinstance(got, dict) and wanted.keys() == got.keys() and all(close(*pair) for pair in pairs)


def _text(array):
    is_plain_string = array.dtype == object and not array.ndim
    return array.item().decode() if is_plain_string else json.dumps(array.tolist(), default=bytes.decode)


def arguments(folder, edit):
    values = {key: value for feeds in examples(folder).values() for key, value in feeds.items()}
    return [
        *edit.options,
        *(f"--rename={old}={new}" for old, new in edit.renames),
        *(f"--pin={key}={_text(values[key])}" for key in edit.pins),
        *(f"--input-shape={key}={','.join(map(str, values[key].shape))}" for key in edit.shapes),
    ]


def apply(folder, edit, target):
    return run("opt", folder, *arguments(folder, edit), "--saved-model", "-o", target)


def faults(folder, edit, target):
    """In words, each way in which the model at `target` is not the original with that edit."""
    new, signatures = dict(edit.renames), signatures_of(target)
    names = tuple(name for name in examples(folder) if new.get(name, name) in signatures)
    may_prune = "--signature" in edit.options or "--fetch" in edit.options
    for name in signatures_of(folder):
        is_asked = new.get(name, name) in edit.options or not may_prune
        if is_asked and new.get(name, name) not in signatures:
            yield f"the signature {name} has gone"
    requests = []
    for name in names:
        feeds, inputs = examples(folder)[name], signatures[new.get(name, name)].inputs
        requests.append((new.get(name, name), {new.get(key, key): value for key, value in feeds.items()}))
        if not set(inputs) <= {new.get(key, key) for key in feeds.keys() - set(edit.pins)}:
            yield f"{name} has the inputs {sorted(inputs)}"
        for key in feeds.keys() & edit.shapes:
            if new.get(key, key) in inputs and -1 in (_dims(inputs[new.get(key, key)]) or ()):
                yield f"the input {key} of {name} has not got its shape"
    for loader, answers in LOADERS.items():
        if isinstance(original := _original(folder, loader, names), Exception):
            continue
        if isinstance(edited := _attempt(answers, target, requests), Exception):
            yield f"{loader} does not load it: {edited}"
            continue
        for position, (name, wanted, got) in enumerate(zip(names, original, edited, strict=True)):
            if isinstance(wanted, Exception):
                continue
            if isinstance(got, Exception):
                yield f"{loader} does not run {name}: {got}"
            elif not _agree({new.get(key, key): value for key, value in wanted.items()}, got):
                is_random = not _agree(wanted, _original(folder, loader, names, 1)[position])
                yield from [] if is_random else [f"{loader} computes something else for {name}"]
    known = {fault.code for fault in irdump.verify(irdump.load(folder))}
    for fault in irdump.verify(irdump.load(target)):
        if fault.is_error and fault.code not in known:
            yield f"verify: {fault}"
