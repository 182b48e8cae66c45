"""Seeded graphs with random requests, colocation, variables, control flow and calls, as text protos."""

import random
from typing import NamedTuple

from tests.verifier.cases import attr, const, dtype, dtypes, func, node

LOCAL = "/job:localhost/replica:0/task:0"
KINDS = "FLOAT", "FLOAT", "FLOAT", "INT32", "INT64", "STRING", "HALF"
SCALAR = attr("shape", "shape {}")
ELEMENTS = dtypes("output_types", "INT64"), attr("output_shapes", "list { shape {} }")


class Case(NamedTuple):
    parts: list[str]
    """A graph, and then an extension of it."""
    devices: list[str]
    soft: bool

    @property
    def whole(self):
        return "".join(self.parts)


def random_case(seed, *, cpus_only=False):
    """With `cpus_only`, the devices are those that a session can have on any machine."""
    rng = random.Random(seed)
    tasks = [LOCAL] if cpus_only or rng.random() < 0.7 else [f"/job:{job}/replica:0/task:0" for job in ("ps", "worker")]
    counts = {"CPU": rng.choice([1, 2, 3, 3, 12]), "GPU": 0 if cpus_only else rng.choice([0, 1, 2, 2])}
    devices = [f"{task}/device:{kind}:{i}" for task in tasks for kind, count in counts.items() for i in range(count)]
    library = []
    body = _Body(rng, devices, library)
    parts = [body.grown(rng.randint(3, 20)), body.grown(rng.randint(1, 10))]
    return Case([f"library {{ {' '.join(library)} }}\n{parts[0]}", parts[1]], devices, rng.random() < 0.5)


class _Body:
    """A graph or a function. `values` has the tensors by kind: a dtype, perhaps after `ref`, `var` or `list`."""

    def __init__(self, rng, devices, library, depth=0):
        self.rng, self.devices, self.library, self.depth = rng, devices, library, depth
        self.requests, self.colocations = rng.choice([0.05, 0.15, 0.4]), rng.choice([0, 0.05, 0.2])
        self.names, self.nodes, self.values, self.in_loops = [], [], {}, set()

    def grown(self, steps):
        """The text of some more nodes, in any order."""
        moves = [self.compute, self.compute, self.metadata, self.identity, self.resource, self.resource, self.call]
        moves += [self.tensor_list, self.dataset, self.special]
        moves += [] if self.depth else [self.ref, self.ref, self.branch, self.loop, self.functional]
        for _ in range(steps):
            self.rng.choice(moves)(self.rng.choice(KINDS))
        nodes, self.nodes = self.nodes, []
        if self.rng.random() < 0.3:
            self.rng.shuffle(nodes)
        return "".join(nodes)

    def request(self):
        rng = self.rng
        task, _, local = rng.choice(self.devices).partition("/device:")
        kind, index = local.split(":")
        if rng.random() < 0.04:
            return rng.choice(["/gpu:0", "/device:GPU:7", "/cpu:20", "/job:other", "/device:TPU:0"])
        spellings = [f"/device:{local}", f"/{local.lower()}", f"{task}/device:{local}"] * 2
        return rng.choice([*spellings, f"/device:{kind}:*", f"/device:*:{index}", task, task.split("/replica")[0]])

    def add(self, op, inputs, *fields, gives=None, output="output", waits=True):
        """Gives the name of its first result."""
        rng, name = self.rng, f"n{len(self.names)}"
        if rng.random() < self.requests:
            fields += (f'device: "{self.request()}"',)
        if self.names and rng.random() < self.colocations:
            targets = [f'"loc:@{rng.choice(self.names)}"' for _ in range(rng.choice([1, 1, 2]))]
            fields += (attr("_class", f"list {{ s: [{', '.join(targets)}] }}"),)
        if self.names and waits and rng.random() < 0.08 and (awaited := rng.choice(self.names)) not in self.in_loops:
            inputs += f" ^{awaited}"
        self.names.append(name)
        self.nodes.append(const(name, *fields) if op == "Const" else node(name, op, inputs, *fields))
        tensor = f"{name}:{output}:0" if self.depth else name
        if gives:
            self.values.setdefault(gives, []).append(tensor)
        return tensor

    def pick(self, kind):
        if kind in self.values and self.rng.random() < 0.75:
            return self.rng.choice(self.values[kind])
        form, _, element = kind.rpartition(" ")
        if form == "var":
            return self.add("VarHandleOp", "", dtype(element, "dtype"), SCALAR, gives=kind, output="resource")
        if form == "ref":
            return self.add("VariableV2", "", dtype(element, "dtype"), SCALAR, gives=kind)
        if form == "list":
            types = dtype(element, "element_dtype"), dtype("INT32", "shape_type")
            return self.add("EmptyTensorList", self.picks("INT32", "INT32"), *types, gives=kind, output="handle")
        if kind == "dataset":
            return self.add("RangeDataset", self.picks(*["INT64"] * 3), *ELEMENTS, gives=kind, output="handle")
        if self.depth or self.rng.random() < 0.7:
            return self.add("Const", "", kind, gives=kind)
        return self.add("Placeholder", "", dtype(kind, "dtype"), gives=kind)

    def picks(self, *kinds):
        return " ".join(map(self.pick, kinds))

    def compute(self, kind):
        self.add("Add", self.picks(kind, kind), dtype(kind), gives=kind, output="z")

    def metadata(self, kind):
        self.add(self.rng.choice(["Shape", "Size", "Rank"]), self.pick(kind), dtype(kind), gives="INT32")

    def identity(self, kind):
        forms = [(kind, kind)] * 3 + [(f"var {kind}", "RESOURCE"), (f"list {kind}", "VARIANT"), ("dataset", "VARIANT")]
        kind, base = self.rng.choice(forms)
        if self.rng.random() < 0.2:
            self.add("IdentityN", self.pick(kind), dtypes("T", base), gives=kind)
        else:
            self.add("Identity", self.pick(kind), dtype(base), gives=kind)

    def resource(self, kind):
        variable, move = f"var {kind}", self.rng.random()
        if move < 0.5:
            self.add("ReadVariableOp", self.pick(variable), dtype(kind, "dtype"), gives=kind, output="value")
        elif move < 0.75 or kind == "STRING":
            self.add("AssignVariableOp", self.picks(variable, kind), dtype(kind, "dtype"))
        else:
            self.add(
                "ResourceApplyAdagrad" if kind == "FLOAT" else "ResourceApplyAdagradV2",
                self.picks(*["var FLOAT"] * 2, *["FLOAT"] * (2 if kind == "FLOAT" else 3)),
                dtype(),
            )

    def ref(self, kind):
        variable = f"ref {kind}"
        op = self.rng.choice(["Assign", "Identity", "RefIdentity", "Shape"])
        inputs = self.picks(variable, kind) if op == "Assign" else self.pick(variable)
        self.add(op, inputs, dtype(kind), gives={"Identity": kind, "Shape": "INT32"}.get(op, variable))

    def tensor_list(self, kind):
        listed, element = f"list {kind}", dtype(kind, "element_dtype")
        if self.rng.random() < 0.6:
            self.add("TensorListPushBack", self.picks(listed, kind), element, gives=listed, output="output_handle")
        else:
            self.add("TensorListLength", self.pick(listed), gives="INT32", output="length")

    def dataset(self, _kind):
        op = self.rng.choice(["TakeDataset", "PrefetchDataset", "MakeIterator", "DatasetCardinality"])
        if op == "MakeIterator":
            names = attr("shared_name", 's: ""'), attr("container", 's: ""')
            iterator = self.add("IteratorV2", "", *names, *ELEMENTS, output="handle")
            self.add(op, f"{self.pick('dataset')} {iterator}")
        elif op == "DatasetCardinality":
            self.add(op, self.pick("dataset"), gives="INT64", output="cardinality")
        else:
            self.add(op, self.picks("dataset", "INT64"), *ELEMENTS, gives="dataset", output="handle")

    def special(self, _kind):
        """Ops with a kernel for only one type of device, or with no inputs and no results."""
        move = self.rng.random()
        if move < 0.2 and any("GPU" in device for device in self.devices):
            fields = attr("reduction", 's: "sum"'), attr("num_devices", "i: 1"), attr("shared_name", 's: "s"')
            self.add("NcclAllReduce", self.pick("FLOAT"), dtype(), *fields, gives="FLOAT", output="data")
        elif move < 0.7:
            self.add("AsString", self.pick("FLOAT"), dtype(), gives="STRING")
        else:
            self.add("NoOp", "")

    def branch(self, kind):
        kind, base = self.rng.choice([(kind, kind), (f"var {kind}", "RESOURCE"), (f"list {kind}", "VARIANT")])
        switch = self.add("Switch", self.picks(kind, "BOOL"), dtype(base))
        sides = [self.add("Identity", f"{switch}:{port}", dtype(base)) for port in (0, 1)]
        self.add("Merge", " ".join(sides), dtype(base), attr("N", "i: 2"), gives=kind, waits=False)

    def loop(self, kind):
        kind, base = self.rng.choice([(kind, kind), (f"var {kind}", "RESOURCE"), (f"list {kind}", "VARIANT")])
        start, test, of = self.pick(kind), self.pick("BOOL"), dtype(base)
        first = len(self.names)
        frame = attr("frame_name", f's: "loop{first}"')
        self.in_loops.update(f"n{index}" for index in range(first, first + 7))
        going = self.add("LoopCond", self.add("Enter", test, dtype("BOOL"), frame), waits=False)
        entered = self.add("Enter", start, of, frame)
        merge = self.add("Merge", f"{entered} n{len(self.names) + 3}", of, attr("N", "i: 2"), waits=False)
        switch = self.add("Switch", f"{merge} {going}", of, waits=False)
        self.add("NextIteration", self.add("Identity", f"{switch}:1", of, waits=False), of, waits=False)
        self.add("Exit", switch, of, gives=kind, waits=False)

    def function(self, takes, gives):
        """Adds one to the library, and gives its name."""
        inner = _Body(self.rng, self.devices, self.library, self.depth + 1)
        for index, kind in enumerate(takes):
            inner.values.setdefault(kind, []).append(f"a{index}")
        text = inner.grown(self.rng.randint(0, 5))
        returned = inner.pick(gives)
        text = (text + inner.grown(0)).replace("node {", "node_def {")
        name = f"f{len(self.library)}"
        ends = [f'input_arg {{ name: "a{index}" type: DT_{_base(kind)} }}' for index, kind in enumerate(takes)]
        signature = f'name: "{name}" {" ".join(ends)} output_arg {{ name: "r" type: DT_{_base(gives)} }}'
        self.library.append(f'function {{ signature {{ {signature} }} {text} ret {{ key: "r" value: "{returned}" }} }}')
        return name

    def call(self, kind):
        if self.depth < 2:
            takes = self.rng.choices([kind, f"var {kind}"], k=self.rng.randint(0, 3))
            gives = self.rng.choice([kind, kind, f"var {kind}"])
            types = dtypes("Tin", " ".join(map(_base, takes))), dtypes("Tout", _base(gives))
            callee = func("f", self.function(takes, gives))
            self.add("StatefulPartitionedCall", self.picks(*takes), *types, callee, gives=gives)

    def functional(self, kind):
        takes = [f"var {kind}"] * self.rng.randint(1, 2)
        if self.rng.random() < 0.3:
            self.add(self.function(takes, kind), self.picks(*takes), gives=kind)
            return
        branches = [func(key, self.function(takes, kind)) for key in ("then_branch", "else_branch")]
        types = dtype("BOOL", "Tcond"), dtypes("Tin", " ".join(map(_base, takes))), dtypes("Tout", kind)
        self.add("If", self.picks("BOOL", *takes), *types, *branches, gives=kind)


def _base(kind):
    return "RESOURCE" if kind.startswith("var ") else kind
