"""Applies the fixes that diagnostics carry."""
