"""An overview as one screen of text, and as JSON."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence

import attrs

from irdump.analysis.costs import FREE, Gap
from irdump.errors import counted, printable, quote
from irdump.ir import TensorType
from irdump.ir.dims import shape_text
from irdump.ir.model import Model, ModelSignature, SignatureTensor
from irdump.ir.types import dtype_text
from irdump.summary.columns import size_text, table
from irdump.summary.model_files import AssetSummary, CheckpointSummary
from irdump.summary.overview import Computation, Overview

_MOST_ROWS = 5
_MOST_OPS = 12
_MOST_OBSTACLES = 3
_GAPS: dict[Gap, str] = {
    "branches": "it has branches, of which no more than the cheapest counts",
    "loops of unknown length": "a loop of unknown length counts once",
    "unknown ops": "it runs ops or functions whose cost is unknown",
    "unknown shapes": "products of unknown shapes are left out",
}


def _type_text(tensor_type: TensorType) -> str:
    return f"{dtype_text(tensor_type.dtype)} {shape_text(tensor_type.shape, 'unknown shape')}"


def _rest(total: int, shown: int) -> list[str]:
    return [f"... and {total - shown:,} more"] if total > shown else []


def _counts(counts: Mapping[str, int], noun: str) -> list[str]:
    rows = ((name, counted(count, noun)) for name, count in itertools.islice(counts.items(), _MOST_ROWS))
    return table(rows) + _rest(len(counts), _MOST_ROWS)


def _op_counts(counts: Mapping[str, int], most: int) -> list[str]:
    listed = [f"{printable(op)} {count:,}" for op, count in itertools.islice(counts.items(), most)]
    rest = [f"{line}; --all-ops shows them" for line in _rest(len(counts), most)]
    return [", ".join(listed[start : start + 6]) for start in range(0, len(listed), 6)] + rest


def _checkpoint(summary: CheckpointSummary) -> list[str]:
    lines = [summary.prefix]
    if contents := summary.contents:
        counts = counted(contents.tensors, "tensor"), counted(contents.elements, "element")
        lines.append(f"{', '.join(counts)}, {size_text(contents.byte_count)} in {counted(contents.shards, 'shard')}")
    return [*map(printable, [*lines, *summary.faults[:_MOST_ROWS]]), *_rest(len(summary.faults), _MOST_ROWS)]


def _asset_state(asset: AssetSummary) -> str:
    if asset.byte_count is not None:
        return size_text(asset.byte_count)
    return "missing" if asset.is_missing else ""


def _assets(assets: Sequence[AssetSummary]) -> list[str]:
    return table((asset.name, _asset_state(asset)) for asset in assets[:_MOST_ROWS]) + _rest(len(assets), _MOST_ROWS)


def _oldest_release(overview: Overview) -> list[str]:
    oldest = overview.oldest_release
    proviso = ", given its custom ops" if oldest.name and overview.custom_ops else ""
    if not oldest.obstacles:
        return [f"{oldest.name}{proviso}; irdump knows none before it"]
    causes = [f"  {printable(fault.message)}" for fault in oldest.obstacles[:_MOST_OBSTACLES]]
    return [f"{oldest.name or 'none'}{proviso}, because", *causes, *_rest(len(oldest.obstacles), _MOST_OBSTACLES)]


def _multiply_adds(computation: Computation | None) -> list[str]:
    if not computation or computation.cost == FREE:
        return []
    cost = computation.cost
    line = f"{'at least ' if cost.gaps else ''}{cost.multiply_adds:,}"
    if computation.signature is not None:
        line += f" in {quote(computation.signature)}"
    if computation.assumes_batch_of_one:
        line += ", for a batch of one"
    return [line, *(f"  {_GAPS[gap]}" for gap in sorted(cost.gaps))]


def _endpoints(ends: Mapping[str, SignatureTensor], *, with_tensors: bool) -> list[str]:
    shown = itertools.islice(ends.items(), _MOST_ROWS)
    rows = ((name, _type_text(end.type), end.tensor if with_tensors else "") for name, end in shown)
    return table(rows) + _rest(len(ends), _MOST_ROWS) or ["none"]


def _sections(overview: Overview, most_ops: int) -> Iterator[tuple[str, list[str]]]:
    module, origin, model = overview.module, overview.module.origin, overview.module.model or Model()
    yield "file", [printable(origin.file)]
    yield "format", [origin.format + (f", tags {printable(','.join(model.tags))}" if model.tags else "")]
    if module.graph:
        release = f" (TensorFlow {printable(model.tensorflow_version)})" if model.tensorflow_version else ""
        yield "producer", [f"{module.graph.versions.producer}{release}"]
    yield "oldest release", _oldest_release(overview)
    for name, signature in itertools.islice(overview.signatures.items(), _MOST_ROWS):
        yield "signature", [printable(name)]
        yield "  inputs", _endpoints(signature.inputs, with_tensors=True)
        yield "  outputs", _endpoints(signature.outputs, with_tensors=True)
    yield "", _rest(len(overview.signatures), _MOST_ROWS)
    if overview.likely:
        guess = "likely " if module.graph else ""
        yield f"{guess}inputs", _endpoints(overview.likely.inputs, with_tensors=False)
        yield f"{guess}outputs", _endpoints(overview.likely.outputs, with_tensors=False)

    sizes = [f"{overview.node_count:,} in the graph"] if module.graph else []
    if overview.functions:
        sizes.append(f"{sum(overview.functions.values()):,} in {counted(len(module.functions), 'function')}")
    yield "nodes", [", ".join(sizes) or "none"]
    yield "ops", _op_counts(overview.ops, most_ops)
    yield "custom ops", _op_counts(overview.custom_ops, most_ops)
    yield "functions", _counts(overview.functions, "node")
    yield "devices", _counts(overview.devices, "node")
    weights, noun = (overview.variables, "variable") if overview.variables.tensors else (overview.constants, "constant")
    yield "parameters", [f"{weights.elements:,} in {counted(weights.tensors, noun)}" if weights.tensors else "none"]
    yield "multiply-adds", _multiply_adds(overview.computation)
    rows = (
        (c.node + (f" in {quote(c.function)}" if c.function else ""), _type_text(c.type), size_text(c.byte_count))
        for c in overview.largest_constants
    )
    yield "largest constants", table(rows)
    yield "checkpoint", _checkpoint(overview.checkpoint) if overview.checkpoint else []
    yield "assets", _assets(overview.assets)


def overview_lines(overview: Overview, *, all_ops: bool = False) -> Iterator[str]:
    """Long lists are cut short, and what the module has none of is left out."""
    most_ops = len(overview.ops) if all_ops else _MOST_OPS
    sections = [(title, lines) for title, lines in _sections(overview, most_ops) if lines]
    width = max(len(title) for title, _ in sections)
    for title, lines in sections:
        yield from (f"{'' if position else title:{width}}  {line}" for position, line in enumerate(lines))


def _type_as_json(tensor_type: TensorType) -> dict[str, object]:
    return {"dtype": tensor_type.dtype.name, "shape": tensor_type.shape}


def _signature_as_json(signature: ModelSignature) -> dict[str, object]:
    return {
        role: [{"name": name, "tensor": end.tensor, **_type_as_json(end.type)} for name, end in ends.items()]
        for role, ends in (("inputs", signature.inputs), ("outputs", signature.outputs))
    }


def _computation_as_json(computation: Computation) -> dict[str, object]:
    return {
        "count": computation.cost.multiply_adds,
        "signature": computation.signature,
        "assumes_batch_of_one": computation.assumes_batch_of_one,
        "lower_bound_because": sorted(computation.cost.gaps),
    }


def overview_as_json(overview: Overview) -> dict[str, object]:
    """With every list whole."""
    graph, origin, model = overview.module.graph, overview.module.origin, overview.module.model or Model()
    return {
        "file": origin.file,
        "format": origin.format,
        "tags": model.tags,
        "producer": graph.versions.producer if graph else None,
        "tensorflow_version": model.tensorflow_version or None,
        "oldest_release": overview.oldest_release.name,
        "oldest_release_because": [fault.message for fault in overview.oldest_release.obstacles],
        "signatures": {name: _signature_as_json(signature) for name, signature in overview.signatures.items()},
        "likely": overview.likely and _signature_as_json(overview.likely),
        "node_count": overview.node_count,
        "ops": overview.ops,
        "custom_ops": overview.custom_ops,
        "functions": overview.functions,
        "devices": overview.devices,
        "parameter_count": overview.parameter_count,
        "multiply_adds": overview.computation and _computation_as_json(overview.computation),
        "variables": attrs.asdict(overview.variables),
        "weight_constants": attrs.asdict(overview.constants),
        "largest_constants": [
            {"function": c.function, "node": c.node, **_type_as_json(c.type), "byte_count": c.byte_count}
            for c in overview.largest_constants
        ],
        "checkpoint": overview.checkpoint and attrs.asdict(overview.checkpoint),
        "assets": [attrs.asdict(asset) for asset in overview.assets],
    }
