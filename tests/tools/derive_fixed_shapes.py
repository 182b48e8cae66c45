"""Write the shape rules' fixed.py: the shapes that TensorFlow gives an op whatever its inputs and attributes.

Each op without a written rule is imported with inputs of unknown shape, under several settings of its attributes, and
what the answers have in common is kept. Needs TensorFlow.
"""

import collections
import functools
import pathlib
import sys
import textwrap

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2]))

import tensorflow as tf

from irdump.analysis.shapes.facts import join_dims
from irdump.analysis.shapes.rules import fixed
from irdump.analysis.shapes.rules.table import WRITTEN_RULES
from irdump.analysis.shapes.schedule import JOINS
from irdump.ir import Module
from irdump.tfg.registry import Registry, builtin_signature
from tests.analysis.shapes.cases import Case
from tests.tools.isolation import isolated
from tests.tools.record_shape_cases import imported

HEADER = '''"""The ops whose results have the same shapes whatever they are given, by those shapes.

Written by tests/tools/derive_fixed_shapes.py from what TensorFlow infers. Do not edit.
"""

'''
SAMPLES = {
    "int": ["1", "2", "3"],
    "bool": ["True", "False"],
    "shape": ["'s'", "'2x3'"],
    "list(shape)": ["['s']", "['2x3']"],
    "list(int)": ["[1]", "[2,2,2,2]"],
}


def shapes_of(op_type):
    """One shape a result, or None unless the op has a fixed number of results and loads."""
    signature = builtin_signature(op_type)
    if any(arg.number_attr or arg.type_list_attr for arg in signature.outputs):
        return None
    counts = {arg.number_attr for arg in signature.inputs}
    settings = [""] + [
        f"{attr.name}={value}"
        for attr in signature.attributes.values()
        if attr.name not in counts
        for value in (map(repr, attr.allowed or ()) if attr.type == "string" else SAMPLES.get(attr.type, ()))
    ]
    inputs = " *" * len(signature.inputs)
    answers = [imported(Case.parse(f"{op_type}{inputs} {setting}")) for setting in settings]
    answers = [answer for answer in answers if answer is not None]
    return [functools.reduce(join_dims, shapes) for shapes in zip(*answers, strict=True)]


def spelled(shape):
    if shape is None:
        return "_"
    return f"[{','.join('?' if size is None else str(size) for size in shape)}]"


def table_text(name, groups):
    """The source of a dict whose values are op types with spaces between them."""
    entries = [
        f'    "{key}": """\n{textwrap.indent(textwrap.fill(" ".join(ops), 112), " " * 8)}\n    """,\n'
        if len(" ".join([key, *ops])) > 108
        else f'    "{key}": "{" ".join(ops)}",\n'
        for key, ops in sorted(groups.items())
    ]
    return f"{name} = {{\n{''.join(entries)}}}\n"


def main():
    names = {name for name in Registry.of(Module()).names() if hasattr(tf.raw_ops, name) and name not in WRITTEN_RULES}
    names -= JOINS
    groups = collections.defaultdict(list)
    for name, shapes in isolated(shapes_of, sorted(name for name in names if builtin_signature(name).outputs)):
        if shapes and any(shape is not None for shape in shapes):
            groups[" ".join(map(spelled, shapes))].append(name)
    pathlib.Path(fixed.__file__).write_text(HEADER + table_text("FIXED", groups))


if __name__ == "__main__":
    main()
