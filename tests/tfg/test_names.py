import pytest

from irdump.tfg.names import CONTROL_PORT, UniqueNames, parse_input


@pytest.mark.parametrize(
    ("spelling", "parts"),
    [
        ("a/b", ("a/b", "", 0)),
        ("a:12", ("a", "", 12)),
        ("a:output:1", ("a", "output", 1)),
        ("a:output", ("a", "output", 0)),
        ("^a", ("a", "", CONTROL_PORT)),
        ("^a:0", ("^a", "", 0)),
    ],
)
def test_an_input_is_split_into_node_output_and_port(spelling, parts):
    assert parse_input(spelling) == parts


def test_a_new_name_skips_those_that_are_taken():
    names = UniqueNames(["x", "x_2"])
    assert [names.claim(wanted) for wanted in ("x", "x", "y", "x_1")] == ["x_1", "x_3", "y", "x_1_1"]
