"""The shape rules: a file a family of ops, gathered in `table.py`."""
