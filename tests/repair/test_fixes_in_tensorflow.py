"""What `fix` writes computes, in TensorFlow, what the model did before it was broken."""

import numpy as np
import pytest

from irdump.verifier.fixes.releases import OLDER_FORMS
from tests import whole_models
from tests.support import run

pytestmark = pytest.mark.tensorflow

WEIGHTS = np.arange(12, dtype=np.float32).reshape(4, 3) / 4


@pytest.fixture
def tf(monkeypatch):
    import tensorflow.compat.v1 as tf
    from tensorflow.python.ops import control_flow_util

    monkeypatch.setattr(control_flow_util, "ENABLE_CONTROL_FLOW_V2", False)
    with tf.Graph().as_default():
        yield tf


def answer(tf, graph_def, first=(), **feeds):
    with tf.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(graph_def, name="")
        session.run(list(first))
        return session.run("y:0", {f"{name}:0": value for name, value in feeds.items()})


def fixed(tf, graph_def, tmp_path, *flags):
    (tmp_path / "in.pb").write_bytes(graph_def.SerializeToString())
    done = run("fix", tmp_path / "in.pb", "-o", tmp_path / "out.pb", *flags)
    assert done.exit_code == 0 and "fixed[" in done.stdout, done.output
    assert ": 0 fixed, 0 errors" in run("fix", tmp_path / "out.pb", "--dry-run", *flags).stdout
    return tf.GraphDef.FromString((tmp_path / "out.pb").read_bytes())


def frozen_badly(tf, graph_def):
    """With a constant in place of the variable `v`, and nothing else changed."""
    graph_def = tf.graph_util.extract_sub_graph(graph_def, ["x", "y"])
    (node,) = [node for node in graph_def.node if node.name == "v"]
    node.op = "Const"
    node.ClearField("attr")
    node.attr["dtype"].type = tf.float32.as_datatype_enum
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(WEIGHTS))
    return graph_def


def after(tf, update, value):
    with tf.control_dependencies([update]):
        return tf.identity(value)


def in_loop(tf, v, x):
    def body(i, total):
        return i + 1, after(tf, tf.assign_add(v, tf.zeros([4, 3])), total + v * x)

    return tf.while_loop(lambda i, _: i < 3, body, [0, x])[1]


def in_branch(tf, v, x):
    return tf.cond(x[0, 0] > 1, lambda: after(tf, tf.assign(v, x), x * 2), lambda: v - x)


USES = {
    "update": lambda tf, v, x: after(tf, tf.assign_sub(v, x), x * 3),
    "scatter": lambda tf, v, x: after(tf, tf.scatter_update(v, [0], x[:1]), x * 3),
    "optimizer": lambda tf, v, x: after(tf, tf.train.GradientDescentOptimizer(1).apply_gradients([(x, v)]), x),
    "is initialized": lambda tf, v, x: tf.where(tf.is_variable_initialized(v), x, -x),
    "branch": in_branch,
    "loop": in_loop,
}
REF_USES = {
    "assigned value": lambda tf, v, x: tf.assign(v, x) + 1,
    "sum": lambda tf, v, x: tf.assign_add(v, x) * 2,
}
RESOURCE_USES = {
    "read": lambda tf, v, x: v * x,
    "gather": lambda tf, v, x: tf.gather(v, [2, 0]),
    "batched gather": lambda tf, v, x: tf.raw_ops.ResourceGather(
        resource=v.handle, indices=[[2], [0], [1], [1]], dtype=tf.float32, batch_dims=1
    ),
    "gather in a branch": lambda tf, v, x: tf.cond(x[0, 0] > 1, lambda: tf.gather(v, 1), lambda: x[0]),
    "gather_nd": lambda tf, v, x: v.gather_nd([[1, 2]]),
    "shape": lambda tf, v, x: tf.raw_ops.VariableShape(input=v.handle),
}


@pytest.mark.parametrize(
    ("is_resource", "use"),
    [*((False, use) for use in USES | REF_USES), *((True, use) for use in USES | RESOURCE_USES)],
)
def test_uses_of_a_frozen_variable_give_what_the_model_first_gave(tf, tmp_path, is_resource, use):
    v = tf.Variable(WEIGHTS, name="v", use_resource=is_resource)
    tf.identity((USES | REF_USES | RESOURCE_USES)[use](tf, v, tf.placeholder(tf.float32, [4, 3], "x")), "y")
    original = tf.get_default_graph().as_graph_def(add_shapes=True)
    mended = fixed(tf, frozen_badly(tf, original), tmp_path)
    for x in WEIGHTS + 2, -WEIGHTS:
        np.testing.assert_array_equal(answer(tf, mended, x=x), answer(tf, original, [v.initializer.name], x=x))


def in_call(tf, v, x):
    return tf.function(lambda: in_loop(tf, v, x) + tf.gather(v, 1))() + v


@pytest.mark.parametrize("use", [in_branch, in_loop, in_call])
def test_a_frozen_variable_goes_into_functions_as_a_value(tf, tmp_path, monkeypatch, use):
    from tensorflow.python.ops import control_flow_util

    monkeypatch.setattr(control_flow_util, "ENABLE_CONTROL_FLOW_V2", True)
    v = tf.Variable(WEIGHTS, name="v", use_resource=True)
    tf.identity(use(tf, v, tf.placeholder(tf.float32, [4, 3], "x")), "y")
    original = tf.get_default_graph().as_graph_def(add_shapes=True)
    mended = fixed(tf, frozen_badly(tf, original), tmp_path)
    for x in WEIGHTS + 2, -WEIGHTS:
        np.testing.assert_array_equal(answer(tf, mended, x=x), answer(tf, original, [v.initializer.name], x=x))


def test_a_gather_in_a_loop_gets_its_axis_there(tf, tmp_path):
    x = tf.placeholder(tf.int32, [3], "x")
    weights, axis = tf.constant(WEIGHTS), tf.constant(0, name="axis")
    tf.identity(tf.map_fn(lambda row: tf.gather(weights, row, axis=axis), x, tf.float32), "y")
    broken = tf.get_default_graph().as_graph_def()
    (gather,) = [node for node in broken.node if node.op == "GatherV2"]
    gather.input[2] = "axis"
    with pytest.raises(tf.errors.InvalidArgumentError):
        answer(tf, broken, x=[2, 0, 3])
    np.testing.assert_array_equal(answer(tf, fixed(tf, broken, tmp_path), x=[2, 0, 3]), WEIGHTS[[2, 0, 3]])


def convolutions(tf, x, form):
    """Each op's attributes differ from axis to axis. `form` puts a list in the order of the data format."""
    raw, layout = tf.raw_ops, "".join(form("NHWC"))
    kernel = np.linspace(-1, 1, 2 * 3 * 4 * 4, dtype=np.float32).reshape(2, 3, 4, 4)
    window = {"strides": form([1, 2, 1, 1]), "padding": "SAME", "data_format": layout}
    paddings = [size for pair in form([(0, 0), (1, 2), (0, 1), (0, 0)]) for size in pair]
    explicit = window | {"padding": "EXPLICIT", "explicit_paddings": paddings}
    return {
        "Conv2D": lambda: raw.Conv2D(input=x, filter=kernel, **explicit),
        "Conv2DBackpropInput": lambda: raw.Conv2DBackpropInput(
            input_sizes=form([1, 8, 6, 4]), filter=kernel, out_backprop=x, **window
        ),
        "Conv2DBackpropInput of a height and a width": lambda: raw.Conv2DBackpropInput(
            input_sizes=[8, 6], filter=kernel, out_backprop=x, **window
        ),
        "DepthwiseConv2dNative": lambda: raw.DepthwiseConv2dNative(
            input=x, filter=kernel, **window | {"strides": form([1, 2, 2, 1])}
        ),
        "MaxPool": lambda: raw.MaxPool(input=x, ksize=form([1, 2, 3, 1]), **window),
        "MaxPoolV2": lambda: raw.MaxPoolV2(input=x, ksize=form([1, 2, 3, 1]), **window),
        "AvgPool": lambda: raw.AvgPool(value=x, ksize=form([1, 2, 3, 1]), **window),
        "DepthToSpace": lambda: raw.DepthToSpace(input=x, block_size=2, data_format=layout),
        "SpaceToDepth": lambda: raw.SpaceToDepth(input=x, block_size=2, data_format=layout),
        "FusedBatchNormV3": lambda: raw.FusedBatchNormV3(
            x=x, scale=kernel[0, 0, 0], offset=kernel[0, 1, 0], mean=[], variance=[], data_format=layout
        )[0],
    }


@pytest.mark.parametrize(
    "op_type",
    [
        *("Conv2D", "Conv2DBackpropInput", "DepthwiseConv2dNative", "MaxPool", "MaxPoolV2", "AvgPool"),
        *("DepthToSpace", "SpaceToDepth", "FusedBatchNormV3", "Conv2DBackpropInput of a height and a width"),
    ],
)
def test_channels_first_between_transposes_is_channels_last(tf, tmp_path, op_type):
    image = np.random.default_rng(0).normal(size=(1, 4, 6, 4)).astype(np.float32)

    def graph(shape, form):
        with tf.Graph().as_default() as built:
            x = tf.placeholder(tf.float32, shape, "x")
            branch = convolutions(tf, x, form)[op_type]
            tf.identity(tf.cond(tf.reduce_max(x) > 0, branch, lambda: x), "y")
        return built.as_graph_def()

    first = graph((1, 4, 4, 6), lambda listed: [listed[axis] for axis in (0, 3, 1, 2)])
    older = ["--runtime", "2.0"] if op_type == "FusedBatchNormV3" else []
    mended = fixed(tf, first, tmp_path, "--device", "cpu", *older)
    assert b"NCHW" not in mended.SerializeToString()
    for x in image, -abs(image):
        wanted = answer(tf, graph(image.shape, list), x=x).transpose(0, 3, 1, 2)
        np.testing.assert_allclose(answer(tf, mended, x=x.transpose(0, 3, 1, 2)), wanted, atol=1e-5)


def later_ops(tf, x):
    raw = tf.raw_ops
    branches = [tf.function(lambda x, n=n: x * n).get_concrete_function(x) for n in (2, 3)]
    for branch in branches:
        branch.add_to_graph(tf.get_default_graph())
    handle = raw.VarHandleOp(dtype=tf.float32, shape=[])
    handle = after(tf, raw.AssignVariableOp(resource=handle, value=1.0), handle)
    return {
        "DisableCopyOnRead": lambda: after(tf, raw.DisableCopyOnRead(resource=handle), x),
        "BatchMatMulV3": lambda: raw.BatchMatMulV3(x=x, y=x, Tout=tf.float32, adj_y=True),
        "StatelessCase": lambda: raw.StatelessCase(branch_index=1, input=[x], Tout=[tf.float32], branches=branches)[0],
        "CheckNumericsV2": lambda: raw.CheckNumericsV2(tensor=x, message="m"),
        "QuantizeAndDequantizeV4": lambda: raw.QuantizeAndDequantizeV4(input=x, input_min=0, input_max=1, num_bits=3),
        "MatrixDiagV3": lambda: tf.linalg.diag(x, k=1),
        "MatrixDiagPartV3": lambda: tf.linalg.diag_part(x, k=(-1, 1), align="LEFT_LEFT"),
        "MatrixSetDiagV3": lambda: tf.linalg.set_diag(x, [7.0, 8, 9]),
        "ImageProjectiveTransformV3": lambda: raw.ImageProjectiveTransformV3(
            images=x[None, :, :, None],
            transforms=[[1, 0, 1, 0, 1, 0, 0, 0]],
            output_shape=[4, 3],
            fill_value=0,
            interpolation="BILINEAR",
        ),
    }


@pytest.mark.parametrize("op_type", sorted(OLDER_FORMS))
def test_an_older_form_computes_the_same(tf, tmp_path, op_type):
    tf.identity(later_ops(tf, tf.placeholder(tf.float32, [4, 3], "x"))[op_type](), "y")
    original = tf.get_default_graph().as_graph_def()
    mended = fixed(tf, original, tmp_path, "--runtime", "2.3" if op_type.startswith("Image") else "1.15")
    assert op_type in {node.op for node in original.node} - {node.op for node in mended.node}
    np.testing.assert_array_equal(answer(tf, mended, x=WEIGHTS), answer(tf, original, x=WEIGHTS))


@pytest.mark.parametrize("has_main_op", [False, True])
def test_the_init_op_fills_a_forgotten_table_and_does_what_it_did(tf, tmp_path, has_main_op):
    words = tf.placeholder(tf.string, [None])
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["red", "green"], [1, 2]), -1)
    offset = tf.Variable(40, collections=[tf.GraphKeys.LOCAL_VARIABLES], use_resource=False)
    signature = tf.saved_model.predict_signature_def({"x": words}, {"y": table.lookup(words) + offset})
    builder = tf.saved_model.Builder(str(tmp_path / "model"))
    with tf.Session() as session:
        main_op = tf.local_variables_initializer() if has_main_op else None
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature}, main_op=main_op)
    builder.save()
    with pytest.raises(RuntimeError):
        whole_models.served(tmp_path / "model")
    assert run("fix", tmp_path / "model", "-o", tmp_path / "out").exit_code == 0
    whole_models.served(tmp_path / "out")
    assert whole_models.in_session(tmp_path / "out") == [[[42, 42]]]
