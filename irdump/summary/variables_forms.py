"""A list of variables, and the values of one, as text and as JSON."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from irdump.errors import counted, printable
from irdump.ir.dims import shape_text
from irdump.ir.types import dtype_text
from irdump.model.checkpoint.bundle import StoredTensor
from irdump.summary.columns import size_text, table
from irdump.summary.variables_statistics import Statistics

if TYPE_CHECKING:
    from irdump.ir.arrays import Array

_NUMBERS_PER_LINE = 8
STATISTICS_TITLES = "min", "max", "mean", "zeros", "NaN", "inf"


@attrs.frozen
class Listing:
    checkpoint: str
    tensors: Sequence[StoredTensor]
    total_count: int
    """How many there are before patterns narrow them."""
    statistics: Mapping[str, Statistics] | None
    """By key, if they were asked for. Strings, variants and damaged tensors have none."""


def _number_text(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def statistics_cells(found: Statistics | None) -> list[str]:
    if not found:
        return ["-"] * len(STATISTICS_TITLES)
    counts = found.zero_count, found.nan_count, found.infinity_count
    return [*map(_number_text, (found.min, found.max, found.mean)), *(f"{count:,}" for count in counts)]


def listing_lines(listing: Listing) -> Iterator[str]:
    """The keys come last since they are long, and are left out if each is just the name."""
    tensors, statistics = listing.tensors, listing.statistics
    rows = [["name", "dtype", "shape", "size", *(() if statistics is None else STATISTICS_TITLES), "key"]]
    for tensor in tensors:
        numbers = [] if statistics is None else statistics_cells(statistics.get(tensor.key))
        type_cells = dtype_text(tensor.dtype), shape_text(tensor.shape), size_text(tensor.byte_count)
        rows.append([tensor.name, *type_cells, *numbers, tensor.key])
    if tensors:
        has_keys = any(tensor.key != tensor.name for tensor in tensors)
        yield from table(row if has_keys else row[:-1] for row in rows)
    some = f"{len(tensors):,} of " if len(tensors) < listing.total_count else ""
    elements = counted(sum(math.prod(tensor.shape) for tensor in tensors), "element")
    size = size_text(sum(tensor.byte_count for tensor in tensors))
    yield f"{printable(listing.checkpoint)}: {some}{counted(listing.total_count, 'variable')}, {elements}, {size}"
    if not listing.total_count:
        yield "any weights that the model has are constants in its graph; irdump info lists the largest"


def _tensor_as_json(tensor: StoredTensor) -> dict[str, object]:
    return attrs.asdict(tensor, recurse=False) | {"dtype": tensor.dtype.name}


def listing_as_json(listing: Listing) -> dict[str, object]:
    described = [_tensor_as_json(tensor) for tensor in listing.tensors]
    if listing.statistics is not None:
        for tensor, fields in zip(listing.tensors, described, strict=True):
            found = listing.statistics.get(tensor.key)
            fields["stats"] = found and attrs.asdict(found)
    return {"checkpoint": listing.checkpoint, "variables": described}


def value_lines(tensor: StoredTensor, blocks: Iterable[Array]) -> Iterator[str]:
    """Every element. A line starts with the index of its first, and stays within one row of the last axis."""
    yield f"{printable(tensor.name)}  {dtype_text(tensor.dtype)} {shape_text(tensor.shape)}"
    texts = map(str, itertools.chain.from_iterable(blocks))
    if not tensor.shape or 0 in tensor.shape:
        yield from texts
        return
    *outer, width = tensor.shape
    per_line = _NUMBERS_PER_LINE if tensor.dtype.size else 1
    strides = [math.prod(outer[axis + 1 :]) for axis in range(len(outer))]
    for number in range(math.prod(outer)):
        row = [number // stride % size for stride, size in zip(strides, outer, strict=True)]
        for start in range(0, width, per_line):
            yield "  ".join([str([*row, start]), *itertools.islice(texts, min(per_line, width - start))])


def _element_as_json(value: Any) -> object:
    """JSON has no NaN, infinity, complex number or bytes, so those are text."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    is_text = isinstance(value, complex) or not math.isfinite(value)
    return str(value) if is_text else value


def value_json_chunks(tensor: StoredTensor, blocks: Iterable[Array]) -> Iterator[str]:
    """One object, whose `values` are flat and in row-major order. It is written a block at a time."""
    yield json.dumps(_tensor_as_json(tensor), indent=2).removesuffix("\n}") + ',\n  "values": ['
    for number, block in enumerate(blocks):
        yield ", " * bool(number) + json.dumps(list(map(_element_as_json, block.tolist())))[1:-1]
    yield "]\n}\n"
