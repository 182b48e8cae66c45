"""Two SavedModels of any depth, with work for every pass. Each is one chain of layers, and takes `x` and `training`."""

import keras
import tensorflow as tf

v1 = tf.compat.v1
WIDTH = 8


def v1_model(layers, out):
    """Ref variables, devices, summaries, v1 conditionals and v1 loops: about 90 nodes a layer."""
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session(config=v1.ConfigProto(allow_soft_placement=True)) as session:
        first = x = v1.placeholder(tf.float32, [None, WIDTH], name="x")
        training = v1.placeholder_with_default(False, [], name="training")
        is_clipped = tf.constant(False, name="is_clipped")
        for number in range(int(layers)):
            with v1.variable_scope(f"layer_{number}"), tf.device("/gpu:0"):
                x = _v1_layer(x, training, is_clipped)
        signature = v1.saved_model.predict_signature_def({"x": first, "training": training}, {"y": tf.identity(x, "y")})
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(out))
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        builder.save()


def _v1_layer(x, training, is_clipped):
    with tf.device("/cpu:0"):
        kernel = v1.get_variable("kernel", [WIDTH, WIDTH], use_resource=False)
        bias = v1.get_variable("bias", [WIDTH], initializer=v1.zeros_initializer(), use_resource=False)
    kernel_ref, bias_ref = kernel.op.outputs[0], bias.op.outputs[0]
    _, state = v1.while_loop(
        lambda step, _: step < 3,
        lambda step, state: (step + 1, tf.tanh(tf.matmul(state, kernel_ref))),
        [0, x],
    )
    mean, variance = tf.nn.moments(state, [-1], keepdims=True)
    state = (state - mean) * tf.math.rsqrt(variance + 1e-6) / tf.sqrt(tf.cast(WIDTH // 2, tf.float32))
    v1.summary.histogram("state", state)
    dropped = v1.cond(training, lambda: tf.nn.dropout(state, 0.1), lambda: state + bias_ref)
    return x + v1.cond(is_clipped, lambda: tf.clip_by_value(dropped, -1, 1), lambda: dropped)


def v2_model(layers, out):
    """Keras's LSTM, attention and dense layers, with If, While and XLA: about 300 nodes and 6 functions a layer."""
    keras.utils.set_random_seed(0)
    stack = [_V2Layer() for _ in range(int(layers))]

    @tf.function(input_signature=[tf.TensorSpec([None, 16, WIDTH]), tf.TensorSpec([], tf.bool)], autograph=False)
    def serve(x, training):
        for layer in stack:
            x = layer.call(x, training)
        return {"y": x}

    model = tf.Module()
    model.weights = [weight.value for layer in stack for part in layer.parts for weight in part.weights]
    tf.saved_model.save(model, str(out), serve)


class _V2Layer:
    def __init__(self):
        recurrent = keras.layers.LSTM(WIDTH, return_sequences=True, use_cudnn=False)
        attention = keras.layers.MultiHeadAttention(num_heads=2, key_dim=WIDTH // 2)
        dense = keras.layers.Dense(WIDTH, activation="gelu")
        shape = None, 16, WIDTH
        recurrent.build(shape)
        attention.build(shape, shape)
        dense.build(shape)
        self.parts = recurrent, attention, dense
        compiled = tf.function(dense.call, jit_compile=True, autograph=False)

        def call(x, training):
            state = recurrent(x)
            attended = compiled(attention(state, state))
            return x + tf.cond(training, lambda: tf.nn.dropout(attended, 0.1), lambda: attended)

        self.call = tf.function(call, autograph=False)
