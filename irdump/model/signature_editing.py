"""Edits a model's signatures where its messages hold more of them than `Model` shows.

A signature is stored twice. Its `SignatureDef` names tensors of the graph, and is what a session and Serving use. If
the model has objects, `tf.saved_model.load` ignores that, and calls a function that the objects describe.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import attrs

from irdump.ir.dims import known_dims, merge_dims
from irdump.ir.model import Model, SignatureTensor
from irdump.model.layout import tensor_slots
from irdump.model.reading import read_model
from irdump.model.writing import write_model
from irdump.protos.messages import Message, model_class
from irdump.protos.tensors import decode_shape, encode_shape


class PythonSignature(NamedTuple):
    """A signature as `tf.saved_model.load` calls it."""

    function: str
    inputs: dict[str, int]
    """The position of each among the function's arguments. The captures follow them."""
    outputs: dict[str, list[int]]
    """The positions of each among its results. A sparse or ragged one has several."""


class UnknownLayoutError(Exception):
    """The objects do not describe a signature in the way that TensorFlow writes one."""


class SignatureEditor:
    """Gathers edits of one model, for `model` to give."""

    def __init__(self, model: Model) -> None:
        self._is_kept_whole = model.is_kept_whole
        self._proto = model_class("MetaGraphDef").FromString(write_model(model))
        self._definitions = _by_key(self._proto.signature_def)
        self._objects = self._proto.object_graph_def.nodes
        self._descriptions = _by_key(self._proto.object_graph_def.concrete_functions)
        self._parents = Counter(child.node_id for one in self._objects for child in one.children)
        self._holder = next(
            (
                self._objects[child.node_id]
                for root in self._objects[:1]
                for child in root.children
                if child.local_name == "signatures" and 0 <= child.node_id < len(self._objects)
            ),
            model_class("SavedObject")(),
        )
        objects = model.object_graph.objects if model.object_graph else ()
        self._callers = Counter(function for one in objects for function in one.functions)
        self._children = {child.local_name: child for child in self._holder.children}

    def model(self) -> Model:
        return attrs.evolve(read_model(self._proto.SerializeToString()), is_kept_whole=self._is_kept_whole)

    def keys(self, signature: str) -> tuple[list[str], list[str]]:
        """Of its inputs and of its outputs. A sparse tensor has one, where `Model` has one for each part."""
        definition = self._definitions[signature]
        return [entry.key for entry in definition.inputs], [entry.key for entry in definition.outputs]

    def rename_signatures(self, names: Mapping[str, str | None]) -> None:
        """One that is mapped to None is taken out of the objects. It must be the last edit."""
        _rename(self._proto.signature_def, names)
        _rename(self._holder.children, names, "local_name")

    def rename_keys(self, signature: str, names: Mapping[str, str | None]) -> None:
        """In its SignatureDef alone."""
        definition = self._definitions[signature]
        for entries in definition.inputs, definition.outputs, definition.defaults:
            _rename(entries, names)

    def drop_defaults(self, signature: str, keys: list[str]) -> None:
        _rename(self._definitions[signature].defaults, dict.fromkeys(keys))

    def python_signature(self, signature: str) -> PythonSignature | None:
        """None if the objects do not have it. Raises UnknownLayoutError."""
        if signature not in self._children:
            return None
        position = self._children[signature].node_id
        if not 0 <= position < len(self._objects):
            raise UnknownLayoutError
        bare = self._objects[position].bare_concrete_function
        if bare.concrete_function_name not in self._descriptions:
            raise UnknownLayoutError
        inputs, outputs = _specs(self._descriptions[bare.concrete_function_name])
        given = _by_key(self._definitions[signature].outputs)
        is_flat = all(entry.value.HasField("tensor_spec_value") for entry in inputs)
        if not is_flat or len(inputs) != len(bare.argument_keywords) or given.keys() != _by_key(outputs).keys():
            raise UnknownLayoutError
        results, start = {}, 0
        for key in sorted(given):  # Python flattens a dictionary in this order.
            stop = start + len(list(tensor_slots(key, given[key])))
            results[key], start = list(range(start, stop)), stop
        arguments = {key: position for position, key in enumerate(bare.argument_keywords)}
        return PythonSignature(bare.concrete_function_name, arguments, results)

    def redescribe(
        self, signature: str, function: str, input_names: Mapping[str, str | None], output_names: Mapping[str, str]
    ) -> PythonSignature:
        """Have Python call `function` for the signature, with keys renamed, and without the inputs mapped to None.

        Returns the new keys, in the order that `function` must have them in, each with its old position.
        """
        old = self.python_signature(signature)
        assert old, "the caller has asked"
        bare = self._own_object(signature).bare_concrete_function
        if function != old.function:
            added = self._proto.object_graph_def.concrete_functions.add(
                key=function, value=self._descriptions[old.function]
            )
            self._descriptions[function], bare.concrete_function_name = added.value, function
            self._callers[old.function] -= 1
            if not self._callers[old.function]:  # A pass may drop it, and Python looks up each that is described.
                _rename(self._proto.object_graph_def.concrete_functions, {old.function: None})
        inputs, outputs = _specs(self._descriptions[function])

        # Python's name for an input differs from its key if that is no identifier.
        python_names = dict(zip(old.inputs, sorted(entry.key for entry in inputs), strict=True))
        changes = {python_names[key]: new for key, new in input_names.items() if key in python_names}
        kept = [key for key in old.inputs if input_names.get(key, key) is not None]
        kept.sort(key=lambda key: input_names.get(key) or python_names[key])
        arguments = {input_names.get(key) or key: old.inputs[key] for key in kept}
        for entries, names in (inputs, changes), (outputs, output_names):
            for entry in entries:
                if (new := names.get(entry.key)) and entry.value.HasField("tensor_spec_value"):
                    entry.value.tensor_spec_value.name = new
            _rename(entries, names)
        _rename_parameters(bare.function_spec.fullargspec, changes)
        bare.argument_keywords[:] = arguments
        if len(arguments) < len(old.inputs):
            bare.allowed_positional_arguments = int(len(arguments) == 1)
        results = {output_names.get(key, key): positions for key, positions in old.outputs.items()}
        return PythonSignature(function, arguments, dict(sorted(results.items())))

    def refine_shapes(
        self, signature: str, inputs: Mapping[str, SignatureTensor], outputs: Mapping[str, SignatureTensor]
    ) -> None:
        """Add what these know to the shapes that Python has for the signature, whose function no other one calls."""
        bare = self._objects[self._children[signature].node_id].bare_concrete_function
        input_specs, output_specs = _specs(self._descriptions[bare.concrete_function_name])
        pairs = zip(bare.argument_keywords, sorted(input_specs, key=lambda entry: entry.key), strict=True)
        ends = [(inputs.get(key), entry.value) for key, entry in pairs]
        for end, value in [*ends, *((outputs.get(entry.key), entry.value) for entry in output_specs)]:
            if end and value.HasField("tensor_spec_value"):
                spec = value.tensor_spec_value
                dims = merge_dims(known_dims(decode_shape(spec.shape).dims), end.type.shape)
                spec.ClearField("shape")
                encode_shape(dims, spec.shape)

    def is_shared(self, signature: str) -> bool:
        """Whether the signature's object has another name too."""
        return self._parents[self._children[signature].node_id] > 1

    def _own_object(self, signature: str) -> Message:
        child = self._children[signature]
        if self.is_shared(signature):
            self._parents[child.node_id] -= 1
            self._objects.add().CopyFrom(self._objects[child.node_id])
            child.node_id = len(self._objects) - 1
            self._callers[self._objects[-1].bare_concrete_function.concrete_function_name] += 1
        return self._objects[child.node_id]


def _by_key(entries: Message) -> dict[str, Message]:
    return {entry.key: entry.value for entry in entries}


def _specs(description: Message) -> tuple[Message, Message]:
    """The entries of its keyword arguments and of its outputs."""
    arguments, outputs = description.canonicalized_input_signature.tuple_value.values, description.output_signature
    if len(arguments) != 2 or arguments[0].tuple_value.values or not outputs.HasField("dict_value"):
        raise UnknownLayoutError
    return arguments[1].dict_value.fields, outputs.dict_value.fields


def _rename(entries: Message, names: Mapping[str, str | None], field: str = "key") -> None:
    """An entry whose name is mapped to None is dropped."""
    for position in reversed(range(len(entries))):
        old = getattr(entries[position], field)
        if (new := names.get(old, old)) is None:
            del entries[position]
        else:
            setattr(entries[position], field, new)


def _rename_parameters(arg_spec: Message, names: Mapping[str, str | None]) -> None:
    """In a FullArgSpec. An earlier TensorFlow lists none, and takes them all as `**kwargs`."""
    for field in arg_spec.named_tuple_value.values:
        if field.key == "kwonlyargs":
            _rename(field.value.list_value.values, names, "string_value")
            field.value.list_value.values.sort(key=lambda value: value.string_value)
        elif field.key == "kwonlydefaults":
            _rename(field.value.dict_value.fields, names)
