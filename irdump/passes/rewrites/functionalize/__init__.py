"""The `functionalize` pass, which starts in `driver.py`."""
