"""Names the values of a module as MLIR does."""

from __future__ import annotations

import functools
import re

from irdump.ir import Function, Graph, Module, Operation, Region, Value
from irdump.ir.attributes import string_to_bytes
from irdump.ir.operations import ARGUMENT, GET_RESULT, UNRESOLVED
from irdump.text.flags import PrintFlags
from irdump.tfg import dialect

_FEW_OPERATIONS = 4
"""For so few, the fast path's checks cost more than they save."""
_INVALID = re.compile(r"[^A-Za-z0-9$._-]")


@functools.lru_cache(maxsize=1024)
def sanitize(name: str) -> str:
    """A value's name, with its `%`."""
    if name.replace(".", "_").isidentifier() and name.isascii():
        return f"%{name}"

    def escape(invalid: re.Match[str]) -> str:
        return "_" if invalid[0] == " " else "".join(f"{byte:X}" for byte in string_to_bytes(invalid[0]))

    needs_lead = name[:1].isdigit() or (name[:1] != " " and _INVALID.match(name))
    return f"%{'_' if needs_lead else ''}{_INVALID.sub(escape, name)}"


def _defines_nothing(op: Operation) -> bool:
    """Only a broken graph has such an operation anywhere but at the end of a region."""
    return op.op_type in dialect.TERMINATORS or (op.op_type == GET_RESULT and not op.result_types)


def _undefined(op: Operation) -> str:
    """The name of an input of a broken graph that is defined nowhere."""
    return sanitize(f"undefined.{op.name.removeprefix('^') if op.op_type == UNRESOLVED else op.name}")


class _Counters:
    def __init__(self, value: int = 0, argument: int = 0, conflict: int = 0) -> None:
        self.value, self.argument, self.conflict = value, argument, conflict

    def copy(self) -> _Counters:
        return _Counters(self.value, self.argument, self.conflict)


class ValueNames:
    """The names of all values. `data` has the name of an operation's result group, and `control` of its control."""

    def __init__(self, module: Module, flags: PrintFlags) -> None:
        self.data: dict[Operation, str] = {}
        self.control: dict[Operation, str] = {}
        self.ids: dict[Operation, str] = {}
        """What `--mlir-print-value-users` calls the operations that define no value, such as terminators."""
        self._flags = flags
        self._counters = _Counters()
        counts_across_regions = flags.generic or flags.unique_ssa_ids
        bodies = module.bodies()
        if flags.value_users:  # The graph and the functions take ids too, and so may the module.
            self._counters.value = len(bodies) + counts_across_regions
        # MLIR works through a stack of regions, so the last is named first.
        pending: list[tuple[Region, _Counters, int]] = [(body, self._counters.copy(), 0) for body in bodies]
        self._taken: set[str] = set()
        scopes: list[Region] = []
        while pending:
            region, counters, depth = pending.pop()
            if not depth:
                self._taken, scopes = set(), []
            while len(scopes) > depth:
                self._release(scopes.pop())
            scopes.append(region)
            if not counts_across_regions:
                self._counters = counters
            self._name_region(region)
            for op in region.operations:
                if op.regions:
                    pending += [(inner, self._counters.copy(), depth + 1) for inner in op.regions]

    def value(self, value: Value) -> str:
        """How a use spells it."""
        op, port = value
        if self._flags.generic:
            is_grouped = op.op_type not in (ARGUMENT, GET_RESULT, UNRESOLVED)
        else:
            is_grouped = len(op.result_types) > 1
        name = self.of_data(op)
        return f"{name}#{port}" if is_grouped or port else name

    def of_data(self, op: Operation) -> str:
        return self.data.get(op) or _undefined(op)

    def of_control(self, op: Operation) -> str:
        return self.control.get(op) or _undefined(op)

    def definition(self, op: Operation) -> str:
        """What comes before the op's name on its line."""
        count = len(op.result_types)
        if op.op_type in dialect.WITHOUT_CONTROL_RESULT:
            return f"{self.of_data(op)} = " if count else ""
        if not count:
            return f"{self.of_control(op)} = "
        if self._flags.generic:
            return f"{self.of_data(op)}:{count + 1} = "
        return f"{self.of_data(op)}{f':{count}' if count > 1 else ''}, {self.of_control(op)} = "

    def _release(self, region: Region) -> None:
        for op in (*region.arguments, *region.operations):
            self._taken -= {self.data.get(op, ""), self.control.get(op, "")}

    def _unique(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            name = f"{stem}_{self._counters.conflict}"
            self._counters.conflict += 1
        self._taken.add(name)
        return name

    def _numbered(self) -> str:
        self._counters.value += 1
        return f"%{self._counters.value - 1}"

    def _named(self, op: Operation, default: str) -> str:
        """A name from the location if the flags ask for that, else `default`, else a number."""
        if self._flags.nameloc_as_prefix and op.location:
            from irdump.ir.locations import NameLocation, walk_location

            found = (part.name for part in walk_location(op.location) if isinstance(part, NameLocation))
            default = next(found, default)
        return self._unique(sanitize(default)) if default else self._numbered()

    def _name_region(self, region: Region) -> None:
        self._name_arguments(region)
        is_plain = isinstance(region, Graph | Function) and not (self._flags.generic or self._flags.nameloc_as_prefix)
        if not (is_plain and len(region.operations) > _FEW_OPERATIONS and self._name_plainly(region.operations)):
            for op in region.operations:
                self._name_operation(op)
        if self._flags.value_users:
            for op in filter(None, [*filter(_defines_nothing, region.operations), region.terminator]):
                self.ids[op] = self._numbered()

    def _name_arguments(self, region: Region) -> None:
        unnamed: list[tuple[dict[Operation, str], Operation]] = []
        for argument in region.arguments:
            has_name = argument.name or argument.attributes.get(dialect.ARGUMENT_NAME) == ""
            if has_name and isinstance(region, Function) and not self._flags.generic:
                self.data[argument] = self._named(argument, argument.name)
                self.control[argument] = self._named(argument, f"{argument.name}.ctl")
            else:
                unnamed += [(self.data, argument), (self.control, argument)]
        # A function pairs each argument with its control; other regions put all controls last.
        for names, argument in unnamed if isinstance(region, Function) else unnamed[::2] + unnamed[1::2]:
            names[argument] = self._named(argument, f"arg{self._counters.argument}")
            self._counters.argument += 1

    def _name_operation(self, op: Operation) -> None:
        if op.op_type == GET_RESULT:
            self.data[op] = self._named(op, "")
        elif self._flags.generic:
            name = self.data[op] = self._named(op, "")
            self.control[op] = f"{name}#{len(op.result_types)}" if op.result_types else name
        else:
            if op.result_types:
                self.data[op] = self._named(op, "outs" if op.op_type in dialect.FUNCTIONAL_OPS else op.op_type)
            self.control[op] = self._named(op, "ctl")

    def _name_plainly(self, operations: list[Operation]) -> bool:
        """A fast path for `_name_operation`. Returns False, having named nothing, if a numbered name might be taken."""
        op_types = {op.op_type for op in operations}
        stems = {op_type: "%outs" if op_type in dialect.FUNCTIONAL_OPS else sanitize(op_type) for op_type in op_types}
        bases = {*stems.values(), "%ctl"}
        # No number comes twice, so a numbered name can clash only with a name that looks numbered by itself.
        may_clash = any(name.rpartition("_")[0] in bases for name in (*self._taken, *bases))
        if may_clash or GET_RESULT in op_types or not op_types.isdisjoint(dialect.REGION_OPS):
            return False
        data, control, free, conflict = self.data, self.control, bases - self._taken, self._counters.conflict
        for op in operations:
            if op.result_types:
                if (stem := stems[op.op_type]) in free:
                    free.remove(stem)
                    data[op] = stem
                else:
                    data[op] = f"{stem}_{conflict}"
                    conflict += 1
            if "%ctl" in free:
                free.remove("%ctl")
                control[op] = "%ctl"
            else:
                control[op] = f"%ctl_{conflict}"
                conflict += 1
        self._counters.conflict = conflict
        return True
