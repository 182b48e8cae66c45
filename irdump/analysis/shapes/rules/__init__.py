"""The shape rules: a file a family of ops, gathered in `table.py`. Of the engine they know only `facts.py`."""
