"""Draws one name scope for Graphviz, with a closed box for each of its children."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from irdump.analysis.costs import FREE, Costs, Invocation, serving_signature, total
from irdump.analysis.selection import select
from irdump.analysis.shapes import infer_shapes
from irdump.analysis.uses import needed_by
from irdump.analysis.weights import parameter_count
from irdump.compare.differences.normal_form import origin_of
from irdump.errors import UsageError, counted, quote
from irdump.ir import Function, Module, Operation, Value
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.dims import shape_text
from irdump.ir.operations import GET_RESULT, UNRESOLVED
from irdump.tfg.names import parse_input
from irdump.viewer.dot import FILLS, PREAMBLE, label, op_text

_MOST_SHAPES = 3
_SCOPE_FILL = "#dfe9fb"


def scope_chunks(module: Module, scope: str, function: str | None = None) -> Iterator[str]:
    """`/` is the top level. Raises UsageError, before it yields anything, if no node is in the scope."""
    path = scope.strip("/").split("/") if scope.strip("/") else []
    costs = Costs(module)
    return _ScopeDrawing(module, costs, _holder(module, costs, path, function), path).statements()


def _is_inside(op: Operation, path: Sequence[str]) -> bool:
    return op.op_type not in (GET_RESULT, UNRESOLVED) and op.name.split("/")[: len(path)] == path


def _served(module: Module, costs: Costs) -> list[tuple[Invocation, list[Operation]]]:
    """The graph, and then each function that it runs, with their nodes. With a signature, just what that needs."""
    if not module.graph:
        return []
    nodes = list(module.graph)
    if (name := serving_signature(module)) is not None:
        outputs = {parse_input(end.tensor).node for end in module.signatures[name].outputs.values()}
        needed = needed_by(op for op in nodes if op.name in outputs)
        nodes = [op for op in nodes if op in needed]
    found = [(costs.of(module.graph), nodes)]
    seen = set()
    for caller, members in found:
        for callee in (callee for op in members for callee in caller.callees(op)):
            if callee.region not in seen:
                seen.add(callee.region)
                found.append((callee, callee.region.operations))
    return found


def _holder(module: Module, costs: Costs, path: list[str], function: str | None) -> Invocation:
    """A SavedModel's graph has the scopes of its variables, so there the body with most of the scope is meant."""
    served = _served(module, costs)
    bodies = module.bodies()
    if function is not None:
        chosen = select(module, function=function)
        bodies = [body for body in bodies if body in chosen]
        served = [(one, nodes) for one, nodes in served if one.region in chosen]
    sizes = {one: size for one, nodes in served if (size := sum(_is_inside(op, path) for op in nodes))}
    if sizes:
        return max(sizes, key=sizes.__getitem__) if module.signatures else next(iter(sizes))
    for body in bodies:
        if not path or any(_is_inside(op, path) for op in body):
            return costs.of(body)
    name = "/".join(path)
    scopes = {"/".join(op.name.split("/")[:-1][: len(path)]) for body in bodies for op in body}
    deeper = (op.name[: at + len(name) + 1] for body in bodies for op in body if (at := op.name.find(f"/{name}/")) >= 0)
    longer = min(deeper, key=len, default="")
    hint = f"did you mean {quote(longer)}?" if longer else did_you_mean(name, sorted(scopes))
    where = f" in function {quote(function)}" if function else ""
    raise UsageError(f"there is no scope {quote(name)}{where}; {hint or '--scope / draws the top level'}")


class _ScopeDrawing:
    """A box is known by its name. One outside the scope is named down to where its path leaves the scope's."""

    def __init__(self, module: Module, costs: Costs, invocation: Invocation, path: list[str]) -> None:
        self._costs = costs
        self._invocation = invocation
        self._path = path
        self._shapes = infer_shapes(module)
        body = invocation.region
        arguments = [op for op in body.arguments if not invocation.weight(Value(op))]
        self._nodes = [op for op in (*arguments, *body, *filter(None, [body.terminator])) if op.op_type != GET_RESULT]
        self._inside = {op for op in self._nodes if _is_inside(op, path)}
        self._boxes: dict[str, list[Operation]] = defaultdict(list)
        for op in filter(self._inside.__contains__, self._nodes):
            self._boxes[self._box_of(op)].append(op)

    def _box_of(self, op: Operation) -> str:
        parts = (op.name or op_text(op)).split("/")
        shared = next((n for n, (a, b) in enumerate(zip(parts, self._path, strict=False)) if a != b), len(self._path))
        return "/".join(parts[: shared + 1])

    def statements(self) -> Iterator[str]:
        edges = self._edges()
        ids = {box: f"n{n}" for n, box in enumerate(dict.fromkeys([*self._boxes, *(b for e in edges for b in e)]))}
        body = self._invocation.region
        title = "/".join(self._path) or "top level"
        title += f" in @{body.name}" if isinstance(body, Function) else ""
        figures = ", ".join(self._figures(list(self._inside)))
        if self._costs.assumes_batch_of_one and total(map(self._invocation.cost, self._inside)) != FREE:
            figures += " for a batch of one"
        yield PREAMBLE
        yield f"  subgraph cluster_scope {{\n    label={label(title, figures)}\n"
        yield from (f"    {ids[box]} [{self._box(box, nodes)}]\n" for box, nodes in self._boxes.items())
        yield "  }\n"
        yield from (
            f'  {ids[box]} [label={label(box)}, style="rounded,dashed"]\n' for box in ids if box not in self._boxes
        )
        for (source, target), values in edges.items():
            yield f"  {ids[source]} -> {ids[target]}{self._edge(values)}\n"
        yield "}\n"

    def _figures(self, nodes: list[Operation]) -> Iterator[str]:
        if count := parameter_count(weight for op in nodes for weight in self._invocation.weights(op)):
            yield counted(count, "parameter")
        if (cost := total(map(self._invocation.cost, nodes))) != FREE:
            yield f"{'at least ' if cost.gaps else ''}{counted(cost.multiply_adds, 'multiply-add')}"

    def _box(self, box: str, nodes: list[Operation]) -> str:
        first, name = nodes[0], box.rpartition("/")[2]
        if len(nodes) > 1 or first.name not in (box, ""):
            lines, fill = [f"{name}/", counted(len(nodes), "node")], _SCOPE_FILL
        else:
            lines, fill = [name if first.name else "", op_text(first)], FILLS.get(first.op_type, "")
        return f"label={label(*lines, *self._figures(nodes))}" + (f', fillcolor="{fill}"' if fill else "")

    def _edges(self) -> dict[tuple[str, str], list[Value]]:
        """The values between each pair of boxes. Weights and control edges that cross the border are left out."""
        edges: dict[tuple[str, str], list[Value]] = defaultdict(list)
        for op in self._nodes:
            nested = [inner for region in op.regions for inner in region.walk()]
            own = {inner for region in op.regions for inner in (*region.nodes(), *region.walk())}
            for value in (value for user in (op, *nested) for value in user.inputs if value.op not in own):
                source = origin_of(value)[0]
                ends_inside = (source in self._inside) + (op in self._inside)
                if ends_inside == 2 or (ends_inside and not self._invocation.weight(value)):
                    edges[self._box_of(source), self._box_of(op)].append(value)
            for source in filter(self._inside.__contains__, op.controls if op in self._inside else ()):
                edges.setdefault((self._box_of(source), self._box_of(op)), [])
        return {(source, target): values for (source, target), values in edges.items() if source != target}

    def _edge(self, values: list[Value]) -> str:
        if not values:
            return " [style=dashed]"
        shapes = (self._shapes.shape(value) for value in values if value.dtype.kind != "handle")
        lines = list(dict.fromkeys(shape_text(shape) for shape in shapes if shape is not None))
        if len(lines) > _MOST_SHAPES:
            lines[_MOST_SHAPES:] = [f"and {len(lines) - _MOST_SHAPES:,} more"]
        return f" [label={label(*lines)}]" if lines else ""
