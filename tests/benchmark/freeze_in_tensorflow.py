"""Freeze a SavedModel's serving signature as TensorFlow's users do, and write the GraphDef to stdout."""

import sys

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

model = tf.saved_model.load(sys.argv[1])
frozen = convert_variables_to_constants_v2(model.signatures["serving_default"])
sys.stdout.buffer.write(frozen.graph.as_graph_def().SerializeToString())
