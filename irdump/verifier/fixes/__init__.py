"""The edits that mend faults. `planning.py` attaches each to its diagnostic."""
