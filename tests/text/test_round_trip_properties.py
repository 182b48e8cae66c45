import contextlib
from unittest import mock

from hypothesis import given

import irdump
from irdump import PrintFlags
from irdump.errors import ParseError
from irdump.graphdef.exporter import export_bytes
from irdump.ir import Operation
from irdump.text.literals import name_literal
from irdump.text.parsing.fast_path import FastPath
from irdump.text.parsing.parser import parse_text
from tests.edits import edit_text, randoms
from tests.graphs import graph_defs
from tests.meaning import graph_meaning

FORMS = [
    PrintFlags(debug_info=True),
    PrintFlags(generic=True, debug_info=True, hex_larger_than=2),
    PrintFlags(debug_info=True, local_scope=True, unique_ssa_ids=True, hex_larger_than=-1),
]


@given(graph_defs())
def test_text_is_a_fixed_point_and_exports_to_the_graph(data):
    module = irdump.import_graph(data)
    wanted = graph_meaning(data)
    assert graph_meaning(export_bytes(module)) == wanted
    for flags in FORMS:
        text = irdump.to_text(module, flags)
        parsed = irdump.parse(text)
        assert irdump.to_text(parsed, flags) == text
        assert graph_meaning(export_bytes(parsed)) == wanted


def outcome(text, *, fast_path):
    """All that a caller can see of a parse."""
    try:
        module = parse_text(text, "", fast_path=fast_path)
    except ParseError as error:
        return str(error)
    return irdump.to_text(module, FORMS[1]), [op.line for body in module.bodies() for op in body.walk()]


def lines_on_the_fast_path(text):
    """The numbers of the lines that Lark never sees."""
    lines, split = set(), FastPath.split

    def recording(fast_path, whole):
        rest, runs = split(fast_path, whole)
        lines.update(statement.line for run in runs.values() for statement in run)
        assert not any(rest.split("\n")[line - 1] for line in lines)
        return rest, runs

    with mock.patch.object(FastPath, "split", recording), contextlib.suppress(ParseError):
        irdump.parse(text)
    return lines


def between_plain_nodes(data):
    """The graph's module, with nodes around each of the graph's own, since Lark reads both ends of a run of lines."""
    module = irdump.import_graph(data)
    padded = [Operation("NoOp", "pad") for _ in range(3)]
    for op in module.graph.operations:
        padded += [op, *(Operation("NoOp", "pad") for _ in range(3))]
    module.graph.operations = padded
    return module


def has_a_plain_head(op):
    """Whether its op type, name and device are printed bare or with no escape, as the fast path needs."""
    return op.op_type in ("NoOp", "Neg", "Unpack", "Const") and "\\" not in name_literal(op.name + op.device)


@given(graph_defs())
def test_the_fast_path_takes_printed_nodes_and_reads_what_the_grammar_reads(data):
    module = between_plain_nodes(data)
    for flags in FORMS[:2]:
        text = irdump.to_text(module, flags)
        assert outcome(text, fast_path=True) == outcome(text, fast_path=False)
        nodes = irdump.parse(text).graph.operations
        wanted = {nodes[n].line for n in range(1, len(nodes) - 1) if all(map(has_a_plain_head, nodes[n - 1 : n + 2]))}
        assert wanted
        assert wanted <= lines_on_the_fast_path(text)


def test_the_fast_path_reads_edited_lines_as_the_grammar_does():
    taken = []

    @given(graph_defs(), randoms())
    def check(data, random):
        text = irdump.to_text(between_plain_nodes(data), random.choice([PrintFlags(), *FORMS[:2]]))
        lines, candidates = text.split("\n"), sorted(lines_on_the_fast_path(text))
        for number in random.choices(candidates, [len(lines[n - 1]) for n in candidates], k=6):
            line = edit_text(lines[number - 1], random)
            edited = "\n".join([*lines[: number - 1], line, *lines[number:]])
            assert outcome(edited, fast_path=True) == outcome(edited, fast_path=False)
            if line != lines[number - 1]:
                taken.append(number in lines_on_the_fast_path(edited))

    check()
    assert set(taken) == {True, False}, "some edited lines must take the fast path, and some must be left to Lark"
