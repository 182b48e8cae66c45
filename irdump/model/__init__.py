"""Reads and writes what surrounds a graph in a model."""
