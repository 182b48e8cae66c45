import json
import pickle

import pytest

import irdump
from irdump.analysis.resources import groups
from irdump.analysis.resources.usage import resource_usage
from irdump.passes import PassManager
from irdump.tfg.builder import Builder
from tests.analysis.shared_handles import SHAPES, calls_made, many_callers
from tests.passes.v1_graphs import Loop, cond
from tests.support import DATA, EXAMPLES, module_from, run

MAPS = DATA / "resources"


def label(node):
    return f"{node['function'] or ''}:{node['node']}:{node['op']}"


def users(module, **options):
    """For each source's name, what each user does, by its name."""
    return {
        resource.node: {user.node: user.access for user in resource.users}
        for resource in resource_usage(module, **options)
    }


def stack(b, name):
    return b.op("StackV2", -1, elem_type="float", name=name)


def pop(b, handle, name):
    return b.op("StackPopV2", handle, elem_type="float", name=name)


@pytest.mark.parametrize("path", sorted(MAPS.glob("*.json")), ids=lambda path: path.stem)
def test_the_model_labelled_maps(path):
    record = json.loads(path.read_text().replace('"StatefulPartitionedCall:', '"Push:'))
    # TensorFlow gives up on any Switch, even where it sees no handle.
    beside_a_switch = {":stack:StackV2": [":pop:StackPopV2", ":push:StackPushV2"]}
    expected = record.get("users_through_control_flow") or record.get("users") or beside_a_switch
    report = json.loads(run("resources", path.with_suffix(".pb"), "--format", "json").stdout)
    assert {label(source): sorted(map(label, source["users"])) for source in report["resources"]} == expected


def test_two_handles_through_one_function_stay_apart():
    b = Builder()
    f = b.function("Same", ["handle:resource"], ["result:resource"])
    f.returns(f.op("Identity", f.arguments[0], name="copy"))
    for name in "ab":
        pop(b, b.op("Same", stack(b, name), name=f"call_{name}"), f"pop_{name}")
    assert users(b.module) == {name: {f"call_{name}": "pass", f"pop_{name}": "write", "copy": "pass"} for name in "ab"}


def test_recursion_that_swaps_its_handles_ends():
    b = Builder()
    f = b.function("Swap", ["a:resource", "b:resource"], ["first:resource", "second:resource"])
    first, second = f.arguments
    pop(f, first, "inner_pop")
    f.returns(second, f.op("Swap", second, first, name="again"))
    pop(b, b.op("Swap", stack(b, "a"), stack(b, "b"), name="call").results[1], "pop")
    both = {"call": "pass", "inner_pop": "write", "again": "pass"}
    assert users(b.module) == {"a": {**both, "pop": "write"}, "b": both}


@pytest.mark.parametrize("op_type", ["While", "For"])
def test_a_loop_moves_handles_between_its_variables(op_type):
    b = Builder()
    handles = ["a:resource", "b:resource"]
    body = b.function("Body", ["i:int32"] * (op_type == "For") + handles, ["c:resource", "d:resource"])
    pop(body, body.arguments[-1], "pop_second")
    body.returns(stack(body, "fresh"), body.arguments[-2])
    b.function("Test", handles, ["go:bool"]).returns(True)
    start = [stack(b, "a"), stack(b, "b")]
    loop = (
        b.op("For", 0, 9, 1, start, body="Body") if op_type == "For" else b.op("While", start, cond="Test", body="Body")
    )
    pop(b, loop, "pop_result")
    both = {"pop_second": "write", "pop_result": "write"}
    assert users(b.module) == {
        "a": {op_type: "pass", **both},
        "b": {op_type: "pass", "pop_second": "write"},
        "fresh": both,
    }


def test_v1_control_flow_is_followed():
    b = Builder()
    loop = Loop(b, 0, 5)
    handle = cond(b, True, stack(b, "stack"), lambda side: side, lambda side: side, name="either")
    pop(b, loop.invariant(handle), "pop")
    assert users(b.module) == {"stack": {"Switch_1": "pass", "either": "pass", "Enter_1": "pass", "pop": "write"}}


@pytest.mark.parametrize("name", ["while_gradient", "tensor_array", "dynamic_rnn"])
def test_functionalizing_keeps_the_readers_and_writers(name):
    def touching(module):
        found = users(module, all_kinds=True)
        return {source: {item for item in found[source].items() if item[1] != "pass"} for source in found}

    module = irdump.load(DATA / f"programs/{name}.pb")
    assert all(touching(module).values())
    assert touching(PassManager(["functionalize"]).run(module).module) == touching(module)


def test_calls_nested_deeply():
    b, callee = Builder(), None
    for level in range(1500):
        f = b.function(f"F{level}", ["handle:resource"], ["result:resource"])
        f.returns(f.op(callee, f.arguments[0]) if callee else f.arguments[0])
        callee = f"F{level}"
    pop(b, b.op(callee, stack(b, "stack")), "pop")
    assert len(users(b.module)["stack"]) == 1501


def test_all_kinds_with_reads_and_writes():
    b = Builder()
    handle = b.op("VarHandleOp", dtype="float", shape=[], name="variable")
    b.op(
        "ResourceApplyGradientDescent",
        handle,
        0.1,
        b.op("ReadVariableOp", handle, dtype="float", name="value"),
        name="step",
    )
    b.op("Custom", b.op("StopGradient", handle, name="stop"), results=[], name="custom")
    b.op("Shape", handle, name="shape")
    b.op("DisableCopyOnRead", handle, name="save")
    table = b.op("HashTableV2", key_dtype="string", value_dtype="int32", name="table")
    b.op("LookupTableImportV2", table, ["a"], [1], name="fill")
    f = b.function("Look", ["key:string", "captured:resource"], ["found:int32"])
    f.returns(f.op("LookupTableFindV2", f.arguments[1], f.arguments[0], 0, name="find"))
    b.op("MapDataset", b.placeholder("data", "variant"), [table], f="Look", output_types=["int32"], output_shapes=[[]])
    b.placeholder("given", "resource")

    assert users(b.module) == {}
    assert users(b.module, all_kinds=True) == {
        "variable": {
            "value": "read",
            "step": "write",
            "stop": "pass",
            "custom": "unknown",
            "shape": "unknown",
            "save": "read",
        },
        "table": {"fill": "write", "MapDataset": "pass", "find": "read"},
        "given": {},
    }
    assert [each.kind for each in resource_usage(b.module, all_kinds=True)] == ["variable", "table", "resource"]


def test_a_ref_variable_is_followed_while_it_is_a_ref():
    b = Builder()
    ref = b.op("VariableV2", dtype="float", shape=[], name="ref")
    assigned = b.op("Assign", b.op("RefSwitch", ref, True, name="switch").results[1], ref, name="assign")
    b.op("Neg", b.op("Identity", assigned, name="value"))
    b.op("IsVariableInitialized", ref, name="test")
    b.op("Custom", ref, results=[], name="custom")
    assert users(b.module, all_kinds=True) == {
        "ref": {"switch": "pass", "assign": "write", "value": "read", "test": "read", "custom": "unknown"}
    }


def test_a_generic_function_is_followed():
    module = module_from("""
        library { function {
          signature { name: "F" input_arg { name: "size" type: DT_INT32 } attr { name: "T" type: "type" } }
          node_def { name: "array" op: "TensorArrayV3" input: "size" attr { key: "dtype" value { placeholder: "T" } } }
          node_def { name: "count" op: "TensorArraySizeV3" input: "array:handle:0" input: "array:flow:0" }
          node_def { name: "flow" op: "Neg" input: "array:flow:0" }
        } }""")
    assert users(module) == {"array": {"count": "read"}}


def test_the_text_report():
    assert run("resources", MAPS / "partitioned_call.pb").stdout.splitlines() == [
        "stack stack (StackV2): 3 users",
        "  pass    call (StatefulPartitionedCall)",
        "  write   pop (StackPopV2)",
        "  write   push_0 (StackPushV2) in @Push",
    ]
    assert "stack unused (StackV2): unused\n" in run("resources", MAPS / "identity.pb").stdout
    assert run("resources", EXAMPLES / "scaler").stdout.startswith("no stacks or tensor arrays; --all")
    assert run("resources", EXAMPLES / "scaler", "--all").stdout.startswith("variable offset (VarHandleOp): 9 users")


def test_names_stay_text(tmp_path):
    b = Builder()
    stack(b, "red\x1b[31m")
    irdump.save(b.module, tmp_path / "graph.pb")
    assert run("resources", tmp_path / "graph.pb").stdout == "stack red\\x1b[31m (StackV2): unused\n"
    report = json.loads(run("resources", tmp_path / "graph.pb", "--format", "json").stdout)
    assert (report["resources"], [source["node"] for source in report["unused"]]) == ([], ["red\x1b[31m"])


class TestSharedUsers:
    @pytest.fixture
    def listing(self, monkeypatch, tmp_path):
        """Runs the command, with a limit that any repeat passes."""
        monkeypatch.setattr(groups, "MOST_REPEATS", 0)

        def list_resources(module, *options):
            irdump.save(module, tmp_path / "graph.pb")
            return run("resources", tmp_path / "graph.pb", "--all", *options)

        return list_resources

    @pytest.mark.parametrize("shape", SHAPES)
    def test_work_and_output_grow_linearly(self, listing, shape):
        small, large = shape(30), shape(120)
        for measure in (
            lambda module: calls_made(resource_usage, module, all_kinds=True),
            lambda module: len(listing(module).stdout),
            lambda module: len(listing(module, "--format", "json").stdout),
        ):
            assert 0 < measure(large) < 4.5 * measure(small)

    @pytest.mark.parametrize("shape", SHAPES)
    def test_the_groups_hold_the_full_lists(self, listing, shape):
        full = json.loads(listing(shape(4), "--format", "json", "--no-groups").stdout)
        report = json.loads(listing(shape(4), "--format", "json").stdout)
        assert (list(full), report["grouped"], len(full["resources"])) == (["file", "resources", "unused"], True, 4)
        for source, expected in zip(report["resources"], full["resources"], strict=True):
            found, numbers = source["users"], source["groups"]
            for number in numbers:
                found += report["groups"][number]["users"]
                numbers += set(report["groups"][number]["groups"]) - set(numbers)
            assert set(map(str, found)) == set(map(str, expected["users"]))

    def test_the_grouped_text(self, listing):
        result = listing(many_callers(2))
        assert [line for line in result.stdout.splitlines() if not line.startswith(" ")] == [
            "variable v0 (VarHandleOp): 2 users, and the users of group 0",
            "variable v1 (VarHandleOp): 2 users, and the users of group 0",
            "group 0: 4 users",
        ]
        assert "--no-groups lists them under each" in result.stderr

    @pytest.mark.parametrize("shape", SHAPES)
    def test_a_lazy_list_acts_as_the_tuple(self, monkeypatch, shape):
        eager = resource_usage(shape(4), all_kinds=True)
        monkeypatch.setattr(groups, "MOST_REPEATS", 0)
        lazy = resource_usage(shape(4), all_kinds=True)
        assert (lazy, set(lazy), repr(lazy), pickle.loads(pickle.dumps(lazy))) == (
            eager,
            set(eager),
            repr(eager),
            eager,
        )
        ours, theirs = lazy[0].users, eager[0].users
        assert (isinstance(ours, tuple), isinstance(theirs, tuple), ours != theirs[1:]) == (False, True, True)
        assert (len(ours), ours[-1], ours[1:], theirs + ours + ours) == (
            len(theirs),
            theirs[-1],
            theirs[1:],
            theirs * 3,
        )

    def test_counting_the_users_of_each_is_linear(self, monkeypatch):
        monkeypatch.setattr(groups, "MOST_REPEATS", 0)
        small, large = (resource_usage(many_callers(n), all_kinds=True) for n in (30, 120))
        assert calls_made(sum, (len(one.users) for one in large)) < 4.5 * calls_made(
            sum, (len(one.users) for one in small)
        )

    @pytest.mark.parametrize(("n", "is_grouped"), [(224, False), (225, True)])
    def test_the_limit_is_the_documented_one(self, n, is_grouped):
        """All but the first variable repeat 2n users: 99,904 and 100,800 entries."""
        assert groups.GroupedUsage(many_callers(n), all_kinds=True).is_too_repetitive() == is_grouped
