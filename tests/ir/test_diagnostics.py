from irdump.ir import Function, Operation
from irdump.ir.diagnostics import did_you_mean, function_fault, node_fault


def test_a_diagnostic_names_its_function_once():
    function = Function(name="F")
    faults = [
        node_fault("bad-op", Operation("Neg", "sum"), function, "calls the function 'F'"),
        node_fault("bad-op", Operation("tfg.return"), function, "reads 'gone'"),
        function_fault("bad-op", function, "does not end in a return"),
    ]
    assert [str(fault) for fault in faults] == [
        "error[bad-op]: 'sum' calls the function 'F' (in function 'F')",
        "error[bad-op]: the return of 'F' reads 'gone'",
        "error[bad-op]: function 'F' does not end in a return",
    ]


def test_only_a_close_name_is_suggested():
    assert did_you_mean("wieghts", ["bias", "weights"]) == "did you mean 'weights'?"
    assert did_you_mean("logits", ["bias", "weights"]) == ""
