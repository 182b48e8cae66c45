"""The `place` pass, which gives each node the device that TensorFlow's placer would give it."""
