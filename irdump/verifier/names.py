"""Node names are legal and unique."""

from __future__ import annotations

import re
from collections.abc import Iterator

from irdump.errors import quote
from irdump.ir import Diagnostic, Operation
from irdump.ir.operations import ARGUMENT
from irdump.tfg import dialect
from irdump.verifier.subject import BodyIndex, Subject

_REST = "[A-Za-z0-9_./-]*+(?:>[A-Za-z0-9.][A-Za-z0-9_./-]*+)*+"
_NAME = re.compile(f"[A-Za-z0-9.]{_REST}")
_INTERNAL_NAME = re.compile(f"[A-Za-z0-9._]{_REST}")
"""TensorFlow keeps a leading underscore for its own nodes, and does not look for it inside functions."""
_PLAIN_CHARACTERS = re.compile("[A-Za-z0-9_./-]*")


def check_names(subject: Subject) -> Iterator[Diagnostic]:
    for body in subject.bodies:
        pattern = _INTERNAL_NAME if subject.internal or body.function else _NAME
        for region in body.regions:
            nodes = [*region.arguments, *region.operations]
            names = [op.name for op in nodes]
            if not _are_plain(names):
                yield from _illegal_names(subject, body, [op for op in nodes if not pattern.fullmatch(op.name)])
            if len(set(names)) < len(names):
                yield from _repeated_names(subject, body, nodes)


def _are_plain(names: list[str]) -> bool:
    """Whether all are surely legal, which is quicker to see than whether each is."""
    initials = {name[:1] for name in names}
    return all(map(_NAME.fullmatch, initials)) and bool(_PLAIN_CHARACTERS.fullmatch("".join(names)))


def _illegal_names(subject: Subject, body: BodyIndex, nodes: list[Operation]) -> Iterator[Diagnostic]:
    for op in nodes:
        advice = "a name is letters, digits and `_./-`, and starts with a letter, a digit or a dot"
        if not op.name:
            # Text may leave a name out, and export then makes one up.
            if not (op.line or subject.internal or op.op_type.startswith("tfg.")):
                cause = f"a node of the op {quote(op.op_type)} has no name"
                yield Diagnostic("node-name", cause, op, body.function, help=advice)
            continue
        if _INTERNAL_NAME.fullmatch(op.name):
            cause = "starts with an underscore, which TensorFlow keeps for its own nodes"
            advice = "rename it; if TensorFlow dumped this graph between two passes, verify it with --internal"
        elif stray := re.search(r"[^A-Za-z0-9_./>-]", op.name):
            cause = f"has the character {quote(stray[0])}"
        elif op.name[0] in "/>-":
            cause = f"starts with {quote(op.name[0])}"
        else:
            cause = "has a '>' that no letter, digit or dot follows"
        message = f"the node name {op.label} {cause}"
        yield Diagnostic("node-name", message, op, body.function, attribute=dialect.NAME, help=advice)


def _repeated_names(subject: Subject, body: BodyIndex, nodes: list[Operation]) -> Iterator[Diagnostic]:
    by_name: dict[str, list[Operation]] = {}
    for op in nodes:
        by_name.setdefault(op.name, []).append(op)
    for name, (first, *others) in by_name.items():
        if not name or not others or any(f.code == "duplicate-name" for f in subject.blamed.get(others[0], ())):
            continue
        what = "is an argument" if first.op_type == ARGUMENT else f"has the op {quote(first.op_type)}"
        yield Diagnostic(
            "duplicate-name",
            f"{'two' if len(others) == 1 else f'{len(others) + 1:,}'} nodes are named {quote(name)}",
            others[0],
            body.function,
            attribute=dialect.NAME,
            notes=(f"the first {what}{f', on line {first.line}' if first.line else ''}",),
        )
