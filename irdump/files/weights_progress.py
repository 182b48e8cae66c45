"""Counts the reading of checkpoints as one task."""

from __future__ import annotations

import contextlib
import os

from irdump import progress
from irdump.files.checkpoints import checkpoint_files


def reading_weights(*prefixes: str) -> contextlib.AbstractContextManager[None]:
    """The block reads up to all of each checkpoint, once. A prefix may be "", for none."""
    if not progress.display.get():
        return contextlib.nullcontext()
    files = [file for prefix in prefixes if prefix for file in checkpoint_files(prefix)]
    return progress.task("reading the weights", sum(map(os.path.getsize, filter(os.path.isfile, files))))
