"""Seeded one-edit mutants of a SavedModel. Each edit takes a copy of the model, and says what it did."""

import contextlib
import shutil

from irdump.protos.messages import message_class, model_class

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 1000\n"
FLOAT, DOUBLE, INT32 = 1, 2, 3
EDITS = []


def edit(function):
    EDITS.append(function)
    return function


def pick(random, items):
    """Raises IndexError if the model has nothing of the kind, and the edit is then drawn again."""
    return random.choice(sorted(items, key=str))


def side_file(folder, random):
    return folder / pick(random, [path.relative_to(folder) for path in folder.glob("*/*") if path.is_file()])


@edit
def delete_file(folder, random):
    (path := side_file(folder, random)).unlink()
    return path.name


@edit
def delete_folder(folder, random):
    shutil.rmtree(folder / (name := pick(random, [path.name for path in folder.iterdir() if path.is_dir()])))
    return name


@edit
def cut_file(folder, random):
    data = (path := side_file(folder, random)).read_bytes()
    path.write_bytes(data[: (size := random.choice(range(len(data))))])
    return f"{path.name} to {size} bytes"


@edit
def flip_bit(folder, random):
    data = bytearray((path := side_file(folder, random)).read_bytes())
    data[(offset := random.choice(range(len(data))))] ^= 1 << random.randrange(7)
    path.write_bytes(data)
    return f"{path.name} at {offset}"


@edit
def leave_lfs_pointer(folder, random):
    (path := side_file(folder, random)).write_bytes(LFS_POINTER)
    return path.name


@edit
def swap_files(folder, random):
    first = side_file(folder, random)
    second = first.parent / pick(random, [path.name for path in first.parent.iterdir() if path != first])
    data = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(data)
    return f"{first.name} and {second.name}"


@edit
def take_other_checkpoint(folder, random):
    from tests.whole_models import FOLDER, NAMES

    shutil.rmtree(folder / "variables", ignore_errors=True)
    shutil.copytree(FOLDER / (name := random.choice(NAMES)) / "variables", folder / "variables")
    return name


@contextlib.contextmanager
def checkpoint_of(folder):
    """Its tensors by key, which TensorFlow then writes again."""
    import tensorflow as tf

    prefix = str(folder / "variables/variables")
    index = sorted(folder.glob("variables/*.index"))[0]
    reader = tf.train.load_checkpoint(str(index.with_suffix("")))
    tensors = {key: tf.constant(reader.get_tensor(key)) for key in sorted(reader.get_variable_to_shape_map())}
    yield tensors
    shutil.rmtree(folder / "variables")
    tensors["added"] = tf.constant(0)  # The op needs at least one.
    tf.raw_ops.SaveV2(
        prefix=prefix, tensor_names=[*tensors], shape_and_slices=[""] * len(tensors), tensors=[*tensors.values()]
    )


@edit
def rename_key(folder, random):
    with checkpoint_of(folder) as tensors:
        key = pick(random, tensors)
        tensors[f"old/{key}"] = tensors.pop(key)
    return key


@edit
def save_again(folder, random):
    with checkpoint_of(folder):
        return "with a spare key, and slices joined"


def numeric_key(tensors, random):
    return pick(random, [key for key, tensor in tensors.items() if tensor.dtype.is_floating or tensor.dtype.is_integer])


@edit
def cast_tensor(folder, random):
    import tensorflow as tf

    with checkpoint_of(folder) as tensors:
        key = numeric_key(tensors, random)
        tensors[key] = tf.cast(tensors[key], tf.float64)
    return key


@edit
def resize_tensor(folder, random):
    import tensorflow as tf

    with checkpoint_of(folder) as tensors:
        old = tensors[(key := numeric_key(tensors, random))]
        sizes = old.shape.as_list() or [1]
        sizes[random.randrange(len(sizes))] += 3
        tensors[key] = tf.zeros(sizes, old.dtype)
    return f"{key} to {sizes}"


@contextlib.contextmanager
def meta_graph_in(folder):
    path = folder / "saved_model.pb"
    model = message_class("SavedModel").FromString(path.read_bytes())
    yield model.meta_graphs[0]
    path.write_bytes(model.SerializeToString())


def signature_in(meta_graph, random):
    return meta_graph.signature_def[pick(random, [key for key in meta_graph.signature_def if not key.startswith("__")])]


def add_no_op(meta_graph):
    return meta_graph.graph_def.node.add(name="idle", op="NoOp").name


@edit
def drop_signature_input(folder, random):
    with meta_graph_in(folder) as meta_graph:
        inputs = signature_in(meta_graph, random).inputs
        del inputs[(key := pick(random, inputs))]
    return key


@edit
def retype_signature_tensor(folder, random):
    with meta_graph_in(folder) as meta_graph:
        ends = getattr(signature_in(meta_graph, random), side := random.choice(["inputs", "outputs"]))
        info = ends[pick(random, ends)]
        info.dtype = INT32 if info.dtype == FLOAT else FLOAT
    return side


@edit
def misname_signature_tensor(folder, random):
    with meta_graph_in(folder) as meta_graph:
        ends = getattr(signature_in(meta_graph, random), random.choice(["inputs", "outputs"]))
        info = ends[pick(random, ends)]
        info.name = random.choice(["gone:0", f"{info.name.partition(':')[0]}:9"])
    return info.name


@edit
def drop_signature(folder, random):
    with meta_graph_in(folder) as meta_graph:
        del meta_graph.signature_def[(key := pick(random, meta_graph.signature_def))]
    return key


@edit
def edit_saver(folder, random):
    with meta_graph_in(folder) as meta_graph:
        field = random.choice(["restore_op_name", "filename_tensor_name", "save_tensor_name", "idle", "all"])
        if field == "all" or not meta_graph.HasField("saver_def"):
            meta_graph.ClearField("saver_def")
        elif field == "idle":
            meta_graph.saver_def.restore_op_name = add_no_op(meta_graph)
        else:
            setattr(meta_graph.saver_def, field, "gone" if field == "restore_op_name" else "gone:0")
    return field


def restored_keys(meta_graph):
    graph = meta_graph.graph_def
    nodes = [*graph.node, *(one for function in graph.library.function for one in function.node_def)]
    names = [one for one in nodes if "RestoreV2" in one.name and one.name.endswith("tensor_names")]
    return [one.attr["value"].tensor.string_val for one in names]


@edit
def edit_restored_key(folder, random):
    with meta_graph_in(folder) as meta_graph:
        keys = random.choice(restored_keys(meta_graph))
        keys[(position := random.choice(range(len(keys))))] += b"_1"
    return keys[position].decode()


@edit
def drop_collection(folder, random):
    with meta_graph_in(folder) as meta_graph:
        del meta_graph.collection_def[(key := pick(random, meta_graph.collection_def))]
    return key


@edit
def edit_collection(folder, random):
    with meta_graph_in(folder) as meta_graph:
        lists = {key: one.node_list.value for key, one in meta_graph.collection_def.items() if one.node_list.value}
        names, how = lists[(key := pick(random, lists))], random.choice(["lose", "idle", "add"])
        names[: how != "add"] = ["gone" if how == "lose" else add_no_op(meta_graph)]
    return f"{key}: {how}"


@edit
def edit_variable_entry(folder, random):
    with meta_graph_in(folder) as meta_graph:
        key = pick(random, [key for key in meta_graph.collection_def if key.endswith("variables")])
        items = meta_graph.collection_def[key].bytes_list.value
        variable = model_class("VariableDef").FromString(items[(position := random.choice(range(len(items))))])
        setattr(variable, field := random.choice(["variable_name", "initializer_name", "snapshot_name"]), "gone:0")
        items[position] = variable.SerializeToString()
    return f"{key}: {field}"


@edit
def edit_asset_entry(folder, random):
    with meta_graph_in(folder) as meta_graph:
        asset, how = random.choice(meta_graph.asset_file_def), random.choice(["file", "tensor", "drop"])
        if how == "drop":
            meta_graph.asset_file_def.remove(asset)
        elif how == "file":
            asset.filename += ".old"
        else:
            asset.tensor_info.name = "gone:0"
    return how


def objects_in(meta_graph, random, kind):
    return getattr(random.choice([one for one in meta_graph.object_graph_def.nodes if one.HasField(kind)]), kind)


@edit
def edit_saved_variable(folder, random):
    with meta_graph_in(folder) as meta_graph:
        variable, how = objects_in(meta_graph, random, "variable"), random.choice(["shape", "dtype"])
        if how == "shape":
            variable.shape.dim.add(size=5)
        else:
            variable.dtype = DOUBLE
    return f"{variable.name}: {how}"


@edit
def edit_child(folder, random):
    with meta_graph_in(folder) as meta_graph:
        child = random.choice([child for one in meta_graph.object_graph_def.nodes for child in one.children])
        if is_renamed := random.random() < 0.7:
            child.local_name += "_old"
        else:
            child.node_id = 10_000
    return child.local_name if is_renamed else "names nothing"


@edit
def misname_object(folder, random):
    with meta_graph_in(folder) as meta_graph:
        if (kind := random.choice(["constant", "function"])) == "constant":
            objects_in(meta_graph, random, kind).operation = "gone"
        else:
            objects_in(meta_graph, random, kind).concrete_functions.append("gone")
    return kind


def mutate(source, target, random):
    """Copy the model at `source` to `target`, and make one edit there. Returns what it was."""
    while True:
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source, target, copy_function=shutil.copyfile)
        for path in target, *target.iterdir():
            path.chmod(0o755)
        with contextlib.suppress(IndexError):
            chosen = random.choice(EDITS)
            return f"{chosen.__name__}: {chosen(target, random)}"
