"""Lays one small model out in the ways that people have it, below the working directory."""

import os
import pathlib
import shutil

from irdump.protos.messages import raw_class
from tests.support import DATA

MODEL = DATA / "whole_models/v1_nested"
META_GRAPH = raw_class("SavedModel").FromString((MODEL / "saved_model.pb").read_bytes()).meta_graphs[0]
SHARD = "data-00000-of-00001"


def write(path, data):
    path = pathlib.Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)


def saved_models(*folders):
    for folder in folders:
        shutil.copytree(MODEL, folder)


def checkpoints(*prefixes, meta=True):
    for prefix in prefixes:
        for suffix in "index", SHARD:
            write(f"{prefix}.{suffix}", (MODEL / f"variables/variables.{suffix}").read_bytes())
        if meta:
            write(f"{prefix}.meta", META_GRAPH.SerializeToString())


def bare_graph(path):
    write(path, META_GRAPH.graph_def.SerializeToString())


def files_below(folder):
    return sorted(os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
