"""Each function has a name of its own, readable attributes, and a return that fits its signature."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.codes import Code
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Function, Graph, Operation, Result
from irdump.ir.diagnostics import function_fault
from irdump.ir.operations import RETURN
from irdump.tfg import dialect
from irdump.verifier.compatibility import mismatches
from irdump.verifier.structure import undecodable
from irdump.verifier.subject import Subject


def check_functions(subject: Subject) -> Iterator[Diagnostic]:
    for function in subject.module.functions:
        if not function.name:
            yield Diagnostic("function-name", "a function of the library has no name", None, function)
        elif subject.functions[function.name] is not function:
            cause = f"two functions are named {quote(function.name)}"
            yield Diagnostic("function-name", cause, None, function, names_function=True)
        for code, cause in _signature_faults(function):
            yield function_fault(code, function, cause)
        for cause in _return_faults(function):
            yield function_fault("function-return", function, cause, operation=function.terminator)
    ends = {region.terminator for body in subject.bodies for region in body.regions if not isinstance(region, Graph)}
    for body in subject.bodies:
        for op in () if body.op_types.isdisjoint(dialect.TERMINATORS) else body.operations:
            if op.op_type in dialect.TERMINATORS and op not in ends:
                cause = f"`{op.op_type.removeprefix('tfg.')}` can only be the last operation of a function or a region"
                yield Diagnostic("misplaced-terminator", cause, op, body.function)


def _signature_faults(function: Function) -> Iterator[tuple[Code, str]]:
    parameters: list[Operation | Result] = [*function.arguments, *function.results]
    parts = [parameter.attributes for parameter in parameters if parameter.attributes]
    if not (parts or function.attributes):
        return
    for attributes in function.attributes, *parts:
        for key, reason in undecodable(attributes):
            yield "malformed-attribute", f"has an attribute {quote(key)} that cannot be read: {reason}"
    for key in (key for attributes in parts for key in attributes if "." not in key):
        yield (
            "function-signature",
            f"has the attribute {quote(key)} in its signature, which needs a prefix such as `tf.`",
        )
    declared = function.attributes.get(dialect.ATTRIBUTE_DEFS)
    if isinstance(declared, dict) and "" in declared:
        yield "function-signature", "declares an attribute with no name"


def _return_faults(function: Function) -> Iterator[str]:
    terminator = function.terminator
    if terminator is None or terminator.op_type != RETURN:
        yield "does not end in a return"
        return
    returned, wanted = terminator.input_types, [result.type for result in function.results]
    if returned != wanted:
        yield from (f"returns {mismatch}" for mismatch in mismatches("result", returned, wanted))
    if len(terminator.controls) != len(function.control_outputs):
        declared = counted(len(function.control_outputs), "control output")
        yield f"declares {declared}, but its return has {len(terminator.controls)}"
