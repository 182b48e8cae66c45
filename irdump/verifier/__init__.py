"""Checks a module and gathers every fault."""
