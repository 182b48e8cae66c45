import pytest

import irdump
from irdump.analysis.unfilled_variables import unfilled_variables
from irdump.tfg.builder import Builder
from tests.analysis.shared_handles import SHAPES, calls_made
from tests.support import EXAMPLES, module_from
from tests.verifier.cases import T, attr, const, dtype, dtypes, node

DTYPE, SCALAR = dtype(key="dtype"), attr("shape", "shape {}")


def handle(name, shared_name):
    return node(name, "VarHandleOp", "", DTYPE, SCALAR, attr("shared_name", f's: "{shared_name}"'))


RESOURCE = handle("v", "v") + const("zero")
READ = node("read", "ReadVariableOp", "v", DTYPE)
REF = node("v", "VariableV2", "", DTYPE, SCALAR) + const("zero")
REF_READ = node("read", "Identity", "v", T)
RESTORED = (
    const("file", "STRING")
    + node("restore", "RestoreV2", "file file file", dtypes("dtypes", "FLOAT"))
    + node("restored", "Identity", "restore", T)
)
UNFILLED = {
    "read": RESOURCE + READ,
    "ref read": REF + REF_READ,
    "only updated": RESOURCE + node("add", "AssignAddVariableOp", "v zero", DTYPE),
    "only restored": RESOURCE + READ + RESTORED + node("set", "AssignVariableOp", "v restored", DTYPE),
    "copied to another": REF + node("w", "VariableV2", "", DTYPE, SCALAR) + node("set", "Assign", "w v", T),
    "another is set": RESOURCE + READ + handle("w", "w") + node("set", "AssignVariableOp", "w zero", DTYPE),
}
SOUND = {
    "no variable": const("zero"),
    "initialised": RESOURCE + READ + node("set", "AssignVariableOp", "v zero", DTYPE),
    "ref initialised": REF + REF_READ + node("set", "Assign", "v zero", T),
    "by shared name": RESOURCE + READ + handle("w", "v") + node("set", "AssignVariableOp", "w zero", DTYPE),
    "never read": RESOURCE + node("is", "VarIsInitializedOp", "v"),
    "given to a custom op": RESOURCE + READ + node("set", "Custom", "v"),
}


@pytest.mark.parametrize("case", [*UNFILLED, *SOUND])
def test_a_variable_is_unfilled_if_it_is_read_and_never_initialised(case):
    assert unfilled_variables(module_from((UNFILLED | SOUND)[case])) == (["v"] if case in UNFILLED else [])


def test_a_saved_model_reads_and_restores_its_variables_in_functions():
    assert unfilled_variables(irdump.load(EXAMPLES / "scaler")) == ["offset"]


def restored_along_a_chain(n):
    b = Builder()
    value = b.op("RestoreV2", "file", ["key"], [""], dtypes=["float"])
    for i in range(n):
        variable = b.op("VarHandleOp", dtype="float", shape=[], name=f"v{i}")
        b.op("AssignVariableOp", variable, value := b.op("Identity", value))
        b.op("ReadVariableOp", variable, dtype="float")
    return b.module


@pytest.mark.parametrize("shape", [*SHAPES, restored_along_a_chain])
def test_work_grows_linearly(shape):
    small, large = shape(30), shape(120)
    assert unfilled_variables(small) == [f"v{i}" for i in range(30)]
    assert calls_made(unfilled_variables, large) < 4.5 * calls_made(unfilled_variables, small)
