"""The outputs of one graph that ran alone, as text, as JSON and as an `.npz` archive."""

from __future__ import annotations

import io
import textwrap
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from irdump.check.outputs import Output
from irdump.check.report import inputs_line, value_json, value_text
from irdump.errors import UsageError, printable, quote
from irdump.files.npz_names import npz_member_name
from irdump.ir.arrays import Array
from irdump.ir.dims import shape_text


@attrs.frozen
class LoneRun:
    """The graph on one set of inputs."""

    batch: int | None
    input_shapes: Mapping[str, tuple[int, ...]]
    outputs: Mapping[str, Output]


@attrs.frozen(kw_only=True)
class LoneReport:
    """All that one graph gave."""

    file: str
    variables: str
    """Where their values came from, in words."""
    runs_by_itself: bool
    generated_inputs: Sequence[str]
    runs: Sequence[LoneRun]
    warnings: Sequence[str]

    def lines(self, *, values: bool = True) -> Iterator[str]:
        return (f"{printable(line)}\n" for line in self._lines(values))

    def _lines(self, values: bool) -> Iterator[str]:
        if self.variables:
            yield f"{self.file}: {self.variables}"
        for run in self.runs:
            yield inputs_line(run.batch, run.input_shapes)
            for name, output in run.outputs.items():
                yield f"  {quote(name)} {output.dtype} {shape_text(output.values.shape)}"
                if values:
                    text = np.array2string(output.values, 116, separator=", ", formatter={"all": value_text})
                    yield from textwrap.indent(text, "    ").splitlines()
        if self.generated_inputs:
            yield f"generated values were fed to {', '.join(map(quote, self.generated_inputs))}; --inputs gives yours"

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "variables": self.variables or None,
            "runs_by_itself": self.runs_by_itself,
            "generated_inputs": self.generated_inputs,
            "runs": [
                {
                    "batch": run.batch,
                    "inputs": run.input_shapes,
                    "outputs": [_output_json(name, output) for name, output in run.outputs.items()],
                }
                for run in self.runs
            ],
            "warnings": self.warnings,
        }

    def as_npz(self) -> bytes:
        """Each output under its name, which follows `batch_N/` if there were several runs."""
        arrays = {
            f"batch_{run.batch}/{name}" if len(self.runs) > 1 else name: _without_objects(name, output.values)
            for run in self.runs
            for name, output in run.outputs.items()
        }
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:  # numpy.savez takes some names for its own arguments.
            for name, array in arrays.items():
                with archive.open(npz_member_name(name), "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        return stream.getvalue()


def _output_json(name: str, output: Output) -> dict[str, Any]:
    array = output.values
    values = np.array(list(map(value_json, array.flat)), object).reshape(array.shape).tolist()
    return {"name": name, "dtype": output.dtype, "shape": array.shape, "values": values}


def _without_objects(name: str, array: Array) -> Array:
    if array.dtype.kind != "O":
        return array
    if any(string.endswith(b"\0") for string in array.flat):
        raise UsageError(f"numpy would drop the zero byte that a string of {quote(name)} ends with; use --format json")
    return array.astype(bytes)
