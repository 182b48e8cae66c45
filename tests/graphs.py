"""Hypothesis strategies for GraphDefs: all dtypes and attribute kinds, awkward names, NaN payloads, cycles, functions.

They are built in the raw schema, where floats are bit patterns, and use none of irdump's encoders.
"""

import math

from hypothesis import strategies as st

from irdump.protos.messages import raw_class

# DataType numbers, with the size of an element and the field that lists elements.
FIXED = {1: (4, "float_val"), 2: (8, "double_val"), 3: (4, "int_val"), 4: (1, "int_val"), 5: (2, "int_val")}
FIXED |= {6: (1, "int_val"), 8: (8, "scomplex_val"), 9: (8, "int64_val"), 10: (1, "bool_val"), 11: (1, "int_val")}
FIXED |= {12: (1, "int_val"), 13: (4, "int_val"), 14: (2, "half_val"), 15: (2, "int_val"), 16: (2, "int_val")}
FIXED |= {
    17: (2, "int_val"),
    18: (16, "dcomplex_val"),
    19: (2, "half_val"),
    22: (4, "uint32_val"),
    23: (8, "uint64_val"),
}
FIXED |= dict.fromkeys((24, 25, 26, 27, 28, 33), (1, "float8_val"))
FIXED |= dict.fromkeys((29, 30, 31, 32), (1, "int_val"))
STRING, RESOURCE, VARIANT = 7, 20, 21
NOT_IN_TENSORFLOWS_DUMPER = {26, 27, 28, 33, 133}

int64s = st.integers(-(2**63), 2**63 - 1)
float_bits = st.one_of(
    st.sampled_from([0, 0x80000000, 0x7F800000, 0x7FC00000, 0x7F800001, 0xFFC12345, 1, 0x3F800000, 0x4B800000]),
    st.integers(0, 2**32 - 1),
    st.integers(0x38000000, 0x50000000),
)
double_bits = st.one_of(
    st.sampled_from([0x7FF0000000000001, 1 << 63]), st.integers(0, 2**64 - 1), st.integers(0x3F << 56, 0x44 << 56)
)
LISTED = {"float_val": float_bits, "scomplex_val": float_bits, "double_val": double_bits, "dcomplex_val": double_bits}
LISTED |= {"int_val": st.integers(-(2**31), 2**31 - 1), "int64_val": int64s, "half_val": st.integers(0, 0xFFFF)}
LISTED |= {"bool_val": st.booleans(), "uint32_val": st.integers(0, 2**32 - 1), "uint64_val": st.integers(0, 2**64 - 1)}
WORDS = [
    "x",
    "ctl",
    "Neg",
    "a b",
    "a_b",
    "7",
    "x/y",
    "größe",
    "dense",
    "loc",
    "true",
    "name",
    "a.b",
    "a-b",
    "%v",
    "{",
    "//",
]


def raw_graph_bytes(node=(), library=None, **fields):
    """A serialised GraphDef from fields in the raw schema, but with each node as a dictionary."""

    def serialised(nodes):
        return [raw_class("NodeDef")(**one).SerializeToString() for one in nodes]

    if library:
        functions = [{**one, "node_def": serialised(one["node_def"])} for one in library["function"]]
        fields["library"] = {**library, "function": functions}
    return raw_class("GraphDef")(node=serialised(node), **fields).SerializeToString()


class Graphs:
    """With `as_tensorflow`, only what TensorFlow's dumper prints as irdump does."""

    def __init__(self, as_tensorflow=False):
        self.dtypes = [
            n for n in (*FIXED, STRING, RESOURCE, VARIANT) if not (as_tensorflow and n in NOT_IN_TENSORFLOWS_DUMPER)
        ]
        banned = {"exclude_categories": ["Cs", "Cc"], "exclude_characters": ':^"\\@'}
        letters = st.characters(
            **banned if as_tensorflow else {"exclude_categories": ["Cs"], "exclude_characters": ":^@"}
        )
        self.names = st.one_of(st.sampled_from(WORDS), st.text(letters, min_size=1, max_size=6))
        self.keys = st.one_of(
            st.sampled_from(WORDS), st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=4)
        )
        self.as_tensorflow = as_tensorflow

    def dtype(self, draw):
        return draw(st.sampled_from(self.dtypes))

    def shape(self, draw):
        dims = draw(st.none() | st.lists(st.integers(-1, 2**40), max_size=3))
        return {"unknown_rank": True} if dims is None else {"dim": [{"size": size} for size in dims]}

    def tensor(self, draw):
        dtype, dims = self.dtype(draw), draw(st.lists(st.sampled_from([0, 1, 1, 2, 2, 3, 11]), max_size=3))
        tensor, count = {"dtype": dtype, "tensor_shape": {"dim": [{"size": size} for size in dims]}}, math.prod(dims)
        if dtype == STRING:
            return tensor | {"string_val": draw(st.lists(st.binary(max_size=4), max_size=4))}
        if dtype == RESOURCE:
            return tensor | {"resource_handle_val": [{"name": n} for n in draw(st.lists(self.names, max_size=2))]}
        if dtype == VARIANT:
            return tensor
        size, field = FIXED[dtype]
        if count * size <= 256 and draw(st.booleans()):
            content = draw(st.binary(min_size=count * size, max_size=count * size))
            return tensor | {"tensor_content": bytes(byte & 1 for byte in content) if field == "bool_val" else content}
        if field == "float8_val":
            return tensor | {field: draw(st.binary(max_size=4))}
        items = draw(st.lists(LISTED[field], max_size=4))
        return tensor | {field: items + items if "complex" in field else items}

    def item(self, draw, kind, depth):
        if kind == "func":
            return {"name": draw(self.names | st.just("")), "attr": self.entries(draw, depth + 1) if depth < 2 else []}
        if kind == "type":
            return self.dtype(draw) + draw(st.sampled_from([0, 0, 100]))
        if kind in ("shape", "tensor"):
            return getattr(self, kind)(draw)
        return draw({"s": st.binary(max_size=6), "i": int64s, "f": float_bits, "b": st.booleans()}[kind])

    def value(self, draw, depth):
        kinds = ["tensor", "s", "i", "f", "b", "type", "shape", "func", "tensor"]
        kind = draw(st.sampled_from([*kinds, "list", "list", "unset"]))
        if kind == "list":
            listed = draw(st.lists(st.sampled_from(kinds), max_size=2))
            return {"list": {k: [self.item(draw, k, depth) for _ in range(draw(st.integers(0, 2)))] for k in listed}}
        return {} if kind == "unset" else {kind: self.item(draw, kind, depth)}

    def entries(self, draw, depth=0):
        return [
            {"key": key, "value": self.value(draw, depth)} for key in draw(st.lists(self.keys, max_size=3, unique=True))
        ]

    def full_type(self, draw, depth=0):
        made = {"type_id": draw(st.sampled_from([0, 1, 3, 210, 1000, 10102] + [77777] * (not self.as_tensorflow)))}
        made |= draw(st.sampled_from([{}, {}, {"s": 'T"'}, {"i": -3}]))
        return made | {"args": [self.full_type(draw, depth + 1) for _ in range(draw(st.integers(0, 2 - depth)))]}

    def nodes(self, draw, names, arguments, callable_names):
        """Nodes wired at random, so with forward references and cycles. Also returns the float values."""
        ops = [draw(st.sampled_from(["NoOp", "Neg", "Unpack", "Const", *callable_names])) for _ in names]
        outputs = {"Neg": ["y:0"], "Unpack": ["output:0", "output:1"], "Const": ["output:0"], "NoOp": []}
        values = list(arguments or ())
        for name, op in zip(names, ops, strict=True):
            for port, output in enumerate(outputs.get(op, ["y:0"])):
                in_graph = f"{name}:{port}" if port else name
                values.append(in_graph if arguments is None else f"{name}:{output}")
        nodes = []
        for name, op in zip(names, ops, strict=True):
            own = {"Neg": {"T": {"type": 1}}, "Const": {"dtype": {"type": 1}}}.get(op, {})
            own = {"T": {"type": 1}, "num": {"i": 2}, "axis": {"i": 1}} if op == "Unpack" else own
            entries = {entry["key"]: entry["value"] for entry in self.entries(draw)} | own
            node = {"name": name, "op": op, "device": draw(st.just("") | self.names)}
            node["attr"] = [
                raw_class("NodeDef.AttrEntry")(key=k, value=v).SerializeToString() for k, v in entries.items()
            ]
            node["input"] = draw(st.lists(st.sampled_from(values), max_size=2)) if values else []
            node["input"] += [
                f"^{other}" for other in draw(st.lists(st.sampled_from([*names, *(arguments or ())]), max_size=2))
            ]
            if draw(st.integers(0, 5)) == 0:
                node["experimental_type"] = [raw_class("FullTypeDef")(**self.full_type(draw)).SerializeToString()]
            if originals := draw(st.lists(self.names, max_size=2, unique=True)):
                info = raw_class("NodeDef.ExperimentalDebugInfo")(
                    original_node_names=originals, original_func_names=["f"]
                )
                node["experimental_debug_info"] = info.SerializeToString()
            nodes.append(node)
        return nodes, values

    def function(self, draw, name, callable_names):
        names = draw(st.lists(self.names, min_size=1, max_size=5, unique=True))
        count = draw(st.integers(1, min(3, len(names))))
        arguments, names = names[:count], names[count:]
        nodes, values = self.nodes(draw, names, arguments, callable_names)
        controls = {
            f"c{n}": node for n, node in enumerate(draw(st.lists(st.sampled_from(names), max_size=2)) if names else [])
        }
        handle_data = [{"dtype": self.dtype(draw), "shape": self.shape(draw)} for _ in range(draw(st.integers(0, 1)))]
        signature = {"name": name, "is_stateful": draw(st.booleans()), "description": draw(st.text(max_size=3))}
        signature["input_arg"] = [{"name": argument, "type": 1, "handle_data": handle_data} for argument in arguments]
        signature |= {"output_arg": [{"name": "y", "type": 1}], "control_output": list(controls)}
        own = self.entries(draw)
        return {
            "signature": signature,
            "node_def": nodes,
            "attr": self.entries(draw),
            "arg_attr": [{"key": 0, "value": {"attr": own}}] if own else [],
            "ret": [{"key": "y", "value": draw(st.sampled_from(values))}],
            "control_ret": [{"key": key, "value": node} for key, node in controls.items()],
        }

    def graph(self, draw):
        spellings = ["f", "9lives", "odd/name", "dotted.name", "ctl", "name"] + ["a b", "module", 'q"'] * (
            not self.as_tensorflow
        )
        functions = draw(st.lists(st.sampled_from(spellings), max_size=2, unique=True))
        graph = {"node": self.nodes(draw, draw(st.lists(self.names, max_size=6, unique=True)), None, functions)[0]}
        graph["versions"] = {
            "producer": draw(st.integers(1, 3000)),
            "bad_consumers": draw(st.lists(st.integers(-2, 2), max_size=2)),
        }
        if functions:
            graph["library"] = {"function": [self.function(draw, name, functions) for name in functions]}
            graph["library"]["gradient"] = [{"function_name": functions[0], "gradient_func": functions[-1]}]
        return raw_graph_bytes(**graph)


def graph_defs(as_tensorflow=False):
    """Serialised GraphDefs that are well-formed."""
    graphs = Graphs(as_tensorflow)
    return st.composite(lambda draw: graphs.graph(draw))()
