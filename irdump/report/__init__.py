"""Renders diagnostics with their line of IR."""
