"""The result of a checked run, as text and as JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from irdump.check.outputs import OutputComparison
from irdump.errors import counted, printable, quote
from irdump.ir.attributes import string_from_bytes
from irdump.ir.dims import shape_text


@attrs.frozen
class Side:
    """One of the two things that are compared."""

    file: str
    title: str
    variables: str
    """Where their values came from, in words."""
    lacks: str
    """What it had to be given in order to run, in words."""
    unpaired_inputs: Sequence[str]
    """Those that the other side was not fed."""


@attrs.frozen
class Run:
    """Both sides on one set of inputs."""

    batch: int | None
    input_shapes: Mapping[str, tuple[int, ...]]
    outputs: Sequence[OutputComparison]


@attrs.frozen
class CacheUse:
    """What a check did to XLA's persistent cache."""

    folder: str
    entries_before: int
    entries_written: int


@attrs.frozen(kw_only=True)
class Report:
    """All that a check found."""

    sides: tuple[Side, Side]
    tolerance: float
    runs: Sequence[Run]
    xla_clusters: int | None
    cache: CacheUse | None
    warnings: Sequence[str]

    @property
    def matches(self) -> bool:
        return all(output.matches for run in self.runs for output in run.outputs)

    def lines(self) -> Iterator[str]:
        return (f"{printable(line)}\n" for line in self._lines())

    def _lines(self) -> Iterator[str]:
        first, second = self.sides
        yield from (f"{side.title}: {side.variables}" for side in self.sides if side.variables)
        for run in self.runs:
            yield inputs_line(run.batch, run.input_shapes)
            for output in run.outputs:
                yield f"  {quote(output.name)} {_verdict(output, first.title, second.title)}"
        if self.xla_clusters is not None:
            yield f"XLA ran {counted(self.xla_clusters, 'cluster')}"
        if cache := self.cache:
            yield f"cache entries in {cache.folder}: {cache.entries_before:,} before, {cache.entries_written:,} written"
        verdict = "agree within" if self.matches else "differ, with"
        line = f"{first.title} and {second.title} {verdict} a tolerance of {self.tolerance:g}"
        yield "; ".join([line, *dict.fromkeys(self._caveats())])

    def _caveats(self) -> Iterator[str]:
        for side in self.sides:
            if side.lacks:
                yield f"{side.file} cannot run by itself, since it lacks {side.lacks}"
            if side.unpaired_inputs:
                yield f"only {side.title} was fed {', '.join(map(quote, side.unpaired_inputs))}"

    def as_json(self) -> dict[str, Any]:
        return {
            "matches": self.matches,
            "tolerance": self.tolerance,
            "sides": list(map(_side_json, self.sides)),
            "runs": [
                {"batch": run.batch, "inputs": run.input_shapes, "outputs": list(map(_output_json, run.outputs))}
                for run in self.runs
            ],
            "xla_clusters": self.xla_clusters,
            "cache": self.cache and attrs.asdict(self.cache),
            "warnings": self.warnings,
        }


def inputs_line(batch: int | None, shapes: Mapping[str, tuple[int, ...]]) -> str:
    inputs = ", ".join(f"{quote(name)} {shape_text(shape)}" for name, shape in shapes.items())
    heading = f"batch {batch}" if batch else "inputs"
    return f"{heading}: {inputs or 'none'}"


def value_text(value: Any) -> str:
    return quote(string_from_bytes(value)) if isinstance(value, bytes) else str(value).lower()


def _verdict(output: OutputComparison, first: str, second: str) -> str:
    left, right = (f"{dtype} {shape_text(shape)}" for dtype, shape in zip(output.dtypes, output.shapes, strict=True))
    if worst := output.worst:
        extent = f"{output.differing:,} of {counted(math.prod(output.shapes[0]), 'element')}"
        values = f"{value_text(worst.first)} in {first} and {value_text(worst.second)} in {second}"
        return f"differs in {extent}; the worst, {list(worst.index)}, is {values}"
    if not output.matches:
        return f"differs: it is {left} in {first} and {right} in {second}"
    if output.largest_difference:
        return f"matches: {left}, largest difference {output.largest_difference:.3g}"
    return f"matches: {left}, identical"


def value_json(value: Any) -> Any:
    """JSON has no NaN, infinity, complex number or bytes, so those are text."""
    plain = value.item() if hasattr(value, "item") else value
    if isinstance(plain, bytes):
        return plain.decode(errors="backslashreplace")
    is_text = isinstance(plain, complex) or (isinstance(plain, float) and not math.isfinite(plain))
    return str(value) if is_text else plain


def _side_json(side: Side) -> dict[str, Any]:
    return {
        "file": side.file,
        "variables": side.variables or None,
        "runs_by_itself": not side.lacks,
        "unpaired_inputs": side.unpaired_inputs,
    }


def _output_json(output: OutputComparison) -> dict[str, Any]:
    worst = output.worst
    return {
        "name": output.name,
        "matches": output.matches,
        "dtypes": output.dtypes,
        "shapes": output.shapes,
        "differing": output.differing,
        "largest_difference": value_json(output.largest_difference),
        "worst": worst and {"index": worst.index, "values": [value_json(worst.first), value_json(worst.second)]},
    }
