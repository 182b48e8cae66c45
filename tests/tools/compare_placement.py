"""Compare `place` with TensorFlow's own placer: `python -m tests.tools.compare_placement FIRST_SEED COUNT [FOLDER...]`.

Each seed gives a graph for the placer itself, with its functions, and one that a session extends on virtual CPUs. Each
model under the folders is placed on several sets of devices. It needs g++. GPUs are among the devices if the wheel has
their kernels, as `tensorflow` has and `tensorflow-cpu` has not; the machine needs none. The exit status is 1 for any
difference. With `--record`, it also rewrites the verdicts that the plain tests hold `place` to.
"""

import argparse
import collections
import os
import pathlib
import tempfile

import irdump
from irdump.ir.types import RESOURCE
from irdump.passes import PassManager, RefusalError, place_on
from irdump.passes.rewrites.place.traits import HANDING_ON
from irdump.tfg.registry import Registry
from tests.placement.judges import RECORDED, RealPlacer, by_pass, by_session, by_state, devices_in, differences, verdict
from tests.placement.random_graphs import LOCAL, random_case
from tests.support import graph_bytes

RECORDED_SEEDS = *range(50), 87, 117, 261, 270, 309, 482, 525
"""The last ones reach rare rules, of calls that return a resource and of values that live on the host."""


def home_of(value, user, placed):
    """Where TensorFlow has put a resource. It gives a call's result to an Identity that is named for the edge."""
    while value.op.op_type in ("Identity", "IdentityN"):
        value, user = value.op.inputs[value.port], value.op
    name = value.op.name
    return placed[f"{name}_{user.name}" if value.op.op_type == "StatefulPartitionedCall" else name]


def functions_by_placer(placer, module, data, case):
    """As `functions_by_pass`. The generator calls each function once."""
    found = {}
    pending = [("", module.graph, ())]
    for name, body, call in pending:
        placed = placer.place(data, case.devices, case.soft, call)
        if isinstance(placed, str):
            return placed
        found |= {f"{name}/{op.name}": placed[op.name] for op in body}
        for op in body:
            if op.op_type == "StatefulPartitionedCall":
                callee = op.attributes["f"].name
                homes = [home_of(value, op, placed) if value.dtype is RESOURCE else "-" for value in op.inputs]
                pending.append((callee, module.functions_by_name()[callee], (callee, placed[op.name], *homes)))
    return found


def functions_by_pass(module, case):
    """The device of each node that the pass places, by `FUNCTION/NODE`."""
    try:
        placed = PassManager([place_on(case.devices, soft_placement=case.soft, functions=True)]).run(module).module
    except RefusalError as refusal:
        return str(refusal)
    pending = [("", placed.graph)]
    for _, body in pending:
        called = [op.attributes["f"].name for op in body if op.op_type == "StatefulPartitionedCall"]
        pending += [(name, placed.functions_by_name()[name]) for name in called]
    return {f"{name}/{node}": device for name, body in pending for node, device in devices_in(body).items()}


def generated(placer, seeds, has_gpus):
    """Each comparison as its kind, its name, our placement and TensorFlow's."""
    for seed in seeds:
        case = random_case(seed, cpus_only=not has_gpus)
        data = graph_bytes(case.whole)
        module = irdump.import_graph(data)
        yield "graphs", seed, by_pass(module, case.devices, case.soft), placer.place(data, case.devices, case.soft)
        yield "with functions", seed, functions_by_pass(module, case), functions_by_placer(placer, module, data, case)
        case = random_case(seed, cpus_only=True)
        for kind, ours, theirs in zip(["sessions", "extended"], by_state(case), by_session(case), strict=False):
            yield kind, seed, ours, theirs


def real(placer, folders, has_gpus):
    cpus = [f"{LOCAL}/device:CPU:{index}" for index in range(3)]
    machines = [cpus, [*cpus, f"{LOCAL}/device:GPU:0", f"{LOCAL}/device:GPU:1"]] if has_gpus else [cpus]
    for path in sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".pb", ".meta")):
        try:
            module = irdump.load(path)
        except irdump.IrdumpError:
            continue
        registry = Registry.of(module)
        if not module.graph or any(registry.is_custom(op.op_type) for body in module.bodies() for op in body.walk()):
            continue
        if any(fault.is_error and fault.code != "no-kernel" for fault in irdump.verify(module)):
            continue
        for op in module.graph:  # The placer alone lowers nothing.
            op.attributes = {key: value for key, value in op.attributes.items() if key != "_lower_using_switch_merge"}
        data = irdump.export_graph(module).SerializeToString()
        for devices in machines:
            for soft in (False, True):
                yield "models", path, by_pass(module, devices, soft), placer.place(data, devices, soft)


def record(placer):
    with RECORDED.open("w") as file:
        for seed in RECORDED_SEEDS:
            case = random_case(seed)
            print(seed, verdict(placer.place(graph_bytes(case.whole), case.devices, case.soft), case), file=file)


def main(arguments, build_folder):
    import tensorflow as tf

    placer, has_gpus = RealPlacer(arguments.build or build_folder), tf.test.is_built_with_cuda()
    assert placer.exempt_ops() == HANDING_ON
    if arguments.record:
        assert has_gpus, "the recorded graphs need the wheel with GPU kernels"
        record(placer)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    counts = collections.defaultdict(collections.Counter)
    for source in generated(placer, seeds, has_gpus), real(placer, arguments.folders, has_gpus):
        for kind, name, ours, theirs in source:
            if found := differences(ours, theirs):
                print(f"DIFFERENT {kind} {name}: {found[:3]}", flush=True)
                counts[kind]["different"] += 1
            elif isinstance(ours, str):
                counts[kind]["both refuse"] += 1
            else:
                counts[kind].update({"placed alike": 1, "nodes": len(ours)})
    for kind, counted in counts.items():
        print(f"{kind}: {dict(counted)}")
    return any(counted["different"] for counted in counts.values())


if __name__ == "__main__":
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("folders", nargs="*", type=pathlib.Path)
    parser.add_argument("--build", help="a folder in which the compiled placer is kept between runs")
    parser.add_argument("--record", action="store_true")
    with tempfile.TemporaryDirectory() as temporary:
        raise SystemExit(main(parser.parse_args(), temporary))
