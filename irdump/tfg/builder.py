"""Makes graphs and functions from Python, with no TensorFlow."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from irdump.errors import UsageError, counted, quote
from irdump.ir import UNIT, Attribute, DType, FuncRef, Function, Graph, Module, Operation, Result, Value, Versions
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.operations import ARGUMENT, RETURN
from irdump.tfg import dialect
from irdump.tfg.calling import CONVENTIONS
from irdump.tfg.names import UniqueNames
from irdump.tfg.plain_values import as_attribute, as_dtype, as_tensor
from irdump.tfg.registry import GRAPH_DEF_VERSION, Registry
from irdump.tfg.signatures import ArgDef, OpSignature, SignatureError, function_signature


class BodyBuilder:
    """Adds nodes to the end of a graph or a function that is in a module, under names that are not taken."""

    def __init__(self, module: Module, body: Graph | Function) -> None:
        self._module = module
        self._body = body
        self._members = {*body.arguments, *body}
        self._names = UniqueNames(op.name for op in self._members)

    @functools.cached_property
    def _ops(self) -> Registry:
        return Registry(self._module.op_sources, {})

    @functools.cached_property
    def _functions(self) -> dict[str, Function]:
        return self._module.functions_by_name()

    def constant(self, value: Any, dtype: str | DType | None = None, *, name: str = "") -> Operation:
        """Add a Const of a number, a string, or nested lists of them. By default it is float, int32, bool or string."""
        tensor = as_tensor(value, as_dtype(dtype) if dtype else None)
        return self.op("Const", name=name, value=tensor, dtype=tensor.dtype)

    def op(
        self,
        op_type: str,
        /,
        *inputs: Any,
        name: str = "",
        after: Iterable[Operation] = (),
        device: str = "",
        results: Sequence[str | DType] | None = None,
        **attributes: Any,
    ) -> Operation:
        """Add a node of an op, or a call of a function by its name.

        An input is an operation (for its first result), one of its `results`, or a plain value; where the op takes a
        list of tensors, it is a list of those. `after` are the control inputs. Attributes that follow from the inputs
        or from a function may be left out. An op with no known signature needs `results`, their types.
        """
        signature = self._signature(op_type)
        if signature is None and results is None:
            hint = did_you_mean(op_type, [*self._functions, *self._ops.names()])
            raise UsageError(f"{quote(op_type)} is no op and no function; {hint or 'for a custom op, give results'}")
        controls = [self._own(source) for source in after]
        try:
            declared = signature.attributes if signature else {}
            given = {
                key: as_attribute(value, declared[key].type if key in declared else "")
                for key, value in attributes.items()
            }
            values = self._bind(signature, inputs, given) if signature else [self._value(item) for item in inputs]
            if signature and results is None:
                results = signature.output_dtypes(given)
        except (SignatureError, UsageError) as error:
            raise UsageError(f"cannot add {quote(name or op_type)}: {error}") from None
        unique = self._names.claim(name or op_type.lstrip("_"))
        if name and unique != name:
            raise UsageError(f"the name {quote(name)} is taken")
        types = tuple(as_dtype(dtype).tensor for dtype in results or ())
        op = Operation(op_type, unique, values, controls, types, given, device)
        self._body.operations.append(op)
        self._members.add(op)
        if isinstance(self._body, Function) and (signature is None or signature.is_stateful):
            self._body.attributes = {**self._body.attributes, dialect.IS_STATEFUL: UNIT}
        return op

    def _signature(self, op_type: str) -> OpSignature | None:
        function = self._function(op_type)
        return function_signature(function) if function else self._ops.find(op_type)

    def _function(self, name: str) -> Function | None:
        for function in self._module.functions[len(self._functions) :]:  # Those added since this was made.
            self._functions.setdefault(function.name, function)
        return self._functions.get(name)

    def _own(self, op: Operation) -> Operation:
        if op not in self._members:
            self._members.update(self._body)  # It may have been added by other means.
        if op not in self._members:
            raise UsageError(f"{op!r} is not an operation of this graph or function")
        return op

    def _value(self, given: Any, dtype: DType | None = None) -> Value:
        if not isinstance(given, Operation | Value):
            return Value(self.constant(given, dtype))
        value = given if isinstance(given, Value) else Value(given)
        if value.port >= len(self._own(value.op).result_types):
            raise UsageError(f"{value.op.label} has no result {value.port}; for a control input, use `after`")
        return value

    def _bind(self, signature: OpSignature, inputs: Sequence[Any], attributes: dict[str, Attribute]) -> list[Value]:
        """The node's inputs. Fills in the attributes that follow from them, and the defaults."""
        if len(inputs) != len(signature.inputs):
            names = ", ".join(arg.name for arg in signature.inputs) or "none"
            raise UsageError(f"it takes {counted(len(signature.inputs), 'input')} ({names}), not {len(inputs)}")
        groups = [(arg, _items(arg, given)) for arg, given in zip(signature.inputs, inputs, strict=True)]
        for arg, items in groups:  # Typed inputs go first, so that the 2 in `Mul(2, x)` takes the type of x.
            for item in items:
                if arg.type_attr and isinstance(item, Operation | Value):
                    attributes.setdefault(arg.type_attr, self._value(item).dtype.base)
        values: list[Value] = []
        for arg, items in groups:
            bound = []
            for item in items:
                dtype = arg.dtype or attributes.get(arg.type_attr)
                bound.append(self._value(item, dtype if isinstance(dtype, DType) else None))
                if arg.type_attr:
                    attributes.setdefault(arg.type_attr, bound[-1].dtype.base)
            if arg.number_attr:
                attributes.setdefault(arg.number_attr, len(bound))
            if arg.type_list_attr:
                attributes.setdefault(arg.type_list_attr, tuple(value.dtype.base for value in bound))
            values += bound
        self._take_result_types_from_callee(signature, attributes)
        for key, default in signature.defaults().items():
            attributes.setdefault(key, default)
        return values

    def _take_result_types_from_callee(self, signature: OpSignature, attributes: dict[str, Attribute]) -> None:
        convention = CONVENTIONS.get(signature.name)
        if not convention or convention.kind not in ("call", "branch"):
            return
        callee = next(iter(convention.references(attributes)), None)
        if isinstance(callee, FuncRef) and (function := self._function(callee.name)):
            dtypes = tuple(result.type.dtype for result in function.results)
            attributes.setdefault(signature.outputs[0].type_list_attr, dtypes)


def _items(arg: ArgDef, given: Any) -> list[Any]:
    if not (arg.number_attr or arg.type_list_attr):
        return [given]
    if isinstance(given, Value) or not isinstance(given, list | tuple):
        raise UsageError(f"its input {quote(arg.name)} is a list of tensors")
    return list(given)


def _parameter(spelling: str) -> tuple[str, DType]:
    name, colon, dtype = (part.strip() for part in spelling.partition(":"))
    if not (name and colon):
        raise UsageError(f"{quote(spelling)} is not of the form 'name:type', such as 'a:float'")
    return name, as_dtype(dtype)


class FunctionBuilder(BodyBuilder):
    """Fills one function. Get one from `Builder.function`, and end with `returns`."""

    def __init__(self, module: Module, function: Function) -> None:
        super().__init__(module, function)
        self.function = function
        self.arguments = tuple(function.arguments)

    def returns(self, *values: Any, after: Iterable[Operation] = ()) -> None:
        """Give one value for each result. `after` are the operations that every call must run."""
        function = self.function
        if len(values) != len(function.results):
            wanted = counted(len(function.results), "result")
            raise UsageError(f"function {quote(function.name)} has {wanted}, not {len(values)}")
        inputs = [self._value(value, result.type.dtype) for value, result in zip(values, function.results, strict=True)]
        function.terminator = Operation(RETURN, "", inputs, [self._own(op) for op in after])
        function.control_outputs = [op.name for op in function.terminator.controls]


class Builder(BodyBuilder):
    """Fills `module`. It checks what it needs to infer types and no more, so that it can make broken graphs too."""

    def __init__(self) -> None:
        self.graph = Graph(versions=Versions(GRAPH_DEF_VERSION))
        self.module = Module(self.graph)
        super().__init__(self.module, self.graph)

    def placeholder(self, name: str, dtype: str | DType, shape: Sequence[int | None] | None = None) -> Operation:
        """Add an input of the graph. None stands for an unknown size or rank."""
        return self.op("Placeholder", name=name, dtype=dtype, shape=shape)

    def function(self, name: str, arguments: Iterable[str] = (), results: Iterable[str] = ()) -> FunctionBuilder:
        """Add a function, whose arguments and results are spelled as `"a:float"`."""
        if self._signature(name):
            raise UsageError(f"the name {quote(name)} is taken by an op or another function")
        function = Function(
            name=name,
            arguments=[
                Operation(ARGUMENT, argument, result_types=(dtype.tensor,))
                for argument, dtype in map(_parameter, arguments)
            ],
            results=[Result(result, dtype.tensor) for result, dtype in map(_parameter, results)],
        )
        self.module.functions.append(function)
        builder = FunctionBuilder(self.module, function)
        builder._functions, builder._ops = self._functions, self._ops  # Or many functions would take quadratic time.
        return builder
