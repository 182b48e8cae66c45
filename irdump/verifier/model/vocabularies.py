"""Each asset that fills a table has the lines that the table's initialiser asks for."""

from __future__ import annotations

import itertools
import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from irdump.analysis.opened_files import CertainFlow
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, DType, Operation, Value
from irdump.ir.model import Model
from irdump.ir.types import STRING
from irdump.tfg.dialect import STATIC_TABLE_OPS
from irdump.verifier.model.entry_points import EntryPoints

_READERS = frozenset({"InitializeTableFromTextFile", "InitializeTableFromTextFileV2"})
_WHOLE_LINE, _LINE_NUMBER = -2, -1
_INTEGER = re.compile(rb"\s*+[-+]?0{0,100}[0-9]{1,19}\s*+")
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
    key_dtype: DType | None = None
    """None if the table is not known, like the next."""
    value_dtype: DType | None = None


def check_vocabularies(folder: str, model: Model, entry_points: EntryPoints, flow: CertainFlow) -> Iterator[Diagnostic]:
    """The first fault of each file. Another rule reports one that is missing or empty."""
    names = {tensor: asset.filename for asset in model.assets if (tensor := entry_points.tensor(asset.tensor))}
    readers: dict[str, dict[_Layout, Operation]] = defaultdict(dict)
    dtypes = _table_dtypes(flow)
    for tensor, name in names.items():
        readers[name] |= {layout: op for op in flow.openers(tensor) if (layout := _layout_of(op, dtypes))}
    for name, layouts in readers.items():
        path = os.path.join(folder, name)
        if not (os.path.isfile(path) and os.access(path, os.R_OK) and 0 < os.path.getsize(path) <= _MOST_BYTES):
            continue
        for layout, reader in layouts.items():
            with open(path, "rb") as file:
                fault = _first_fault(_lines(file), layout)
            if fault:
                notes = (f"{reader.label} fills a table from it, and fails",)
                yield Diagnostic("vocabulary", f"the asset {quote(name)} {fault[0]}", notes=notes, help=fault[1])
                break


def _table_dtypes(flow: CertainFlow) -> dict[Value, tuple[DType, DType]]:
    """Of the keys and the values, by each handle. One in a function that gets tables of several kinds is left out."""
    tables: dict[tuple[DType, DType], list[Value]] = defaultdict(list)
    for op in flow.nodes:
        if op.op_type in STATIC_TABLE_OPS:
            key, value = op.attributes.get("key_dtype"), op.attributes.get("value_dtype")
            if isinstance(key, DType) and isinstance(value, DType):
                tables[key, value] += op.results
    kinds = [(copy, dtypes) for dtypes, handles in tables.items() for copy in flow.copies(handles)]
    counts = Counter(handle for handle, _ in kinds)
    return {handle: dtypes for handle, dtypes in kinds if counts[handle] == 1}


def _layout_of(op: Operation, dtypes: Mapping[Value, tuple[DType, DType]]) -> _Layout | None:
    key, value = op.attributes.get("key_index"), op.attributes.get("value_index")
    size, delimiter = op.attributes.get("vocab_size", -1), op.attributes.get("delimiter", "\t")
    if not (op.op_type in _READERS and isinstance(key, int) and isinstance(value, int) and isinstance(size, int)):
        return None
    if min(key, value) < _WHOLE_LINE or not (isinstance(delimiter, str) and delimiter):  # Another rule's fault.
        return None
    return _Layout(key, value, size, os.fsencode(delimiter), *dtypes.get(op.inputs[0], (None, None)))


def _lines(file: Iterable[bytes]) -> Iterator[bytes]:
    """As TensorFlow reads them: it drops one carriage return from the end of each."""
    return (line.removesuffix(b"\n").removesuffix(b"\r") for line in file if line != b"\r")


def _first_fault(lines: Iterable[bytes], layout: _Layout) -> tuple[str, str] | None:
    """A cause and the advice. It quotes nothing, since the asset may be a link to a private file."""
    wanted = max(layout.key, layout.value) + 1
    parts = (layout.key, layout.key_dtype), (layout.value, layout.value_dtype)
    integers = [index for index, dtype in parts if _is_integer(dtype) and index != _LINE_NUMBER]
    has_integer_keys = _is_integer(layout.key_dtype)
    seen: dict[bytes | int, int] = {}
    values: list[bytes] = []
    number = 0
    for number, line in enumerate(lines if layout.size < 0 else itertools.islice(lines, layout.size), 1):
        if not line:
            return f"has nothing on line {number:,}", f"a vocabulary may have no empty line; {_RENUMBERS}"
        columns = line.split(layout.delimiter) if wanted > 0 else []
        if len(columns) < wanted:
            cause = f"has {counted(len(columns), 'column')} on line {number:,}, and the table needs {wanted:,}"
            return cause, f"separate the columns with {quote(os.fsdecode(layout.delimiter))}"
        for index in integers:
            if not _INTEGER.fullmatch(line if index == _WHOLE_LINE else columns[index]):
                column = "" if index == _WHOLE_LINE else f" in column {index + 1:,}"
                return f"has no integer{column} on line {number:,}", "correct that line; a vocabulary has no header"
        if layout.key == _LINE_NUMBER:
            continue
        if layout.value != _LINE_NUMBER:
            values.append(line if layout.value == _WHOLE_LINE else columns[layout.value])
        key = line if layout.key == _WHOLE_LINE else columns[layout.key]
        first = seen.setdefault(int(key) if has_integer_keys else key, number)
        if first != number and not (values and _may_be_equal(values[first - 1], values[-1], layout.value_dtype)):
            return f"has the same key on lines {first:,} and {number:,}", f"a key may have only one value; {_RENUMBERS}"
    if number < layout.size:
        cause = f"has {counted(number, 'line')}, and the table needs {layout.size:,}"
        return cause, "use the file that the model was trained with"
    return None


def _is_integer(dtype: DType | None) -> bool:
    return dtype is not None and dtype.kind == "int"


def _may_be_equal(one: bytes, other: bytes, dtype: DType | None) -> bool:
    """A table of floats takes `1` and `1.0` for the same value."""
    if dtype is STRING:
        return one == other
    if _is_integer(dtype):
        return int(one) == int(other)
    try:
        return one == other or math.isclose(float(one), float(other), rel_tol=1e-6)
    except ValueError:
        return False
