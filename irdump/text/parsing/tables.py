"""Makes a Lark parser from the LALR tables that ship beside the grammar.

Building the tables takes ten times as long as loading them, and Lark's own cache is a pickle, which can run code.
After a change to the grammar, `python -m tests.tools.make_parser_tables` writes them anew.
"""

from __future__ import annotations

import gzip
import json
import pkgutil

import lark

TABLES_FILE = "tfg.tables.json.gz"
_OPTIONS = {"parser": "lalr", "lexer": "contextual", "start": ["file", "attribute", "type"]}


def _grammar_file(name: str) -> bytes:
    return pkgutil.get_data("irdump.grammar", name) or b""


def parser_from_grammar(actions: object) -> lark.Lark:
    return lark.Lark(_grammar_file("tfg.lark").decode(), transformer=actions, **_OPTIONS)


def parser_from_tables(actions: object) -> lark.Lark:
    saved = json.loads(gzip.decompress(_grammar_file(TABLES_FILE)))
    table = saved["data"]["parser"]["parser"]
    # Lark numbers these with integers, which JSON does not take as keys.
    saved["memo"] = dict(enumerate(saved["memo"]))
    table["states"] = dict(enumerate(table["states"]))
    saved["data"]["options"] = {**_OPTIONS, "transformer": actions}
    return lark.Lark.load(saved)


def new_parser(actions: object) -> lark.Lark:
    """A parser that calls the method of `actions` that is named for each rule."""
    try:
        return parser_from_tables(actions)
    except (LookupError, TypeError, AttributeError):  # Lark does not promise that later releases read this layout.
        return parser_from_grammar(actions)
