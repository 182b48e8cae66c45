"""`irdump variables` and `irdump.variables`."""

import json
import math
import pathlib
import shutil
import zipfile

import numpy as np
import pytest

import irdump
from irdump.model.checkpoint import values
from irdump.summary import variables_npz
from tests.model.checkpoint import cases
from tests.model.checkpoint.writer import Bundle
from tests.support import EXAMPLES, run

ARRAYS = {
    "dense/kernel": np.float32([[1, 0, math.nan], [-4, math.inf, 0]]),
    "dense/bias": np.arange(10, dtype=np.int64) + 2**62,
    "k2": np.array(True),
    "k3": np.complex64([3 + 4j]),
    "words[0]": np.array([b"a\0b", b"", b"\x1b\xff"], object),
}


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    """The checkpoint `c`, in which the variables of k2 and k3 have one name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(values, "_BLOCK_NUMBERS", 4)
    bundle, nodes = Bundle(), []
    for number, (label, array) in enumerate(ARRAYS.items()):
        bundle.add(f"k{number}", array)
        name = "shared" if label.startswith("k") else label
        nodes.append({"attributes": [{"full_name": name, "checkpoint_key": f"k{number}"}]})
    bundle.add_object_graph(nodes=nodes).write("c")
    return bundle


def said(*arguments, status=0):
    result = run("variables", *arguments)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def as_json(*arguments):
    return json.loads(said(*arguments, "--format", "json"), parse_constant=pytest.fail)


def test_the_list():
    assert said("c").splitlines() == [
        "name          dtype         shape   size  key",
        "dense/kernel  f32           2x3     24 B  k0",
        "dense/bias    i64           10      80 B  k1",
        "shared        i1            scalar  1 B   k2",
        "shared        complex<f32>  1       8 B   k3",
        "words[0]      string        3       12 B  k4",
        "c: 5 variables, 21 elements, 125 B",
    ]
    assert as_json("c.index", "k0") == {
        "checkpoint": "c",
        "variables": [{"key": "k0", "name": "dense/kernel", "dtype": "float", "shape": [2, 3], "byte_count": 24}],
    }


@pytest.mark.parametrize(
    ("patterns", "keys"),
    [(["dense/*"], "k0 k1"), (["k[34]", "*kernel"], "k0 k3 k4"), (["shared"], "k2 k3"), (["words[0]"], "k4")],
)
def test_patterns(patterns, keys):
    assert [each["key"] for each in as_json("c", *patterns)["variables"]] == keys.split()
    assert f"c: {len(keys.split())} of 5 variables" in said("c", *patterns)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("c dense", "no variable's name or key matches 'dense'; did you mean '*dense*'?"),
        ("c k0 dense/kernal", "did you mean 'dense/kernel'?"),
        ("c shared --values", "--values prints one variable, and there are 2; name one, such as 'k2'"),
        ("c k0 --values --stats", "cannot go together"),
        ("c --stats -o a.npz", "holds just the arrays"),
        ("absent", "cannot open absent"),
        ("c -o c.index", "would replace"),
        ("c.index -o c.data-00000-of-00001", "would replace"),
        (". -o link.npz", "would replace"),
    ],
)
def test_wrong_usage(arguments, cause):
    pathlib.Path("link.npz").symlink_to("c.data-00000-of-00001")
    assert cause in said(*arguments.split(), status=2)
    assert len(irdump.variables("c")["dense/bias"]) == 10


def test_statistics():
    found = [each["stats"] and list(each["stats"].values()) for each in as_json("c", "--stats")["variables"]]
    assert found == [
        [-4, 1, -0.75, 2, 1, 1],
        [2**62, 2**62 + 9, 2**62, 0, 0, 0],
        [1, 1, 1, 0, 0, 0],
        [5, 5, 5, 0, 0, 0],
        None,
    ]
    assert said("c", "k0", "--stats").splitlines()[:2] == [
        "name          dtype  shape  size  min  max  mean   zeros  NaN  inf  key",
        "dense/kernel  f32    2x3    24 B  -4   1    -0.75  2      1    1    k0",
    ]


def test_statistics_at_the_edges():
    bundle = Bundle().add("a", [1e308, 1.5e308] * 5).add("b", np.float16([60000] * 9)).add("c", [math.nan])
    bundle.add("d", np.zeros(0)).add("e", np.int8([-128, -128])).write("edges")
    means = [each["stats"]["mean"] for each in as_json("edges", "--stats")["variables"]]
    assert means == [pytest.approx(1.25e308), 60000, None, None, -128]


def test_values():
    assert (
        said("c", "dense/kernel", "--values")
        == "dense/kernel  f32 2x3\n[0, 0]  1.0  0.0  nan\n[1, 0]  -4.0  inf  0.0\n"
    )
    assert said("c", "k1", "--values").splitlines()[2] == f"[8]  {2**62 + 8}  {2**62 + 9}"
    assert said("c", "k2", "--values") == "shared  i1 scalar\nTrue\n"
    assert said("c", "k4", "--values").splitlines()[1:] == [r"[0]  b'a\x00b'", "[1]  b''", r"[2]  b'\x1b\xff'"]
    assert [as_json("c", key, "--values")["values"] for key in ("k0", "k3", "k4")] == [
        [1, 0, "nan", -4, "inf", 0],
        ["(3+4j)"],
        ["a\0b", "", "\x1b\\xff"],
    ]


def test_the_indices_of_values():
    Bundle().add("w", np.arange(12).reshape(2, 3, 2)).add("none", np.zeros((10**15, 0))).write("cube")
    assert said("cube", "w", "--values").splitlines()[3:5] == ["[0, 2, 0]  4  5", "[1, 0, 0]  6  7"]
    assert said("cube", "none", "--values") == "none  f64 1000000000000000x0\n"


def test_npz():
    assert said("c", "-o", "out.npz") == ""
    with np.load("out.npz", allow_pickle=False) as archive:
        assert list(archive) == list(ARRAYS)
        for label, array in ARRAYS.items():
            np.testing.assert_array_equal(archive[label], array.astype("S") if "words" in label else array, strict=True)


def test_names_stay_text_in_a_terminal_and_in_an_archive():
    keys = [b"../up", b"/root", b"a", b"a.npy", b"a%2Enpy", b"a\\b", b"b\0c", b"loud\x1b\xff"]
    bundle = Bundle()
    for number, key in enumerate(keys):
        bundle.add(key, number)
    assert "loud\\x1b\\udcff" in said(bundle.write("odd"))
    said("odd", "-o", "out.npz")
    with np.load("out.npz") as archive:
        names = ["%2E%2E%2Fup", "%2Froot", "a", "a%2Enpy", "a%252Enpy", "a%5Cb", "b%00c", "loud%1B%FF"]
        assert {name: int(archive[name]) for name in archive} == {name: number for number, name in enumerate(names)}


def test_npz_leaves_out_what_would_not_read_back(monkeypatch):
    monkeypatch.setattr(variables_npz, "_MOST_PADDING", 100)
    bundle = cases.variants().add("ends", np.array([b"a\0"], object)).add("kept", 1).add("x" * 70_000, 1)
    bundle.add("padded", np.array([b"a" * 1000, *[b""] * 50], object)).write("odd")
    result = run("variables", "odd", "-o", "out.npz")
    assert (result.exit_code, result.stderr.count("is left out")) == (0, 4)
    assert zipfile.ZipFile("out.npz").namelist() == ["kept.npy"]


@pytest.mark.parametrize("arguments", ["-o out.npz", "k0 --values -o out.npz.txt"])
def test_damage_leaves_the_output_as_it_was(model, arguments):
    cases.flipped(model, 0).write("c")
    target = pathlib.Path(arguments.split()[-1])
    target.write_text("before")
    assert "error[checkpoint-file]: cannot read 'k0'" in said("c", *arguments.split(), status=1)
    assert target.read_text() == "before" and len(list(pathlib.Path().iterdir())) == 3


def test_what_is_intact_is_still_listed_and_extracted():
    cases.with_shard(cases.numbers().add_object_graph(), 0, lambda _: None).write("half")
    result = run("variables", "half", "--stats")
    assert result.exit_code == 1 and "'w': half.data-00000-of-00002 is missing" in result.stderr
    assert [line.split()[5] for line in result.stdout.splitlines()[1:3]] == ["0", "-"]
    assert "they go by their keys" in said("half", "other", "-o", "out.npz", status=1)
    assert zipfile.ZipFile("out.npz").namelist() == ["other.npy"]
    with pytest.raises(irdump.InputError, match="is missing"):
        irdump.variables("half")


def test_a_graph_without_a_checkpoint_says_where_its_weights_are():
    assert "a frozen graph has its weights in Const nodes" in said(EXAMPLES / "dense.pbtxt", status=1)
    pathlib.Path("model").mkdir()
    shutil.copy(EXAMPLES / "scaler/saved_model.pb", "model")
    assert "has variables, but their values are in a checkpoint" in said("model/saved_model.pb", status=1)
    assert "variables.index, is missing" in said("model", status=1)
    assert "constants in its graph" in said(Bundle().add_object_graph().write("nothing"))


def test_the_mapping():
    found = irdump.variables(pathlib.Path("c"))
    assert list(found) == list(ARRAYS) and repr(found) == "<variables of 'c': 5>"
    assert found["k1"].tolist() == found["dense/bias"].tolist() == ARRAYS["dense/bias"].tolist()
    assert "shared" not in found and found.get("_CHECKPOINTABLE_OBJECT_GRAPH") is None
    with pytest.raises(KeyError, match="2 variables have this name; use a key, such as 'k2'"):
        found["shared"]


def test_the_mapping_reads_only_what_is_looked_up(model):
    found = irdump.variables(cases.flipped(model, 0).write("c"))
    assert "dense/kernel" in found and found["k2"]
    with pytest.raises(irdump.InputError, match="fails its checksum"):
        found["dense/kernel"]


def test_a_name_that_is_another_variables_key_gives_way():
    named = {"attributes": [{"full_name": "b", "checkpoint_key": "a"}]}
    found = irdump.variables(Bundle().add("a", 1).add("b", 2).add_object_graph(nodes=[named]).write("crossed"))
    assert dict(found) == {"a": 1, "b": 2}


def test_the_mapping_of_a_module():
    assert irdump.variables(irdump.load(EXAMPLES / "scaler"))["offset"].tolist() == [0.5, 1.5]
    assert list(irdump.variables(irdump.load(EXAMPLES / "scaler", checkpoint="c"))) == list(ARRAYS)
    with pytest.raises(irdump.InputError, match="Const nodes"):
        irdump.variables(irdump.load(EXAMPLES / "dense.pbtxt"))


def test_an_archive_goes_by_its_own_name():
    shutil.make_archive("m", "zip", EXAMPLES / "scaler")
    assert as_json("m.zip")["checkpoint"] == "m.zip/variables/variables"
    assert repr(irdump.variables("m.zip")) == "<variables of 'm.zip/variables/variables': 1>"
    assert irdump.variables(irdump.load("m.zip"))["offset"].tolist() == [0.5, 1.5]
