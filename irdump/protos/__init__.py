"""TensorFlow's message classes, and attributes and tensors to and from them."""
