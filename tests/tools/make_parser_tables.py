"""Writes the parser's tables from grammar/tfg.lark: `python -m tests.tools.make_parser_tables`."""

import gzip
import json

from lark.grammar import Rule
from lark.lexer import TerminalDef

from irdump.text.parsing.tables import TABLES_FILE, parser_from_grammar
from tests.support import ROOT

SHIFT = 0
UNBOUNDED = 2**32 - 1
"""The width of a pattern such as `a+`, for which later releases of Python give a larger number."""


def renumbered(table):
    """Lark numbers its states in the order of a set. Number them by a breadth-first walk, so that they never vary."""
    names = table["tokens"]
    rows = {
        state: sorted((names[token], move) for token, move in row.items()) for state, row in table["states"].items()
    }
    order = [state for _, state in sorted(table["start_states"].items())]
    numbers = {state: number for number, state in enumerate(order)}
    for state in order:
        for _, (action, target) in rows[state]:
            if action == SHIFT and target not in numbers:
                numbers[target] = len(order)
                order.append(target)
    return {
        "tokens": {name: name for name in names.values()},
        "states": [
            {name: (action, numbers[target] if action == SHIFT else target) for name, (action, target) in rows[state]}
            for state in order
        ],
        "start_states": {rule: numbers[state] for rule, state in table["start_states"].items()},
        "end_states": {rule: numbers[state] for rule, state in table["end_states"].items()},
    }


def tables_as_json():
    data, memo = parser_from_grammar(None).memo_serialize([TerminalDef, Rule])
    del data["options"]  # Each release of Lark has its own set.
    data["parser"]["parser"] = renumbered(data["parser"]["parser"])
    entries = [memo[number] for number in range(len(memo))]
    for pattern in (entry["pattern"] for entry in entries if "_width" in entry.get("pattern", ())):
        pattern["_width"] = [min(width, UNBOUNDED) for width in pattern["_width"]]
    return json.dumps({"data": data, "memo": entries}, sort_keys=True, separators=(",", ":")).encode()


if __name__ == "__main__":
    (ROOT / "grammar" / TABLES_FILE).write_bytes(gzip.compress(tables_as_json(), mtime=0))
