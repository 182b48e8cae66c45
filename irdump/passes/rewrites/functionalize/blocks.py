"""Ifs and Cases while they are being filled, and the passing of values and control edges in and out of them.

A conditional is *open* until something outside uses it, and *sealed* from then on. Only an open one takes new inputs,
so no cycle can arise. Nodes that come later, such as a gradient's, go into a further If on the same predicate.
"""

from __future__ import annotations

import attrs

from irdump.analysis.order import topological_order
from irdump.ir import Attribute, FuncRef, Function, Operation, Region, Shape, TensorType, Value
from irdump.ir.types import BOOL
from irdump.passes.rewrites.functionalize.library import Library, argument
from irdump.tfg.names import UniqueNames


@attrs.define(eq=False, repr=False)
class Block:
    """One branch of a conditional, or the whole body if there is no `conditional`."""

    conditional: Conditional | None = None
    arguments: list[Operation] = attrs.Factory(list)
    operations: list[Operation] = attrs.Factory(list)
    results: list[tuple[Value, TensorType]] = attrs.Factory(list)
    control_results: dict[Operation, None] = attrs.Factory(dict)


@attrs.define(eq=False, repr=False)
class Conditional:
    """An If or a Case. `op` gets its inputs and attributes at the end."""

    op: Operation
    outer: Block
    inputs: list[Value]
    """The selector, then one for each argument of the branches."""
    branches: list[Block] = attrs.Factory(list)
    controls: dict[Operation, None] = attrs.Factory(dict)
    nested: list[Conditional] = attrs.Factory(list)
    slots: dict[Value, int] = attrs.Factory(dict)
    """The argument that stands for each value from further out."""
    exported: dict[Value, Value] = attrs.Factory(dict)
    is_sealed: bool = False

    def seal(self) -> None:
        pending = [self]
        for conditional in pending:
            if not conditional.is_sealed:
                conditional.is_sealed = True
                pending += conditional.nested

    def add_result(self, values: list[Value], value_type: TensorType) -> Value:
        """A result that is the first of the values in the first branch, and so on."""
        self.seal()
        for branch, value in zip(self.branches, values, strict=True):
            branch.results.append((value, value_type))
        return Value(self.op, len(self.branches[0].results) - 1)


class Blocks:
    """Knows which block holds each node of one body."""

    def __init__(self, region: Region) -> None:
        self.top = Block()
        self.block_of = dict.fromkeys(region.arguments, self.top)
        self.slot_of: dict[Operation, int] = {}
        """The position of each argument of a branch."""
        self._names = UniqueNames(op.name for op in (*region.arguments, *region.operations))
        self._conditionals: list[Conditional] = []

    def add(self, op: Operation, block: Block) -> None:
        block.operations.append(op)
        self.block_of[op] = block

    def add_source(self, op_type: str, block: Block, value_type: TensorType, **attributes: Attribute) -> Value:
        """Add a new node that has no inputs."""
        op = Operation(op_type, self._names.claim(op_type), (), (), (value_type,))
        op.attributes = {"dtype": value_type.dtype, **attributes}
        self.add(op, block)
        return Value(op)

    def open(self, outer: Block, selector: Value, selector_type: TensorType, branch_count: int) -> Conditional:
        op = Operation("If" if selector_type.dtype is BOOL else "Case")
        conditional = Conditional(op, outer, [self.pass_to(selector, selector_type, outer)])
        conditional.branches = [Block(conditional) for _ in range(branch_count)]
        self.add(op, outer)
        if outer.conditional:
            outer.conditional.nested.append(conditional)
        self._conditionals.append(conditional)
        return conditional

    def pass_to(self, value: Value, value_type: TensorType, block: Block) -> Value:
        """Pass a value to a block, through results and arguments, and return what stands for it there.

        Each conditional that the value has to leave must be sealed.
        """
        while (
            (source_block := self.block_of[value.op]) is not block
            and source_block.conditional
            and source_block.conditional.is_sealed
        ):
            value = self._export(value, value_type, source_block, source_block.conditional)
        path: list[tuple[Block, Conditional]] = []
        while block is not source_block and block.conditional and value not in block.conditional.slots:
            path.append((block, block.conditional))
            block = block.conditional.outer
        seen = value
        if block is not source_block and block.conditional:
            seen = Value(block.arguments[block.conditional.slots[value]])
        for block, conditional in reversed(path):
            conditional.slots[value] = len(block.arguments)
            conditional.inputs.append(seen)
            for branch in conditional.branches:
                branch.arguments.append(argument(value.op.name, value_type))
                self.block_of[branch.arguments[-1]] = branch
                self.slot_of[branch.arguments[-1]] = conditional.slots[value]
            seen = Value(block.arguments[-1])
        return seen

    def _export(self, value: Value, value_type: TensorType, source_block: Block, conditional: Conditional) -> Value:
        """The other branches give a FakeParam, which is never read, as every user of the value has its guard."""
        if value not in conditional.exported:
            values = [
                value if branch is source_block else self.add_source("FakeParam", branch, value_type, shape=Shape(None))
                for branch in conditional.branches
            ]
            conditional.exported[value] = conditional.add_result(values, value_type)
        return conditional.exported[value]

    def wait(self, source: Operation, block: Block) -> Operation | None:
        """Order a node of the block after the source.

        Returns the control input that the node needs, or None if an enclosing If or Case has taken that edge instead.
        """
        while (source_block := self.block_of[source]).conditional and source_block.conditional.is_sealed:
            source_block.control_results[source] = None
            source = source_block.conditional.op
        if source_block is block:
            return source
        while block.conditional and block.conditional.outer is not source_block:
            block = block.conditional.outer
        assert block.conditional, "an open block that holds the source encloses the block"
        block.conditional.controls[source] = None
        return None

    def finish(self, library: Library) -> list[Function]:
        """Complete each If and Case that is not empty, and return their branches."""
        unused: set[Operation] = set()
        for conditional in reversed(self._conditionals):
            for branch in conditional.branches:
                branch.operations = [op for op in branch.operations if op not in unused]
            if not any(
                branch.operations or branch.results or branch.control_results for branch in conditional.branches
            ):
                unused.add(conditional.op)
        self.top.operations = [op for op in self.top.operations if op not in unused]
        used = [conditional for conditional in self._conditionals if conditional.op not in unused]
        for conditional in used:
            op = conditional.op
            op.name = self._names.claim(f"{op.name or 'cond'}_{op.op_type.lower()}")
            op.inputs, op.controls = conditional.inputs, list(conditional.controls)
        return [function for conditional in used for function in _complete(conditional, library)]


def _complete(conditional: Conditional, library: Library) -> list[Function]:
    op, first = conditional.op, conditional.branches[0]
    roles = ["else", "then"] if op.op_type == "If" else [f"branch{n}" for n in range(len(conditional.branches))]
    functions = [
        library.function(
            f"{op.name}_{role}",
            branch.arguments,
            topological_order(Region(branch.operations)),
            branch.results,
            list(branch.control_results),
        )
        for role, branch in zip(roles, conditional.branches, strict=True)
    ]
    references = tuple(FuncRef(function.name) for function in functions)
    op.result_types = tuple(result_type for _, result_type in first.results)
    attributes: dict[str, Attribute] = {
        "Tin": tuple(argument.result_types[0].dtype for argument in first.arguments),
        "Tout": tuple(result_type.dtype for result_type in op.result_types),
        "output_shapes": (),
    }
    if op.op_type == "Case":
        op.attributes = {**attributes, "branches": references}
        return functions
    op.attributes = {**attributes, "Tcond": BOOL, "else_branch": references[0], "then_branch": references[1]}
    return functions[::-1]
