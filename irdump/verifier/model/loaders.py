"""The words for a fault on which TensorFlow's two loaders differ."""

ONLY_SERVING_FAILS = "Serving fails on this; tf.saved_model.load does not"
ONLY_PYTHON_FAILS = "tf.saved_model.load fails on this; Serving does not"
