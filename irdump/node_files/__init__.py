"""Reads and writes TensorFlow's logs of executed ops."""
