"""The files of a checkpoint, and which checkpoint of a training folder is the latest. None of them is decoded here."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable

from irdump.errors import IrdumpError, UsageError, printable, quote
from irdump.file_marks import INDEX_OR_SHARD, INDEX_SUFFIX, OLD_SHARD, index_path, is_table
from irdump.files.reading import as_text, read_bytes
from irdump.ir.diagnostics import Diagnostic

STATE_FILE = "checkpoint"
"""In which TensorFlow records the latest checkpoint of a folder."""
TRAINING_GRAPH = "graph.pbtxt"
"""What an Estimator or a MonitoredTrainingSession calls the graph that it writes beside its checkpoints."""

_HERE = os.path.join(os.curdir, "")
"""The prefix of a file named just `.index` in the working directory. It cannot be "", which means no checkpoint."""
_STEP = re.compile(r"-([0-9]+)(?:\.ckpt)?\Z")


def prefix_of(path: str) -> str:
    """The prefix of an index or a shard, going by its name. It is "" for any other file."""
    part = INDEX_OR_SHARD.fullmatch(path)
    return (part[1] or _HERE) if part else ""


def prefix_of_graph(path: str) -> str:
    """The prefix that a `.meta` file was saved under."""
    return path.removesuffix(".meta") or _HERE


def is_nameless(name: str) -> bool:
    """Whether a file's name is all suffix, as from a prefix that ends in a slash."""
    return name == ".meta" or (name.startswith(".") and prefix_of(name) == _HERE)


def prefix_of_file(path: str) -> str:
    """The prefix of the checkpoint that a file is part of, or ""."""
    return prefix_of(path) or (OLD_SHARD.sub("", path) if is_table(path) else "")


def is_shard(path: str) -> bool:
    return bool(prefix_of(path)) and not path.endswith(INDEX_SUFFIX)


def checkpoint_files(prefix: str) -> list[str]:
    """Those of its index and shards that are there, or its files in the old format."""
    folder, name = os.path.split(prefix)
    try:
        files = [other for other in os.listdir(folder or os.curdir) if other.startswith(name)]
    except OSError:
        return []
    paths = (os.path.join(folder, file) for file in sorted(files))
    return [path for path in paths if name in _prefix_names([path])]


def _prefix_names(paths: Iterable[str]) -> set[str]:
    """The last parts of their checkpoints' prefixes."""
    return {os.path.basename(prefix) for prefix in map(prefix_of_file, paths) if prefix}


def is_checkpoint(prefix: str) -> bool:
    """Whether any of its files is there."""
    return os.path.lexists(index_path(prefix)) or bool(checkpoint_files(prefix))


def step_of(prefix: str) -> int:
    """The number in `model.ckpt-700` or `cp-0007.ckpt`, or -1."""
    step = _STEP.search(prefix)
    return int(step[1]) if step else -1


def without_step(prefix: str) -> str:
    return _STEP.sub("", prefix)


def latest_checkpoint(folder: str, files: Collection[str]) -> tuple[str, tuple[Diagnostic, ...]]:
    """The prefix that the state file names, or else the one with the highest step, or ""; and notes on that choice.

    `files` are the names of the folder's files. Raises UsageError if neither way tells.
    """
    recorded, doubt = "", ""
    if STATE_FILE in files:
        recorded = _recorded_path(os.path.join(folder, STATE_FILE))
        if prefix := _in_folder(recorded, folder):
            return prefix, ()
        doubt = f"names {quote(recorded)}, which is not in this folder" if recorded else "names no checkpoint"

    graphs = {file.removesuffix(".meta") for file in files if file.endswith(".meta")}
    paths = [os.path.join(folder, file) for file in files]
    candidates = _prefix_names(path for path in paths if path.endswith(INDEX_SUFFIX)) or _prefix_names(paths) or graphs
    if not candidates:
        return "", ()
    step = max(map(step_of, candidates))
    name, *others = sorted(name for name in candidates if step_of(name) == step)
    prefix = os.path.join(folder, name)
    if others:
        cause = f"{folder} has several checkpoints, and nothing tells which is the latest; name one, such as {prefix}"
        raise UsageError(printable(cause))
    if not doubt:
        return prefix, ()
    name = name or _HERE
    message = f"the file {quote(STATE_FILE)} {doubt}, so {quote(name)} is taken as the latest"
    advice = f"for tf.train.latest_checkpoint to find it, set model_checkpoint_path to {quote(name)}"
    return prefix, (Diagnostic("latest-checkpoint", message, severity="note", help=advice),)


def _recorded_path(state_file: str) -> str:
    """Its `model_checkpoint_path`, or "" if that cannot be read."""
    from google.protobuf.text_format import ParseError, Tokenizer

    path = ""
    try:
        tokens = Tokenizer((as_text(read_bytes(state_file), state_file) or "").split("\n"))
        while not tokens.AtEnd():
            if tokens.TryConsume("model_checkpoint_path") and tokens.TryConsume(":"):
                path = tokens.ConsumeString()
            else:
                tokens.NextToken()
    except (IrdumpError, ParseError, ValueError):
        return ""
    return path


def _in_folder(recorded: str, folder: str) -> str:
    """The recorded checkpoint, in this folder or below it. The path is often where it was on another machine."""
    parts = [part for part in re.split(r"[/\\]", OLD_SHARD.sub("", recorded)) if part not in ("", os.curdir)]
    if recorded.endswith(("/", "\\")):
        parts.append("")
    if not parts or "\0" in recorded:
        return ""
    is_below = not os.path.isabs(recorded) and os.pardir not in parts
    prefixes = [os.path.join(folder, *parts)] if is_below else []
    return next(filter(is_checkpoint, [*prefixes, os.path.join(folder, parts[-1])]), "")
