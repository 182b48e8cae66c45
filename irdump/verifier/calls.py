"""Each function that a node names exists and fits the call, and no function calls itself without a way out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.codes import Code
from irdump.errors import counted, quote
from irdump.ir import Attribute, Attributes, Diagnostic, DType, FuncRef, Function, Operation
from irdump.ir.diagnostics import function_fault
from irdump.ir.types import dtype_text
from irdump.tfg import dialect
from irdump.tfg.calling import CONVENTIONS
from irdump.tfg.signatures import OpSignature, SignatureError
from irdump.verifier.attributes import as_exported
from irdump.verifier.cycles import cycle_text, find_cycles
from irdump.verifier.subject import Subject

_NEED_NO_LIBRARY = frozenset({"SymbolicGradient", "RemoteCall"})
"""SymbolicGradient may name an op, and RemoteCall a function of another process."""
_CHECKED_CALLS = {op for op, one in CONVENTIONS.items() if one.kind in ("call", "dataset")} - _NEED_NO_LIBRARY
"""control_flow.py checks the rest."""

_Fault: TypeAlias = tuple[Code, str, str, str]
"""The code, the cause worded to follow the node's name, the attribute at fault, and the advice."""


def has_whole_library(subject: Subject) -> bool:
    """A lone function comes without its callees, and so do some of the graphs that TensorFlow dumps."""
    return subject.module.graph is not None and bool(subject.functions or not subject.internal)


def check_calls(subject: Subject) -> Iterator[Diagnostic]:
    for body in subject.bodies:
        is_generic = body.function and body.function.is_generic
        for signature, alike in subject.known_kinds(body, _takes_functions):
            missing = list(_missing_functions(subject, signature, alike[0]))
            has_convention = signature.name in _CHECKED_CALLS and not is_generic
            for op in alike if missing or has_convention else ():
                misfits = _call_faults(subject, signature, op) if has_convention and op not in subject.blamed else ()
                for code, cause, key, advice in (*missing, *misfits):
                    yield Diagnostic(code, f"{op.label} {cause}", op, body.function, attribute=key, help=advice)
    yield from _recursion(subject)


def _takes_functions(signature: OpSignature) -> bool:
    return signature.name in _CHECKED_CALLS or any("func" in attr.type for attr in signature.attributes.values())


def _missing_functions(subject: Subject, signature: OpSignature, op: Operation) -> Iterator[_Fault]:
    for key, attr in signature.attributes.items():
        if "func" not in attr.type or signature.name in _NEED_NO_LIBRARY or not has_whole_library(subject):
            continue
        value = op.attributes.get(key, ())
        # Elsewhere an empty name means that there is no function.
        if value == FuncRef("") and (op.op_type in _CHECKED_CALLS or op.op_type in dialect.FUNCTIONAL_OPS):
            yield "missing-function", f"names no function in its attribute {quote(key)}", key, "name one"
        for reference in value if isinstance(value, tuple) else (value,):
            for name in functions_named_in({key: reference})[:1]:
                if name not in subject.functions and name not in _NEED_NO_LIBRARY:
                    advice = subject.suggest(name, "functions", subject.functions)
                    advice = advice or "a rewrite that copies nodes to a new graph must copy `library` too"
                    yield "missing-function", f"calls {quote(name)}, which is not in the library", key, advice


def _call_faults(subject: Subject, signature: OpSignature, op: Operation) -> Iterator[_Fault]:
    convention = CONVENTIONS[signature.name]
    (function_key,) = convention.attributes
    attributes = as_exported(signature, op.attributes)
    reference = attributes.get(function_key)
    if not isinstance(reference, FuncRef) or not subject.registry.is_function(reference.name):
        return
    function, callee = subject.functions[reference.name], subject.registry.find(reference.name)
    assert callee, "a function always has a signature"
    head = f"calls {quote(reference.name)}"
    try:
        bound = as_exported(callee, reference.attributes)
        takes, gives = callee.input_dtypes(bound), callee.output_dtypes(bound)
    except SignatureError as error:
        if function.is_generic:
            yield "call", f"{head}, whose {error}", function_key, "set it in the reference to the function"
        return
    if convention.kind == "dataset":
        passed_key, passed = function_key, _passed_by_dataset(op, attributes, function, takes)
        if isinstance(convention.gives, DType):
            expected_key, expected = function_key, [convention.gives]
        else:
            expected_key, expected = str(convention.gives), _listed(attributes.get(str(convention.gives)))
    else:
        try:
            inputs, expected = signature.input_dtypes(attributes), signature.output_dtypes(attributes)
        except SignatureError:
            return  # Another rule reports the attribute.
        passed_key, passed = signature.inputs[0].type_list_attr, inputs[convention.passed(len(inputs))]
        expected_key = signature.outputs[0].type_list_attr
    advice = "change the call or the function, so that the two agree"
    if cause := _difference("takes", "argument", takes, passed):
        yield "call", f"{head}, {cause}", passed_key, advice
    if cause := _difference("gives", "result", gives, expected):
        yield "call", f"{head}, {cause}", expected_key, advice


def _passed_by_dataset(op: Operation, attributes: Attributes, function: Function, takes: list[DType]) -> list[DType]:
    """The dtypes that the op passes. Where that is unknown or does not matter, those that the function takes."""
    dataset = op.inputs[0].op if op.inputs else op
    element = _listed(dataset.attributes.get("output_types", dataset.attributes.get("Toutput_types")))
    if not element or "Dataset" not in dataset.op_type or dataset.op_type.startswith(("DatasetTo", "Reduce")):
        return takes
    state = _listed(attributes.get(CONVENTIONS[op.op_type].state))
    passed = [*state, *element, *_listed(attributes.get("Targuments"))]
    # A dataset looks at an argument only when the function reads it.
    read = {source for user in function.walk() for source, _ in user.inputs} if passed != takes else ()
    misfits = (argument for n, argument in enumerate(function.arguments) if passed[n : n + 1] != takes[n : n + 1])
    return passed if any(argument in read for argument in misfits) else takes


def _listed(value: Attribute | None) -> list[DType]:
    return [item for item in value if isinstance(item, DType)] if isinstance(value, tuple) else []


def _difference(verb: str, noun: str, declared: Sequence[DType], of_call: Sequence[DType]) -> str:
    if len(declared) != len(of_call):
        return f"which {verb} {counted(len(declared), noun)}, not {len(of_call)}"
    for position, (one, other) in enumerate(zip(declared, of_call, strict=True)):
        if one.base is not other.base:
            return f"which {verb} {dtype_text(one)} as {noun} {position}, not {dtype_text(other)}"
    return ""


def _recursion(subject: Subject) -> Iterator[Diagnostic]:
    """Recursion through a branch of an If or a Case can end. Through plain calls alone, it crashes the importer."""
    call_graph = CallGraph(subject.module)
    calls: dict[Function, dict[Function, Operation]] = {}
    for body in subject.bodies:
        if body.function:
            # A call in a region may not run, so it is left out. Without regions, one node stands for its kind.
            callers = body.region.operations if len(body.regions) > 1 else [alike[0] for alike in body.kinds.values()]
            calls[body.function] = {callee: op for op in callers if (callee := call_graph.direct_callee(op))}
    for cycle in find_cycles(calls):
        function, callee = cycle[0], cycle[1 % len(cycle)]
        yield function_fault(
            "recursion",
            function,
            "calls itself, with no condition that could end it",
            operation=calls[function][callee],
            notes=(f"the calls are {cycle_text([quote(member.name) for member in cycle])}",),
            help="put the call in a branch of an If",
        )
