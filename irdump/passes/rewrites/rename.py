"""Renames nodes of the graph, signatures, and the keys of their inputs and outputs, all at once.

A name is replaced wherever it is one of those. A variable keeps its storage, and its key in the checkpoint.
"""

from __future__ import annotations

import functools
import glob
from collections import Counter
from collections.abc import Collection, Mapping

from irdump.errors import UsageError, quote
from irdump.ir import Graph, Module, Operation
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.model import Reference
from irdump.passes.interface import Endpoints, Pass, RefusalError
from irdump.passes.python_signatures import PythonSignatures
from irdump.tfg.colocation import COLOCATION, with_colocation_renamed
from irdump.tfg.dialect import RESTORE_OPS, VARIABLE_OPS
from irdump.tfg.names import parse_input
from irdump.verifier.checks import verify


def rename_to(names: Mapping[str, str]) -> Pass:
    """The `rename` pass, from each old name to the new: of a node, a signature, or a signature's input or output."""
    return Pass("rename", functools.partial(rename, names=dict(names)))


def rename(module: Module, endpoints: Endpoints, *, names: Mapping[str, str]) -> bool:
    """Rename nodes, signatures and their keys."""
    nodes = {op.name: op for op in module.graph or ()}
    signatures = module.model.callable_signatures if module.model else {}
    python = PythonSignatures(module) if signatures else None
    keys = {key: python.editor.keys(key) for key in signatures} if python else {}
    known = {*nodes, *signatures, *(key for sides in keys.values() for side in sides for key in side)}
    for old, new in names.items():
        if old not in known:
            hint = did_you_mean(old, known) or "irdump info lists the signatures, and irdump dump the nodes"
            raise UsageError(f"there is no node or key {quote(old)} to rename; {hint}")
        if not new or (new.startswith("__saved_model") and old in signatures):
            raise UsageError(f"{quote(old)} cannot be renamed to {quote(new)}")
    names = {old: new for old, new in names.items() if old != new}
    _require_distinct(nodes, names, "nodes")
    _require_distinct(signatures, names, "signatures")
    moved = {nodes[old]: new for old, new in names.items() if old in nodes}
    _check_nodes(module, endpoints, moved)

    if python and (names.keys() & signatures or any(names.keys() & {*ins, *outs} for ins, outs in keys.values())):
        for key, (inputs, outputs) in keys.items():
            _require_distinct(inputs, names, f"inputs of the signature {quote(key)}")
            _require_distinct(outputs, names, f"outputs of the signature {quote(key)}")
            if names.keys() & {*inputs, *outputs}:
                python.follow(key, names=names)
                python.editor.rename_keys(key, names)
        python.editor.rename_signatures({old: new for old, new in names.items() if old in signatures})
        python.finish()
    _rename_nodes(module, moved)
    return bool(names)


def _require_distinct(present: Collection[str], names: Mapping[str, str], what: str) -> None:
    counts = Counter(names.get(name, name) for name in present)
    for old, new in names.items():
        if old in present and counts[new] > 1:
            raise UsageError(f"{quote(old)} cannot be renamed, since two {what} would be called {quote(new)}")


def _check_nodes(module: Module, endpoints: Endpoints, moved: Mapping[Operation, str]) -> None:
    trial = Module(Graph(operations=[Operation("NoOp", name) for name in moved.values()]))
    for fault in verify(trial, shapes=False) if moved else ():
        if fault.code == "node-name":
            raise UsageError(fault.message)
    ends = endpoints.fed_nodes | endpoints.wanted_nodes
    is_keyed_by_name = _has_checkpoint(module) and not _has_saver(module)
    for op in moved:
        if op.name in ends:
            cause = f"{op.label} is fed or fetched, and later passes would not find it"
            raise RefusalError(cause, op, help="rename in a run of its own, before the other passes")
        if op.op_type in VARIABLE_OPS and is_keyed_by_name:
            cause = f"the model has no saver, so the name of the variable {op.label} is its key in the checkpoint"
            raise RefusalError(cause, op)


def _has_checkpoint(module: Module) -> bool:
    prefix = module.origin.checkpoint
    return bool(prefix and glob.glob(f"{glob.escape(prefix)}*"))


def _has_saver(module: Module) -> bool:
    """One holds the checkpoint's keys as constants."""
    if module.model:
        return module.model.saver is not None
    return any(op.op_type in RESTORE_OPS for body in module.bodies() for op in body)


def _storage_name_attribute(op: Operation) -> str:
    """The attribute that names the node's storage, and that stands for the node's own name if it is empty."""
    if op.op_type == "TemporaryVariable":
        return "var_name"
    return "shared_name" if op.op_type in VARIABLE_OPS or op.attributes.get("use_node_name_sharing") is True else ""


def _rename_nodes(module: Module, moved: Mapping[Operation, str]) -> None:
    names = {op.name: new for op, new in moved.items()}
    for op, new in moved.items():
        if key := _storage_name_attribute(op):
            op.attributes = {**op.attributes, key: op.attributes.get(key) or op.name}
        op.name = new
    for op in module.graph or ():
        if COLOCATION in op.attributes:
            op.attributes = with_colocation_renamed(op.attributes, lambda name: names.get(name, name))

    def renamed(reference: Reference) -> str:
        node = parse_input(reference.name).node
        if reference.is_function or reference.function or node not in names:
            return reference.name
        return reference.name.replace(node, names[node], 1)

    if module.model and names:
        module.model = module.model.rewritten(renamed)
