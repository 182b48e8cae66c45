"""Writes a copy of a model with another graph in it, or with a module's edits."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Collection, Iterator, Sequence

from irdump import progress
from irdump.errors import FileAccessError, UsageError, printable
from irdump.files import saved_model
from irdump.files.archives import naming_archives, unpacked
from irdump.files.checkpoints import checkpoint_files, is_checkpoint
from irdump.files.folders import folder_entries
from irdump.files.graph_replacement import with_graph_replaced
from irdump.files.locating import in_folder, locate
from irdump.files.model_messages import meta_graph_bytes, saved_model_bytes
from irdump.files.not_graphs import refuse_chunked
from irdump.files.reading import STANDARD_INPUT, display_name, read_bytes
from irdump.files.recognition import recognise
from irdump.files.saving import as_text_proto
from irdump.files.writing import Partial, mode_of, write_file, writing_folder
from irdump.ir import Module
from irdump.ir.module import Origin

_LARGE_FILE_BYTES = 1 << 24


@naming_archives()
def write_whole_model(module: Module, target: str) -> None:
    """Write a well-formed module and its own model as the kind of thing that it was loaded from, binary or text.

    A SavedModel's folder is copied to a new or empty folder. A lone `saved_model.pb` or a meta graph goes to a file,
    and a meta graph's checkpoint beside that. An archive must have been loaded with its weights.
    """
    origin = module.origin
    kind = origin.kind
    if not module.model or kind not in ("SavedModel", "MetaGraphDef"):
        raise UsageError(f"{printable(origin.file)} is neither a SavedModel nor a meta graph")
    data = saved_model_bytes(module) if kind == "SavedModel" else meta_graph_bytes(module)
    _write_as_loaded(origin, target, as_text_proto(kind, data) if origin.is_text else data)


@naming_archives()
def copy_unchanged(origin: Origin, target: str) -> bool:
    """Copy what a module was loaded from, as `write_whole_model` would write it. False if it cannot be read again."""
    file = unpacked(origin.file)
    if origin.file == display_name(STANDARD_INPUT) or not os.path.isfile(file):
        return False
    _write_as_loaded(origin, target, read_bytes(file), is_unchanged=True)
    return True


def _write_as_loaded(origin: Origin, target: str, data: bytes, *, is_unchanged: bool = False) -> None:
    if origin.is_whole_saved_model:
        file = unpacked(origin.file)
        _copy_saved_model(
            file, target, data, is_text=origin.is_text, checkpoint=origin.checkpoint, is_unchanged=is_unchanged
        )
    elif origin.kind == "MetaGraphDef" and origin.checkpoint:
        _write_with_checkpoint(target, data, origin.checkpoint)
    else:
        write_file(target, [data])


def write_into_saved_model(
    module: Module, source: str, target: str, *, tags: Collection[str] | None = None, strip_default_attrs: bool = False
) -> list[str]:
    """Copy the SavedModel at `source` to the new folder `target`, with a well-formed module as its graph.

    Returns the warnings that the user must see.
    """
    is_bare_folder = os.path.isdir(source) and not in_folder(source)
    file = "" if is_bare_folder else locate(source).graph
    refuse_chunked(file)
    if not file or (content := recognise(file)).kind != "SavedModel":
        raise UsageError(f"{printable(source)} is not a SavedModel")
    require_free_folder(target, file)
    data, warnings = with_graph_replaced(content, module, tags=tags, strip_default_attrs=strip_default_attrs)
    data = as_text_proto("SavedModel", data) if content.is_text else data
    _copy_saved_model(file, target, data, is_text=content.is_text)
    return warnings


def require_free_folder(target: str, model_file: str) -> None:
    """Raises UsageError unless a copy of the SavedModel whose graph is in `model_file` can go to `target`."""
    path = os.path.abspath(target)
    if os.path.lexists(path) and (not os.path.isdir(path) or folder_entries(path)):
        raise UsageError(f"{printable(target)} exists already; name a new or empty folder")
    if os.path.realpath(target).startswith(os.path.join(os.path.realpath(os.path.dirname(model_file)), "")):
        raise UsageError(f"{printable(target)} is inside the SavedModel that it would be a copy of")


def _copy_saved_model(
    file: str, target: str, data: bytes, *, is_text: bool, checkpoint: str = "", is_unchanged: bool = False
) -> None:
    """Copy the folder of `file`, with `data` in its place. A `checkpoint` from elsewhere replaces the model's own."""
    require_free_folder(target, file)
    folder = os.path.dirname(file) or os.curdir
    own_checkpoint = saved_model.checkpoint_prefix(folder)
    has_other_checkpoint = checkpoint and os.path.realpath(checkpoint) != os.path.realpath(own_checkpoint)
    # The fingerprint is a hash of the old graph, and TensorFlow loads a model without one.
    replaced = {
        os.path.basename(file),
        *saved_model.MODEL_FILES,
        *(() if is_unchanged else [saved_model.FINGERPRINT_FILE]),
    }
    name = "saved_model.pbtxt" if is_text else "saved_model.pb"
    left_out = replaced | {"variables"} if has_other_checkpoint else replaced
    try:
        with writing_folder(os.path.abspath(target), _folder_mode(folder), last=name) as partial:
            copies = list(_copy_folders(folder, partial, left_out))
            if has_other_checkpoint:
                os.mkdir(os.path.join(partial, "variables"))
                copies += _checkpoint_copies(checkpoint, saved_model.checkpoint_prefix(partial))
            _copy_files(copies)
            with open(os.path.join(partial, name), "xb") as stream:
                stream.write(data)
            shutil.copymode(file, stream.name)
    except OSError as error:
        raise FileAccessError.of("write", target, error) from None


def _checkpoint_copies(prefix: str, new_prefix: str) -> list[tuple[str, str]]:
    """Each file of a checkpoint, with its path under another prefix."""
    length = len(os.path.basename(prefix))
    return [(file, new_prefix + os.path.basename(file)[length:]) for file in checkpoint_files(prefix)]


def _write_with_checkpoint(target: str, data: bytes, checkpoint: str) -> None:
    """Nothing gets its name until all is written. The checkpoint's prefix is the target without its suffix."""
    prefix, suffix = os.path.splitext(target)
    if not suffix or os.path.isdir(target):
        raise UsageError(f"a meta graph with a checkpoint needs a name such as model.meta, not {printable(target)}")
    is_in_place = os.path.realpath(prefix) == os.path.realpath(checkpoint)
    if not is_in_place and is_checkpoint(prefix) and not os.path.isfile(target):
        raise UsageError(f"the output's checkpoint would replace the checkpoint {printable(prefix)}; name another file")
    try:
        with contextlib.ExitStack() as stack:
            copies = [] if is_in_place else _checkpoint_copies(checkpoint, prefix)
            partials = {copy: stack.enter_context(Partial(os.path.dirname(target))) for _, copy in copies}
            _copy_files([(part, partials[copy].path) for part, copy in copies])
            write_file(target, [data])
            for copy, partial in partials.items():
                partial.publish(copy)
    except OSError as error:
        raise FileAccessError.of("write", target, error) from None


def _folder_mode(original: str) -> int:
    """The owner may change the copy of a read-only folder, or else it could be neither moved nor removed."""
    return mode_of(original) | 0o700


@contextlib.contextmanager
def _copying(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileAccessError.of("copy", path, error) from None


def _copy_folders(source: str, target: str, left_out: Collection[str] = ()) -> Iterator[tuple[str, str]]:
    """Make the subfolders, and give each file with the path for its copy.

    shutil.copytree would go on past a failure, and make read-only folders.
    """
    for entry in folder_entries(source):
        if entry.name in left_out:
            continue
        copy = os.path.join(target, entry.name)
        with _copying(entry.path):
            if entry.is_dir():
                os.mkdir(copy)
                os.chmod(copy, _folder_mode(entry.path))
                yield from _copy_folders(entry.path, copy)
            else:
                yield entry.path, copy


def _copy_files(copies: Sequence[tuple[str, str]]) -> None:
    """With their modes. shutil.copy tells nothing of its progress, so a large file is copied in blocks."""
    sizes = {file: os.path.getsize(file) for file, _ in copies if os.path.isfile(file)}
    with progress.task("copying the model", sum(sizes.values())):
        for file, copy in copies:
            with _copying(file):
                if sizes.get(file, 0) < _LARGE_FILE_BYTES:
                    shutil.copy(file, copy)
                    progress.advance(sizes.get(file, 0))
                else:
                    with progress.open_counted(file) as source, open(copy, "wb") as stream:
                        shutil.copyfileobj(source, stream)
                    shutil.copymode(file, copy)
