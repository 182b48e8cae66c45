"""Keeps the functions that `tf.saved_model.load` calls for a model's signatures in step with those signatures.

The graph often calls the same function, and goes on calling it as it did. So Python gets a copy of its own.
"""

from __future__ import annotations

import keyword
import re
from collections import Counter
from collections.abc import Mapping

import attrs

from irdump.analysis.calls import CallGraph
from irdump.analysis.rewritable import is_rewritable
from irdump.errors import quote
from irdump.ir import Function, Module, Operation, Tensor
from irdump.ir.model import Model
from irdump.ir.types import Dims
from irdump.model.signature_editing import PythonSignature, SignatureEditor, UnknownLayoutError
from irdump.passes.interface import RefusalError
from irdump.tfg import dialect
from irdump.tfg.names import UniqueNames, parse_input
from irdump.tfg.recorded_shapes import with_recorded_shapes

_PARAMETER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
"""Python changes any other keyword of a signature."""
_GIVEN_NAME = f"{dialect.USER_PREFIX}_user_specified_name"
_ARGUMENT_SHAPE = dialect.USER_PREFIX + dialect.OUTPUT_SHAPES


class PythonSignatures:
    """Edits of a module's signatures, which `finish` gives to the module.

    If Python cannot follow one, a model that is kept whole is refused, and any other loses its objects.
    """

    def __init__(self, module: Module) -> None:
        assert module.model, "the caller has checked"
        self._module, self._model = module, module.model
        self.editor = SignatureEditor(module.model)
        calls = CallGraph(module)
        self._functions = calls.functions
        self._names = UniqueNames(self._functions)
        self._users = Counter(one.name for one in module.model.references() if one.use == "function")
        self._users.update(callee.name for body in module.bodies() for callee in calls.callees(body))
        self._can_follow = True

    def follow(self, key: str, *, names: Mapping[str, str] = {}, constants: Mapping[str, Tensor | None] = {}) -> None:
        """Give Python the signature's shapes, new `names` for keys, and `constants` in place of inputs."""
        try:
            self._follow(key, names, constants)
        except RefusalError:
            if self._model.is_kept_whole:
                raise
            self._can_follow = False

    def finish(self) -> None:
        model = self.editor.model()
        self._module.model = model if self._can_follow else attrs.evolve(model, object_graph=None)

    def _follow(self, key: str, names: Mapping[str, str], constants: Mapping[str, Tensor | None]) -> None:
        signature = self._model.signatures[key]
        if not (old := self._python_signature(key, {*signature.inputs, *constants})):
            return
        taken = {"self", *(re.sub(r"\W", "_", role) for role in old.inputs if role not in names)}
        for name in (names[role] for role in old.inputs if role in names):
            if not _PARAMETER.fullmatch(name) or keyword.iskeyword(name) or name in taken:
                cause = f"Python passes the inputs of {quote(key)} by keyword, and {quote(name)} cannot be one"
                raise RefusalError(cause, help="use letters, digits and underscores, and start with a letter")
        if unknown := [role for role, value in constants.items() if value is None]:
            raise RefusalError(f"the input {quote(unknown[0])} has left its signature, and no constant gives its value")
        function = self._own_function(key, old.function)
        for role, position in old.inputs.items():
            if (value := constants.get(role)) is not None:
                _make_constant(function, function.arguments[position], value)
            else:
                _describe_argument(function, position, signature.inputs[role].type.shape, names.get(role))
        new = self.editor.redescribe(key, function.name, {**names, **dict.fromkeys(constants)}, names)
        _reorder(function, [*new.inputs.values(), *range(len(old.inputs), len(function.arguments))], new)
        inputs, outputs = (
            {names.get(role, role): end for role, end in ends.items()} for ends in (signature.inputs, signature.outputs)
        )
        self.editor.refine_shapes(key, inputs, outputs)

    def _python_signature(self, key: str, inputs: set[str]) -> PythonSignature | None:
        cause = f"tf.saved_model.load calls a function for the signature {quote(key)} that does not match it"
        mismatch = RefusalError(f"{cause}, so the edit would reach one loader and not the other")
        try:
            found = self.editor.python_signature(key)
        except UnknownLayoutError:
            raise mismatch from None
        if found is None:
            return None
        function = self._functions.get(found.function)
        if not (function and is_rewritable(function, self._module) and found.inputs.keys() == inputs):
            raise mismatch
        if len(function.arguments) < len(inputs) or len(function.results) != sum(map(len, found.outputs.values())):
            raise mismatch
        return found

    def _own_function(self, key: str, name: str) -> Function:
        """That function if nothing else uses it, and else a copy."""
        original = self._functions[name]
        is_shared = self.editor.is_shared(key)
        if self._users[name] == 1 and not is_shared:
            return original
        self._users[name] -= not is_shared
        copy = attrs.evolve(original, name=self._names.claim(name), control_outputs=[*original.control_outputs])
        original.clone_into(copy)
        self._module.functions.append(copy)
        return copy


def follow_removals(module: Module, earlier: Model) -> None:
    """After a pass: take from Python the signatures that have gone, and the inputs that have become constants."""
    then, now = earlier.signatures, module.signatures
    gone = [key for key in then if key not in now]
    shortened = [key for key in then if key in now and len(now[key].inputs) < len(then[key].inputs)]
    if not module.model or not (shortened or (gone and module.model.object_graph)):
        return
    values = {op.name: op.attributes.get("value") for op in module.graph or () if op.op_type == "Const"}
    python = PythonSignatures(module)
    for key in shortened:
        constants: dict[str, Tensor | None] = {}
        for role, end in then[key].inputs.items():
            if role not in now[key].inputs:
                value = values.get(parse_input(end.tensor).node)
                constants[role] = value if isinstance(value, Tensor) else None
        python.editor.drop_defaults(key, list(constants))
        python.follow(key, constants=constants)
    python.editor.rename_signatures(dict.fromkeys(gone))
    python.finish()


def _make_constant(function: Function, argument: Operation, value: Tensor) -> None:
    argument.op_type, argument.attributes = "Const", {"dtype": value.dtype, "value": value}
    function.operations = [argument, *function.operations]


def _describe_argument(function: Function, position: int, dims: Dims | None, name: str | None) -> None:
    """Python takes its shape from the argument or, for an earlier release's model, from the function."""
    argument = function.arguments[position]
    if name:
        argument.attributes = {**argument.attributes, _GIVEN_NAME: name}
    argument.attributes = with_recorded_shapes(argument.attributes, _ARGUMENT_SHAPE, {0: dims})
    function.attributes = with_recorded_shapes(function.attributes, dialect.INPUT_SHAPES, {position: dims})


def _reorder(function: Function, arguments: list[int], signature: PythonSignature) -> None:
    """Keep the arguments at these positions, in this order, and put the results in the signature's."""
    attributes = dict(function.attributes)
    if isinstance(shapes := attributes.get(dialect.INPUT_SHAPES), tuple) and len(shapes) == len(function.arguments):
        attributes[dialect.INPUT_SHAPES] = tuple([shapes[position] for position in arguments])
    if len(arguments) < len(function.arguments):  # These hints go by position.
        attributes.pop(dialect.RESOURCE_ID_KEYS, None)
        attributes.pop(dialect.RESOURCE_ID_VALUES, None)
    function.attributes = attributes
    function.arguments = [function.arguments[position] for position in arguments]
    results = [position for positions in signature.outputs.values() for position in positions]
    assert function.terminator, "it is well-formed"
    function.results = [function.results[position] for position in results]
    function.terminator.inputs = [function.terminator.inputs[position] for position in results]
