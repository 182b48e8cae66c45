"""SavedModels that give, pass on and read variables in every way that freezing must follow. Needs TensorFlow.

Each builder takes a folder to save into. Its signature takes `x`, a float vector of two.
"""

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1

FREEZABLE = {}
REFUSED = {}
"""Each builder, with words that the refusal must have."""


def _numbers(*shape):
    return (np.arange(np.prod(shape), dtype=np.float32).reshape(shape) * 7 % 11 - 3) / 4


def _register(build, refusal):
    def decorate(function):
        def save(folder):
            build(function, str(folder))

        if refusal:
            REFUSED[function.__name__] = save, refusal
        else:
            FREEZABLE[function.__name__] = save

    return decorate


def _save_module(function, folder):
    module = tf.Module()
    module.w, module.b = tf.Variable(_numbers(2), name="w"), tf.Variable(_numbers(2) + 5, name="b")
    serve = tf.function(function(module), input_signature=[tf.TensorSpec([2], name="x")], autograph=False)
    tf.saved_model.save(module, folder, serve, getattr(module, "options", None))


def _save_session(function, folder):
    was_v2 = v1.control_flow_v2_enabled()
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [2], "x")
            y, options = function(x, session)
            builder = v1.saved_model.Builder(folder)
            signatures = {"serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": tf.identity(y)})}
            builder.add_meta_graph_and_variables(session, ["serve"], signatures, **options)
            builder.save()
    finally:
        if was_v2:
            v1.enable_control_flow_v2()


def module(refusal=""):
    """The function gets a module with the variables `w` and `b`, and returns the one to serve."""
    return _register(_save_module, refusal)


def session(refusal=""):
    """The function gets `x` and a session, and returns `y` and the options for saving."""
    return _register(_save_session, refusal)


def _variable(name, value, *, resource=False, saved=True, **options):
    collections = None if saved else [v1.GraphKeys.LOCAL_VARIABLES]
    return v1.Variable(value, name=name, use_resource=resource, collections=collections, **options)


def _initialized(session, y, **options):
    session.run(v1.global_variables_initializer())
    return y, options


@module()
def branches_and_loops(m):
    m.matrix = tf.Variable(_numbers(3, 2))

    def step(i, y):
        y = tf.cond(y[0] > 0, lambda: y * m.w, lambda: y + m.b)
        return i + 1, tf.switch_case(i, [lambda: y + tf.gather(m.matrix, i), lambda: y - m.w, lambda: y])

    return lambda x: tf.while_loop(lambda i, y: tf.cast(i, tf.float32) < m.b[0] - 1.5, step, (0, x))[1]


@module()
def gathers(m):
    m.table = tf.Variable(_numbers(2, 3, 4))

    def serve(x):
        ids = tf.cast(x > -0.4, tf.int64)
        return [
            m.table.sparse_read(ids),
            tf.raw_ops.ResourceGather(resource=m.table.handle, indices=[ids, ids + 1], dtype=tf.float32, batch_dims=1),
            m.table.gather_nd([ids]),
            tf.raw_ops.VariableShape(input=m.table.handle, out_type=tf.int64),
            m.table[1, ::2],
            m.table.is_initialized(),
        ]

    return serve


@module()
def handles_that_are_chosen_and_swapped(m):
    m.long = tf.Variable(_numbers(5))

    def serve(x):
        chosen = tf.cond(x[0] > -0.4, lambda: tf.identity(m.w.handle), lambda: tf.identity(m.b.handle))
        first, second = tf.identity_n([chosen, m.long.handle])
        return [tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32) for handle in (first, second)]

    return serve


@module()
def calls_that_stay(m):
    compiled = tf.function(lambda x: tf.gather(m.w, [1, 0]) * x + m.b, jit_compile=True)
    marked = tf.function(lambda x: x * m.w, experimental_attributes={"_noinline": True})
    return lambda x: marked(compiled(x)) + marked(x)


@module()
def dataset_that_captures(m):
    def serve(x):
        scaled = tf.data.Dataset.from_tensors(x).repeat(3).map(lambda y: y * m.w)
        return scaled.reduce(x, lambda total, y: total + y + m.b)

    return serve


@module()
def every_type(m):
    m.words = tf.Variable([b"a", b"", b"\xff" * 2000, b"z", b"z"])
    types = tf.half, tf.bfloat16, tf.double, tf.int8, tf.uint16, tf.uint64, tf.complex64, tf.bool
    m.numbers = [tf.Variable(tf.cast(np.abs(_numbers(9000)), dtype)) for dtype in types]
    m.quantized = tf.Variable(tf.quantization.quantize(_numbers(4), -2, 2, tf.qint8).output, trainable=False)
    m.empty, m.zeros = tf.Variable(tf.zeros([0, 3])), tf.Variable(tf.zeros([100, 100]))

    def serve(x):
        numbers = [tf.cast(number, tf.double) for number in m.numbers]
        restored = tf.quantization.dequantize(m.quantized, -2, 2)
        return [tf.gather(m.words, [4, 2, 0]), restored, m.empty + x[0], m.zeros + x[0], *numbers]

    return serve


@module()
def write_that_a_variable_rules_out(m):
    m.is_training = tf.Variable(False)
    return lambda x: tf.cond(m.is_training, lambda: m.w.assign_add(x) + 0, lambda: x * m.w)


@module()
def write_if_not_initialized(m):
    return lambda x: x * tf.cond(m.w.is_initialized(), m.w.read_value, lambda: m.w.assign(x) + 0)


@module()
def tables(m):
    m.static = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([0, 1], [2.0, 3.0]), -1.0)
    m.unused = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([0], [9.0]), -1.0)
    m.mutable = tf.lookup.experimental.MutableHashTable(tf.int32, tf.float32, -1.0)
    m.mutable.insert([0, 1], [5.0, 6.0])
    return lambda x: m.w * m.static[tf.cast(x > -0.4, tf.int32)] + m.mutable.lookup(tf.cast(x > -0.4, tf.int32))


@module()
def table_that_is_made_from_inputs(m):
    m.dense = tf.lookup.experimental.DenseHashTable(tf.int32, tf.float32, -1.0, empty_key=-1, deleted_key=-2)
    m.dense.insert([0, 1], [5.0, 6.0])
    return lambda x: m.dense.lookup(tf.cast(x > -0.4, tf.int32))


@module()
def variables_on_two_devices(m):
    with tf.device("/job:localhost/replica:0/task:0/device:CPU:0"):
        m.placed = tf.Variable(_numbers(2) - 4)
    m.options = tf.saved_model.SaveOptions(experimental_variable_policy="save_variable_devices")
    return lambda x: x * m.placed


@module()
def anonymous_table(m):
    initializer = tf.lookup.KeyValueTensorInitializer([0, 1], [2.0, 3.0])
    m.table = tf.lookup.StaticHashTable(initializer, -1.0, experimental_is_anonymous=True)
    return lambda x: m.table[tf.cast(x > -0.4, tf.int32)]


@module()
def condition_on_the_shape_of_a_large_variable(m):
    m.large = tf.Variable(_numbers(700), shape=[None])
    return lambda x: tf.cond(tf.size(m.large) > 600, lambda: x * m.w, lambda: x + m.b)


@module("write the variable 'w'")
def counter(m):
    return lambda x: m.w.assign_add(x) + 0


@module("write the variable 'b'")
def write_in_a_loop(m):
    def step(i, y):
        m.b.scatter_nd_update([[0]], y[:1])
        return i + 1, y * m.w + m.b

    return lambda x: tf.while_loop(lambda i, _: i < 2, step, (0, x))[1]


@module("write the variable 'seed_generator_state'")
def seed_that_is_used(m):
    m.seed = tf.Variable([1, 2], name="seed_generator_state")

    def serve(x):
        noise = tf.random.stateless_uniform([2], m.seed)
        m.seed.assign(m.seed + 1)
        return x + noise

    return serve


@module()
def seed_that_is_not_used(m):
    m.seed = tf.Variable([1, 2], name="seed_generator_state")

    def serve(x):
        tf.random.stateless_uniform([2], m.seed)
        m.seed.assign(m.seed + 1)
        return x * m.w

    return serve


@module()
def seed_that_a_compiled_function_does_not_use(m):
    m.seed = tf.Variable([1, 2], name="seed_generator_state")

    @tf.function(jit_compile=True)
    def serve(x):
        m.seed.assign(m.seed + 1)
        return x * m.w

    return lambda x: serve(x)


def _v1_control_flow(x, session, resource):
    w, table = _variable("w", _numbers(2), resource=resource), _variable("table", _numbers(3, 2), resource=resource)

    def step(i, y):
        row = tf.cond(v1.is_variable_initialized(w), lambda: tf.gather(table, i), lambda: y)
        return i + 1, tf.cond(y[0] > 0, lambda: y * w + row, lambda: y + tf.gather(table, 2 - i))

    return _initialized(session, tf.while_loop(lambda i, _: i < 3, step, (0, x))[1])


@session()
def refs_in_v1_control_flow(x, session):
    return _v1_control_flow(x, session, False)


@session()
def handles_in_v1_control_flow(x, session):
    return _v1_control_flow(x, session, True)


def _partitioned(parts):
    initializer, partitioner = v1.random_normal_initializer(seed=1), v1.fixed_size_partitioner(parts)
    return v1.get_variable("table", [6, 500], initializer=initializer, partitioner=partitioner)


@session()
def partitions(x, session):
    table = _partitioned(3)
    return _initialized(session, v1.nn.embedding_lookup(table, [0, 3, 5]) * x[0] + tf.convert_to_tensor(table)[:3])


def _saver(restore_op):
    """Of all variables, with a restore op of one's own, which is made from the checkpoint's prefix."""
    saver_def = v1.train.Saver().as_saver_def()
    prefix = v1.get_default_graph().get_tensor_by_name(saver_def.filename_tensor_name)
    saver_def.restore_op_name = tf.group(restore_op(prefix)).name
    return v1.train.Saver(saver_def=saver_def)


def _restored(prefix, key, part="", dtype=tf.float32):
    return tf.raw_ops.RestoreV2(prefix=prefix, tensor_names=[key], shape_and_slices=[part], dtypes=[dtype])[0]


@session()
def slices_that_are_cut_and_joined(x, session):
    _partitioned(3)
    middle = _variable("middle", tf.zeros([3, 4]), saved=False)
    saver = _saver(lambda prefix: middle.assign(_restored(prefix, "table", "6 500 1,3:7,4")))
    return _initialized(session, middle * x[0], saver=saver)


@session()
def keys_that_are_crossed(x, session):
    a, b = _variable("a", _numbers(2)), _variable("b", _numbers(2) + 3, resource=True)
    saver = _saver(lambda prefix: [a.assign(_restored(prefix, "b")), b.assign(_restored(prefix, "a"))])
    return _initialized(session, a * x - b, saver=saver)


@session()
def one_variable_under_two_keys(x, session):
    w, _ = _variable("w", _numbers(2), resource=True), _variable("copy", _numbers(2))
    saver = _saver(lambda prefix: [w.assign(_restored(prefix, key)) for key in ("w", "copy")])
    return _initialized(session, w * x, saver=saver)


@session("assign it as the model is loaded")
def one_variable_with_two_values(x, session):
    w, _ = _variable("w", _numbers(2), resource=True), _variable("other", _numbers(2) + 1)
    saver = _saver(lambda prefix: [w.assign(_restored(prefix, key)) for key in ("w", "other")])
    return _initialized(session, w * x, saver=saver)


@session()
def cast_on_the_way(x, session):
    _variable("stored", _numbers(2) * 1.001)
    half = _variable("half", tf.zeros(2, tf.half), resource=True, saved=False)
    saver = _saver(lambda prefix: half.assign(tf.cast(_restored(prefix, "stored"), tf.half)))
    return _initialized(session, tf.cast(half, tf.float32) * x, saver=saver)


@session()
def restored_with_another_shape(x, session):
    grown = _variable("grown", _numbers(1))
    y = tf.reduce_sum(grown * 2) * x
    session.run(v1.assign(grown, _numbers(5), validate_shape=False))
    saver = _saver(lambda prefix: v1.assign(grown, _restored(prefix, "grown"), validate_shape=False))
    return y, {"saver": saver}


@session()
def init_op_that_assigns(x, session):
    saved, replaced = _variable("saved", _numbers(2)), _variable("replaced", _numbers(2), resource=True)
    session.run(v1.global_variables_initializer())
    session.run(saved.assign([8.0, 9.0]))
    derived = _variable("derived", saved.initialized_value() * 2, saved=False)
    return derived * x + replaced, {"main_op": tf.group(derived.initializer, replaced.assign(saved + 1))}


@session()
def nodes_that_share_a_variable(x, session):
    w = _variable("w", _numbers(2), resource=True)
    alias = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[2], shared_name="w", name="alias")
    return _initialized(session, tf.raw_ops.ReadVariableOp(resource=alias, dtype=tf.float32) * x + w)


@session()
def variable_named_in_a_function(x, session):
    _variable("w", _numbers(2), resource=True)

    @tf.function(experimental_attributes={"_noinline": True})
    def read():
        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[2], shared_name="w")
        return tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)

    return _initialized(session, read() * x)


@session()
def test_of_a_variable_that_nothing_restores(x, session):
    lost = v1.Variable(_numbers(2), collections=[], use_resource=True)
    return _initialized(session, tf.cond(lost.is_initialized(), lambda: x * lost, lambda: x + _variable("w", 2.0)))


@session("'noise' has no fixed value")
def init_op_that_draws(x, session):
    noise = _variable("noise", tf.random.uniform([2]), saved=False)
    return _initialized(session, x + noise, main_op=tf.group(noise.initializer))


@session("its own earlier value")
def init_op_that_doubles(x, session):
    w = _variable("w", _numbers(2), resource=True)
    return _initialized(session, x * w, main_op=tf.group(w.assign(w * 2)))


@session("loading the model updates it")
def init_op_that_adds(x, session):
    w = _variable("w", _numbers(2))
    return _initialized(session, x * w, main_op=tf.group(w.assign_add([1.0, 1.0])))


@session("'lost', which nothing restores")
def variable_that_nothing_restores(x, session):
    return _initialized(session, x * _variable("w", 2.0) * v1.Variable(_numbers(2), name="lost", collections=[]))


@session("in-place op may overwrite the variable 'w'")
def update_in_place(x, session):
    w = _variable("w", _numbers(1, 2), resource=True)
    return _initialized(session, tf.raw_ops.InplaceAdd(x=w.value(), i=[0], v=[x]))
