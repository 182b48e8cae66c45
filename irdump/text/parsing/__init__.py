"""From TFG text to a module."""
