"""Compares what tells a loader how to set a model up: its tags, init op, saver, collections and objects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from irdump.compare.differences.changes import Detail, ModelChange, Part, mapping_details
from irdump.compare.differences.fields import fields_of
from irdump.compare.models.objects import SavedObjects, meta_graph_of
from irdump.ir import Module
from irdump.ir.model import ASSETS_COLLECTION, Model
from irdump.model.layout import ITEM_MESSAGES
from irdump.protos.messages import DecodeError, Message, model_class, type_name


def surrounding_changes(
    old: Module, new: Module, ignore: Collection[str], signature: str | None
) -> Iterator[ModelChange]:
    """The old model has its nodes and functions under their new names."""
    models = old.model or Model(), new.model or Model()
    if "tags" not in ignore:
        yield from _changed("tags", *({"": ",".join(sorted(set(model.tags)))} for model in models))
    if "assets" not in ignore:
        yield from _asset_feeds(*models)
    if signature is None:
        before, after = map(meta_graph_of, models)
        yield from _changed("init op", *({"": model.init_op} for model in models))
        if "saver" not in ignore:
            yield from _changed("saver", fields_of(before.saver_def), fields_of(after.saver_def))
        if "collections" not in ignore:
            yield from _collection_changes(before.collection_def, after.collection_def)
    if "objects" not in ignore:
        objects = (SavedObjects(side.model or Model()).described(signature, side.graph) for side in (old, new))
        if "device" in ignore:
            objects = ({path: text for path, text in side.items() if not path.endswith(".device")} for side in objects)
        yield from _changed("object graph", *objects)


def _changed(part: Part, *sides: dict[str, str]) -> Iterator[ModelChange]:
    old, new = ({path: text for path, text in side.items() if text} for side in sides)
    if details := tuple(mapping_details("field", old, new)):
        yield ModelChange("changed", part, details=details)


def _asset_feeds(old: Model, new: Model) -> Iterator[ModelChange]:
    """Which file's path goes to which tensor."""
    before, after = ({f"fed to {asset.tensor}": asset.filename for asset in model.assets} for model in (old, new))
    return _changed("asset list", before, after)


def _item_text(message: str | None, item: object) -> str:
    if not isinstance(item, bytes) or message is None:
        return repr(fields_of(item) if type_name(item) else item)
    try:
        fields = fields_of(model_class(message).FromString(item))
    except DecodeError:
        return repr(item)
    return ", ".join(f"{path} {text}" for path, text in fields.items())


def _items(key: str, collection: Message) -> list[str]:
    kind = collection.WhichOneof("kind")
    return (
        [_item_text(ITEM_MESSAGES.get((kind, key)), item) for item in getattr(collection, kind).value] if kind else []
    )


def _item_details(old: list[str], new: list[str]) -> Iterable[Detail]:
    """The items that came or went, or else those that changed places."""
    details = [Detail("field", item, None, "item") for item in (Counter(old) - Counter(new)).elements()]
    details += [Detail("field", None, item, "item") for item in (Counter(new) - Counter(old)).elements()]
    return details or mapping_details("field", *({f"item {n}": v for n, v in enumerate(side)} for side in (old, new)))


def _collection_changes(old: Message, new: Message) -> Iterator[ModelChange]:
    for key in sorted({*old, *new} - {ASSETS_COLLECTION}):
        if key not in old or key not in new:
            yield ModelChange("added" if key in new else "removed", "collection", key)
        elif details := tuple(_item_details(_items(key, old[key]), _items(key, new[key]))):
            yield ModelChange("changed", "collection", key, details)
