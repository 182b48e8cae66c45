"""Rewrite irdump/protos/data/xla_schema.binpb from TensorFlow: the messages that an XLA cache entry can hold."""

import mmap
import pathlib

import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool
from tensorflow.compiler.xla.service import hlo_pb2  # noqa: F401  (registers what the entry imports)

TARGET = pathlib.Path(__file__).resolve().parents[2] / "irdump/protos/data/xla_schema.binpb"
ENTRY_FILE = b"tensorflow/compiler/jit/xla_compilation_cache.proto"


def entry_descriptor():
    """The entry has no Python module, so its descriptor is read out of the library."""
    with (pathlib.Path(tf.sysconfig.get_lib()) / "libtensorflow_cc.so.2").open("rb") as file:
        library = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = library.find(bytes([0x0A, len(ENTRY_FILE)]) + ENTRY_FILE + b"\x12")
    end = library.find(b"b\x06proto3", start) + 8
    return (
        descriptor_pool.Default().AddSerializedFile(library[start:end]).message_types_by_name["XlaSerializedCacheEntry"]
    )


def outermost(descriptor):
    return outermost(descriptor.containing_type) if descriptor.containing_type else descriptor


def reachable(root):
    """The top-level messages and enums that `root` leads to."""
    found = [root]
    for descriptor in found:
        used = [field.message_type or field.enum_type for field in getattr(descriptor, "fields", ())]
        for other in [*filter(None, used), *getattr(descriptor, "nested_types", ()), outermost(descriptor)]:
            if other not in found:
                found.append(other)
    return [descriptor for descriptor in found if not descriptor.containing_type]


def main():
    root = entry_descriptor()
    kept, files = reachable(root), {}

    def add(file):
        for imported in file.dependencies:
            add(imported)
        names = {descriptor.name for descriptor in kept if descriptor.file is file}
        if names and file.name not in files:
            whole = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
            files[file.name] = descriptor_pb2.FileDescriptorProto(
                name=whole.name,
                package=whole.package,
                syntax=whole.syntax,
                dependency=list(files),
                message_type=[message for message in whole.message_type if message.name in names],
                enum_type=[enum for enum in whole.enum_type if enum.name in names],
            )

    add(root.file)
    TARGET.write_bytes(descriptor_pb2.FileDescriptorSet(file=files.values()).SerializeToString(deterministic=True))
    print(f"{len(kept)} types from {', '.join(files)}: {TARGET.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
