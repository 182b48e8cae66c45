"""Summaries, diffs and pass traces."""
