"""Each asset that fills a table has the lines that the table's initialiser asks for."""

from __future__ import annotations

import itertools
import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from irdump.analysis.opened_files import certain_openers
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Module, Operation
from irdump.ir.model import Model
from irdump.verifier.model.entry_points import EntryPoints

_READERS = frozenset({"InitializeTableFromTextFile", "InitializeTableFromTextFileV2"})
_WHOLE_LINE, _LINE_NUMBER = -2, -1
_MOST_BYTES = 16 << 20
"""Finding a repeated key takes some ten times the file's size in memory."""
_RENUMBERS = "removing a line renumbers those after it, so use the file that the model was trained with"


class _Layout(NamedTuple):
    """How an initialiser reads its file."""

    key: int
    value: int
    size: int
    """How many lines it reads; -1 for all."""
    delimiter: bytes


def check_vocabularies(
    module: Module, model: Model, entry_points: EntryPoints, running: Collection[Operation]
) -> Iterator[Diagnostic]:
    """The first fault of each file. Another rule reports one that is missing or empty."""
    names = {tensor: asset.filename for asset in model.assets if (tensor := entry_points.tensor(asset.tensor))}
    readers: dict[str, dict[_Layout, Operation]] = defaultdict(dict)
    for tensor, opened_by in certain_openers(module, entry_points.calls, names, running).items():
        readers[names[tensor]] |= {layout: op for op in opened_by if (layout := _layout_of(op))}
    for name, layouts in readers.items():
        path = os.path.join(module.origin.assets, name)
        if not (os.path.isfile(path) and os.access(path, os.R_OK) and 0 < os.path.getsize(path) <= _MOST_BYTES):
            continue
        for layout, reader in layouts.items():
            with open(path, "rb") as file:
                fault = _first_fault(_lines(file), layout)
            if fault:
                notes = (f"{reader.label} fills a table from it, and fails",)
                yield Diagnostic("vocabulary", f"the asset {quote(name)} {fault[0]}", notes=notes, help=fault[1])
                break


def _layout_of(op: Operation) -> _Layout | None:
    key, value = op.attributes.get("key_index"), op.attributes.get("value_index")
    size, delimiter = op.attributes.get("vocab_size", -1), op.attributes.get("delimiter", "\t")
    if op.op_type in _READERS and isinstance(key, int) and isinstance(value, int) and isinstance(size, int):
        return _Layout(key, value, size, os.fsencode(delimiter)) if isinstance(delimiter, str) and delimiter else None
    return None


def _lines(file: Iterable[bytes]) -> Iterator[bytes]:
    """As TensorFlow reads them: it drops every carriage return, wherever that is."""
    for line in file:
        if line := line.replace(b"\r", b""):
            yield line.removesuffix(b"\n")


def _first_fault(lines: Iterable[bytes], layout: _Layout) -> tuple[str, str] | None:
    """A cause and the advice. It quotes nothing, since the asset may be a link to a private file."""
    wanted = max(layout.key, layout.value) + 1
    seen: dict[bytes, int] = {}
    values: list[bytes] = []
    number = 0
    for number, line in enumerate(lines if layout.size < 0 else itertools.islice(lines, layout.size), 1):
        if not line:
            return f"has nothing on line {number:,}", f"a vocabulary may have no empty line; {_RENUMBERS}"
        columns = line.split(layout.delimiter) if wanted > 0 else []
        if len(columns) < wanted:
            cause = f"has {counted(len(columns), 'column')} on line {number:,}, and the table needs {wanted:,}"
            return cause, f"separate the columns with {quote(os.fsdecode(layout.delimiter))}"
        if layout.key == _LINE_NUMBER:
            continue
        if layout.value != _LINE_NUMBER:
            values.append(line if layout.value == _WHOLE_LINE else columns[layout.value])
        first = seen.setdefault(line if layout.key == _WHOLE_LINE else columns[layout.key], number)
        if first != number and not (values and _may_be_equal(values[first - 1], values[-1])):
            return f"has the same key on lines {first:,} and {number:,}", f"a key may have only one value; {_RENUMBERS}"
    if number < layout.size:
        cause = f"has {counted(number, 'line')}, and the table needs {layout.size:,}"
        return cause, "use the file that the model was trained with"
    return None


def _may_be_equal(one: bytes, other: bytes) -> bool:
    """A table of numbers takes `1` and `1.0` for the same value."""
    try:
        return one == other or math.isclose(float(one), float(other), rel_tol=1e-6)
    except ValueError:
        return False
