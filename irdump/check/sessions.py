"""Runs graphs on real TensorFlow, in a child process.

TensorFlow reads its XLA flags once a process, writes to stderr as it likes, and aborts on some graphs. A child can be
given flags, and its end can be reported as an error.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import attrs

from irdump.check.outputs import Output
from irdump.errors import InputError, UsageError, counted, quote
from irdump.ir.arrays import Array

# Left to itself, XLA skips small clusters and puts off compiling for a new shape, so a check could pass without it.
_XLA_DEFAULTS = (
    "--tf_xla_min_cluster_size=1 --tf_xla_enable_lazy_compilation=false --tf_xla_deterministic_cluster_names=true"
)
_NODE = re.compile(r"\{\{node ([^}]*)\}\}")
_WRAPPING = re.compile(r"\s\[\[[\w{]|; NodeDef: | from Op<|\. Make sure the Op and Kernel")
"""Matches where a message goes on with lists of nodes, signatures or general advice."""
_ADVICE = {
    r"Retval\[": "a fetch is inside a v1 loop or a branch that was not taken; pick others with --fetch",
    "Serialized HLO does not match|Serialized cache key|No binary found in serialized": (
        "an entry of the persistent cache is stale; irdump cache list shows which"
    ),
    "Table not initialized": (
        "nothing fills this table; when you prune, keep its initialiser, which a SavedModel's init op must run."
        " If the initialiser must be fed an asset's path, check the graph against the SavedModel that has the asset"
    ),
    "Could not find callback": "the Python function is not saved with the model; write it with TensorFlow's ops",
    "Could not find variable|Attempting to use uninitialized value": "no restore or init op sets this variable",
    "Op type not registered|No OpKernel was registered": "this TensorFlow lacks the op, or a kernel for its types",
}
_STAGE_ADVICE = {
    "load": "irdump verify says more on what is wrong with a graph",
    "run": "if the generated inputs are to blame, pass --input-shape or --inputs",
}


class SetupRun(NamedTuple):
    """One run of a session that sets it up: nodes to run for their effect, and the paths to feed."""

    targets: Sequence[str]
    feeds: Mapping[str, bytes]


@attrs.frozen(kw_only=True)
class Setup:
    """Gives a session its state, in the order of these fields. Variables go by the names of their nodes."""

    assigned: Mapping[str, Array] = attrs.Factory(dict)
    steps: Sequence[SetupRun] = ()
    copied: Sequence[str] = ()
    """The variables that get the values which they had just after the previous job's setup."""


@attrs.frozen(kw_only=True)
class Job:
    """One session, with a run for each set of feeds."""

    file: str
    graph_def: bytes
    mode: Literal["as written", "plain", "xla"]
    """`as written` turns TensorFlow's optimisers off."""
    setup: Setup
    fetches: Sequence[str]
    runs: Sequence[Mapping[str, Array]]

    @property
    def subject(self) -> str:
        """For a message."""
        return "the graph with XLA" if self.mode == "xla" else "the graph"


class Outcome(NamedTuple):
    """For each run of a job, each fetch."""

    outputs: list[list[Output]]
    xla_clusters: int = 0


class Failure(NamedTuple):
    """What TensorFlow said. `feeds` describes those of the run that failed."""

    stage: Literal["load", "initialise", "run"]
    message: str
    feeds: str = ""


class RunError(InputError):
    """A graph cannot be run."""

    code = "run"


def xla_flags(cache_dir: str | None) -> str:
    """The last of a repeated flag counts. So the user's flags override the defaults, but cannot turn auto-jit on."""
    flags = [_XLA_DEFAULTS, os.environ.get("TF_XLA_FLAGS", ""), "--tf_xla_auto_jit=0"]
    if cache_dir:
        escaped = re.sub(r'["\\]', r"\\\g<0>", os.path.abspath(cache_dir))
        flags.append(f'--tf_xla_persistent_cache_directory="{escaped}"')
    return " ".join(filter(None, flags))


def explain(job: Job, failure: Failure) -> RunError:
    """TensorFlow's message without its wrapping, with the node and a next step."""
    said = re.sub(r"(?s)\A.*?\(0\) [A-Z_]+: |\{\{function_node [^}]*\}\} ?", "", failure.message)
    named = _NODE.search(said)
    lines = _NODE.sub(r"'\1'", _WRAPPING.split(said)[0]).splitlines()
    first, *rest = [line.strip()[:500] for line in lines if line.strip()] or ["it gives no reason"]
    notes = [*([f"at node {quote(named[1])}"] if named else []), *rest[:5]]
    notes += [f"the inputs were {failure.feeds}"] if failure.feeds else []
    advice = (advice for pattern, advice in _ADVICE.items() if re.search(pattern, said))
    return RunError(
        f"TensorFlow cannot {failure.stage} {job.subject}: {first}",
        file=job.file,
        details=[f"  note: {note}" for note in notes],
        help=next(advice, _STAGE_ADVICE.get(failure.stage, "")),
    )


def _replies(path: str) -> Iterator[Outcome | Failure | UsageError]:
    with contextlib.suppress(FileNotFoundError, EOFError, pickle.UnpicklingError), open(path, "rb") as file:
        while True:
            yield pickle.load(file)


def run_jobs(jobs: Sequence[Job], flags: str | None = None, seconds: int | None = None) -> list[Outcome]:
    """`flags` are for TF_XLA_FLAGS, and `seconds` for all jobs. Raises RunError, or UsageError with no TensorFlow."""
    # The child imports what this process would, and not what happens to be in the working directory (-P).
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **({"TF_XLA_FLAGS": flags} if flags else {})}
    with tempfile.TemporaryDirectory(prefix="irdump-") as folder:
        path = os.path.join(folder, "replies")
        command = [sys.executable, "-P", "-m", "irdump.check.session_worker", path]
        child = None
        with contextlib.suppress(subprocess.TimeoutExpired):  # Which has killed it.
            given = pickle.dumps(jobs)
            child = subprocess.run(command, input=given, env=environment, capture_output=True, timeout=seconds)
        replies = list(_replies(path))
    outcomes = []
    for job, reply in zip(jobs, replies, strict=False):
        if not isinstance(reply, Outcome):
            raise explain(job, reply) if isinstance(reply, Failure) else reply
        outcomes.append(reply)
    if len(outcomes) < len(jobs):
        job = jobs[len(outcomes)]
        raise _crashed(job, child) if child else _timed_out(job, seconds or 0)
    return outcomes


def _crashed(job: Job, child: subprocess.CompletedProcess[bytes]) -> RunError:
    status = child.returncode
    ending = f"signal {-status}" if status < 0 else f"exit status {status}"
    said = [line for line in child.stderr.decode(errors="replace").splitlines() if line.strip()]
    fatal = [line for line in said if re.match(r"F\d{4} |\S+ \S+ F ", line)]
    return RunError(
        f"TensorFlow crashed on {job.subject} ({ending})",
        file=job.file,
        details=[f"  note: {line.strip()[:500]}" for line in (fatal or said)[-3:]],
    )


def _timed_out(job: Job, seconds: int) -> RunError:
    return RunError(
        f"TensorFlow had not finished {job.subject} after {counted(seconds, 'second')}, and was stopped",
        file=job.file,
        help="a loop may never end on these inputs; for a graph that is just slow, raise --timeout",
    )
