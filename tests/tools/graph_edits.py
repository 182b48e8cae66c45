"""One random edit of a GraphDef, of the kinds that a rewrite or a hand makes. Needs TensorFlow."""

import collections
import functools

import numpy as np
import tensorflow as tf

from irdump.ir import Module
from irdump.tfg.registry import Registry, builtin_signature

DTYPES = [dtype.as_datatype_enum for dtype in (tf.float32, tf.float64, tf.int32, tf.int64, tf.bool, tf.string, tf.int8)]
_LIMIT = 2**31
_LARGEST = 100_000
"""The most elements of a constant that is rewritten."""


class NoSuchEditError(Exception):
    """The node has nothing that this kind of edit changes."""


class Site:
    """A node of the graph or of a function, and the random choices of its edit."""

    def __init__(self, nodes, node, pick):
        self.nodes, self.node, self.pick = nodes, node, pick
        self.data = [place for place, name in enumerate(node.input) if not name.startswith("^")]

    def choose(self, options):
        if not (options := list(options)):
            raise NoSuchEditError
        return self.pick.choice(options)

    def attribute(self, accepts):
        """A name and a value."""
        return self.choose((key, self.node.attr[key]) for key in sorted(self.node.attr) if accepts(self.node.attr[key]))

    def source(self, place):
        name = self.node.input[place].split(":")[0]
        return next((node for node in self.nodes if node.name == name), None)

    def any_tensor(self):
        return self.choose(name for node in self.nodes for name in node.input if not name.startswith("^"))

    def other_integer(self, value, least=-_LIMIT):
        options = {0, 1, -1, -2, -5, 7, value + 1, value - 1, 2 * value, -value} - {value}
        return self.choose(option for option in sorted(options) if least <= option < _LIMIT)

    def other_dims(self, dims, *, same_rank):
        if same_rank:
            axis = self.choose(range(len(dims)))
            return [*dims[:axis], self.choose(sorted({0, 1, 2, 5, dims[axis] + 1} - {dims[axis]})), *dims[axis + 1 :]]
        options = [], [1, *dims], [*dims, 1], [*dims, 2], [2, 2, *dims], dims[1:], dims[:-1]
        return self.choose(option for option in options if option != dims)


def _edit_constant(site, change, *, integers_only=False):
    """Changes a constant that the node reads. The shape that it records follows, as the fault would else be that."""
    sources = [source for source in map(site.source, site.data) if source and source.op == "Const"]
    tensors = [(source, source.attr["value"].tensor) for source in sources]
    source, tensor = site.choose(
        (source, tensor)
        for source, tensor in tensors
        if np.prod([dim.size for dim in tensor.tensor_shape.dim], dtype=float) <= _LARGEST
        and (tensor.dtype in DTYPES[2:4] if integers_only else tensor.dtype in DTYPES)
    )
    old = tf.make_ndarray(tensor)
    new = change(old.copy())
    if new.size > 10 * _LARGEST:
        raise NoSuchEditError
    tensor.CopyFrom(tf.make_tensor_proto(new, tensor.dtype, new.shape))
    source.attr.pop("_output_shapes", None)
    shown = (str(array.tolist() if array.size < 9 and integers_only else array.shape) for array in (old, new))
    return f"{source.name}: {' to '.join(shown)}"


def constant_value(site):
    def change(array):
        place = site.choose(range(array.size))
        array.flat[place] = site.other_integer(int(array.flat[place]))
        return array

    return _edit_constant(site, change, integers_only=True)


def _resized(site, array, *, same_rank):
    dims = site.other_dims(list(array.shape), same_rank=same_rank)
    return np.resize(array if array.size else np.array(b"" if array.dtype == object else 1, array.dtype), dims)


def constant_size(site):
    return _edit_constant(site, functools.partial(_resized, site, same_rank=True))


def constant_rank(site):
    return _edit_constant(site, functools.partial(_resized, site, same_rank=False))


def _edit_shape(site, shape):
    old = [dim.size for dim in shape.dim]
    new = site.other_dims(old, same_rank=bool(old) and site.pick.random() < 0.5)
    shape.CopyFrom(tf.TensorShape([None if size < 0 else size for size in new]).as_proto())
    return f"{old} to {new}"


def input_shape(site):
    """The shape that a placeholder or a variable declares."""
    source = site.choose(source for source in map(site.source, site.data) if source and "shape" in source.attr)
    source.attr.pop("_output_shapes", None)
    return f"{source.name}: {_edit_shape(site, source.attr['shape'].shape)}"


def shape_attribute(site):
    key, value = site.attribute(lambda value: value.HasField("shape") or value.list.shape)
    return f"{key}: {_edit_shape(site, value.shape if value.HasField('shape') else site.choose(value.list.shape))}"


def integer_attribute(site):
    key, value = site.attribute(lambda value: value.HasField("i") or value.list.i)
    if value.HasField("i"):
        signature = builtin_signature(site.node.op)
        is_count = signature and any(arg.number_attr == key for arg in (*signature.inputs, *signature.outputs))
        # The loader hangs on a negative count in a function.
        value.i = site.other_integer(value.i, least=0 if is_count else -_LIMIT)
        return f"{key} = {value.i}"
    place = site.choose(range(len(value.list.i)))
    value.list.i[place] = site.other_integer(value.list.i[place])
    return f"{key} = {value.list.i}"


def list_length(site):
    key, value = site.attribute(lambda value: value.list.ListFields())
    ((_, items),) = value.list.ListFields()
    if site.pick.random() < 0.5:
        items.pop()
    else:
        items.append(items[-1])
    return f"{key} has {len(items)} items"


def flag_attribute(site):
    key, value = site.attribute(lambda value: value.HasField("b"))
    value.b = not value.b
    return f"{key} = {value.b}"


def string_attribute(site):
    key, value = site.attribute(lambda value: value.HasField("s"))
    signature = builtin_signature(site.node.op)
    allowed = signature and key in signature.attributes and signature.attributes[key].allowed
    options = {value.s[:-1], value.s[1:], value.s + b"x", *(text.encode() for text in allowed or ())}
    value.s = site.choose(sorted(options - {value.s}))
    return f"{key} = {value.s[:40]}"


def dtype_attribute(site):
    key, value = site.attribute(lambda value: value.HasField("type") or value.list.type)
    if value.HasField("type"):
        value.type = site.choose(dtype for dtype in DTYPES if dtype != value.type)
    else:
        place = site.choose(range(len(value.list.type)))
        value.list.type[place] = site.choose(dtype for dtype in DTYPES if dtype != value.list.type[place])
    return key


def attribute_dropped(site):
    key, _ = site.attribute(lambda _: True)
    del site.node.attr[key]
    return key


def input_rewired(site):
    place = site.choose(site.data)
    site.node.input[place] = site.choose({site.any_tensor()} - {site.node.input[place]})
    return f"input {place} is {site.node.input[place]}"


def inputs_swapped(site):
    inputs, first = site.node.input, site.choose(site.data)
    second = site.choose(place for place in site.data if inputs[place] != inputs[first])
    inputs[first], inputs[second] = inputs[second], inputs[first]
    return f"{first} and {second}"


def input_dropped(site):
    return site.node.input.pop(site.choose(site.data))


def input_added(site):
    site.node.input.insert(len(site.data), name := site.any_tensor())
    return name


def other_result(site):
    place = site.choose(site.data)
    name, _, port = site.node.input[place].rpartition(":")
    site.node.input[place] = f"{name}:{int(port) + 1}" if name and port.isdigit() else f"{site.node.input[place]}:1"
    return site.node.input[place]


def control_added(site):
    site.node.input.append(f"^{site.choose(site.nodes).name}")
    return site.node.input[-1]


def node_bypassed(site):
    """Its users read one of its inputs instead."""
    read = site.node.input[site.choose(site.data)]
    uses = [
        (node, n) for node in site.nodes for n, name in enumerate(node.input) if name.split(":")[0] == site.node.name
    ]
    site.choose(uses)
    for user, place in uses:
        user.input[place] = read
    return read


def node_removed(site):
    site.nodes.remove(site.node)
    return ""


def _outline(signature):
    required = sorted(name for name, attr in signature.attributes.items() if attr.default is None)
    return len(signature.inputs), len(signature.outputs), *required


@functools.cache
def _ops_by_outline():
    found = collections.defaultdict(list)
    for name in sorted(set(Registry.of(Module()).names())):
        if hasattr(tf.raw_ops, name):
            found[_outline(builtin_signature(name))].append(name)
    return found


def op_swapped(site):
    """For an op with as many inputs and results, which needs the same attributes. It keeps those that it knows."""
    old = site.choose(filter(None, [builtin_signature(site.node.op)]))
    site.node.op = site.choose(name for name in _ops_by_outline()[_outline(old)] if name != old.name)
    for key in old.attributes.keys() - builtin_signature(site.node.op).attributes.keys():
        site.node.attr.pop(key, None)
    return site.node.op


WEIGHTS = {
    **dict.fromkeys([constant_value, constant_rank], 6),
    **dict.fromkeys([constant_size, input_shape, integer_attribute, input_rewired, op_swapped], 4),
    **dict.fromkeys([shape_attribute, list_length, flag_attribute, string_attribute, inputs_swapped, node_bypassed], 2),
    **dict.fromkeys([dtype_attribute, attribute_dropped, input_dropped, input_added], 1),
    **dict.fromkeys([other_result, control_added, node_removed], 0.5),
}
"""The edits that keep dtypes and counts intact weigh more, as their faults are the hard ones to find."""


def mutate(graph_def, pick):
    """Edits the graph, and gives the kind of edit and a description. Each op type is as likely to be hit as another."""
    bodies = [("", graph_def.node), *((f.signature.name, f.node_def) for f in graph_def.library.function)]
    by_op = collections.defaultdict(list)
    for function, nodes in sorted(bodies, key=lambda body: body[0]):
        for node in nodes:
            by_op[node.op].append((function, nodes, node))
    while True:
        (edit,) = pick.choices(list(WEIGHTS), list(WEIGHTS.values()))
        for op_type in pick.sample(sorted(by_op), len(by_op)):
            function, nodes, node = pick.choice(by_op[op_type])
            place = f"{node.name} ({op_type}){function and f' in {function}'}"
            try:
                return edit.__name__.replace("_", " "), f"{place}: {edit(Site(nodes, node, pick))}"
            except NoSuchEditError:
                continue
