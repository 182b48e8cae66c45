"""Lists of op signatures, and those that irdump ships."""

from __future__ import annotations

import functools
from collections.abc import Iterable, KeysView

from irdump.protos.messages import Message, raw_class, read_data
from irdump.tfg.signatures import OpSignature, signature_from_proto

NEWEST = "2.22"
"""The release of TensorFlow whose ops are built in."""


class OpList:
    """A serialised OpList, whose signatures are decoded as they are asked for."""

    def __init__(self, data: bytes = b"") -> None:
        self._named: dict[str, Message] = {op.name: op for op in raw_class("NamedOpList").FromString(data).op[:]}
        self._decoded: dict[int, tuple[Message, OpSignature]] = {}
        """By the identity of the message, so that the lists of all releases can share them."""

    @property
    def names(self) -> KeysView[str]:
        return self._named.keys()

    def proto(self, name: str) -> Message:
        """The OpDef of one of its ops, in the raw schema."""
        return raw_class("OpDef").FromString(self._named[name].SerializeToString())

    def find(self, name: str) -> OpSignature | None:
        if (named := self._named.get(name)) is None:
            return None
        if id(named) not in self._decoded:
            self._decoded[id(named)] = named, signature_from_proto(self.proto(name))
        return self._decoded[id(named)][1]

    def changed(self, others: OpList, removed: Iterable[str]) -> OpList:
        """A list with the others' signatures in place of its own."""
        changed = OpList()
        changed._named, changed._decoded = self._named | others._named, self._decoded
        for name in removed:
            del changed._named[name]
        return changed


@functools.cache
def shipped_ops(name: str) -> OpList:
    """`ops` are those of TensorFlow's C++ library, and `python_ops` the test ops that its Python package adds."""
    return OpList(read_data(name))
