"""Parses TFG text by grammar/tfg.lark."""

from __future__ import annotations

import functools
import os
import pkgutil
import sys
import threading
from typing import Any

import lark

from irdump.ir import Module
from irdump.text.parsing import syntax_errors
from irdump.text.parsing.fast_path import RegularLines
from irdump.text.parsing.linking import Linker
from irdump.text.parsing.operations import OperationActions
from irdump.text.parsing.syntax import MistakeError

_lock = threading.Lock()
"""Building the tables is slow, so there is one parser, and its actions hold the state of the text in hand."""


def _cache_file() -> str | bool:
    """Where Lark keeps its tables, which take 0.3 s to build. It rebuilds them if the file is stale or unreadable."""
    folder = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "irdump")
    if not os.path.isabs(folder):
        return False
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        is_ours = not hasattr(os, "getuid") or os.stat(folder).st_uid == os.getuid()
    except OSError:
        return False
    # The file is a pickle, so it must not be one that another user could have put there.
    return is_ours and os.path.join(folder, f"parser-{sys.implementation.cache_tag}-{lark.__version__}.cache")


@functools.cache
def _parser() -> tuple[lark.Lark, OperationActions]:
    actions = OperationActions()
    grammar = (pkgutil.get_data("irdump.grammar", "tfg.lark") or b"").decode()
    starts = ["file", "dictionary", "node_signature", "type"]
    return lark.Lark(grammar, parser="lalr", start=starts, transformer=actions, cache=_cache_file()), actions


def _parse_part(text: str, rule: str) -> Any:
    try:
        return _parser()[0].parse(text, start=rule)
    except lark.UnexpectedInput:
        raise MistakeError("not regular") from None


def parse(text: str, file: str = "") -> Module:
    """The module that TFG text spells, which may still be broken. `file` is for messages. Raises InputError."""
    return parse_text(text.removeprefix("\ufeff"), file, fast_lane=True)


def parse_text(text: str, file: str, *, fast_lane: bool) -> Module:
    with _lock:
        parser, actions = _parser()
        try:
            rest, runs = RegularLines(_parse_part).split(text) if fast_lane else (text, {})
            statements: Any = parser.parse(rest, start="file")
            module = Linker(actions.locations, runs).module(statements)
        except lark.UnexpectedInput as error:
            raise syntax_errors.from_lark(error, parser, text, file) from None
        except MistakeError as mistake:
            raise syntax_errors.from_mistake(mistake, text, file) from None
        finally:
            actions.reset()
    module.origin.file = file
    return module
