"""The comments of `--mlir-print-value-users`, which list users in the order of MLIR's use lists."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from irdump.ir import Function, Graph, Operation, Region, Value
from irdump.ir.operations import GET_RESULT
from irdump.text.printing.value_names import ValueNames
from irdump.tfg import dialect


def _in_order_of_creation(region: Region) -> Iterator[Operation]:
    source_order = region.source_order if isinstance(region, Function) else ()
    for op in source_order if source_order and set(source_order) == set(region.operations) else region.operations:
        for nested in op.regions:
            yield from _in_order_of_creation(nested)
        yield op
    if region.terminator:
        yield region.terminator


class UserComments:
    """The users within one graph or function."""

    def __init__(self, body: Graph | Function, names: ValueNames) -> None:
        self._names = names
        self._users: dict[Value | Operation, list[Operation]] = defaultdict(list)
        is_generic = isinstance(body, Function) and body.is_generic
        for op in _in_order_of_creation(body):
            sources: list[Value | Operation] = [*op.inputs, *op.controls]
            for source in sources:
                self._users[source].append(op)
            # MLIR's parser and the generic importer link a use that precedes its definition to a placeholder.
            # Replacing the placeholder reverses the order of those uses.
            if op.line or is_generic:
                for result in self._results(op):
                    self._users[result].reverse()

    def of_argument(self, name: str, value: Value | Operation) -> str:
        return f"// {name} is {f'used by {self._listed(value)}' if self._users[value] else 'unused'}"

    def of_operation(self, op: Operation) -> str:
        if op.op_type in dialect.TERMINATORS:
            return f" // id: {self._names.ids[op]}" if op.inputs or op.controls else ""
        results = self._results(op)
        users = {user for result in results for user in self._users[result]}
        if not users:
            return " // unused"
        is_single = len(users) == len(results) == 1 and len(self._results(*users)) <= 1
        lists = [self._listed(result) or "unused" for result in results]
        return f" // user{'' if is_single else 's'}: {lists[0] if len(lists) == 1 else '(' + '), ('.join(lists) + ')'}"

    def _results(self, op: Operation) -> list[Value | Operation]:
        return [*op.results] if op.op_type == GET_RESULT or op in self._names.ids else [*op.results, op]

    def _listed(self, value: Value | Operation) -> str:
        names, spellings = self._names, []
        for user in dict.fromkeys(reversed(self._users[value])):
            results = [names.value(r) if isinstance(r, Value) else names.of_control(r) for r in self._results(user)]
            spellings += results or [names.ids[user]]
        return ", ".join(spellings)
