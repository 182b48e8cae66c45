"""What `info` says of a model's checkpoint and assets, and of its ops."""

import json
import os
import re
import shutil

import pytest

import irdump
from tests.support import DATA, EXAMPLES, run

SHARD = "variables.data-00000-of-00001"


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DATA / "whole_models/vocabulary", "m")


def info(*arguments):
    return json.loads(run("info", "--format", "json", *arguments).stdout)


def test_a_whole_model():
    contents = {"tensors": 1, "elements": 2, "byte_count": 8, "shards": 1}
    prefix = str(EXAMPLES / "scaler/variables/variables")
    assert info(EXAMPLES / "scaler")["checkpoint"] == {"prefix": prefix, "contents": contents, "faults": []}
    assert "1 tensor, 2 elements, 8 B in 1 shard\n" in run("info", EXAMPLES / "scaler").stdout
    size = os.path.getsize("m/assets/vocab.txt")
    assert info("m")["assets"] == [{"name": "vocab.txt", "is_missing": False, "byte_count": size}]
    assert re.search(rf"(?m)^assets +vocab.txt  {size} B$", run("info", "m").stdout)


@pytest.mark.parametrize("file", [SHARD, "variables.index"])
def test_what_is_missing_is_named_and_the_rest_is_shown(file):
    os.remove(f"m/variables/{file}")
    os.remove("m/assets/vocab.txt")
    result = run("info", "m")
    assert (result.exit_code, "vocab.txt  missing" in result.stdout) == (0, True)
    assert re.search(rf"{file},? is missing", result.stdout)
    assert (info("m")["checkpoint"]["contents"] is None) == (file != SHARD)


def test_a_graph_alone_has_no_checkpoint_and_misses_nothing():
    shutil.copy("m/saved_model.pb", ".")
    found = info("saved_model.pb")
    assert (found["checkpoint"], found["assets"][0]["is_missing"]) == (None, None)
    assert not re.search("checkpoint|missing", run("info", "saved_model.pb").stdout)


def test_every_op_on_request():
    listed = [f"{op} {count}" for op, count in info("m")["ops"].items()]
    assert listed[-1] not in run("info", "m").stdout
    whole = run("info", "m", "--all-ops").stdout
    assert all(each in whole for each in listed)


def test_the_calls_of_a_saver_are_no_likely_outputs():
    irdump.save(irdump.load(EXAMPLES / "scaler"), "bare.pb")
    assert [output["tensor"] for output in info("bare.pb")["likely"]["outputs"]] == ["StatefulPartitionedCall:0"]
