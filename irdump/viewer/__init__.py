"""The HTML page and DOT."""
