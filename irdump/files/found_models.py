"""Goes through all the models below a folder, each with the files that belong to it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence

from irdump.errors import UsageError
from irdump.files.checkpoints import STATE_FILE, TRAINING_GRAPH, prefix_of_file
from irdump.files.folders import graph_paths
from irdump.files.locating import Located, of_latest_checkpoint, of_model_folder
from irdump.files.versions import version_notes


def as_found(path: str) -> Located:
    """A path from `graph_paths`, taken as it is. Unlike `locate`, this looks for no graph beside it."""
    return of_model_folder(path) or Located(path)


def found_models(folder: str) -> Iterator[tuple[str, Located]]:
    """Each of `graph_paths` with what it stands for, apart from the files of checkpoints that go with a graph."""
    by_parent: dict[str, list[str]] = {}
    paths = list(graph_paths(folder))
    for path in paths:
        by_parent.setdefault(os.path.dirname(path), []).append(path)
    pairs: dict[str, list[Located]] = {}
    for parent, siblings in by_parent.items():
        pairs |= _pairs(parent, siblings)
    notes = version_notes(folder, paths)
    for path in paths:
        for located in pairs.get(path, [as_found(path)]):
            yield path, located._replace(notes=(*located.notes, *notes.get(path, ())))


def _pairs(folder: str, paths: Sequence[str]) -> dict[str, list[Located]]:
    """Within one folder, maps each graph to its pairings with checkpoints, and those checkpoints' files to none."""
    names = {os.path.basename(path): path for path in paths if os.path.isfile(path)}
    graphs = {name: path for name, path in names.items() if name.endswith(".meta") or name == TRAINING_GRAPH}
    if not graphs:
        return {}
    prefixes = {path: prefix_of_file(path) for path in names.values()}
    present = set(prefixes.values())
    own_prefixes = {path: path.removesuffix(".meta") for path in graphs.values()}
    pairs = {path: [Located(path, prefix)] for path, prefix in own_prefixes.items() if prefix in present}

    with contextlib.suppress(UsageError):  # With no latest checkpoint, each graph still has its own.
        latest = of_latest_checkpoint(folder, names)
        if latest and (graph := graphs.get(os.path.relpath(latest.graph or folder, folder))):
            own = [pair for pair in pairs.get(graph, []) if not _is_same(pair.checkpoint, latest.checkpoint)]
            pairs[graph] = [*own, latest._replace(graph=graph)]

    paired = {os.path.basename(pair.checkpoint) for each in pairs.values() for pair in each if pair.checkpoint}
    parts = [path for path, prefix in prefixes.items() if prefix and os.path.basename(prefix) in paired]
    if paired and STATE_FILE in names:
        parts.append(names[STATE_FILE])
    return pairs | {path: [] for path in parts}


def _is_same(prefix: str, other: str) -> bool:
    return os.path.normpath(prefix) == os.path.normpath(other)
