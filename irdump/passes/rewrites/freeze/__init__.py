"""The `freeze` pass, which starts in `driver.py`."""
