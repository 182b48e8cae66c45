"""Write one input with TensorFlow: `tfref python makers MODULE:FUNCTION [ARGUMENT...] OUT`."""

import pathlib
import pkgutil
import sys

maker, *arguments, out = sys.argv[1:]
sys.setrecursionlimit(100_000)  # TensorFlow's Python recurses on a model's depth.
pkgutil.resolve_name(maker)(*arguments, pathlib.Path(out))
