"""`--format sarif`, held to what the standard and GitHub's code scanning require."""

import gzip
import json
import os
import pathlib
import re
import shutil
import urllib.parse

import pytest

from irdump.codes import CODES
from irdump.report import sarif
from tests.support import DATA, EXAMPLES, graph_bytes, run

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
BROKEN = f"""node {{ name: "idle" op: "NoOp" }}
node {{ name: "y" op: "AddV2" input: ["x", "z"] {FLOAT} }}
"""
POINTER = "version https://git-lfs.github.com/spec/v1\n"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("broken.pbtxt", BROKEN)


def write(path, content):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


def scanned(*arguments, status, stdin=None):
    """The one run, with the status that the text report has."""
    result = run(*arguments, "--format", "sarif", stdin=stdin)
    assert result.exit_code == status == run(*arguments, stdin=stdin).exit_code
    log = json.loads(result.stdout)
    assert log["version"] == "2.1.0" and "2.1.0" in log["$schema"]
    (one,) = log["runs"]
    rules = {rule["id"]: rule for rule in one["tool"]["driver"]["rules"]}
    assert all(rule[key]["text"] for rule in rules.values() for key in ("shortDescription", "fullDescription", "help"))
    for each in one["results"]:
        assert each["ruleId"] in rules and each["level"] in ("error", "warning", "note") and each["message"]["text"]
        assert re.fullmatch(r"(file://)?[\w%/.~-]+", uri(each), re.ASCII) and region(each)["startLine"] > 0
    assert len(set(fingerprints(one))) == len(one["results"])
    return one


def uri(result):
    return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


def region(result):
    return result["locations"][0]["physicalLocation"]["region"]


def fingerprints(one):
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in one["results"]]


def places(one):
    return [(result["ruleId"], uri(result), region(result)["startLine"]) for result in one["results"]]


def notifications(one):
    return [(each["level"], each["message"]["text"]) for each in one["invocations"][0]["toolExecutionNotifications"]]


def test_a_clean_model_has_every_rule_and_no_result():
    one = scanned("verify", EXAMPLES / "scaler", status=0)
    assert [rule["id"] for rule in one["tool"]["driver"]["rules"]] == list(CODES)
    assert one["results"] == [] and one["invocations"][0]["executionSuccessful"]
    assert "not checked: a particular device" in notifications(one)[0][1]


def test_a_result_has_its_node_and_its_advice():
    write("typo.pbtxt", BROKEN.replace('"z"', '"idel"'))
    _, result = scanned("verify", "typo.pbtxt", status=1)["results"]
    assert result["message"]["text"] == "'y' reads 'idel', but no node has that name\nhelp: did you mean 'idle'?"
    assert result["locations"][0]["logicalLocations"] == [{"name": "y", "fullyQualifiedName": "y", "kind": "node"}]


def test_text_has_lines_and_a_binary_file_has_its_first():
    write("a b#é.pb", graph_bytes(BROKEN))
    write("c.pbtxt.gz", gzip.compress(BROKEN.encode()))
    write("d.mlir", '\ntfg.func @again() -> () {\n  %c = again name("call")\n  return\n}')
    write("e.pbtxt", '\nnode { inputs: "x" }')
    one = scanned("verify", ".", status=1)
    assert list(dict.fromkeys(places(one))) == [
        ("missing-input", "a%20b%23%C3%A9.pb", 1),
        ("missing-input", "broken.pbtxt", 2),
        ("missing-input", "c.pbtxt.gz", 1),
        ("recursion", "d.mlir", 3),
        ("syntax", "e.pbtxt", 2),
    ]
    assert one["results"][-2]["locations"][0]["logicalLocations"][0]["fullyQualifiedName"] == "again::call"
    assert region(one["results"][-1]) == {"startLine": 2, "startColumn": 8}


def test_levels_are_the_severities():
    write("m.pbtxt", 'node { name: "a" op: "Custom" device: "/device:GPU:0" }')
    for options, status in ([], 0), (["--strict"], 1):
        assert [each["level"] for each in scanned("verify", "m.pbtxt", *options, status=status)["results"]] == [
            "warning",
            "note",
        ]


def test_every_kind_of_input_is_a_file_on_disk(tmp_path):
    shutil.copytree(EXAMPLES / "scaler", "served/1")
    shutil.copytree(EXAMPLES / "diverged", "weights")
    os.remove("served/1/variables/variables.index")
    shutil.make_archive("m", "zip", "served")
    os.symlink("broken.pbtxt", "link.pbtxt")
    expected = {
        "served/1": "served/1/saved_model.pb",
        "m.zip": "m.zip",
        "weights/model.ckpt": "weights/model.ckpt.data-00000-of-00001",
        "link.pbtxt": "broken.pbtxt",
        tmp_path / "served/../broken.pbtxt": "broken.pbtxt",
    }
    for given, file in expected.items():
        assert set(map(uri, scanned("verify", given, status=1)["results"])) == {file}
    (result,) = scanned("verify", "m.zip", status=1)["results"]
    assert "\nmember: 1/saved_model.pb\n" in result["message"]["text"]
    one = scanned("verify", "weights", "--checkpoint", "served/1", status=1)
    assert os.path.isfile(uri(one["results"][0]))


def test_a_file_outside_the_working_directory_has_an_absolute_uri(tmp_path, monkeypatch):
    os.mkdir("inner")
    monkeypatch.chdir("inner")
    result = scanned("verify", "../broken.pbtxt", status=1)["results"][0]
    location = result["locations"][0]["physicalLocation"]["artifactLocation"]
    assert location == {"uri": (tmp_path / "broken.pbtxt").resolve().as_uri()}


def test_standard_input():
    assert urllib.parse.unquote(uri(scanned("verify", "-", status=1, stdin=BROKEN)["results"][0])) == "<stdin>"


def test_fingerprints_outlast_an_edit_and_the_mending_of_another_fault():
    first, second = fingerprints(scanned("verify", "broken.pbtxt", status=1))
    write("broken.pbtxt", '\nnode { name: "x" op: "Placeholder" attr { key: "dtype" value { type: 1 } } }\n' + BROKEN)
    assert fingerprints(scanned("verify", "./broken.pbtxt", status=1)) == [second] != [first]


def test_fingerprints_outlast_the_renumbering_of_functions():
    found = []
    for name in "__inference_f_12", "__inference_f_345", "__inference_g_12":
        write("f.mlir", f'tfg.func @{name}() -> () {{\n  %c = {name} name("call")\n  return\n}}')
        found += fingerprints(scanned("verify", "f.mlir", status=1))
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("command", ["verify", "audit"])
def test_what_was_not_read_is_never_clean(command):
    one = scanned(command, "absent.pb", EXAMPLES / "dense.pbtxt", status=2)
    assert places(one) == [("unreadable", "absent.pb", 1)] and not one["invocations"][0]["executionSuccessful"]
    write("folder/notes.txt", "hello")
    one = scanned(command, "folder", status=1)
    assert notifications(one)[0] == ("error", "no graph was found") and "notes.txt" in notifications(one)[1][1]
    assert not one["invocations"][0]["executionSuccessful"]
    shutil.copy(EXAMPLES / "dense.pbtxt", "folder")
    write("folder/large.pb", POINTER)
    assert places(scanned(command, "folder", status=int(command == "audit"))) == [("not-a-graph", "folder/large.pb", 1)]


def test_a_name_is_no_link_and_no_placeholder():
    write("m.pbtxt", 'node { name: "[a](b){0}\\033" op: "NoOp" }')
    text = scanned("verify", "m.pbtxt", status=1)["results"][0]["message"]["text"]
    assert r"'[a] (b){{0}}\x1b'" in text


def test_a_flood_of_one_fault_does_not_push_out_another(monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 2)
    write("later.pbtxt", "node {")
    one = scanned("verify", "broken.pbtxt", "later.pbtxt", status=1)
    assert [rule for rule, _, _ in places(one)] == ["missing-input", "syntax"]
    assert notifications(one)[-1] == ("warning", "left out 1 result; --format json has them all")


def test_an_audit_lists_its_findings_and_not_the_model_s_own_saver():
    assert scanned("audit", EXAMPLES / "scaler", status=0)["results"] == []
    shutil.copytree(DATA / "audit/writes_a_file", "model")
    one = scanned("audit", "model", status=1)
    assert places(one) == [("write", "model/saved_model.pb", 1)]
    assert re.search(r"\(WriteFile\) writes a file\npath: .*\nin: .*\nruns: ", one["results"][0]["message"]["text"])


def test_a_finding_with_another_path_is_another_alert():
    found = []
    for path in "a", "b":
        value = f'attr {{ key: "value" value {{ tensor {{ dtype: DT_STRING string_val: "{path}" }} }} }}'
        constant = f'node {{ name: "p" op: "Const" attr {{ key: "dtype" value {{ type: DT_STRING }} }} {value} }}'
        write("m.pbtxt", f'{constant}\nnode {{ name: "r" op: "ReadFile" input: "p" }}')
        one = scanned("audit", "m.pbtxt", status=1)
        assert places(one) == [("read", "m.pbtxt", 2)]
        found += fingerprints(one)
    assert len(set(found)) == 2
