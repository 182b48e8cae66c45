"""The one door to real TensorFlow, which is an optional extra."""

from __future__ import annotations

import importlib
import os
from typing import Any

from irdump.errors import UsageError


def require_tensorflow(purpose: str) -> Any:
    """The `tensorflow` module. `purpose` is what needs it, for the message if it is not installed."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        return importlib.import_module("tensorflow")
    except ImportError as error:
        advice = "install irdump with its extra: pip install '.[tensorflow]' in a checkout"
        raise UsageError(f"{purpose} needs TensorFlow, which cannot be imported ({error}); {advice}") from None
