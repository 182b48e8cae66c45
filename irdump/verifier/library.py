"""No function has an op's name or two outputs of one name, gradients exist and fit, and no function needs feeding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from irdump.analysis.uses import needed_by
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Function, Symbol
from irdump.ir.diagnostics import function_fault
from irdump.tfg import dialect
from irdump.verifier.calls import has_whole_library
from irdump.verifier.subject import BodyIndex, Subject


def check_library(subject: Subject) -> Iterator[Diagnostic]:
    for body in subject.bodies:
        if function := body.function:
            yield from _name_faults(subject, function)
            yield from _placeholders(subject, body)
    yield from _gradient_faults(subject)


def _name_faults(subject: Subject, function: Function) -> Iterator[Diagnostic]:
    if not subject.registry.is_function(function.name):
        yield function_fault("function-name", function, "has the name of an op", help="rename the function")
    for name, count in Counter(result.name for result in function.results if result.name).items():
        if count > 1:
            cause = f"has {count} outputs named {quote(name)}"
            yield function_fault("function-signature", function, cause, help="give each a name of its own")


def _placeholders(subject: Subject, body: BodyIndex) -> Iterator[Diagnostic]:
    placeholders = [] if subject.internal else list(body.of_types(dialect.PLACEHOLDER_OPS))
    needed = needed_by([body.region.terminator]) if placeholders and body.region.terminator else set()
    for op in placeholders:
        if op in needed:
            yield Diagnostic(
                "unfed-placeholder",
                f"{op.label} is a placeholder inside a function, where nothing can feed it",
                op,
                body.function,
                severity="warning",
                notes=("the model loads, but a call that needs this value fails",),
                help="make it an argument",
            )


def _gradients(subject: Subject) -> Iterator[tuple[str, str]]:
    """Each function's name with that of its gradient."""
    for function in subject.module.functions:
        if isinstance(gradient := function.attributes.get(dialect.GRADIENT), Symbol):
            yield function.name, gradient.name
    yield from subject.module.origin.unprinted.gradients


def _gradient_faults(subject: Subject) -> Iterator[Diagnostic]:
    assigned: dict[str, str] = {}
    # TensorFlow does not read the gradients of a library that has no functions.
    reads_gradients = subject.functions and has_whole_library(subject) and not subject.internal
    for name, gradient_name in dict.fromkeys(_gradients(subject)):
        function, gradient = subject.functions.get(name), subject.functions.get(gradient_name)
        head = f"function {quote(name)} has the gradient {quote(gradient_name)}"
        if assigned.setdefault(name, gradient_name) != gradient_name:
            cause = f"{head}, and also {quote(assigned[name])}"
            yield Diagnostic("gradient", cause, None, function, names_function=True, help="keep one of them")
        elif function and gradient:
            yield from _gradient_fit(head, function, gradient)
        elif reads_gradients:
            absent = gradient_name if function else name
            advice = subject.suggest(absent, "functions", subject.functions) or "restore it, or remove the gradient"
            cause = f"{head}, but the library has no function {quote(absent)}"
            yield Diagnostic("gradient", cause, None, function, names_function=True, help=advice)


def _gradient_fit(head: str, function: Function, gradient: Function) -> Iterator[Diagnostic]:
    takes, gives = len(function.arguments) + len(function.results), len(function.arguments)
    found = len(gradient.arguments), len(gradient.results)
    if found != (takes, gives) and not (function.is_generic or gradient.is_generic):
        yield Diagnostic(
            "gradient",
            f"{head}, which has {counted(found[0], 'argument')} and {counted(found[1], 'result')}",
            None,
            function,
            names_function=True,
            severity="warning",
            notes=("the model loads, but differentiating a call fails",),
            help=f"it must take the arguments and a gradient for each result ({takes} in all), and give {gives}",
        )
