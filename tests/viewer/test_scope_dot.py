import re

import pytest

from tests.analysis.test_costs import FLOAT, fed, node, weight
from tests.support import ROOT, graph_bytes, run
from tests.viewer.test_dot import drawn, needs_graphviz

LAYERS = (
    fed("x", -1, 3)
    + weight("shared/w", 3, 3)
    + node("net/a/first", "MatMul", "x", "shared/w", T=FLOAT)
    + node("net/a/second", "MatMul", "net/a/first", "shared/w", T=FLOAT)
    + weight("net/b/w", 3, 5)
    + node("net/b", "MatMul", "net/a/second", "net/b/w", T=FLOAT)
    + node("net/relu", "Relu", "net/b", "^net/a/first", T=FLOAT)
    + node("network/deep/out", "Neg", "net/relu", T=FLOAT)
)


@pytest.fixture
def layers(tmp_path):
    (path := tmp_path / "graph.pb").write_bytes(graph_bytes(LAYERS))
    return path


def dot(path, scope, *more):
    return run("dump", path, "--format", "dot", "--scope", scope, *more)


def test_the_children_are_closed_and_a_shared_weight_counts_once(layers):
    source = dot(layers, "net/").stdout
    boxes = {key: text.split(r"\n") for key, text in re.findall(r'(?m)^ +(n\d+) \[label="(.*?)"', source)}
    assert list(boxes.values()) == [
        ["a/", "2 nodes", "9 parameters", "18 multiply-adds"],
        ["b/", "2 nodes", "15 parameters", "15 multiply-adds"],
        ["relu", "Relu"],
        ["x"],
        ["network"],
    ]
    assert {(boxes[a][0], boxes[b][0]): rest for a, b, rest in re.findall(r"(n\d+) -> (n\d+) \[(.*)\]", source)} == {
        ("x", "a/"): 'label="?x3"',
        ("a/", "b/"): 'label="?x3"',
        ("b/", "relu"): 'label="?x5"',
        ("a/", "relu"): "style=dashed",
        ("relu", "network"): 'label="?x5"',
    }
    assert r'label="net\n24 parameters, 33 multiply-adds for a batch of one"' in source


def test_a_given_input_shape_counts(layers):
    source = dot(layers, "net", "--input-shape", "x=2,3").stdout
    assert r'label="net\n24 parameters, 66 multiply-adds"' in source
    assert 'label="2x5"' in source


def test_a_saved_model_starts_at_its_computation_with_the_weights_that_it_is_passed():
    model = ROOT / "docs/examples/scaler"
    assert r'label="top level in @__inference_scale_18\n2 parameters"' in dot(model, "/").stdout
    saving = re.search(r"__inference__traced_save_\d+", run("info", model).stdout)[0]
    assert f"top level in @{saving}" in dot(model, "/", "--function", saving).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "dot", "--scope", "deep"], "there is no scope 'deep'; did you mean 'network/deep'?"),
        (["--format", "dot", "--scope", "zzz"], "there is no scope 'zzz'; --scope / draws the top level"),
        (["--scope", "net"], "--scope needs --format dot"),
        (["--format", "dot", "--scope", "net", "--around", "x"], "cannot go with --around"),
    ],
)
def test_a_wrong_request_writes_nothing(layers, arguments, message):
    target = layers.with_suffix(".dot")
    done = run("dump", layers, *arguments, "-o", target)
    assert (done.exit_code, target.exists()) == (2, False)
    assert message in done.stderr


@needs_graphviz
def test_graphviz_takes_names_as_text(tmp_path):
    text = fed("x", 2) + node(r"s/a\"&amp;\\N/neg", "Neg", "x", T=FLOAT)
    (path := tmp_path / "graph.pb").write_bytes(graph_bytes(text))
    assert drawn(dot(path, "s").stdout)["node"] == [['a"&amp;\\N/', "1 node"], ["x"]]
