"""The execution state, node files, and all that calls real TensorFlow."""
