"""Small graphs with one point each, and the findings that each must give.

`test_checks.py` holds the verifier to this table, and `test_against_tensorflow.py` holds the table to TensorFlow.
"""

from typing import NamedTuple


def attr(key, value):
    return f'attr {{ key: "{key}" value {{ {value} }} }}'


def dtype(name="FLOAT", key="T"):
    return attr(key, f"type: DT_{name}")


def dtypes(key, names):
    return attr(key, f"list {{ type: [{', '.join(f'DT_{name}' for name in names.split())}] }}")


def func(key, name, *attributes):
    return attr(key, f'func {{ name: "{name}" {" ".join(attributes)} }}')


def node(name, op, inputs="", *fields):
    listed = " ".join(f'input: "{source}"' for source in inputs.split())
    return f'node {{ name: "{name}" op: "{op}" {listed} {" ".join(fields)} }}\n'


def const(name, kind="FLOAT", *fields):
    value = attr("value", f"tensor {{ dtype: DT_{kind} tensor_shape {{}} }}")
    return node(name, "Const", "", dtype(kind, "dtype"), value, *fields)


def function(name="f", body="", returns="x", *, arguments="x", results="y", of="type: DT_FLOAT", more=""):
    ends = [f'input_arg {{ name: "{argument}" {of} }}' for argument in arguments.split()]
    ends += [f'output_arg {{ name: "{result}" {of} }}' for result in results.split()]
    returned = " ".join(f'ret {{ key: "{result}" value: "{returns}" }}' for result in set(results.split()))
    signature = f'signature {{ name: "{name}" {" ".join(ends)} {more} }}'
    return f"library {{ function {{ {signature} {body.replace('node {', 'node_def {')} {returned} }} }}\n"


def library(*parts):
    return f"library {{ {' '.join(part.strip().removeprefix('library {')[:-1] for part in parts)} }}\n"


def gradient(name, gradient_name):
    return f'library {{ gradient {{ function_name: "{name}" gradient_func: "{gradient_name}" }} }}'


def call(callee="f", inputs="x", takes="FLOAT", gives="FLOAT", *bound, name="out"):
    return node(name, "PartitionedCall", inputs, dtypes("Tin", takes), dtypes("Tout", gives), func("f", callee, *bound))


def enter(name, source, frame="L", constant="false"):
    return node(name, "Enter", source, T, attr("frame_name", f's: "{frame}"'), attr("is_constant", f"b: {constant}"))


def loop(**changes):
    """`while x < x: x = -x`, with some of its nodes replaced."""
    nodes = {
        "enter": enter("enter", "x"),
        "limit": enter("limit", "x", constant="true"),
        "merge": node("merge", "Merge", "enter next", T, attr("N", "i: 2")),
        "less": node("less", "Less", "merge limit", T),
        "test": node("test", "LoopCond", "less"),
        "switch": node("switch", "Switch", "merge test", T),
        "step": node("step", "Neg", "switch:1", T),
        "next": node("next", "NextIteration", "step", T),
        "exit": node("exit", "Exit", "switch", T),
        "out": node("out", "Neg", "exit", T),
    }
    return X + "".join((nodes | changes).values())


def out(*fields, op="Neg", inputs="x"):
    return X + node("out", op, inputs, T, *fields)


def called(body, returns, **signature):
    return X + call() + function("f", body, returns, **signature)


def generic(parameter="T", returns="n:y:0", more=""):
    body = node("n", "Neg", "x", attr("T", f'placeholder: "{parameter}"')) + more
    return function("f", body, returns, of='type_attr: "T"', more='attr { name: "T" type: "type" }')


def dataset(body_function, takes=""):
    shapes = attr("output_shapes", "list { shape {} }")
    source = node("data", "TensorDataset", "x", dtypes("Toutput_types", "FLOAT"), shapes)
    described = dtypes("Targuments", takes), dtypes("output_types", "FLOAT"), shapes
    mapped = node("map", "MapDataset", "data x" if takes else "data", func("f", "f"), *described)
    return X + source + mapped + node("out", "DatasetToSingleElement", "map", *described[1:]) + body_function


T = dtype()
X = const("x")
NEG = node("n", "Neg", "x", T)
VARIABLE = node("v", "VariableV2", "", dtype("FLOAT", "dtype"), attr("shape", "shape {}"))
MATRIX = node(
    "m",
    "Const",
    "",
    dtype("FLOAT", "dtype"),
    attr("value", "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 1 } dim { size: 1 } } float_val: 1 }"),
)
BRANCHES = dtypes("Tin", "FLOAT"), dtypes("Tout", "FLOAT"), func("then_branch", "f"), func("else_branch", "f")


class Case(NamedTuple):
    """`findings` are codes, with a `?` behind a warning. `words` must be in the report. TensorFlow runs `out`."""

    graph: str
    findings: str = ""
    words: str = ""
    ask_tensorflow: bool = True
    """False where it would crash, or where its Python loader cannot take this kind of graph at all."""


CASES = {
    **{f"name {name}": Case(out() + const(name)) for name in ["a>b", "a-b", ".a", "a/", "9", "a/_b"]},
    **{f"name {name}": Case(out() + const(name), "node-name", "'>'") for name in ["a>_b", "a>"]},
    "name with a dash first": Case(out() + const("-a"), "node-name", "starts with '-'"),
    "name with an accent": Case(out() + const("é"), "node-name", "character 'é'"),
    "name with an underscore first": Case(out() + const("_a"), "node-name", "--internal"),
    "no name": Case(out() + const(""), "node-name", "no name"),
    "underscore in a function": Case(called(const("_a"), "x")),
    "bad name in a function": Case(called(const("a@b"), "x"), "node-name", "'@'"),
    "bad argument name": Case(called("", "a@b", arguments="a@b"), "node-name", "'a@b'"),
    "three of a name": Case(out() + X + const("x", "INT32"), "duplicate-name", "3 nodes"),
    "a use of the wrong duplicate": Case(X + const("x", "INT32") + node("out", "Neg", "x", T), "duplicate-name"),
    "node named as an argument": Case(called(X, "x"), "duplicate-name", "an argument"),
    "duplicates in an unused function": Case(out() + function("f", NEG + NEG, "n:y:0"), "duplicate-name"),
    "outputs of one name": Case(X + node("out", "f", "x") + function(results="y y"), "function-signature", "'y'"),
    "function named as an op": Case(out() + function("Abs"), "function-name", "name of an op"),
    **{
        f"device {device}": Case(out(f'device: "{device}"'))
        for device in ["/", "/cpu:0", "/device:GPU:*", "/job:localhost/replica:0/task:0/device:CPU:0", "/job:*"]
    },
    **{f"device {device}": Case(out(f'device: "{device}"'), "device?") for device in ["cpu:0", "/cpu", "/tpu:0"]},
    **{
        f"device {device}": Case(out(f'device: "{device}"'), "device", device)
        for device in ["/device:CPU", "/job:a-b", "/device:CPU:-1", "/replica:x", "/cpu:0x", "/device:CPU:0:1"]
    },
    "bare device type in a function": Case(called(node("n", "Neg", "x", T, 'device: "/device:CPU"'), "n:y:0")),
    "short device in a function": Case(called(node("n", "Neg", "x", T, 'device: "cpu:0"'), "n:y:0"), "device"),
    "colocated": Case(out(attr("_class", 'list { s: ["loc:@x", "other"] }'))),
    "colocated with a tensor": Case(out(attr("_class", 'list { s: "loc:@x:0" }')), "colocation", "'x:0'"),
    "colocation that is no list": Case(out(attr("_class", 's: "loc:@x"')), "colocation", "list of strings"),
    "colocation in a function": Case(called(node("n", "Neg", "x", T, attr("_class", 'list { s: "loc:@z" }')), "n:y:0")),
    "newer producer": Case(out() + "versions { producer: 9000 min_consumer: 2474 bad_consumers: 5 }"),
    "negative producer": Case(out() + "versions { producer: -1 }", "version", "-1"),
    "later consumer": Case(out() + "versions { producer: 27 min_consumer: 2475 }", "version", "2475"),
    "bad consumer": Case(out() + "versions { producer: 27 bad_consumers: 2474 }", "version", "bad_consumers"),
    "op before its removal": Case(MATRIX + node("out", "BatchMatrixInverse", "m", T) + "versions { producer: 12 }"),
    "op at its removal": Case(
        MATRIX + node("out", "BatchMatrixInverse", "m", T) + "versions { producer: 13 }", "removed-op", "MatrixInverse"
    ),
    "removed op in a function": Case(
        called(MATRIX + node("n", "BatchMatrixInverse", "m:output:0", T), "n:output:0") + "versions { producer: 27 }",
        "removed-op",
    ),
    "private attribute": Case(out(attr("_p", 'placeholder: "a"'), func("_f", "gone"))),
    "misspelt attribute": Case(out(attr("alpah", "f: 1"), op="LeakyRelu"), "unknown-attribute?", "mean 'alpha'"),
    "unset attribute": Case(out(attr("alpha", ""), op="LeakyRelu"), "bad-attribute?", "no value"),
    "unset list": Case(out(attr("squeeze_dims", ""), op="Squeeze")),
    "unset attribute with no default": Case(out(attr("message", ""), op="CheckNumerics"), "bad-attribute", "no value"),
    "unset attribute in a function": Case(
        called(node("n", "LeakyRelu", "x", T, attr("alpha", "")), "n:activations:0"), "bad-attribute"
    ),
    "int for a float": Case(out(attr("alpha", "i: 1"), op="LeakyRelu"), "bad-attribute", "an int, where a float"),
    "list for a float": Case(out(attr("alpha", "list {}"), op="LeakyRelu"), "bad-attribute", "an empty list"),
    "int for a list": Case(out(attr("squeeze_dims", "i: 0"), op="Squeeze"), "bad-attribute", "list(int)"),
    "bools for ints": Case(out(attr("squeeze_dims", "list { b: true }"), op="Squeeze"), "bad-attribute", "list(bool)"),
    "ref type": Case(X + node("out", "Identity", "x", dtype("FLOAT_REF")), "bad-attribute", "f32ref"),
    "type not allowed": Case(const("x", "BOOL") + node("out", "Neg", "x", dtype("BOOL")), "bad-attribute", "i1"),
    "list too short": Case(node("out", "IdentityN", "", attr("T", "list {}")), "bad-attribute", "0 items"),
    "negative size": Case(
        out() + node("p", "Placeholder", "", dtype("FLOAT", "dtype"), attr("shape", "shape { dim { size: -2 } }")),
        "bad-attribute",
        "negative",
    ),
    "no count": Case(out(op="AddN"), "missing-attribute", "'N'"),
    "no type": Case(X + node("i", "Identity", "x") + node("out", "Neg", "i", T), "missing-attribute", "'T'"),
    "count past the limit": Case(out(attr("N", "i: 2000000"), op="AddN"), "bad-attribute", "2000000"),
    "count too high": Case(out(attr("N", "i: 999999"), op="AddN"), "input-count", "attribute 'N'"),
    "input to a constant": Case(X + const("out", "FLOAT", 'input: "x"'), "input-count", "^name"),
    "a whole list as one input": Case(
        called(
            node("two", "IdentityN", "x x", dtypes("T", "FLOAT FLOAT"))
            + node("n", "AddN", "two:output", T, attr("N", "i: 2")),
            "n:sum:0",
        )
    ),
    "input with no output name in a function": Case(called(NEG + node("k", "Neg", "n", T), "k:y:0"), "input-spelling"),
    "input with an output name in the graph": Case(out(inputs="x:output:0"), "input-spelling"),
    "repeated control input": Case(out(inputs="x ^x ^x")),
    "wrong type in a chain": Case(
        X + node("n", "Neg", "x", dtype("INT32")) + node("out", "Neg", "n", T), "input-type", "'n' takes i32"
    ),
    "wrong type in a chain, listed backwards": Case(
        node("out", "Neg", "n", T) + node("n", "Neg", "x", dtype("INT32")) + X, "input-type", "'n' takes i32"
    ),
    "one wrong value with three users": Case(
        const("x", "INT32") + NEG + node("k", "Abs", "x", T) + node("out", "Neg", "x", T), "input-type", "2 more nodes"
    ),
    "two faults in a row": Case(
        X + node("less", "Less", "x x", dtype("INT32")) + node("out", "Neg", "less", T), "input-type input-type"
    ),
    "wrong type behind a missing input": Case(
        node("n", "Neg", "gone", T) + node("out", "Neg", "n", dtype("INT32")), "missing-input input-type"
    ),
    "wrong condition type": Case(
        X + node("out", "If", "x x", dtype("BOOL", "Tcond"), *BRANCHES) + function(), "input-type", "'cond'"
    ),
    "assignment": Case(VARIABLE + out(op="Assign", inputs="v x")),
    "assignment through RefIdentity": Case(
        VARIABLE + node("i", "RefIdentity", "v", T) + out(op="Assign", inputs="i x")
    ),
    "assignment through Identity": Case(
        VARIABLE + node("i", "Identity", "v", T) + out(op="Assign", inputs="i x"), "ref-input", "from Identity"
    ),
    "assignment of another type": Case(
        VARIABLE + const("x", "INT32") + node("out", "Assign", "v x", dtype("INT32")), "input-type", "expected int32ref"
    ),
    "assignment to an argument": Case(called(node("n", "Assign", "x x", T), "n:output_ref:0"), "ref-input"),
    "frozen RefSwitch": Case(
        const("p", "BOOL") + out(op="RefSwitch", inputs="x p"), "ref-input", "read its frozen value"
    ),
    "frozen resource": Case(X + node("out", "ReadVariableOp", "x", dtype("FLOAT", "dtype")), "ref-input", "freezing"),
    "call": Case(called("", "x")),
    "call of nothing": Case(X + call("g") + function("gg"), "missing-function", "'g'"),
    "call of an op": Case(X + call("Neg"), "missing-function", "`library`"),
    "call with no name": Case(X + call(""), "missing-function", "names no function"),
    "call with a surplus argument": Case(X + call("f", "x x", "FLOAT FLOAT") + function(), "call", "1 argument, not 2"),
    "call with a wrong argument": Case(const("x", "INT32") + call(takes="INT32") + function(), "call", "not i32"),
    "call with a wrong list": Case(X + call(takes="INT32") + function(), "call", "argument 0"),
    "call with a wrong result": Case(
        X + call(gives="INT32", name="c") + node("out", "Neg", "c", T) + function(), "call", "result 0"
    ),
    "call with no result": Case(X + call(gives="") + function(), "call", "1 result, not 0"),
    "call by name with a wrong argument": Case(const("x", "INT32") + node("out", "f", "x") + function(), "input-type"),
    "map": Case(dataset(function("f", "", "w", arguments="x w"), takes="FLOAT")),
    "map that ignores a surplus argument": Case(dataset(function(arguments="x w"))),
    "map that ignores a capture": Case(dataset(function(), takes="FLOAT")),
    "map that reads a surplus argument": Case(dataset(function("f", "", "w", arguments="x w")), "call", "2 arguments"),
    "map of another type": Case(
        dataset(function("f", node("n", "Cast", "x", dtype("INT32", "SrcT"), dtype("FLOAT", "DstT")), "n:y:0")).replace(
            'name: "x" type: DT_FLOAT', 'name: "x" type: DT_INT32'
        ),
        "call",
        "takes i32 as argument 0, not f32",
    ),
    "map with two results": Case(dataset(function(results="y z")), "call", "2 results"),
    "fault in an unused function": Case(
        out() + function("f", node("n", "AddV2", "x", T), "n:z:0"), "input-count?", "nothing calls"
    ),
    "fault in a nested call": Case(
        X + call() + library(function("f", node("c", "g", "x"), "c:y:0"), function("g", node("n", "AddV2", "x", T))),
        "input-count",
        "function 'g'",
    ),
    "unused placeholder in a function": Case(called(node("p", "Placeholder", "", dtype("FLOAT", "dtype")), "x")),
    "placeholder in a function": Case(
        out() + function("f", node("p", "Placeholder", "", dtype("FLOAT", "dtype")), "p:output:0"), "unfed-placeholder?"
    ),
    "recursion": Case(
        X + call() + library(function("f", node("c", "g", "x"), "c:y:0"), function("g", call(), "out:output:0")),
        "recursion",
        "'f' -> 'g' -> 'f'",
        ask_tensorflow=False,
    ),
    "generic call": Case(X + call("f", "x", "FLOAT", "FLOAT", T) + generic(), ask_tensorflow=False),
    "generic call with no type": Case(X + call() + generic(), "call", "'T' is missing"),
    "undeclared placeholder": Case(out(op="f") + generic("U"), "bad-attribute", "does not declare"),
    "unknown output in a generic function": Case(out(op="f") + generic(returns="n:z:0"), "bad-result", "are 'y'"),
    "duplicates in a generic function": Case(out(op="f") + generic(more=NEG), "duplicate-name"),
    "gradient": Case(out() + library(function(), function("g", arguments="x dy"), gradient("f", "g"))),
    "gradient that does not fit": Case(out() + library(function(), function("g"), gradient("f", "g")), "gradient?"),
    "gradient of nothing": Case(out() + library(function(), gradient("gone", "f")), "gradient", "no function 'gone'"),
    "gradient in an empty library": Case(out() + gradient("f", "g")),
    "two gradients": Case(
        out() + library(function(), function("g", arguments="x dy"), gradient("f", "g"), gradient("f", "f")),
        "gradient",
        "and also",
    ),
    "loop": Case(loop()),
    "loop with a user of NextIteration": Case(loop(spare=node("spare", "Neg", "next", T))),
    "loop with no Enter for a value": Case(loop(less=node("less", "Less", "merge x", T)), "frame", "input 'x'"),
    "control edge into a loop": Case(loop(step=node("step", "Neg", "switch:1 ^x", T)), "frame", "'step'"),
    "value from another frame": Case(loop(limit=enter("limit", "x", "M", "true")), "frame", "'M'"),
    "back edge from outside": Case(loop(next=node("next", "NextIteration", "x", T)), "frame", "input 'next'"),
    "frame inside itself": Case(loop(limit=enter("limit", "enter", constant="true")), "frame", "other Enters"),
    "frame with no name": Case(
        loop(enter=enter("enter", "x", ""), limit=enter("limit", "x", "", "true")), "frame", "no name"
    ),
    "two tests in a frame": Case(
        loop(again=node("again", "LoopCond", "less"), step=node("step", "Neg", "switch:1 ^again", T)), "frame", "second"
    ),
    "Exit of no loop": Case(out(op="Exit"), "frame", "outside all loops"),
    "Exit after Exit": Case(loop(out=node("out", "Exit", "exit", T)), "frame", "'out' leaves"),
    "loop with a missing Enter": Case(loop(enter="", limit=""), "missing-input missing-input"),
    "loop with no NextIteration": Case(loop(next=node("next", "Identity", "step", T)), "cycle", "a loop closes only"),
    "loop with no way in": Case(loop(merge=node("merge", "Merge", "next ^enter", T, attr("N", "i: 1"))), "cycle"),
    "back edge as a control": Case(loop(merge=node("merge", "Merge", "enter ^next", T, attr("N", "i: 1"))), "cycle"),
    "cycle of control edges": Case(
        node("a", "NoOp", "^out") + node("b", "NoOp", "^a") + node("out", "NoOp", "^b"),
        "cycle",
        "'a' -> 'b' -> 'out' -> 'a'",
    ),
    "two cycles": Case(node("a", "Neg", "a", T) + node("out", "AddV2", "a out", T), "cycle cycle"),
    "cycle in a function": Case(called(node("n", "Neg", "n:y:0", T), "n:y:0"), "cycle"),
    "cycle in a generic function": Case(
        out(op="f") + generic(more=node("m", "Neg", "m:y:0", T)), "cycle", "'m' -> 'm'"
    ),
}
