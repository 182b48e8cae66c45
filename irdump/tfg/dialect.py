"""The names that the `tfg` dialect reserves, and the ops to which it gives a meaning of their own."""

from __future__ import annotations

from irdump.ir import Attributes, DType, FuncRef, Operation
from irdump.ir.operations import CONDITION, GET_RESULT, RETURN, YIELD

# Attributes of a node.
NAME = "_mlir_name"
DEVICE = "_mlir_device"
ASSIGNED_DEVICE = "_mlir_assigned_device"
FULL_TYPE = "_mlir_fulltype"
OUTPUT_SHAPES = "_output_shapes"
OUTPUT_NAMES = "_irdump_output_names"
"""On a node of a custom op inside a function, the output that each result belongs to. Export removes it."""

# Attributes of a function, its arguments and its results.
USER_PREFIX = "tf."
"""Goes before the attributes that a FunctionDef itself calls `attr` and `arg_attr`."""
ARGUMENT_NAME = "tfg.name"
IS_REF = "tfg.is_ref"
INPUT_SHAPES = "tf._input_shapes"
HANDLE_DATA = "tfg.handle_data"
ATTRIBUTE_DEFS = "tfg.func_attrs"
GRADIENT = "gradient"
IS_STATEFUL = "is_stateful"
VISIBILITY = "sym_visibility"
RESOURCE_ID_KEYS = "resource_arg_unique_ids_keys"
RESOURCE_ID_VALUES = "resource_arg_unique_ids_values"

IF_OPS = frozenset({"If", "StatelessIf", "StatefulIf"})
CASE_OPS = frozenset({"Case", "StatelessCase", "StatefulCase"})
WHILE_OPS = frozenset({"While", "StatelessWhile", "StatefulWhile"})
FUNCTIONAL_OPS = IF_OPS | CASE_OPS | WHILE_OPS | {"For"}
"""Control flow that names its functions."""
REGION_OPS = {f"{op_type}Region": op_type for op_type in FUNCTIONAL_OPS}
"""Control flow that holds its regions, each with its functional form."""
CONTROL_FLOW_OPS = FUNCTIONAL_OPS | REGION_OPS.keys()
PARTITIONED_CALLS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})

TERMINATORS = frozenset({RETURN, YIELD, CONDITION})
WITHOUT_CONTROL_RESULT = TERMINATORS | {GET_RESULT}
RESERVED_OP_TYPES = frozenset({"graph", "func", "return", "yield", "condition", "get_result", *REGION_OPS})
"""The text would take a node of one of these for the dialect's own op."""

FUNCTION_PROPERTIES = frozenset(
    {"control_output", "description", GRADIENT, IS_STATEFUL, RESOURCE_ID_KEYS, RESOURCE_ID_VALUES, VISIBILITY}
)
_PROPERTIES = [
    (IF_OPS, "", "Tcond Tin Tout else_branch output_shapes then_branch"),
    (CASE_OPS, "", "Tin Tout branches output_shapes"),
    (WHILE_OPS, "", "T body cond output_shapes parallel_iterations"),
    (frozenset({"For"}), "", "T body"),
    (IF_OPS, "Region", "else_attrs else_region_attrs then_attrs then_region_attrs"),
    (CASE_OPS, "Region", "branch_attrs region_attrs"),
    (WHILE_OPS, "Region", "body_attrs body_region_attrs cond_attrs cond_region_attrs parallel_iterations"),
    (frozenset({"For"}), "Region", "body_attrs region_attrs"),
]
PROPERTIES = {op + form: frozenset(names.split()) for ops, form, names in _PROPERTIES for op in ops}
"""The attributes that are built into an op, which the generic form puts in `<{...}>`."""
PROPERTIES[GET_RESULT] = frozenset({"name", "number"})
_PROPERTY_KINDS = {"Tcond": DType, "parallel_iterations": int} | dict.fromkeys(
    ["then_branch", "else_branch", "cond", "body"], FuncRef
)

# The ops of v1 control flow, with their ref forms.
SWITCH_OPS = frozenset({"Switch", "RefSwitch", "_SwitchN"})
MERGE_OPS = frozenset({"Merge", "RefMerge", "_XlaMerge"})
ENTER_OPS = frozenset({"Enter", "RefEnter"})
EXIT_OPS = frozenset({"Exit", "RefExit"})
NEXT_ITERATION_OPS = frozenset({"NextIteration", "RefNextIteration"})
REF_FLOW_OPS = frozenset({"RefSwitch", "RefMerge", "RefEnter", "RefExit", "RefNextIteration"})
V1_CONTROL_FLOW = SWITCH_OPS | MERGE_OPS | ENTER_OPS | EXIT_OPS | NEXT_ITERATION_OPS | {"LoopCond", "ControlTrigger"}
FORWARDING_OPS = frozenset({"Identity", "RefIdentity"}) | ENTER_OPS | EXIT_OPS | NEXT_ITERATION_OPS | MERGE_OPS
"""Those whose first result is one of their inputs, as it is."""

# Where values come into a graph, and where they stay between runs.
PLACEHOLDER_OPS = frozenset({"Placeholder", "PlaceholderV2"})
"""Those that must be fed."""
ARGUMENT_OPS = frozenset({"_Arg", "_DeviceArg"})
RETURN_OPS = frozenset({"_Retval", "_DeviceRetval"})
"""With `ARGUMENT_OPS`, the runtime's form of a feed and a fetch, and of a function's boundary."""
INPUT_OPS = PLACEHOLDER_OPS | ARGUMENT_OPS | {"PlaceholderWithDefault"}
RECEIVE_OPS = frozenset({"_Recv", "_HostRecv", "Recv"})
TRANSFER_OPS = RECEIVE_OPS | {"_Send", "_HostSend", "Send"}
VARIABLE_OPS = frozenset({"VarHandleOp", "Variable", "VariableV2"})
REF_VARIABLE_OPS = frozenset({"Variable", "VariableV2", "TemporaryVariable"})
ASSIGN_OPS = frozenset({"Assign", "AssignVariableOp"})
RESTORE_OPS = frozenset({"Restore", "RestoreSlice", "RestoreV2"})
ANONYMOUS_TABLE = "AnonymousHashTable"
"""It makes a new table in each run."""
STATIC_TABLE_OPS = frozenset({"HashTable", "HashTableV2", ANONYMOUS_TABLE})
"""The tables that cannot be read until they are filled."""
ITERATOR_OPS = frozenset({"Iterator", "IteratorV2"})
"""The iterators that cannot be read until they are given a dataset."""
TABLE_FILLING_OPS = frozenset(
    {"InitializeTable", "InitializeTableFromTextFile", "InitializeTableFromDataset", "LookupTableImport"}
    | {"InitializeTableV2", "InitializeTableFromTextFileV2", "LookupTableImportV2"}
)
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The `shared_name` that asks TensorFlow for a resource that is not shared."""


def visible_attributes(op: Operation) -> Attributes:
    """TensorFlow drops a built-in attribute of If, Case, While or For that is of the wrong kind."""
    if op.op_type not in FUNCTIONAL_OPS:
        return op.attributes
    properties = PROPERTIES[op.op_type]
    return {
        key: value
        for key, value in op.attributes.items()
        if key not in properties or isinstance(value, _PROPERTY_KINDS.get(key, tuple))
    }
