"""Reads and alters the entries of XLA's persistent cache."""
