"""Writes small models as text protos, and audits them. None of them is ever run."""

import json

from tests.support import run


def text(data):
    return '"' + "".join(f"\\{byte:03o}" for byte in (data.encode() if isinstance(data, str) else data)) + '"'


def node(name, op, *inputs, device="", **attributes):
    """Each attribute is the text of an AttrValue."""
    fields = [f'name: "{name}" op: "{op}" device: "{device}"', *(f'input: "{one}"' for one in inputs)]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f"node {{ {' '.join(fields)} }}\n"


STRING = "type: DT_STRING"


def const(name, value):
    return node(name, "Const", dtype=STRING, value=f"tensor {{ dtype: DT_STRING string_val: {text(value)} }}")


def placeholder(name):
    return node(name, "Placeholder", dtype=STRING)


def func(name):
    return f'func {{ name: "{name}" }}'


def call(name, callee, *inputs):
    """Of a `function`."""
    given = f"list {{ {' '.join([STRING] * len(inputs))} }}"
    return node(name, "StatefulPartitionedCall", *inputs, f=func(callee), Tin=given, Tout=f"list {{ {STRING} }}")


def function(name, *nodes, argument="p", returns=None, more=""):
    """From a string to a string."""
    body = "".join(one.replace("node {", "node_def {", 1) for one in nodes)
    ends = f'input_arg {{ name: "{argument}" {STRING} }} output_arg {{ name: "r" {STRING} }}'
    result = f'ret {{ key: "r" value: "{returns or argument}" }}'
    return f'function {{ signature {{ name: "{name}" {ends} }} {body} {result} {more} }}\n'


def library(*functions):
    return f"library {{ {''.join(functions)} }}\n"


def signature(key, output, **inputs):
    fed = "".join(f'inputs {{ key: "{name}" value {{ name: "{tensor}" }} }}' for name, tensor in inputs.items())
    fetched = f'outputs {{ key: "{key}" value {{ name: "{output}" }} }}'
    return f'signature_def {{ key: "{key}" value {{ {fed} {fetched} }} }}\n'


def init_op(name):
    return signature("__saved_model_init_op", name)


def asset(tensor, filename):
    return f'asset_file_def {{ tensor_info {{ name: "{tensor}" }} filename: {text(filename)} }}\n'


def meta_graph(graph, *parts):
    return f"meta_graphs {{ graph_def {{ {graph} }} {''.join(parts)} }}\n"


def saved_model(folder, *meta_graphs):
    (folder / "variables").mkdir(parents=True, exist_ok=True)
    (folder / "saved_model.pbtxt").write_text("".join(meta_graphs))
    return folder


def audited(*arguments, stdin=None):
    """The JSON of the one file."""
    result = run("audit", "--format", "json", *arguments, stdin=stdin)
    (file,) = json.loads(result.stdout)["files"]
    assert file["error"] is None
    assert result.exit_code == bool(file["findings"]) == (not file["ok"])
    return file


def of_graph(graph):
    return audited("-", stdin=graph)["findings"]


def of_model(folder, graph, *parts):
    return audited(saved_model(folder, meta_graph(graph, *parts)))["findings"]


def brief(findings):
    """Each as its kind, its node, its targets and its triggers."""

    def words(parts):
        return [" ".join(filter(None, part.values())) for part in parts]

    return [(one["kind"], one["node"], words(one["targets"]), words(one["triggers"])) for one in findings]
