"""The child process of `irdump.check.sessions`: reads jobs from stdin, and writes a reply for each to a file."""

from __future__ import annotations

import itertools
import pickle
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from irdump.analysis.input_values import array_dtype
from irdump.check.outputs import Output
from irdump.check.sessions import Failure, Job, Outcome
from irdump.errors import UsageError, quote
from irdump.ir.arrays import Array
from irdump.ir.dims import shape_text
from irdump.ir.types import DTYPES
from irdump.real_tensorflow import require_tensorflow
from irdump.tfg.dialect import PARTITIONED_CALLS


def _config(tf: Any, job: Job) -> Any:
    config = tf.ConfigProto(allow_soft_placement=True)
    optimizers = config.graph_options.optimizer_options
    optimizers.global_jit_level = optimizers.ON_1 if job.mode == "xla" else optimizers.OFF
    optimizers.cpu_global_jit = job.mode == "xla"
    if job.mode == "as written":
        optimizers.opt_level = optimizers.L0
        config.graph_options.rewrite_options.disable_meta_optimizer = True
    return config


def _graph_def(tf: Any, job: Job) -> Any:
    graph_def = tf.GraphDef.FromString(job.graph_def)
    if job.mode == "as written":  # A partitioned call optimises its function by a config of its own.
        config = _config(tf, job).SerializeToString()
        for node in itertools.chain(graph_def.node, *(function.node_def for function in graph_def.library.function)):
            if node.op in PARTITIONED_CALLS:
                node.attr["config"].s, node.attr["config_proto"].s = b"", config
    return graph_def


def _assign(tf: Any, session: Any, values: Mapping[str, Array]) -> None:
    targets, feeds = [], {}
    for name, value in values.items():
        node = session.graph.get_operation_by_name(name)
        given = tf.placeholder(node.get_attr("dtype"))
        feeds[given] = value
        if node.type == "VarHandleOp":
            targets.append(tf.raw_ops.AssignVariableOp(resource=node.outputs[0], value=given))
        else:
            targets.append(tf.raw_ops.Assign(ref=node.outputs[0], value=given, validate_shape=False).op)
    session.run(targets, feeds)


def _read(tf: Any, session: Any, names: Sequence[str]) -> dict[str, Array]:
    reads = {}
    for node in map(session.graph.get_operation_by_name, names):
        (tensor,) = node.outputs
        is_handle = node.type == "VarHandleOp"
        reads[node.name] = (
            tf.raw_ops.ReadVariableOp(resource=tensor, dtype=node.get_attr("dtype")) if is_handle else tensor
        )
    return {name: np.array(value, getattr(value, "dtype", object)) for name, value in session.run(reads).items()}


def _output(tensor: Any, value: Any) -> Output:
    dtype = DTYPES[tensor.dtype.base_dtype.as_datatype_enum]
    return Output(dtype.name, np.array(value, array_dtype(dtype)))


def _run(tf: Any, job: Job, variables: dict[str, Array], wanted: Sequence[str]) -> Outcome | Failure:
    """Takes the copied variables from `variables`, and leaves there those that the next job wants."""
    stage: Literal["load", "initialise", "run"] = "load"
    feeds: Mapping[str, Array] = {}
    try:
        with tf.Graph().as_default() as graph, tf.Session(config=_config(tf, job)) as session:
            tf.import_graph_def(_graph_def(tf, job), name="")
            fetches = [graph.get_tensor_by_name(name) for name in job.fetches]
            stage = "initialise"
            _assign(tf, session, job.setup.assigned)
            for step in job.setup.steps:
                session.run([graph.get_operation_by_name(name) for name in step.targets], step.feeds)
            _assign(tf, session, {name: variables[name] for name in job.setup.copied})
            variables.update(_read(tf, session, wanted))
            stage = "run"
            outputs, options = [], tf.RunOptions(output_partition_graphs=job.mode == "xla")
            for feeds in job.runs:
                metadata = tf.RunMetadata()
                outputs.append(list(map(_output, fetches, session.run(fetches, feeds, options, metadata))))
        executed = [node.op for partition in metadata.partition_graphs for node in partition.node]
        return Outcome(outputs, executed.count("_XlaRun") + executed.count("XlaLaunch"))
    except (tf.errors.OpError, ValueError, TypeError, KeyError, RuntimeError) as error:
        # A session raises the runtime's error anew, with Python stack traces that say nothing about the graph.
        original = error.__context__ if isinstance(error.__context__, tf.errors.OpError) else error
        shapes = ", ".join(f"{quote(name)} {shape_text(value.shape)}" for name, value in feeds.items())
        return Failure(stage, getattr(original, "message", str(original)), shapes)


def main(path: str) -> None:
    jobs: Sequence[Job] = pickle.load(sys.stdin.buffer)
    with open(path, "wb") as replies:
        try:
            tf = require_tensorflow("a checked run").compat.v1
        except UsageError as error:
            pickle.dump(error, replies)
            return
        variables: dict[str, Array] = {}
        for job, wanted in zip(jobs, [*(job.setup.copied for job in jobs[1:]), ()], strict=True):
            reply = _run(tf, job, variables, wanted)
            pickle.dump(reply, replies)
            replies.flush()
            if isinstance(reply, Failure):
                return


if __name__ == "__main__":
    main(sys.argv[1])
