"""Sums up a module for `irdump info`."""
