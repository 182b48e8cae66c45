"""The `fold-constants` pass, which starts in `folding.py`."""
