"""The registry of diagnostic codes. mypy refuses a code that is not here, and a test one that the manual lacks."""

from typing import Literal, TypeAlias, get_args

Code: TypeAlias = Literal[
    # Reading a file
    "unreadable",
    "not-a-graph",
    "checkpoint-file",
    "syntax",
    "python-only-spelling",
    "unknown-field",
    "debug-info",
    # Nodes
    "node-name",
    "duplicate-name",
    "unknown-op",
    "python-callback",
    "removed-op",
    "bad-op",
    "device",
    "colocation",
    # Attributes
    "missing-attribute",
    "bad-attribute",
    "unknown-attribute",
    "malformed-attribute",
    "constant-type",
    # Edges
    "missing-input",
    "bad-result",
    "input-spelling",
    "input-order",
    "input-count",
    "input-type",
    "ref-input",
    "result-type",
    "cycle",
    "frame",
    # Shapes
    "shape-mismatch",
    "output-shapes",
    # Functions
    "function-name",
    "function-signature",
    "function-return",
    "misplaced-terminator",
    "missing-function",
    "call",
    "control-flow",
    "recursion",
    "gradient",
    "unfed-placeholder",
    # Devices
    "no-kernel",
    "no-xla-kernel",
    "xla-module",
    "pinned-device",
    "channels-first",
    "needs-device",
    # The model
    "version",
    "model-signature",
    "model-reference",
    "not-a-saved-model",
    "version-folder",
    "latest-checkpoint",
    "checkpoint-key",
    "checkpoint-type",
    "checkpoint-shape",
    "missing-asset",
    "vocabulary",
    "uninitialized-variable",
    "uninitialized-table",
    "uninitialized-iterator",
    "serving-signature",
    "optimizer-slots",
    "non-finite-weights",
    "needs-variables",
    # Other commands
    "export",
    "refused",
    "cache",
    "run",
]
CODES: tuple[Code, ...] = get_args(Code)

NEXT_STEPS: dict[Code, str] = {
    "bad-attribute": "correct the attribute, or remove it if it has a default",
    "bad-op": "correct the op, or remove the node",
    "control-flow": "make its inputs, its type lists and the signatures of what it runs agree",
    "duplicate-name": "give each a name of its own; joining two graphs without a prefix often causes this",
    "export": "change the text so that a GraphDef can hold it",
    "function-name": "give each function a name of its own",
    "function-return": "make what it returns agree with its signature",
    "function-signature": "correct the function's signature",
    "malformed-attribute": "write the value again; a tensor's bytes must be just as many as its shape and dtype need",
    "misplaced-terminator": "move it to the end, or remove it",
    "missing-attribute": "add the attribute: it has no default, and a GraphDef's types are not inferred",
    "python-only-spelling": "write plain numbers and C's escapes, or save the file as binary",
    "unknown-attribute": "remove the attribute, or use a TensorFlow that has it",
}
"""The `help` of a diagnostic whose rule has nothing more particular to say."""
