import json
import os
import shutil

import pytest

from irdump.protos import wire
from irdump.xla_cache.entries import entry_class, read_entry
from irdump.xla_cache.fingerprint import with_sorted_maps
from tests.support import DATA, EXAMPLES, run

BINARY, TEXT, ALTERED = EXAMPLES / "xla_cache", DATA / "xla_cache/text", DATA / "xla_cache/altered"
NAMES = sorted(path.name for path in BINARY.iterdir())


@pytest.fixture
def cache(tmp_path):
    return shutil.copytree(BINARY, tmp_path / "cache")


def listed(folder, *more):
    result = run("cache", "list", folder, "--format", "json", *more)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["entries"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit(path, change):
    entry = entry_class().FromString(path.read_bytes())
    change(entry)
    path.write_bytes(entry.SerializeToString())


@pytest.mark.parametrize("folder", [BINARY, TEXT], ids=["binary", "text"])
def test_tensorflows_entries_match_their_fingerprints_and_names(folder):
    entries = listed(folder)
    assert [entry["matches_fingerprint"] for entry in entries] == [True, True]
    assert sorted(entry["parameters"] for entry in entries) == [["f32[1,2]"], ["f32[2,2]"]]
    for name, entry in zip(NAMES, entries, strict=True):
        assert name == "{prefix}__{signature_fingerprint}__{cluster_fingerprint}__{device_type}.pb".format(
            **entry["key"]
        )
        assert entry["module"].startswith("cluster_")


def test_altering_gives_the_bytes_that_tensorflows_messages_give(cache):
    result = run("cache", "alter", cache)
    assert result.stdout == "".join(f"altered {cache / name}\n" for name in NAMES)
    assert contents(cache) == contents(ALTERED)
    assert run("cache", "list", cache).stdout.count("stale: the module does not match its fingerprint") == 2


def test_text_stays_text_and_only_the_name_changes(tmp_path):
    folder = shutil.copytree(TEXT, tmp_path / "cache")
    altered = json.loads(run("cache", "alter", folder, "--format", "json").stdout)["altered"]
    assert [entry["module"][-8:] for entry in altered] == ["_altered"] * 2
    assert {name: data.replace(b'_altered"', b'"', 1) for name, data in contents(folder).items()} == contents(TEXT)
    assert [entry["matches_fingerprint"] for entry in listed(folder)] == [False, False]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / NAMES[0]).write_bytes((TEXT / NAMES[0]).read_text().replace("\n", "\r\n").encode(encoding))
    assert listed(tmp_path)[0]["matches_fingerprint"]


def test_fields_of_a_newer_tensorflow_are_kept(cache):
    newer = wire.encode_varint(900 << 3 | wire.LENGTH_DELIMITED) + b"\x05newer"
    edit(cache / NAMES[0], lambda entry: [part.MergeFromString(newer) for part in (entry, entry.hlo_module)])
    run("cache", "alter", cache)
    assert (cache / NAMES[0]).read_bytes().count(newer) == 2


def test_maps_are_hashed_in_the_order_of_their_keys():
    module = entry_class()().hlo_module
    module.frontend_attributes.map.update({"b": "", "ab": "", "a": ""})
    for key in 300, 2, -1:
        module.schedule.sequences[key].instruction_ids.append(key % 7)
    data = with_sorted_maps(module.SerializeToString(), module.DESCRIPTOR)
    assert data.index(b"\n\x01a") < data.index(b"\n\x02ab") < data.index(b"\n\x01b")
    assert data.index(b"\x08\xff\xff") < data.index(b"\x08\x02") < data.index(b"\x08\xac\x02")
    assert type(module).FromString(data) == module


def test_prefixes(cache):
    other = NAMES[0].replace("xla_compile_cache", "mine")
    (cache / NAMES[0]).rename(cache / other)
    (cache / "graph.pb").write_bytes(b"\x08\x01")
    assert len(listed(cache)) == 2
    assert [entry["file"] for entry in listed(cache, "--prefix", "mine")] == [str(cache / other)]
    assert run("cache", "alter", cache).stdout == f"altered {cache / NAMES[1]}\n"
    assert run("cache", "alter", cache, "--prefix", "mine").stdout == f"altered {cache / other}\n"


@pytest.mark.parametrize("action", ["list", "alter"])
def test_nothing_matches(action, cache, tmp_path):
    result = run("cache", action, cache, "--prefix", "other")
    assert result.exit_code == 1
    assert "no XLA cache entry whose name starts with 'other'" in result.stderr
    assert "--prefix: 'xla_compile_cache'" in result.stderr
    assert "--tf_xla_persistent_cache_directory" in run("cache", action, tmp_path).stderr
    assert run("cache", action, tmp_path / "absent").exit_code == 2


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda entry: setattr(entry.key, "compiled_using_pjrt", True), "the key does not match the file name"),
        (lambda entry: entry.ClearField("executable"), "it has no executable"),
        (
            lambda entry: entry.hlo_module.MergeFromString(b"\xa3\x06\xa4\x06"),
            "the module does not match its fingerprint",
        ),
    ],
)
def test_other_reasons_for_a_refusal(cache, change, fault):
    edit(cache / NAMES[0], change)
    assert read_entry(str(cache / NAMES[0])).faults() == [fault]


def test_names_stay_text_and_tuples_are_spelled_out(tmp_path):
    (tmp_path / "xla_compile_cache.pbtxt").write_text(
        r'hlo_module { name: "\033[2J" host_program_shape { parameters { element_type: TUPLE'
        " tuple_shapes { element_type: S32 } tuple_shapes { element_type: 999 dimensions: 3 } } } }"
    )
    text = run("cache", "list", tmp_path).stdout
    assert "module:  \\x1b[2J\n" in text
    assert "takes:   (s32[], unknown[3])\n" in text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((BINARY / NAMES[1]).read_bytes()[:-9], "cut short or damaged"),
        (b"", "it has no HLO module"),
        (b"key {}\nhlo_modul {}\n", ':2:1: error[syntax]: Message type "tensorflow.XlaSerializedCacheEntry" has no'),
        (b"hlo_module { spmd_output_sharding {" + b"tuple_shardings {" * 5000, "the text cannot be read"),
    ],
    ids=["truncated", "empty", "misspelt", "deep"],
)
def test_a_bad_entry_is_named_and_stops_every_change(cache, data, message):
    (cache / NAMES[1]).write_bytes(data)
    before = contents(cache)
    for action in "alter", "list":
        result = run("cache", action, cache)
        assert (result.exit_code, NAMES[1] in result.stderr, message in result.stderr) == (1, True, True)
    assert NAMES[0] in result.stdout
    assert contents(cache) == before


def test_a_failed_write_leaves_the_entries_whole(cache, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert run("cache", "alter", cache).exit_code == 2
    assert contents(cache) == contents(BINARY)
