"""Goes through all the models below a folder, each with the files that belong to it."""

from __future__ import annotations

from irdump.files.locating import Located, of_graph_file, of_model_folder


def as_found(path: str) -> Located:
    """What a path from `graph_paths` is by itself. Unlike one that is named, it leads to no other graph."""
    return of_model_folder(path) or of_graph_file(path)
