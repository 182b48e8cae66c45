"""Compares two models, part by part. What compares a part is imported only where a side has it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

import attrs

from irdump.compare.differences.changes import Diff, ModelChange
from irdump.compare.differences.comparison import GraphComparison
from irdump.compare.differences.consequences import consequences
from irdump.errors import UsageError
from irdump.files import loading
from irdump.files.archives import as_shown
from irdump.files.checkpoints import is_checkpoint
from irdump.files.locating import locate
from irdump.ir import Module
from irdump.ir.module import Origin
from irdump.tfg.dialect import VARIABLE_OPS

if TYPE_CHECKING:
    from irdump.compare.models.reach import Reach

_OTHER_META_GRAPHS = "other meta graphs"


def diff(
    old: Module | loading.Path,
    new: Module | loading.Path,
    *,
    ignore: Collection[str] = (),
    signature: str | None = None,
) -> Diff:
    """What changed from `old` to `new`: two modules, which may be broken, or the paths of models or checkpoints.

    `ignore` holds names of attributes, with shell wildcards, and any of `device`, `version`, `signature`, `weights`,
    `assets`, `tags`, `saver`, `collections` and `objects`. With `signature`, just what that one reaches is compared.
    Raises UsageError if neither side has that signature, or if one is only a checkpoint and the other only a graph.
    """
    compare = diff_modules if isinstance(old, Module) or isinstance(new, Module) else diff_files
    old, new = (side if isinstance(side, Module) else open_model(os.fspath(side)) for side in (old, new))
    return compare(old, new, [ignore] if isinstance(ignore, str) else ignore, signature)


def diff_modules(old: Module, new: Module, ignore: Collection[str], signature: str | None) -> Diff:
    return _ModelComparison(old, new, ignore, signature).result()


def diff_files(old: Module, new: Module, ignore: Collection[str], signature: str | None) -> Diff:
    """For modules that stand for the whole files they were just read from, so a meta graph more or less counts."""
    found = diff_modules(old, new, ignore, signature)
    before, after = (
        Counter(",".join(sorted(set(tags))) or "(none)" for tags in side.origin.tag_sets) for side in (old, new)
    )
    if _OTHER_META_GRAPHS not in found.not_compared or not (before and after) or "tags" in ignore:
        return found
    removed = [ModelChange("removed", "meta graph", tags) for tags in (before - after).elements()]
    added = [ModelChange("added", "meta graph", tags) for tags in (after - before).elements()]
    return attrs.evolve(found, model_changes=(*removed, *added, *found.model_changes))


def open_model(path: str, load: Callable[[str], Module] = loading.load) -> Module:
    """A checkpoint by itself gives a module with nothing in it."""
    located = locate(path)
    return load(path) if located.graph else Module(origin=Origin(checkpoint=located.checkpoint))


def _has_graph(module: Module) -> bool:
    return bool(module.bodies()) or not module.origin.checkpoint


def _needs_weights(module: Module) -> bool:
    """Whether its saver has variables or mutable tables to restore."""
    if not (module.model and module.model.saver):
        return False
    return any(op.op_type in VARIABLE_OPS or op.op_type.startswith("Mutable") for op in module.graph or ())


def _has_weights(module: Module) -> bool:
    """Or has lost them, which reading them will report."""
    prefix = module.origin.checkpoint
    return bool(prefix) and (_needs_weights(module) or is_checkpoint(prefix))


class _ModelComparison:
    def __init__(self, old: Module, new: Module, ignore: Collection[str], signature: str | None) -> None:
        self._ignore = ignore
        self._reaches: tuple[Reach, Reach] | None = None
        if signature is not None:
            from irdump.compare.models.reach import reaches

            self._reaches = reaches(old, new, signature)
            old, new = (reach.module for reach in self._reaches)
        self._old, self._new = old, new
        self._found = Diff()

    def result(self) -> Diff:
        graphs = None
        if self._both_have("graphs", _has_graph, is_missed=False):
            graphs = GraphComparison(self._old, self._new, self._ignore)
            self._found = graphs.result()
        self._compare_weights(graphs)
        if not graphs and "weights" in self._found.not_compared:
            raise UsageError(f"there is nothing to compare; {'; '.join(self._found.notes)}")
        if graphs:
            self._compare_assets()
            self._compare_surroundings(graphs)
            if not self._reaches and (self._old.origin.has_other_meta_graphs or self._new.origin.has_other_meta_graphs):
                note = f"{_OTHER_META_GRAPHS} were not compared: --tags picks one"
                self._add(Diff(notes=(note,), not_compared=(_OTHER_META_GRAPHS,)))
        found = self._found
        following = consequences(self._new, found.changes, found.model_changes)
        return attrs.evolve(found, consequences=following, unreadable=tuple(map(as_shown, found.unreadable)))

    def _both_have(self, what: str, has: Callable[[Module], object], *, is_missed: bool) -> bool:
        """If just one side has it, or neither does and it `is_missed`, the result says that it was not compared."""
        lacking = [name for name, side in (("old", self._old), ("new", self._new)) if not has(side)]
        if len(lacking) == 1 or (lacking and is_missed):
            which = f"the {lacking[0]} side has none" if len(lacking) == 1 else "neither side has any"
            self._add(Diff(notes=(f"{what} were not compared: {which}",), not_compared=(what,)))
        return not lacking

    def _add(self, more: Diff) -> None:
        names = attrs.fields_dict(Diff)
        self._found = Diff(**{name: getattr(self._found, name) + getattr(more, name) for name in names})

    def _compare_weights(self, graphs: GraphComparison | None) -> None:
        is_missed = _needs_weights(self._old) or _needs_weights(self._new)
        if "weights" not in self._ignore and self._both_have("weights", _has_weights, is_missed=is_missed):
            from irdump.compare.models.weights import compare_weights

            restored = None
            if self._reaches and graphs:
                restored = self._reaches[0].restored.renamed(graphs.new_name), self._reaches[1].restored
            self._add(compare_weights(self._old.origin.checkpoint, self._new.origin.checkpoint, restored))

    def _compare_assets(self) -> None:
        if "assets" in self._ignore or not (self._old.model or self._new.model):
            return
        from irdump.compare.models.assets import asset_names, compare_assets

        is_whole = self._reaches is None
        has_any = any(asset_names(side, unlisted=is_whole) for side in (self._old, self._new))
        if has_any and self._both_have("assets", lambda side: side.origin.assets, is_missed=True):
            self._add(compare_assets(self._old, self._new, unlisted=is_whole))

    def _compare_surroundings(self, graphs: GraphComparison) -> None:
        old, new = self._old, self._new
        if (old.signatures or new.signatures) and "signature" not in self._ignore:
            self._both_have("signatures", lambda side: side.model, is_missed=False)
        if old.model and new.model:
            from irdump.compare.models.surroundings import surrounding_changes

            renamed = attrs.evolve(old, model=old.model.rewritten(graphs.new_name))
            key = self._reaches and self._reaches[0].key
            self._add(Diff(model_changes=tuple(surrounding_changes(renamed, new, self._ignore, key))))
