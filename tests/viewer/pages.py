"""Graphs for the viewer's tests, and a way to read a page's data without a browser."""

import base64
import json
import re
import zlib

from tests.graphs import raw_graph_bytes

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!-- &amp; $data"

MODEL = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: -1 } dim { size: 3 } } } } }
node { name: "net/a/left" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "net/a/right" op: "Abs" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "net/sum_of_both" op: "AddV2" input: "net/a/left" input: "net/a/right"
  attr { key: "T" value { type: DT_FLOAT } } }
node { name: "sum" op: "PartitionedCall" input: "net/sum_of_both" input: "^x" device: "/device:CPU:0"
  attr { key: "Tin" value { list { type: DT_FLOAT } } } attr { key: "Tout" value { list { type: DT_FLOAT } } }
  attr { key: "f" value { func { name: "twice" } } } }
library { function {
  signature { name: "twice" input_arg { name: "v" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT } }
  node_def { name: "sum" op: "AddV2" input: "v" input: "v" attr { key: "T" value { type: DT_FLOAT } } }
  ret { key: "r" value: "sum:z:0" }
} }
versions { producer: 2000 }
"""

BROKEN = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "first" op: "AddV2" input: "x" input: "ghost" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "second" op: "NoOp" input: "^phantom" }
"""


def no_ops(*nodes):
    """A serialised GraphDef of NoOps, each given as its name and the names of those that it waits for."""
    return raw_graph_bytes(
        {"name": name, "op": "NoOp", "input": [f"^{one}" for one in sources]} for name, *sources in nodes
    )


def write_dumps(folder, graphs):
    """A dump folder as TensorFlow writes it, from pass names and graphs in text format."""
    folder.mkdir()
    for number, (name, text) in enumerate(graphs.items()):
        (folder / f"main.{number:04}.graph_opt_pass.after_opt_group_0_phase_0_{name}.pbtxt").write_text(text)
    return folder


def blocks(page):
    found = re.findall(r'<script type="text/plain" id="block-(\w+)">([^<]*)</script>', page)
    return {name: json.loads(zlib.decompress(base64.b64decode(text))) for name, text in found}


def snapshot_in(page):
    data = blocks(page)
    return data[data["manifest"]["snapshot"]]
