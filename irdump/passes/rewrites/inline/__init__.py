"""The `inline` pass, which starts in `splicing.py`."""
