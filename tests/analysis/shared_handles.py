"""Graphs of about `n` nodes in which `n` variables share about `n` users, and a count of work to hold them to."""

import sys

from irdump.tfg.builder import Builder


def calls_made(function, *arguments, **options):
    """How many functions, in Python or built in, are called or resumed."""
    count = 0

    def profile(_frame, _event, _argument):
        nonlocal count
        count += 1

    sys.setprofile(profile)
    try:
        function(*arguments, **options)
    finally:
        sys.setprofile(None)
    return count


def variables(b, n):
    return [b.op("VarHandleOp", dtype="float", shape=[], name=f"v{i}") for i in range(n)]


def read(b, handle):
    return b.op("ReadVariableOp", handle, dtype="float")


def handles(prefix, n):
    return [f"{prefix}{i}:resource" for i in range(n)]


def read_along_a_chain(b, handle, n):
    chain = []
    for _ in range(n):
        read(b, handle := b.op("Identity", handle))
        chain.append(handle)
    return chain


def many_callers(n):
    b = Builder()
    f = b.function("F", handles("a", 1), handles("r", 1))
    f.returns(read_along_a_chain(f, f.arguments[0], n)[-1])
    for handle in variables(b, n):
        read(b, b.op("F", handle))
    return b.module


def call_chain_entered_at_each_level(n):
    b = Builder()
    for level, handle in enumerate(variables(b, n)):
        f = b.function(f"F{level}", handles("a", 1), handles("r", 1))
        read(f, f.arguments[0])
        f.returns(f.op(f"F{level - 1}", f.arguments[0]) if level else f.arguments[0])
        b.op(f"F{level}", handle)
    return b.module


def merged_in_the_graph(n):
    b = Builder()
    read_along_a_chain(b, b.op("Merge", variables(b, n)), n)
    return b.module


def returned_to_many_callers(n):
    b = Builder()
    f = b.function("F", [], handles("r", 1))
    f.returns(f.op("Merge", variables(f, n)))
    for _ in range(n):
        read(b, b.op("F"))
    return b.module


def each_argument_reaches_each_result(n):
    b = Builder()
    f = b.function("F", handles("a", n), handles("r", n))
    f.returns(*read_along_a_chain(f, f.op("Merge", list(f.arguments)), n))
    for result in b.op("F", *variables(b, n)).results:
        read(b, result)
    return b.module


def rotated_by_a_loop(n):
    b = Builder()
    body = b.function("Body", handles("a", n), handles("r", n))
    read(body, body.arguments[0])
    body.returns(*body.arguments[1:], body.arguments[0])
    b.function("Test", handles("a", n), ["go:bool"]).returns(True)
    b.op("While", variables(b, n), cond="Test", body="Body")
    return b.module


def through_a_custom_op(n):
    b = Builder()
    for result in b.op("Custom", *variables(b, n), results=["resource"] * n).results:
        read(b, result)
    return b.module


SHAPES = [
    many_callers,
    call_chain_entered_at_each_level,
    merged_in_the_graph,
    returned_to_many_callers,
    each_argument_reaches_each_result,
    rotated_by_a_loop,
    through_a_custom_op,
]
