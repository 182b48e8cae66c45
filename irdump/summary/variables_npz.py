"""Streams variables as a numpy .npz archive, which `numpy.load` opens without unpickling."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from irdump.errors import quote
from irdump.files.npz_names import npz_member_name
from irdump.ir.types import STRING, VARIANT
from irdump.model.checkpoint.bundle import Checkpoint, StoredTensor
from irdump.model.checkpoint.values import array_dtype

_LONGEST_MEMBER_NAME = 0xFFFF
_MOST_PADDING = 256 << 20
"""Strings may grow by this many bytes, or tenfold, when they are padded to one width."""


class _UnfitError(Exception):
    """An archive cannot hold the tensor as it is. The text says why."""


class _Pipe(io.RawIOBase):
    """Collects what zipfile writes. As it cannot seek, zipfile puts each member's size and CRC after its data."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, data: Any) -> int:
        self._written.append(bytes(data))
        return len(self._written[-1])

    def drain(self) -> list[bytes]:
        written, self._written = self._written, []
        return written


def _fitting_name(label: str) -> str:
    name = npz_member_name(label)
    if len(name.encode()) > _LONGEST_MEMBER_NAME:
        raise _UnfitError("its name is too long for a zip file")
    return name


def _member_dtype(checkpoint: Checkpoint, tensor: StoredTensor) -> np.dtype[Any]:
    if tensor.dtype is VARIANT:
        raise _UnfitError("numpy has no type for a variant")
    if tensor.dtype is not STRING:
        return array_dtype(tensor.dtype)
    width, count = 1, 0
    for block in checkpoint.blocks(tensor.key):
        if any(string.endswith(b"\0") for string in block):
            raise _UnfitError("numpy would drop the zero byte that one of its strings ends with")
        width, count = max(width, *map(len, block)), count + len(block)
    if width >= 2**31 or width * count > max(tensor.byte_count + _MOST_PADDING, 10 * tensor.byte_count):
        raise _UnfitError(f"numpy would pad each of its strings to {width:,} bytes")
    return np.dtype(f"S{width}")


def npz_blocks(
    checkpoint: Checkpoint, tensors: Mapping[str, StoredTensor], warn: Callable[[str], None]
) -> Iterator[bytes]:
    """Each tensor goes under its label. One that would not read back the same is left out, with a warning."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for label, tensor in tensors.items():
            try:
                name, dtype = _fitting_name(label), _member_dtype(checkpoint, tensor)
            except _UnfitError as error:
                warn(f"{quote(label)} is left out: {error}")
                continue
            with archive.open(name, "w", force_zip64=True) as member:
                header = {"descr": dtype.str, "fortran_order": False, "shape": tensor.shape}
                np.lib.format.write_array_header_1_0(member, header)
                for block in checkpoint.blocks(tensor.key):
                    member.write(block.astype(dtype, copy=False).tobytes())
                    yield from pipe.drain()
    yield from pipe.drain()
