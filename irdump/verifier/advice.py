"""The next step for a diagnostic whose rule has nothing more particular to say."""

from __future__ import annotations

from collections.abc import Iterable

import attrs

from irdump.ir import Diagnostic

_BY_CODE = {
    "bad-attribute": "correct the attribute, or remove it if it has a default",
    "bad-op": "correct the op, or remove the node",
    "control-flow": "make its inputs, its type lists and the signatures of what it runs agree",
    "duplicate-name": "give each a name of its own; joining two graphs without a prefix often causes this",
    "function-name": "give each function a name of its own",
    "function-return": "make what it returns agree with its signature",
    "function-signature": "correct the function's signature",
    "malformed-attribute": "write the value again; a tensor's bytes must be just as many as its shape and dtype need",
    "misplaced-terminator": "move it to the end, or remove it",
    "missing-attribute": "add the attribute: it has no default, and a GraphDef's types are not inferred",
    "unknown-attribute": "remove the attribute, or use a TensorFlow that has it",
}


def with_next_steps(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [
        attrs.evolve(one, help=_BY_CODE[one.code]) if not one.help and one.code in _BY_CODE else one
        for one in diagnostics
    ]
