"""Reads what a dump's file name says of its graph, its pass and its place in TensorFlow's pipeline."""

from __future__ import annotations

import enum
import re

import attrs

from irdump.files.suffixes import GRAPH_SUFFIX


class PipelineStage(enum.IntEnum):
    """What TensorFlow does to a graph before it runs it, in order."""

    PRE_PLACEMENT = 1
    PLACEMENT = 2
    POST_PLACEMENT = 3
    GRAPPLER = 4
    POST_REWRITE = 5
    POST_PARTITIONING = 6


_OPTIMIZERS = (
    "model_pruner",
    "tfg_optimizer",
    "implementation_selector",
    "function_optimizer",
    "common_subgraph_elimination",
    "debug_stripper",
    "constant_folding",
    "shape_optimizer",
    "auto_mixed_precision",
    "pin_to_host",
    "arithmetic_optimizer",
    "layout",
    "remapper",
    "loop_optimizer",
    "dependency_optimizer",
    "memory_optimizer",
    "autoparallel",
    "scoped_allocator",
)
"""Grappler's, in the order in which it runs them. One that is not listed is taken to come after them."""
_START_OF_ITERATION = -1
_END_OF_ITERATION = len(_OPTIMIZERS) + 1

_STAGE_WORDS = {
    PipelineStage.PRE_PLACEMENT: r"pre_placement|^initial$|^before_bridge$|^before_placer$",
    PipelineStage.POST_PLACEMENT: r"post_placement|^before_graph_optimization$",
    PipelineStage.POST_REWRITE: r"post_rewrite|^after_graph_optimization$|^before_partition$",
    PipelineStage.POST_PARTITIONING: r"post_partitioning|partition_passes",
}
_ENCAPSULATION_PHASE = 50

_CLASH = r"(?:_(?P<clash>[0-9]{1,6}))?"
_COUNTED = re.compile(r"(?s)(?P<graph>.*)\.(?P<counter>[0-9]{4,9})\.\w+\.(?P<tag>.+)")
_PASS = re.compile(r"after_opt_group_\w+?_phase_(?P<phase>[0-9]{1,9})_(?P<name>.+)")
_PLACER = re.compile(rf"(?s)(?P<graph>.*)placer_(?P<side>input|output){_CLASH}")
_GRAPPLER = re.compile(
    r"(?P<side>before|after)_MetaOptimizer(?:_iteration_(?P<iteration>[0-9]{1,6}))?(?:_(?P<optimizer>\D.*?))?"
    rf"_(?P<address>[0-9]{{7,}}){_CLASH}"
)
_ENCAPSULATION = re.compile(rf"encapsulate_subgraphs_(?P<side>before|after){_CLASH}")
_CLUSTER = re.compile(r"(?P<tag>encapsulate_(?:subgraphs_subgraph|fdef_graph|fdef))_(?P<graph>.+)")
_CLUSTER_TAGS = ("encapsulate_subgraphs_subgraph", "encapsulate_fdef_graph", "encapsulate_fdef")


@attrs.frozen
class DumpName:
    """A name that is not one of TensorFlow's has just a `label`."""

    label: str
    """The pass that the dump follows, where that is known."""
    stage: PipelineStage | None = None
    graph: str = ""
    counter: int | None = None
    """Counts the dumps of `graph`."""
    clash: int = 0
    """How many dumps, of any graphs, had this name before."""
    rank: tuple[int, ...] = ()
    """Its place within the stage."""
    address: str = ""
    """Of Grappler's output, and the same for all dumps of one run. Later runs may have it too."""
    iteration: int | None = None
    is_optimizer: bool = False
    is_sequel: bool = False
    """Whether it names no graph, but carries on from an earlier dump, as an optimizer's does from Grappler's first."""

    @property
    def is_tensorflows(self) -> bool:
        return self.stage is not None or self.counter is not None

    @property
    def opens_grappler_run(self) -> bool:
        return self.iteration == 0 and self.rank == (0, _START_OF_ITERATION)

    @property
    def ends_iteration(self) -> bool:
        return self.iteration is not None and self.rank == (self.iteration, _END_OF_ITERATION)

    @property
    def ends_grappler(self) -> bool:
        """Whether it is Grappler's result, which follows the runs on the graph's functions."""
        return self.stage is PipelineStage.GRAPPLER and self.iteration is None

    @property
    def stage_text(self) -> str:
        if self.stage is PipelineStage.GRAPPLER:
            return "Grappler" if self.iteration is None else f"Grappler {self.iteration}"
        return self.stage.name.lower().replace("_", "-") if self.stage else ""


def parse_dump_name(file: str) -> DumpName:
    stem = GRAPH_SUFFIX.sub("", file)
    if found := _COUNTED.fullmatch(stem):
        tag = found["tag"]
        stage = next((stage for stage, words in _STAGE_WORDS.items() if re.search(words, tag)), None)
        label, rank = (named["name"], (int(named["phase"]),)) if (named := _PASS.fullmatch(tag)) else (tag, ())
        return DumpName(label, stage, found["graph"], int(found["counter"]), rank=rank)
    if found := _GRAPPLER.fullmatch(stem):
        return _grappler_name(found)
    if found := _PLACER.fullmatch(stem):
        label, rank = ("before Placer", (0,)) if found["side"] == "input" else ("Placer", (1,))
        return DumpName(label, PipelineStage.PLACEMENT, found["graph"], clash=int(found["clash"] or 0), rank=rank)
    if found := _ENCAPSULATION.fullmatch(stem):
        is_after, clash = found["side"] == "after", int(found["clash"] or 0)
        label = "EncapsulateSubgraphsPass" if is_after else "before EncapsulateSubgraphsPass"
        place = _ENCAPSULATION_PHASE - 1, clash, is_after
        return DumpName(label, PipelineStage.POST_REWRITE, clash=clash, rank=place, is_sequel=is_after)
    if found := _CLUSTER.fullmatch(stem):
        return DumpName(
            found["tag"],
            PipelineStage.POST_REWRITE,
            found["graph"],
            rank=(_ENCAPSULATION_PHASE, _CLUSTER_TAGS.index(found["tag"])),
        )
    return DumpName(stem)


def _grappler_name(found: re.Match[str]) -> DumpName:
    optimizer = (found["optimizer"] or "").partition("{")[0]
    iteration = None if found["iteration"] is None else int(found["iteration"])
    if optimizer:
        label = optimizer
        position = next((n for n, known in enumerate(_OPTIMIZERS) if optimizer.startswith(known)), len(_OPTIMIZERS))
    elif found["side"] == "before":
        label, position = "start of iteration", _START_OF_ITERATION
    else:
        label, position = "end of Grappler" if iteration is None else "end of iteration", _END_OF_ITERATION
    return DumpName(
        label,
        PipelineStage.GRAPPLER,
        clash=int(found["clash"] or 0),
        rank=(iteration or 0, position),
        address=found["address"],
        iteration=iteration,
        is_optimizer=bool(optimizer),
        is_sequel=(iteration, position) != (0, _START_OF_ITERATION),
    )
