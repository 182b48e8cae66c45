"""Lists of op signatures, and those that irdump ships."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from irdump.protos.messages import Message, raw_class, read_data
from irdump.tfg.signatures import OpSignature, signature_from_proto

NEWEST = "2.22"
"""The release of TensorFlow whose ops are built in."""


class OpList:
    """A serialised OpList, whose signatures are decoded as they are asked for."""

    def __init__(self, data: bytes = b"") -> None:
        self.protos: dict[str, Message] = {op.name: op for op in raw_class("OpList").FromString(data).op}
        self._decoded: dict[int, tuple[Message, OpSignature]] = {}
        """By the identity of the message, so that the lists of all releases can share them."""

    def find(self, name: str) -> OpSignature | None:
        if (proto := self.protos.get(name)) is None:
            return None
        if id(proto) not in self._decoded:
            self._decoded[id(proto)] = proto, signature_from_proto(proto)
        return self._decoded[id(proto)][1]

    def changed(self, others: OpList, removed: Iterable[str]) -> OpList:
        """A list with the others' signatures in place of its own."""
        changed = OpList()
        changed.protos, changed._decoded = self.protos | others.protos, self._decoded
        for name in removed:
            del changed.protos[name]
        return changed


@functools.cache
def shipped_ops(name: str) -> OpList:
    """`ops` are those of TensorFlow's C++ library, and `python_ops` the test ops that its Python package adds."""
    return OpList(read_data(name))
