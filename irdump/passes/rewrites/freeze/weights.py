"""The constants that come from the checkpoint. A large one is read only when it is certain to be in the result."""

from __future__ import annotations

import functools

from irdump.analysis.running import Restored
from irdump.errors import VerificationError, quote
from irdump.ir import Module, Operation, Tensor
from irdump.model.checkpoint import slices
from irdump.model.checkpoint.bundle import Checkpoint
from irdump.passes.interface import RefusalError
from irdump.passes.rewrites.freeze.refusals import without_checkpoint
from irdump.protos.messages import MAX_BYTES
from irdump.verifier.model.checkpoints import check_checkpoint
from irdump.verifier.model.wanted_tensors import Wanted
from irdump.verifier.subject import Subject

_SMALL_BYTES = 1024
"""A tensor of this size may decide a condition."""


class Weights:
    """Until it is read, such a constant has an elided value, of which no pass assumes anything."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._prefix = module.origin.checkpoint
        # By identity, since stand-ins look alike and passes copy nodes. Holding each keeps its id taken.
        self._stand_ins: dict[int, tuple[Tensor, Wanted]] = {}

    @functools.cached_property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self._prefix)

    def stand_in(self, wanted: Wanted) -> Tensor:
        """For the `value` of a Const."""
        tensor = Tensor(wanted.dtype.base, self.shape(wanted) or (), is_elided=True)
        self._stand_ins[id(tensor)] = tensor, wanted
        return tensor

    def shape(self, wanted: Wanted) -> tuple[int, ...] | None:
        """None if the checkpoint does not have the tensor."""
        if not self._prefix:
            kind = "variable" if wanted.variable else "tensor"
            raise without_checkpoint(f"the {kind} {quote(wanted.variable or wanted.key)}")
        stored = self.checkpoint.tensors.get(wanted.key)
        box = slices.box_of(self._extents(wanted), stored.shape) if stored else None
        return None if box is None else slices.shape_of(box)

    def are_equal(self, first: Restored, second: Restored | None) -> bool:
        if second is None or first._replace(key=second.key) != second:
            return False
        # With no checkpoint, the refusal comes when the value is needed.
        return first == second or not self._prefix or self.checkpoint.are_equal(first.key, second.key)

    def read_small(self) -> None:
        """Also checks that the checkpoint holds all that has been asked for."""
        unread = self._unread()
        subject = Subject(Module(origin=self._module.origin))
        faults = list(check_checkpoint(subject, list(unread.values()), None, checksums=False)) if unread else []
        if faults:
            raise VerificationError(self._module, faults, "the checkpoint does not give the model its weights")
        self._read({op: wanted for op, wanted in unread.items() if self._byte_count(wanted) <= _SMALL_BYTES})

    def read_rest(self) -> None:
        """Refuses a graph that would be too large, before it reads any of them."""
        unread = self._unread()
        constants = (op.attributes.get("value") for body in self._module.bodies() for op in body)
        total = sum(len(tensor.data) for tensor in constants if isinstance(tensor, Tensor))
        total += sum(map(self._byte_count, unread.values()))
        if unread and total > MAX_BYTES:
            largest = max(unread.values(), key=self._byte_count)
            raise RefusalError(
                f"the weights take {total / 2**30:.2f} GiB, and a GraphDef holds at most 2 GiB; the largest is "
                f"{quote(largest.variable or largest.key)}, with {self._byte_count(largest) / 2**30:.2f} GiB",
                help="serve the SavedModel as it is, or freeze a part of it with --feed and --fetch",
            )
        self._read(unread)

    def _unread(self) -> dict[Operation, Wanted]:
        constants = (op for body in self._module.bodies() for op in body if op.op_type == "Const")
        return {op: found[1] for op in constants if (found := self._stand_ins.get(id(op.attributes.get("value"))))}

    def _extents(self, wanted: Wanted) -> slices.Extents:
        rank = len(self.checkpoint.tensors[wanted.key].shape)
        return slices.parse_spec(wanted.slice_spec)[1] if wanted.slice_spec else [None] * rank

    def _byte_count(self, wanted: Wanted) -> int:
        """Of a slice of strings, an estimate."""
        stored = self.checkpoint.tensors[wanted.key]
        part, whole = (slices.volume(slices.whole(shape or ())) for shape in (self.shape(wanted), stored.shape))
        return stored.byte_count * part // max(whole, 1)

    def _read(self, constants: dict[Operation, Wanted]) -> None:
        for op, wanted in constants.items():
            op.attributes = {**op.attributes, "value": self.checkpoint.constant(wanted.key, self._extents(wanted))}
