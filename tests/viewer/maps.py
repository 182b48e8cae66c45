"""Small models with the structure of large ones, for the tests of the map."""

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
DTYPE = 'attr { key: "dtype" value { type: DT_FLOAT } }'


def node(name, op, *inputs, attributes=FLOAT):
    sources = "".join(f'input: "{source}" ' for source in inputs)
    return f'node {{ name: "{name}" op: "{op}" {sources}{attributes} }}\n'


def _dims(*sizes):
    return " ".join(f"dim {{ size: {size} }}" for size in sizes)


def _shape(*sizes):
    return f'attr {{ key: "shape" value {{ shape {{ {_dims(*sizes)} }} }} }}'


def placeholder(name="x"):
    return node(name, "Placeholder", attributes=f"{DTYPE} {_shape(-1, 4)}")


def constant(name, *sizes):
    tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {_dims(*sizes)} }} float_val: 1 }}"
    return node(name, "Const", attributes=f'{DTYPE} attr {{ key: "value" value {{ {tensor} }} }}')


def dense(name, source, activation="Relu"):
    """16 parameters, and 16 multiply-adds for a batch of one. Its result is `NAME/out`."""
    product = node(f"{name}/MatMul", "MatMul", source, f"{name}/kernel")
    return constant(f"{name}/kernel", 4, 4) + product + node(f"{name}/out", activation, f"{name}/MatMul")


def residual_network(blocks_by_stage):
    """Named flatly, as Keras does: `stage1_block2_a`."""
    text, last = placeholder(), "x"
    for stage, blocks in enumerate(blocks_by_stage, 1):
        for block in range(1, blocks + 1):
            name = f"stage{stage}_block{block}"
            text += dense(f"{name}_a", last) + dense(f"{name}_b", f"{name}_a/out")
            text += node(f"{name}_add", "AddV2", last, f"{name}_b/out")
            last = f"{name}_add"
    return text + node("probabilities", "Softmax", last)


def branching_network(activations):
    """A stem, then a module of two branches for each activation. Only the modules' last nodes have telling names."""
    text = placeholder() + dense("dense", "x") + dense("dense_1", "dense/out", "Elu")
    text, last = text + dense("dense_2", "dense_1/out", "Selu"), "dense_2/out"
    for number, activation in enumerate(activations):
        left, right = f"dense_{2 * number + 3}", f"dense_{2 * number + 4}"
        text += dense(left, last, activation) + dense(right, last, activation)
        text += node(last := f"mixed{number}", "AddV2", f"{left}/out", f"{right}/out")
    return text


TRAINING = "".join(
    [
        placeholder(),
        constant("w/Initializer/ones", 4, 4),
        node("w", "VariableV2", attributes=f"{DTYPE} {_shape(4, 4)}"),
        node("w/Assign", "Assign", "w", "w/Initializer/ones"),
        node("w/read", "Identity", "w"),
        node("logits", "MatMul", "x", "w/read"),
        node("loss", "L2Loss", "logits"),
        node(
            "gradients/logits_grad/MatMul",
            "MatMul",
            "x",
            "logits",
            attributes=FLOAT + ' attr { key: "transpose_a" value { b: true } }',
        ),
        constant("rate"),
        node("update", "ApplyGradientDescent", "w", "rate", "gradients/logits_grad/MatMul"),
        node("train", "NoOp", "^update", attributes=""),
        node("init", "NoOp", "^w/Assign", attributes=""),
    ]
)
