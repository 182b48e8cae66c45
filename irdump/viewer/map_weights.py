"""The variables and the constant weights that the page lists, with the statistics of their stored values."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping

from irdump.analysis.storage import storage_of
from irdump.analysis.weights import Weight, variable_weight
from irdump.errors import printable
from irdump.ir import DType, Module, Operation, Tensor
from irdump.ir.dims import known_dims, shape_text
from irdump.ir.model import Model
from irdump.ir.types import dtype_text
from irdump.model.checkpoint.bundle import Checkpoint, CheckpointError
from irdump.summary.variables_forms import STATISTICS_TITLES, statistics_cells
from irdump.summary.variables_statistics import statistics_of
from irdump.tfg.outlining import without_regions
from irdump.verifier.model.entry_points import EntryPoints
from irdump.verifier.model.wanted_tensors import wanted_by_default_saver, wanted_by_restore

_MOST_BYTES_READ = 500_000_000


class Weights:
    """Numbers the weights as they are met."""

    def __init__(self, module: Module, node_numbers: Mapping[Operation, int]) -> None:
        self._module = module
        self._node_numbers = node_numbers
        self._variables = {weight.key: op for op in node_numbers if (weight := variable_weight(op))}
        self._numbers: dict[Weight, int] = {}

    def numbers_of(self, weights: Iterable[Weight]) -> list[int]:
        """In the order of the text, so that a page is the same each time."""
        ordered = sorted(weights, key=lambda weight: self._node_numbers[self._node(weight)])
        return [self._numbers.setdefault(weight, len(self._numbers)) for weight in ordered]

    def _node(self, weight: Weight) -> Operation:
        return weight.key if isinstance(weight.key, Operation) else self._variables[weight.key]

    def table(self, *, is_sound: bool) -> list[dict[str, object]]:
        """Which tensor a variable is restored from can be told only if the graph `is_sound`."""
        nodes = [self._node(weight) for weight in self._numbers]
        names = [storage_of(op).name for op in nodes]
        values = self._stored_values(names) if is_sound and self._variables and self._module.origin.checkpoint else {}
        return [
            {
                "node": self._node_numbers[op],
                "name": printable(name),
                "type": _type_of(op),
                "elements": weight.elements,
                "values": values.get(name),
            }
            for weight, op, name in zip(self._numbers, nodes, names, strict=True)
        ]

    def _stored_values(self, names: list[str]) -> dict[str, list[tuple[str, str]]]:
        """By variable. What is wrong with a checkpoint is among the page's problems."""
        found: dict[str, list[tuple[str, str]]] = {}
        with contextlib.suppress(CheckpointError):
            checkpoint, keys, budget = Checkpoint(self._module.origin.checkpoint), self._keys(), _MOST_BYTES_READ
            for name in names:
                tensor = checkpoint.tensors.get(keys.get(name, ""))
                if tensor and tensor.byte_count > budget:
                    found[name] = [("values", "not read; irdump variables --stats reads them all")]
                elif tensor and tensor.dtype.size:
                    budget -= tensor.byte_count
                    found[name] = _statistics(checkpoint, tensor.key)
        return found

    def _keys(self) -> dict[str, str]:
        """The checkpoint's key for each variable that is restored whole. Names alone would mislead, as they repeat."""
        module = without_regions(self._module)
        model = module.model or Model()
        restore = module.graph and EntryPoints(module, module.graph, model).restore
        wanted = wanted_by_restore(restore.run) if restore else wanted_by_default_saver(self._variables.values())
        return {storage_of(one.operation).name: one.key for one in wanted if one.operation and not one.slice_spec}


def _statistics(checkpoint: Checkpoint, key: str) -> list[tuple[str, str]]:
    try:
        return list(zip(STATISTICS_TITLES, statistics_cells(statistics_of(checkpoint.blocks(key))), strict=True))
    except CheckpointError as error:
        return [("values", printable(error.cause))]


def _type_of(op: Operation) -> str:
    """Of a variable or a constant."""
    value = op.attributes.get("value")
    dims = value.shape if isinstance(value, Tensor) else getattr(op.attributes.get("shape"), "dims", None)
    dtype = op.attributes.get("dtype")
    return f"{dtype_text(dtype) if isinstance(dtype, DType) else '?'} {shape_text(known_dims(dims))}"
