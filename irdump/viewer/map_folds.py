"""Which nodes the map folds away until they are asked for."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable

from irdump.analysis.calls import CallGraph, functions_named_in, nodes_running
from irdump.analysis.costs.multiply_adds import is_counted
from irdump.analysis.interface import GRADIENT_NAME, is_optimizer, likely_inputs
from irdump.analysis.order import topological_order
from irdump.analysis.uses import needed_by
from irdump.ir import Graph, Module, Operation, Region
from irdump.ir.types import RESOURCE
from irdump.tfg import dialect
from irdump.tfg.registry import Registry

# A node is drawn when all of its folds are open. The page has the same bits.
CONSTANTS = 1
"""Constants, variables, shapes and what is computed from them alone; and what only hands on a function's results."""
SETUP = 2
"""Initialisers, savers and summaries."""
GRADIENTS = 4
UNUSED = 8
"""What a function computes and no result or effect needs."""

_VARIABLE_TESTS = frozenset({"VarIsInitializedOp", "IsVariableInitialized"})
_CONSTANT_SOURCES = dialect.VARIABLE_OPS | {"Const", "HostConst", "Shape", "ShapeN", "Size", "Rank"}
_READS = _VARIABLE_TESTS | {"ReadVariableOp"}
_FEW_ARGUMENTS = 4
_is_saver_or_initialiser = re.compile(r"(Save|Restore)(V2|Slices?)?$|MergeV2Checkpoints|InitializeTable").match
_is_random = re.compile(r"Random|TruncatedNormal").match


class Folds:
    """The folds of one module's nodes."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._functions = CallGraph(module).functions
        self._find_signature = functools.cache(Registry.of(module).find)

    def of(self, region: Region, outputs: Iterable[Operation] = ()) -> dict[Operation, int]:
        """The bits of each folded node. What gives the region's results, or `outputs`, is no setup and no gradient."""
        order = topological_order(region)
        constant, fed = self._origins(region, order)
        served = _data_sources([*outputs, *filter(None, [region.terminator])])
        folds = dict.fromkeys(constant, CONSTANTS)
        setup = self._setup(region, fed) if isinstance(region, Graph) else set()
        for op in order:
            if op not in served and (fold := _inherited(op, folds, op in fed) or SETUP * (op in setup)):
                folds[op] = folds.get(op, 0) | fold
        _fold_suppliers(order, folds, fed | served)
        if region.terminator:
            effects = [op for op in order if not self._is_pure(op)]
            nested = [inner for op in effects for held in op.regions for inner in held.walk()]
            needed = needed_by([region.terminator, *effects, *nested])
            folds |= {op: folds.get(op, 0) | UNUSED for op in order if op not in needed}
        if all(op in folds or op.op_type in dialect.INPUT_OPS for op in order):
            return {op: CONSTANTS for op in region.arguments if op in constant}
        return dict.fromkeys(_plumbing(region), CONSTANTS) | folds

    def _origins(self, region: Region, order: list[Operation]) -> tuple[set[Operation], set[Operation]]:
        """The nodes that depend on constants, variables and shapes alone, and those that depend on an input."""
        constant = set(filter(_is_handle, region.arguments))
        fed = set(region.arguments) - constant
        for op in order:
            sources = [value.op for value in op.inputs]
            if op.op_type in _CONSTANT_SOURCES or (op.op_type in dialect.INPUT_OPS and _is_handle(op)):
                constant.add(op)
            elif op.op_type in dialect.INPUT_OPS or not fed.isdisjoint(sources):
                fed.add(op)
            elif sources and constant.issuperset(sources) and self._is_pure(op):
                if not is_counted(op.op_type):  # A box's multiply-adds are those of the nodes that are drawn in it.
                    constant.add(op)
            elif op.op_type == "NoOp" and op.controls and constant.issuperset(op.controls):
                constant.add(op)
            elif op.result_types and constant.issuperset(sources) and not _is_free_of_input(op):
                fed.add(op)  # It reads a file, a queue or the like.
        return constant, fed

    def _is_pure(self, op: Operation) -> bool:
        if op.op_type in _READS or op.op_type in _CONSTANT_SOURCES:
            return True
        signature = self._find_signature(op.op_type)
        if not signature or signature.is_stateful or op.regions or op.op_type in self._functions:
            return False
        is_update = op.op_type.startswith(("Assign", "Scatter")) or is_optimizer(op.op_type)
        return not (is_update or op.op_type in dialect.RETURN_OPS or functions_named_in(op.attributes))

    def _setup(self, graph: Graph, fed: set[Operation]) -> set[Operation]:
        read = {value.op for op in graph for value in op.inputs}
        awaited = {source for op in graph for source in op.controls}
        found = nodes_running(self._module, graph, _is_saver_or_initialiser)
        found.update(op for op in graph if op.op_type == "NoOp" and not op.controls and op not in awaited)
        for op in graph:
            is_initialiser = op.op_type in dialect.ASSIGN_OPS or op.op_type.startswith("LookupTableImport")
            is_spare_read = op.op_type in _READS or op.op_type == "DisableCopyOnRead" or op.name.endswith("/read")
            if op.op_type.endswith("Summary") or (
                (is_initialiser or is_spare_read) and op not in read and op not in fed
            ):
                found.add(op)
        inputs = {op for op in graph if op.op_type in dialect.INPUT_OPS}
        return found | inputs.difference(likely_inputs(graph))


def _is_handle(op: Operation) -> bool:
    return bool(op.result_types) and op.result_types[0].dtype is RESOURCE


def _is_free_of_input(op: Operation) -> bool:
    return bool(_is_random(op.op_type)) or op.op_type.startswith("Assign") or _is_handle(op)


def _data_sources(ends: Iterable[Operation]) -> set[Operation]:
    """The nodes, and all whose values they need."""
    pending = list(ends)
    found = set(pending)
    for op in pending:
        for source, _ in op.inputs:
            if source not in found:
                found.add(source)
                pending.append(source)
    return found


def _inherited(op: Operation, folds: dict[Operation, int], is_fed: bool) -> int:
    """The fold that a node has from its name or from the nodes before it."""
    bits = 0
    for source, _ in op.inputs:
        bits |= folds.get(source, 0)
    for source in () if is_fed else op.controls:
        bits |= folds.get(source, 0)
    if bits & GRADIENTS or GRADIENT_NAME.search(op.name) or is_optimizer(op.op_type):
        return GRADIENTS
    return bits & SETUP


def _fold_suppliers(order: list[Operation], folds: dict[Operation, int], kept: set[Operation]) -> None:
    """What only setup and gradients use is folded with them."""
    wanted: dict[Operation, int] = {}
    used: set[Operation] = set()
    for op in reversed(order):
        bits = folds.get(op, 0)
        if op in wanted and op not in used and op not in kept and not bits & ~CONSTANTS:
            # Opening the setup shows its constants too. Those of the gradients stay folded.
            bits = folds[op] = (bits | GRADIENTS) if wanted[op] & GRADIENTS else SETUP
        if bits & ~CONSTANTS:
            for source in op.sources():
                wanted[source] = wanted.get(source, 0) | bits
        else:
            used.update(op.sources())


def _plumbing(region: Region) -> list[Operation]:
    """The NoOps that order a function's effects, the Identity before each result, and what a loop only carries."""
    if not region.terminator:
        return []
    read = {value.op for op in region.walk() if op is not region.terminator for value in op.inputs}
    last = {op for op, _ in region.terminator.inputs if op.op_type == "Identity" and op not in read}
    read = {value.op for op in region.walk() if op is not region.terminator and op not in last for value in op.inputs}
    idle = [op for op in region.arguments if op not in read] if len(region.arguments) > _FEW_ARGUMENTS else []
    return [*last, *idle, *(op for op in region if op.op_type == "NoOp")]
