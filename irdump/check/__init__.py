"""Runs two graphs on real TensorFlow, and compares what they give."""
