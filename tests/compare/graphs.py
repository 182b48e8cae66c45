"""Small graphs and dump folders for the tests of comparing."""

import os
import tarfile

from irdump.compare import diff
from irdump.compare.differences import wording
from tests.support import DATA, module_from

SAMPLE = DATA / "dump_folder"
FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


def attr(key, value):
    return f'attr {{ key: "{key}" value {{ {value} }} }}'


def node(name, op, *inputs, extra=FLOAT, field="node"):
    listed = " ".join(f'input: "{source}"' for source in inputs)
    return f'{field} {{ name: "{name}" op: "{op}" {listed} {extra} }}\n'


def placeholder(name, extra=""):
    return node(name, "Placeholder", extra=attr("dtype", "type: DT_FLOAT") + extra)


def const(name, elements, *dims, dtype="DT_FLOAT", extra=""):
    shape = " ".join(f"dim {{ size: {size} }}" for size in dims)
    value = attr("value", f"tensor {{ dtype: {dtype} tensor_shape {{ {shape} }} {elements} }}")
    return node(name, "Const", extra=attr("dtype", f"type: {dtype}") + value + extra)


def call(name, callee, source, field="node"):
    types = "".join(attr(key, "list { type: DT_FLOAT }") for key in ("Tin", "Tout"))
    return node(name, "PartitionedCall", source, extra=types + attr("f", f'func {{ name: "{callee}" }}'), field=field)


def function(name, body=None, *, arguments=("a",), returned="inner:y:0", result="r", extra=""):
    inputs = " ".join(f'input_arg {{ name: "{argument}" type: DT_FLOAT }}' for argument in arguments)
    body = node("inner", "Neg", arguments[0], field="node_def") if body is None else body
    signature = f'signature {{ name: "{name}" {inputs} output_arg {{ name: "{result}" type: DT_FLOAT }} }}'
    return f'function {{ {signature} {body} ret {{ key: "{result}" value: "{returned}" }} {extra} }}\n'


def library(*functions):
    return f"library {{ {''.join(functions)} }}"


def compared(old, new, **options):
    return diff(module_from(old), module_from(new), **options)


def lines(found):
    return [line.strip() for line in wording.diff_lines(found)]


def write_folder(folder, files):
    """Write the files a second apart, in the order given."""
    folder.mkdir(exist_ok=True)
    for second, (name, text) in enumerate(files.items(), 1):
        (folder / name).write_text(text)
        os.utime(folder / name, (second, second))
    return folder


def unpack_sample(target):
    with tarfile.open(SAMPLE / "dumps.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(target)
    return target / "dumps"
