"""Reads checkpoints in TensorFlow's tensor bundle format. `bundle.py` is the way in."""
