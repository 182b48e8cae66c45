"""The runs that a session makes of a model: the restore, the init op, and each signature."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable

import attrs

from irdump.analysis.named_values import named_values
from irdump.analysis.running import Run, Runs
from irdump.analysis.signature_runs import Request, SignatureRuns
from irdump.analysis.uses import Uses, needed_by
from irdump.errors import quote
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.ir.model import Model
from irdump.tfg.dialect import PLACEHOLDER_OPS


@attrs.frozen
class EntryPoint:
    """One of a loader's runs."""

    title: str
    """Such as `the init op`."""
    operations: set[Operation]
    """The nodes of the graph that run."""
    unfed: list[Operation]
    """The placeholders that it needs and is not given."""
    run: Run


class EntryPoints:
    """Of a sound graph. A name that stands for nothing is left out, since another rule reports it."""

    def __init__(self, module: Module, graph: Graph, model: Model) -> None:
        self._graph = graph
        self._model = model
        self._nodes = {op.name: op for op in graph}
        self._runs = Runs(module, graph)
        self.calls = self._runs.calls
        self._uses = functools.cache(Uses)

    def tensor(self, name: str) -> Value | None:
        return next(iter(named_values(self._nodes, [name])), None)

    @functools.cached_property
    def restore(self) -> EntryPoint | None:
        saver = self._model.saver
        if not saver or not self.tensor(saver.restore_op):
            return None
        feeds = [saver.filename_tensor, *(asset.tensor for asset in self._model.assets)]
        return self._entry_point("the restore", [saver.restore_op], feeds)

    @functools.cached_property
    def init(self) -> EntryPoint | None:
        if not self.tensor(self._model.init_op):
            return None
        return self.as_init_op(self._model.init_op)

    def as_init_op(self, name: str) -> EntryPoint:
        return self._entry_point("the init op", [name], (asset.tensor for asset in self._model.assets))

    @functools.cached_property
    def _requests(self) -> dict[str, Request]:
        return {
            key: self._request(
                [end.tensor for end in signature.outputs.values()], [end.tensor for end in signature.inputs.values()]
            )
            for key, signature in self._model.callable_signatures.items()
            if all(self.tensor(end.tensor) for end in signature.inputs.values())
        }

    @functools.cached_property
    def signatures(self) -> SignatureRuns:
        return SignatureRuns(self._runs, list(self._requests.values()))

    @functools.cached_property
    def signature_titles(self) -> list[str]:
        """By their positions in `signatures`."""
        return [f"the signature {quote(key)}" for key in self._requests]

    def unfed_by_signatures(self) -> list[tuple[str, Operation]]:
        """Each placeholder that a signature needs and is not given, after the signature's title."""
        signatures, requests = self.signatures, list(self._requests.values())
        unfed = [
            (position, op)
            for op in signatures.operations
            if op.op_type in PLACEHOLDER_OPS
            for position in signatures.lacking(op)
            if Value(op) in requests[position].fetched
            or self._is_consumed(op, functools.partial(signatures.needs, position))
        ]
        unfed.sort(key=lambda pair: (pair[0], pair[1].name))
        return [(self.signature_titles[position], op) for position, op in unfed]

    def whole_graph(self) -> Run:
        """For a graph that names no entry point."""
        return self._runs.of(set(self._graph))

    def _request(self, fetches: Iterable[str], feeds: Iterable[str]) -> Request:
        fed = set(filter(None, map(self.tensor, feeds)))
        return Request(set(filter(None, map(self.tensor, fetches))) - fed, fed)

    def _entry_point(self, title: str, fetches: Iterable[str], feeds: Iterable[str]) -> EntryPoint:
        fetched, fed = self._request(fetches, feeds)
        operations = needed_by([value.op for value in fetched], fed)
        placeholders = [op for op in operations if op.op_type in PLACEHOLDER_OPS and Value(op) not in fed]
        unfed = [op for op in placeholders if Value(op) in fetched or self._is_consumed(op, operations.__contains__)]
        return EntryPoint(title, operations, sorted(unfed, key=lambda op: op.name), self._runs.of(operations))

    def _is_consumed(self, placeholder: Operation, is_running: Callable[[Operation], bool]) -> bool:
        """Not if it is only passed to calls that ignore it, since TensorFlow inlines those and then prunes it."""
        pending: list[tuple[Operation, Graph | Function]] = [(placeholder, self._graph)]
        seen = {placeholder}
        for source, body in pending:
            uses = self._uses(body)
            if any(body is not self._graph or is_running(user) for user in uses.of_control(source)):
                return True
            for user, position in uses.of_value(Value(source)):
                if body is self._graph and not is_running(user):
                    continue
                callee = self.calls.direct_callee(user)
                if callee is None or position >= len(callee.arguments):
                    return True
                if callee.arguments[position] not in seen:
                    seen.add(callee.arguments[position])
                    pending.append((callee.arguments[position], callee))
        return False
