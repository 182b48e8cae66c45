"""Compares which meta graphs two SavedModels have, by their tags."""

from __future__ import annotations

import os
from collections import Counter

from irdump.compare.differences.changes import Detail, ModelChange
from irdump.files.locating import locate
from irdump.files.recognition import recognise
from irdump.ir import Module
from irdump.protos.messages import raw_class


def _tag_sets(module: Module) -> Counter[str] | None:
    """A module holds one meta graph, so the others are read from its file. None if that was a pipe."""
    tags = [module.model.tags if module.model else ()]
    if module.origin.other_meta_graphs:
        file = locate(module.origin.file).graph
        if not os.path.isfile(file):
            return None
        model = raw_class("SavedModel").FromString(recognise(file).data)
        tags = [meta_graph.meta_info_def.tags for meta_graph in model.meta_graphs]
    return Counter(",".join(sorted(set(each))) or "(none)" for each in tags)


def meta_graph_changes(old: Module, new: Module) -> list[ModelChange]:
    before, after = _tag_sets(old), _tag_sets(new)
    if before is None or after is None:
        old_count, new_count = (str(side.origin.other_meta_graphs + 1) for side in (old, new))
        detail = Detail("field", old_count, new_count, "meta graphs")
        return [ModelChange("changed", "tags", details=(detail,))] if old_count != new_count else []
    removed = [ModelChange("removed", "meta graph", tags) for tags in (before - after).elements()]
    return removed + [ModelChange("added", "meta graph", tags) for tags in (after - before).elements()]
