import pytest

from irdump.ir import Diagnostic, Function
from irdump.ir.diagnostics import did_you_mean


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("'sum' has no op", "'sum' has no op (in function 'F')"),
        ("'sum' calls 'F'", "'sum' calls 'F' (in function 'F')"),
        ("function 'F' does not end in a return", "function 'F' does not end in a return"),
        ("the return of 'F' reads 'gone'", "the return of 'F' reads 'gone'"),
        ("two functions are named 'F'", "two functions are named 'F'"),
    ],
)
def test_a_diagnostic_names_its_function_once(message, text):
    assert str(Diagnostic("bad-op", message, None, Function(name="F"))) == f"error[bad-op]: {text}"


def test_only_a_close_name_is_suggested():
    assert did_you_mean("wieghts", ["bias", "weights"]) == "did you mean 'weights'?"
    assert did_you_mean("logits", ["bias", "weights"]) == ""
