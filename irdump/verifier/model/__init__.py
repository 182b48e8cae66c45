"""The rules for what surrounds a graph. `checks.py` runs them."""
