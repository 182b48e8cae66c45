"""Lets a package import each of its public names on first use, so that a command pays only for what it needs."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from typing import Any


def lazy_exports(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """The package's `__getattr__`. `homes` gives each of its modules the names that it defines, with spaces between."""

    def find(name: str) -> Any:
        for home, names in homes.items():
            if name in names.split():
                return getattr(importlib.import_module(f"{package}.{home}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
