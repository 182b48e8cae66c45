"""From a module to TFG text."""
