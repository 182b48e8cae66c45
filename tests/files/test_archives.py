"""An archive is read as the folder that it holds, and leaves nothing behind."""

import gzip
import io
import json
import os
import pathlib
import random
import shutil
import signal
import stat
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib

import pytest

import irdump
from irdump.errors import InputError
from irdump.files import unpacking
from tests.files.layouts import MODEL, SHARD, bare_graph, checkpoints, files_below, saved_models, write
from tests.support import run

FORMS = {"m.tar.gz": "gztar", "m.tar": "tar", "m.zip": "zip"}
FILES = {os.path.relpath(path, MODEL.parent): pathlib.Path(path).read_bytes() for path in files_below(MODEL)}


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    for name in "work", "temporary":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("TMPDIR", tempfile.tempdir)
    return tmp_path / "temporary"


def said(*arguments, status=0):
    """The output of a command, which never names the temporary folder and leaves nothing in it."""
    result = run(*arguments)
    text = result.stdout + result.stderr
    assert result.exit_code == status, text
    assert tempfile.tempdir not in text
    assert os.listdir(tempfile.tempdir) == []
    return text


def tar_header(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def pack(archive, files, *headers):
    if archive.endswith(".zip"):
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, data in files.items():
                packed.writestr(name, data)
        return
    with tarfile.open(archive, "w:gz" if archive.endswith(".gz") else "w") as packed:
        for header in headers:
            packed.addfile(header)
        for name, data in files.items():
            packed.addfile(tar_header(name, size=len(data)), io.BytesIO(data))


@pytest.mark.parametrize("archive", FORMS)
@pytest.mark.parametrize(
    ("lay_out", "graph"),
    [
        (lambda: saved_models("top"), "saved_model.pb"),
        (lambda: (saved_models("top/a/b"), write("top/README", "Hello")), "a/b/saved_model.pb"),
        (lambda: saved_models("top/s/9", "top/s/10"), "s/10/saved_model.pb"),
        (lambda: checkpoints("top/t/model-9", "top/t/model-10"), "t/model-10.meta"),
        (lambda: (saved_models("top/m"), checkpoints("top/ckpt-0", meta=False)), "m/saved_model.pb"),
        (lambda: bare_graph("top/frozen.pb"), "frozen.pb"),
    ],
    ids=["flat", "wrapped", "versions", "training", "beside a checkpoint", "one graph"],
)
def test_every_layout_in_every_format(archive, lay_out, graph):
    lay_out()
    shutil.make_archive("m", FORMS[archive], "top")
    assert said("info", archive) == said("info", f"top/{graph}").replace("top/", f"{archive}/")
    assert said("verify", archive) == said("verify", "top").replace("top/", f"{archive}/")
    assert said("dump", archive) == said("dump", f"top/{graph}")


def test_the_litter_of_macos_and_the_slashes_of_windows():
    litter = dict.fromkeys(["__MACOSX/v1_nested/._saved_model.pb", "v1_nested/._x.index", ".DS_Store"], b"\0\5\26\7")
    pack("m.zip", {name.replace("/", "\\"): data for name, data in FILES.items()} | litter)
    assert said("verify", "m.zip").splitlines()[-1].startswith("m.zip/v1_nested/saved_model.pb: 0 errors")


@pytest.mark.parametrize("archive", ["a b'c.zip", "ü/\a.zip", "../m.zip", "{}/m.zip"])
@pytest.mark.parametrize("command", ["verify", "info"])
def test_a_fault_is_named_by_archive_and_member(archive, command):
    archive = archive.format(os.getcwd())
    os.mkdir("ü")
    pack(archive, FILES | {"v1_nested/saved_model.pb": FILES["v1_nested/saved_model.pb"][:500]})
    member = f"{archive}/v1_nested/saved_model.pb"
    assert said(command, archive, status=1).startswith(member.replace("\a", "\\x07") + ": error[")
    with pytest.raises(InputError) as caught:
        irdump.load(archive)
    assert caught.value.file == member


def test_a_damaged_checkpoint_in_an_archive():
    pack("m.zip", FILES | {f"v1_nested/variables/variables.{SHARD}": b"\0"})
    checkpoint = json.loads(said("info", "m.zip", "--format", "json"))["checkpoint"]
    assert (checkpoint["prefix"], SHARD in checkpoint["faults"][0]) == ("m.zip/v1_nested/variables/variables", True)
    assert SHARD in said("verify", "m.zip", status=1)


def test_one_of_several_models_is_named_by_a_path_into_the_archive():
    pack("m.zip", {f"{top}/{name}": data for top in "ab" for name, data in FILES.items()})
    assert "holds 2 models; name one, such as m.zip/a/v1_nested" in said("info", "m.zip", status=2)
    assert "m.zip/b/v1_nested/saved_model.pb" in said("info", "m.zip/b")
    assert "2 files, 0 failed" in said("verify", "m.zip")
    assert "cannot open m.zip/c: No such file" in said("info", "m.zip/c", status=2)


def test_an_archive_with_no_model_fails_even_beside_a_good_one():
    pack("m.zip", {"a.npy": b"\x93NUMPY"})
    assert "m.zip: error[not-a-graph]" in said("verify", MODEL, "m.zip", status=1)
    assert "m.zip: error[not-a-graph]" in said("dump", "m.zip", status=1)


def test_a_checkpoint_by_itself_is_found_among_other_files():
    checkpoints("top/ckpt-1", meta=False)
    write("top/label_map.pbtxt", "item { id: 1 }")
    shutil.make_archive("m", "zip", "top")
    assert "m.zip/ckpt-1\n" in said("info", MODEL, "--checkpoint", "m.zip")
    assert "irdump variables m.zip/ckpt-1 " in said("dump", "m.zip", status=1)


def test_only_a_command_that_reads_weights_unpacks_them(monkeypatch):
    pack("m.tar.gz", FILES)
    written, copy = [], shutil.copyfileobj
    monkeypatch.setattr(shutil, "copyfileobj", lambda source, to, size: written.append(to.name) or copy(source, to))
    for command, count in ("dump", 0), ("opt", 0), ("info", 1):
        said(command, "m.tar.gz")
        assert sum(name.endswith(SHARD) for name in written) == count


def test_export_into_an_archive_copies_its_weights():
    pack("m.tar.gz", FILES)
    said("export", "m.tar.gz", "--into", "m.tar.gz", "-o", "new")
    shard = f"variables/variables.{SHARD}"
    assert pathlib.Path("new", shard).read_bytes() == (MODEL / shard).read_bytes()


@pytest.mark.parametrize("archive", FORMS)
def test_a_name_cannot_lead_out(archive, tmp_path):
    pack(archive, FILES | {"a/../../../../escaped": b"x"})
    assert f"{archive}: error[unreadable]: the member 'a/../../../../escaped'" in said("info", archive, status=1)
    pack(archive, FILES | {f"{tmp_path}/escaped": b"x"})
    said("info", archive)
    assert files_below(tmp_path) == [f"{tmp_path}/work/{archive}"]


def test_links_and_devices_lead_nowhere_but_to_files_in_the_archive(tmp_path):
    write("outside/kept", "as it was")
    outside = tmp_path / "work/outside"
    pack(
        "m.tar",
        FILES | {"folder/new": b"x", "soft": b"x", "hard": b"x", "words": b"four"},
        tar_header("folder", type=tarfile.SYMTYPE, linkname=str(outside)),
        tar_header("soft", type=tarfile.SYMTYPE, linkname=str(outside / "kept")),
        tar_header("hard", type=tarfile.LNKTYPE, linkname=str(outside / "kept")),
        tar_header("v1_nested/assets/absolute", type=tarfile.SYMTYPE, linkname=str(outside / "kept")),
        tar_header("v1_nested/assets/climbs", type=tarfile.SYMTYPE, linkname="../../../../../work/outside/kept"),
        tar_header("v1_nested/assets/pipe", type=tarfile.FIFOTYPE),
        tar_header("v1_nested/assets/device", type=tarfile.CHRTYPE),
        tar_header("v1_nested/assets/soft", type=tarfile.SYMTYPE, linkname="../../words"),
        tar_header("v1_nested/assets/hard", type=tarfile.LNKTYPE, linkname="words"),
    )
    said("export", MODEL, "--into", "m.tar", "-o", "new")
    assert sorted(os.listdir("new/assets")) == ["hard", "soft", "words.txt"]
    assert pathlib.Path("new/assets/soft").read_text() == "four"
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("kept", "as it was")]


GRAPH = "v1_nested/saved_model.pb"
TORN = FILES[GRAPH][:100]


def append(archive, name, data=None, **fields):
    with tarfile.open(archive, "a") as packed:
        packed.addfile(tar_header(name, size=len(data or b""), **fields), io.BytesIO(data or b""))


def test_a_chain_of_links_is_followed_in_any_order():
    links = {GRAPH: "../first", "first": "second", "loop": "loop"}
    headers = [tar_header(name, type=tarfile.SYMTYPE, linkname=target) for name, target in links.items()]
    pack("m.tar", {name.replace(GRAPH, "second"): data for name, data in FILES.items()}, *headers)
    assert said("dump", "m.tar") == said("dump", MODEL)


@pytest.mark.parametrize(
    "last",
    [{"type": tarfile.SYMTYPE, "linkname": "../torn"}, {"type": tarfile.LNKTYPE, "linkname": "torn"}, {"type": b"Z"}],
    ids=["link", "hard link", "unknown type"],
)
def test_the_last_member_of_a_name_counts_whatever_its_type(last):
    pack("m.tar", FILES | {"torn": TORN})
    append("m.tar", GRAPH, None if "linkname" in last else TORN, **last)
    assert "the file is truncated" in said("verify", "m.tar", status=1)


@pytest.mark.parametrize("target", ["/cache/blob", "../../blob", "absent", "saved_model.pb"])
def test_a_model_whose_graph_is_a_link_to_nothing_is_not_passed_over(target):
    pack("m.tar", FILES, tar_header("other/saved_model.pb", type=tarfile.SYMTYPE, linkname=target))
    for command in "verify", "dump":
        assert "'other/saved_model.pb' is a link to a graph that the archive" in said(command, "m.tar", status=1)


def test_a_hard_link_keeps_the_bytes_of_a_file_that_is_then_replaced():
    """So it is with tar. tarfile writes through the link, so an audit cannot speak for both."""
    pack("m.tar", {name.replace(GRAPH, "blob"): data for name, data in FILES.items()})
    append("m.tar", GRAPH, type=tarfile.LNKTYPE, linkname="blob")
    assert "is a link" not in run("audit", "m.tar").stdout
    append("m.tar", "blob", TORN)
    assert said("dump", "m.tar") == said("dump", MODEL)
    assert f"'{GRAPH}' is a link" in said("audit", "m.tar", status=1)


@pytest.mark.parametrize(("second", "is_ambiguous"), [(GRAPH, True), ("other", False)])
def test_a_zip_member_that_pythons_name_differently_is_not_audited(second, is_ambiguous):
    member = zipfile.ZipInfo("other")
    member.extra = struct.pack("<HHBL", 0x7075, 5 + len(second), 1, zlib.crc32(b"other")) + second.encode()
    pack("m.zip", FILES | {member: FILES[GRAPH]})
    assert ("'other' has a second name" in run("audit", "m.zip").stdout) == is_ambiguous


def test_a_zip_name_in_utf_8_needs_no_mark():
    pack("m.zip", {"XX.pb": FILES[GRAPH]})
    write("m.zip", pathlib.Path("m.zip").read_bytes().replace(b"XX.pb", "é.pb".encode()))
    assert "m.zip/é.pb" in said("info", "m.zip")


@pytest.mark.parametrize("archive", FORMS)
def test_too_long_a_name_is_the_archive_s_fault(archive):
    pack(archive, {"x" * 300: b""})
    assert "has too long a name" in said("info", archive, status=1)


def test_a_sparse_map_that_is_cut_short():
    header = bytearray(tar_header("sparse", type=tarfile.GNUTYPE_SPARSE).tobuf(tarfile.GNU_FORMAT))
    header[482], header[148:156] = 1, b" " * 8  # The map goes on in the next block, and the checksum is blank.
    header[148:155] = b"%06o\0" % sum(header)
    write("m.tar", bytes(header))
    assert "truncated or damaged" in said("verify", "m.tar", status=1)


def test_the_headers_of_one_member_are_bounded_together():
    name = tar_header("long", size=1 << 19, type=tarfile.GNUTYPE_LONGNAME).tobuf(tarfile.GNU_FORMAT) + bytes(1 << 19)
    write("m.tar.gz", gzip.compress(name * 3 + tar_header("file").tobuf(), 1))
    assert "a header claims more than 1 MiB" in said("verify", "m.tar.gz", status=1)


def test_a_link_in_a_zip_file_is_not_taken_for_its_target_s_name():
    link = zipfile.ZipInfo("v1_nested/saved_model.pb")
    link.external_attr = stat.S_IFLNK << 16
    files = {name.replace("saved_model.pb", "blob"): data for name, data in FILES.items()}
    pack("m.zip", files | {link: b"blob"})
    assert said("dump", "m.zip") == said("dump", MODEL)


@pytest.mark.parametrize(
    ("header", "words"),
    [
        (tar_header("zeros", size=1 << 32), "expands more than 100 times and past 1 GiB"),
        (tar_header("pax", size=1 << 32, type=tarfile.XHDTYPE), "a header claims more than 1 MiB"),
        (tar_header("a/" * 65), "more than 64 folders deep"),
    ],
    ids=["size", "header", "depth"],
)
def test_a_bomb_is_refused_by_its_header(header, words):
    write("m.tar.gz", gzip.compress(header.tobuf() + bytes(10_000)))
    assert words in said("verify", "m.tar.gz", status=1)


@pytest.mark.parametrize("archive", FORMS)
def test_the_limits_count_all_members(archive, monkeypatch):
    pack(archive, FILES)
    monkeypatch.setattr(unpacking, "ANY_EXPANSION_BYTES", 0)
    said("info", archive)
    monkeypatch.setattr(unpacking, "MOST_MEMBERS", len(FILES) - 1)
    assert "members, which is our limit" in said("info", archive, status=1)
    monkeypatch.setattr(unpacking, "MOST_EXPANSION", 0)
    assert "the archive expands" in said("info", archive, status=1)


def test_a_clash_of_names_is_the_archive_s_fault():
    pack("m.zip", {"a": b"", "a/b": b""})
    assert "'a/b' uses one name for a file and a folder" in said("info", "m.zip", status=1)


@pytest.mark.parametrize("archive", ["m.tar.gz", "m.zip"])
def test_a_damaged_archive_is_refused_or_gives_what_was_packed(archive):
    pack(archive, FILES)
    data, shuffler = pathlib.Path(archive).read_bytes(), random.Random(1)
    for _ in range(40):
        at = shuffler.randrange(len(data))
        write(archive, shuffler.choice([data[:at], data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :]]))
        result = run("export", MODEL, "--into", archive, "-o", "new")
        assert os.listdir(tempfile.tempdir) == []
        assert result.exit_code or all(pathlib.Path(path).read_bytes() in FILES.values() for path in files_below("new"))
        shutil.rmtree("new", ignore_errors=True)


def test_damage_that_tarfile_passes_over():
    pack("m.tar", FILES)
    data = pathlib.Path("m.tar").read_bytes()
    write("m.tar.gz", gzip.compress(data)[:-8] + bytes(8))
    assert "CRC check failed" in said("verify", "m.tar.gz", status=1)
    write("m.tar", data.replace(b"variables.index", b"variables.indeX"))
    assert "a header cannot be read" in said("verify", "m.tar", status=1)


def test_a_full_disk_is_not_the_archive_s_fault(monkeypatch):
    def on_a_full_disk(*_):
        raise OSError(28, "No space left on device")

    pack("m.zip", FILES)
    monkeypatch.setattr(shutil, "copyfileobj", on_a_full_disk)
    assert "cannot unpack m.zip in the temporary folder ($TMPDIR): No space" in said("verify", "m.zip", status=2)


@pytest.mark.parametrize(
    "arguments", [["-m", "irdump", "info"], ["-c", "import irdump, sys; irdump.load(sys.argv[1])"]]
)
def test_a_process_leaves_nothing(arguments, temporary):
    pack("m.zip", FILES)
    subprocess.run([sys.executable, *arguments, "m.zip"], check=True, capture_output=True)
    assert os.listdir(temporary) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing(number, temporary):
    pack("m.zip", FILES)
    os.mkfifo("pipe")
    command = [sys.executable, "-m", "irdump", "verify", "m.zip", "pipe"]
    with (
        subprocess.Popen(command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process,
        open("pipe", "wb"),  # This returns once the command has gone on to its second input.
    ):
        assert os.listdir(temporary)
        process.send_signal(number)
        assert process.wait() in (130, -signal.SIGTERM)
    assert os.listdir(temporary) == []
