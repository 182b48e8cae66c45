"""The lines on which a text proto defines its nodes and functions."""

import time

import irdump
from irdump.report.text_proto_lines import definition_lines
from tests.support import DATA, graph_bytes


def test_every_layout_of_the_text_format():
    text = r"""# node { name: "in a comment" }
    node { attr { key: "f" value { func { name: "not a node" } } } name: "late" }
    node < op: "}" name: 'angle' >
    node: [{ name: "first" },
           { name: "sec" "ond" }]
    node { name: "caf\303\251\"" }
    node { name: "late" }
    library { function {
      node_def { name: "late" }
      signature { name: "f" input_arg { name: "x" } }
    } }"""
    graph_bytes(text)
    in_graph = {"late": 2, "angle": 3, "first": 4, "second": 5, 'café"': 6}
    assert definition_lines(text) == {("f", None): 8, ("f", "late"): 9} | {(None, n): at for n, at in in_graph.items()}


def test_a_text_that_ends_in_a_string_of_many_quotes_takes_linear_time():
    start = time.process_time()
    assert definition_lines('node { name: "a" }\nnode { name: "' + r"\"\'" * 30_000) == {(None, "a"): 1}
    assert time.process_time() - start < 5  # A search from each quote takes minutes.


def test_a_name_of_many_strings_takes_linear_time():
    start, part = time.process_time(), "a" * 40
    assert definition_lines("node { name: " + f'"{part}" ' * 150_000 + "}") == {(None, part * 150_000): 1}
    assert time.process_time() - start < 5  # Joining them one by one takes half a minute.


def test_a_lone_function():
    assert definition_lines('signature { name: "f" }\nnode_def { name: "n" }') == {("f", None): 1, ("f", "n"): 2}


def test_every_node_of_a_model_as_tensorflow_writes_it(tmp_path):
    module = irdump.load(DATA / "resources/nested_calls.pb")
    irdump.save(module, tmp_path / "m.pbtxt")
    text = (tmp_path / "m.pbtxt").read_text()
    lines, found = text.split("\n"), definition_lines(text)
    places = [(None, op.name) for op in module.graph]
    places += [(function.name, op.name) for function in module.functions for op in function if op.name]
    assert module.functions and all(lines[found[place]].strip() == f'name: "{place[1]}"' for place in places)
