"""What of a model's loading a frozen graph still needs: the nodes that fill its tables, iterators and the like."""

from __future__ import annotations

from collections import defaultdict

from irdump.analysis.calls import nodes_running
from irdump.analysis.resources.handles import Handles
from irdump.analysis.resources.ops import handle_access, handles_made
from irdump.analysis.storage import Storage, storage_of
from irdump.analysis.uses import needed_by
from irdump.ir import Graph, Module, Operation, Shape, Value
from irdump.passes.rewrites.freeze.loading import Loading
from irdump.passes.rewrites.freeze.refusals import SEE_VERIFY, refusal_at
from irdump.tfg import dialect
from irdump.tfg.names import UniqueNames
from irdump.tfg.registry import builtin_signature

_INIT_OP = "init_all_tables"
_NEVER_INITIALIZERS = dialect.V1_CONTROL_FLOW | dialect.VARIABLE_OPS
_TABLES = "HashTable", "MutableHashTable", "MutableHashTableOfTensors", "MutableDenseHashTable"
_NAMED_FORMS = {f"Anonymous{table}": f"{table}V2" for table in _TABLES}


def prepare_initializers(module: Module, graph: Graph, serving: set[Operation], loading: Loading) -> list[Operation]:
    """The nodes to run once before the `serving` ones. That run does the restore's part, and then the init op's."""
    loaded = loading.restore_ops | loading.init_ops
    _name_anonymous_tables(graph, serving & loaded)
    initializers = _needed_initializers(module, graph, serving, loaded)
    names = UniqueNames(op.name for op in graph)
    restoring = [op for op in initializers if op in loading.restore_ops]
    for op in restoring:
        if op.op_type in dialect.TABLE_FILLING_OPS:
            graph.operations += _hide_shapes(op, names)
    if restoring:
        graph.operations.append(restored := Operation("NoOp", names.claim("restored"), controls=restoring))
        for op in set(initializers) - loading.restore_ops:
            op.controls = [*op.controls, restored]
    return initializers


def add_init_op(graph: Graph, initializers: list[str]) -> str:
    if not initializers:
        return ""
    nodes = {op.name: op for op in graph}
    name = UniqueNames(nodes).claim(_INIT_OP)
    graph.operations.append(Operation("NoOp", name, controls=[nodes[each] for each in initializers]))
    return name


def _name_anonymous_tables(graph: Graph, shared: set[Operation]) -> None:
    """A session makes such a table anew in each run, so what `tf.saved_model.load` puts in it would be lost."""
    for op in graph:
        if op.op_type in _NAMED_FORMS and op in shared:
            op.op_type, op.attributes = _NAMED_FORMS[op.op_type], {**op.attributes, "use_node_name_sharing": True}


def _hide_shapes(fill: Operation, names: UniqueNames) -> list[Operation]:
    """A dense table saves its keys as a matrix, which its import takes only as long as their shape is not known."""
    table, *contents = fill.inputs
    added = [
        Operation(
            "PlaceholderWithDefault",
            names.claim(f"{fill.name}/restored"),
            [value],
            result_types=(value.dtype.tensor,),
            attributes={"dtype": value.dtype, "shape": Shape(None)},
        )
        for value in contents
    ]
    fill.inputs = [table, *map(Value, added)]
    return added


def _needed_initializers(
    module: Module, graph: Graph, serving: set[Operation], loading: set[Operation]
) -> list[Operation]:
    """Those of the `loading` nodes that act on a resource, other than a variable, which the `serving` nodes use."""
    handles = Handles(module)
    effects = handles.effects

    def resources(operations: list[Operation]) -> set[Storage]:
        """Those that the nodes, or the functions that they call, make or are handed."""
        called = handles.calls.reachable(handles.calls.callees(Graph(operations)))
        taken = [value for op in operations for value in op.inputs if value in handles.uses or value in handles.passers]
        sources = [value.op for value in handles.upstream(taken)] + [op for body in called for op in body]
        makers = (op for op in sources if op.op_type not in dialect.VARIABLE_OPS)
        return {storage_of(op) for op in makers if handles_made(op, effects.signature(op))}

    def is_custom(op_type: str) -> bool:
        return not (builtin_signature(op_type) or op_type in handles.calls.functions or op_type.startswith("tfg."))

    custom = nodes_running(module, graph, is_custom)
    acting: dict[Storage, list[Operation]] = defaultdict(list)
    new = []
    for op in graph:
        if op in loading and op.op_type not in _NEVER_INITIALIZERS and effects.has_state(op):
            touched = resources([op])
            for storage in touched:
                acting[storage].append(op)
            # A custom op may act on what it finds by name.
            if op in custom and not touched and Value(op) not in handles.uses and Value(op) not in handles.passers:
                new.append(op)
    kept = set(new)
    running: set[Operation] = set()
    reached = serving | needed_by(new)
    while reached:  # An initialiser may use another table.
        running |= reached
        new = [op for storage in resources(list(reached)) for op in acting.pop(storage, ())]
        kept.update(new)
        reached = needed_by(new) - running
    return [op for op in graph if op in kept]


def refuse_unfilled_tables(handles: Handles) -> None:
    tables = [op for op in handles.bodies if op.op_type in dialect.STATIC_TABLE_OPS]
    uses = handles.uses_as("read", "write", "other") if tables else []
    fills = (use.value for use in uses if use.user.op_type in dialect.TABLE_FILLING_OPS or _may_do_anything(use.user))
    filled = {storage_of(value.op) for value in handles.upstream(fills)}
    finds = (use.value for use in uses if use.user.op_type.startswith("LookupTableFind"))
    read = {value.op for value in handles.upstream(finds)}
    for op in tables:
        if op in read and storage_of(op) not in filled:
            cause = f"the outputs read the table {op.label}, which loading the model does not fill"
            raise refusal_at(handles, op, cause, SEE_VERIFY)


def _may_do_anything(op: Operation) -> bool:
    return handle_access(op.op_type) == "unknown"
