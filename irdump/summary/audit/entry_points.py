"""Every way in which one of TensorFlow's loaders, or a client, runs part of a model."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from irdump.ir import Function, Module, Operation, Value
from irdump.ir.model import INIT_COLLECTIONS, INIT_SIGNATURE, Element, Model, ObjectGraph, SavedObject, Variable
from irdump.protos.messages import model_class
from irdump.summary.audit.findings import COMPUTED, MOST_TRIGGERS, Source, Trigger
from irdump.summary.audit.strings import constant_strings
from irdump.tfg.names import parse_input

Phase: TypeAlias = Literal["restore", "init", "request", "save", "python", "fetch", "spare saver"]
"""The runs of one phase are fed alike. The last two are for the nodes that no entry point of the model runs."""

_RESOURCE_METHODS = "_create_resource", "_initialize", "_destroy_resource"
_ON_LOAD = "restore", "init", "load"
_LONGEST_PATH = 200


class EntryPoint(NamedTuple):
    trigger: Trigger
    phase: Phase
    roots: Sequence[Operation | Function]


class EntryPoints:
    """They are `found` in the order in which a report names them."""

    def __init__(self, module: Module) -> None:
        self._nodes = {op.name: op for op in module.graph or ()}
        self._functions = module.functions_by_name()
        self._constant = functools.cache(lambda node: constant_strings(self._nodes[node].attributes.get("value")))
        self.found: list[EntryPoint] = []
        self.missing: dict[str, None] = {}
        """The nodes and functions that are to be run, and are not there."""
        self.feeds: dict[tuple[Phase, Value], list[Source]] = defaultdict(list)
        """What is fed to a tensor, or is passed as an argument."""
        self.always_fed: set[tuple[Phase, Value]] = set()
        """Those of the `feeds` whose own value no loader uses."""
        if model := module.model:
            self._add_saver(model)
            self._add_init(model)
            self._add_assets(model, is_saved_model=module.origin.kind == "SavedModel")
            self._add_signatures(model)
            if model.object_graph:
                self._add_objects(model, model.object_graph)
        unprinted = module.origin.unprinted
        gradients = [name for name, _ in unprinted.registered_gradients] + [name for _, name in unprinted.gradients]
        for function in filter(None, map(self._functions.get, dict.fromkeys(gradients))):
            self.found.append(EntryPoint(Trigger("gradient"), "python", [function]))
            self._pass(function, [])
        self.found.sort(key=lambda entry: _urgency(entry.trigger))

    def _add(self, trigger: Trigger, phase: Phase, names: Iterable[str]) -> None:
        nodes = [parse_input(name).node for name in names if name]
        self.missing |= dict.fromkeys(node for node in nodes if node not in self._nodes)
        self.found.append(EntryPoint(trigger, phase, [self._nodes[node] for node in nodes if node in self._nodes]))

    def _feed(self, phase: Phase, tensor: str, source: Source, *, always: bool) -> None:
        node, output, port = parse_input(tensor)
        if node in self._nodes and not output and port >= 0:
            self.feeds[phase, Value(self._nodes[node], port)].append(source)
            if always:
                self.always_fed.add((phase, Value(self._nodes[node], port)))

    def _add_saver(self, model: Model) -> None:
        if saver := model.saver:
            self._add(Trigger("restore"), "restore", [saver.restore_op])
            if parse_input(saver.save_tensor).node in self._nodes:  # Tools that strip a model leave its name behind.
                self._add(Trigger("save"), "save", [saver.save_tensor])
            self._feed("restore", saver.filename_tensor, Source("checkpoint"), always=True)
            self._feed("save", saver.filename_tensor, Source("checkpoint"), always=True)

    def _add_init(self, model: Model) -> None:
        """Loaders differ on which of several init ops they take, so all count."""
        signature = model.signatures.get(INIT_SIGNATURE)
        names = [end.tensor for end in signature.outputs.values()] if signature else []
        names += _elements(model, *INIT_COLLECTIONS)
        if not names:  # Python then makes one of its own.
            names = _elements(model, "table_initializer", "saved_model_initializers")
            names += [item.initializer for item in model.items("local_variables") if isinstance(item, Variable)]
        self._add(Trigger("init"), "init", names)

    def _add_assets(self, model: Model, *, is_saved_model: bool) -> None:
        """Only the C++ loader feeds them to the restore, and nothing feeds those of a meta graph by itself."""
        for asset in model.assets:
            source = Source("asset", asset.filename)
            self._feed("restore", asset.tensor, source, always=False)
            self._feed("init", asset.tensor, source, always=is_saved_model)
            self._feed("fetch", asset.tensor, source, always=is_saved_model)

    def _add_signatures(self, model: Model) -> None:
        for key, signature in model.signatures.items():
            if key != INIT_SIGNATURE:
                self._add(Trigger("signature", key), "request", [end.tensor for end in signature.outputs.values()])
                for name, end in signature.inputs.items():
                    self._feed("request", end.tensor, Source("input", name), always=False)

    def _add_objects(self, model: Model, graph: ObjectGraph) -> None:
        triggers = _object_triggers(graph.objects)
        called: dict[str, Function] = {}
        for position, saved in enumerate(graph.objects):
            self.missing |= dict.fromkeys(name for name in saved.functions if name not in self._functions)
            if functions := {name: self._functions[name] for name in saved.functions if name in self._functions}:
                called |= functions
                roots = list(functions.values())
                first = sorted(dict.fromkeys(triggers[position]), key=_urgency)[: MOST_TRIGGERS + 1]
                self.found += [EntryPoint(trigger, "python", roots) for trigger in first]
        captures = dict(zip(graph.described_functions, graph.captures, strict=True))
        objects = {position: self._captured(model, saved) for position, saved in enumerate(graph.objects)}
        for name, function in called.items():
            self._pass(function, [objects.get(position, [COMPUTED]) for position in captures.get(name, ())])

    def _captured(self, model: Model, saved: SavedObject) -> list[Source]:
        if saved.asset is not None and 0 <= saved.asset < len(model.asset_files):
            return [Source("asset", model.asset_files[saved.asset].filename)]
        if saved.kind == "constant" and saved.tensor in self._nodes:
            return self._constant(saved.tensor)
        return [Source("variable") if saved.kind == "variable" else COMPUTED]

    def _pass(self, function: Function, captures: Sequence[list[Source]]) -> None:
        """The captures are the last arguments, and a caller gives the rest."""
        for position, argument in enumerate(function.arguments, len(captures) - len(function.arguments)):
            given = captures[position] if position >= 0 else [Source("input", argument.name)]
            self.feeds["python", Value(argument)] += given


def _urgency(trigger: Trigger) -> tuple[bool, bool]:
    return trigger.kind not in _ON_LOAD, trigger.kind != "signature"


def _elements(model: Model, *collections: str) -> list[str]:
    return [item.name for key in collections for item in model.items(key) if isinstance(item, Element)]


def _object_triggers(objects: Sequence[SavedObject]) -> dict[int, list[Trigger]]:
    """For each object, what would call it if it is a function."""
    paths = _paths(objects)
    triggers: dict[int, list[Trigger]] = defaultdict(list)
    for position, saved in enumerate(objects):
        proto = model_class("SavedObject").FromString(saved.stored)
        for child in (*proto.children, *proto.dependencies):
            if child.local_name in _RESOURCE_METHODS:
                triggers[child.node_id].append(Trigger("load", _joined(paths.get(position, ""), child.local_name)))
            elif paths.get(position) == "signatures":
                triggers[child.node_id].append(Trigger("signature", child.local_name))
        for entry in proto.saveable_objects:
            triggers[entry.value.restore_function].append(Trigger("restore"))
            triggers[entry.value.save_function].append(Trigger("save"))
    traced = {name for saved in objects if saved.kind == "function" for name in saved.functions}
    for position, saved in enumerate(objects):
        # Each trace of a method is an object too, which is not worth naming.
        if saved.kind != "bare_concrete_function" or not traced.issuperset(saved.functions):
            triggers.setdefault(position, [Trigger("method", paths.get(position) or f"object {position}")])
    return triggers


def _paths(objects: Sequence[SavedObject]) -> dict[int, str]:
    """The shortest chain of attributes from the root to each object."""
    paths = {0: ""}
    pending = [0] if objects else []
    for position in pending:
        for name, child in _children(objects, position):
            if child not in paths:
                paths[child] = _joined(paths[position], name)
                pending.append(child)
    return paths


def _children(objects: Sequence[SavedObject], position: int) -> Iterator[tuple[str, int]]:
    return ((name, child) for name, child in objects[position].children.items() if 0 <= child < len(objects))


def _joined(path: str, name: str) -> str:
    return (f"{path}.{name}" if path else name)[-_LONGEST_PATH:]
