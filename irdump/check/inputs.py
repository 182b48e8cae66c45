"""The inputs of a checked run: given in an `.npz` file, or generated so that both graphs get the same."""

from __future__ import annotations

import math
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from irdump.analysis.input_values import array_dtype, fitted
from irdump.errors import FileAccessError, InputError, UsageError, counted, quote
from irdump.ir import DType
from irdump.ir.arrays import Array
from irdump.ir.dims import shape_text
from irdump.ir.types import Dims
from irdump.protos.messages import MAX_BYTES

DEFAULT_BATCH = 2
"""Not 1, which broadcasts with anything and so hides mistakes."""
OTHER_SIZE = 8
"""The size of an unknown dimension other than the first."""
MOST_ELEMENTS = MAX_BYTES // 8


def read_arrays(file: str) -> dict[str, Array]:
    """The arrays of an `.npz` file. Pickled ones are refused, since loading them runs code."""
    advice = "write it with numpy.savez(FILE, NAME=array), and strings as str or bytes arrays, not objects"
    try:
        with open(file, "rb") as stream:
            if not zipfile.is_zipfile(stream):
                raise InputError("this is not an .npz file, or it is cut short", file=file, help=advice)
            stream.seek(0)
            with np.load(stream, allow_pickle=False) as archive:
                if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
                    raise InputError("its arrays take more than 2 GiB, which is the limit", file=file)
                arrays = {name: archive[name] for name in archive.files}
    except OSError as error:
        raise FileAccessError.of("open", file, error) from None
    except (ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"its arrays cannot be read: {error}", file=file, help=advice) from None
    if not arrays or not all(isinstance(array, np.ndarray) for array in arrays.values()):
        raise InputError("it is empty, or holds something else than arrays", file=file, help=advice)
    return arrays


def generate(name: str, dtype: DType, shape: tuple[int, ...], seed: int) -> Array:
    """The same values for the same arguments. Integers are small, since most are indices or counts."""
    if math.prod(size or 1 for size in shape) > MOST_ELEMENTS or len(shape) > 32:
        limit = f"{MOST_ELEMENTS:,} elements in 32 dimensions"
        raise UsageError(f"{quote(name)} would be {shape_text(shape)}, and the most that is generated is {limit}")
    random = np.random.default_rng([seed, zlib.crc32(name.encode(errors="replace"))])
    target = array_dtype(dtype)
    assert target is not None, "the callers refuse handles"
    values: Any
    if target.kind in "fc":
        values = random.uniform(-1, 1, shape)
        if target.kind == "c":
            values = values + 1j * random.uniform(-1, 1, shape)
    elif target.kind == "O":
        values = random.integers(0, 10, shape).astype("S1")
    elif target.kind == "b":
        values = random.integers(0, 2, shape)
    else:
        values = random.integers(0 if shape else 1, 4, shape)
    return np.asarray(values).astype(target)


@attrs.frozen
class Input:
    """A tensor that is fed to one graph or both."""

    name: str
    dtype: DType
    shape: Dims | None
    given: Array | None = attrs.field(default=None, eq=False)

    @property
    def is_batched(self) -> bool:
        """Whether the batch size decides its first dimension."""
        if self.shape is None:
            return self.given is None or self.given.ndim > 0
        return self.shape[:1] == (None,)

    def with_values(self, array: Array, file: str) -> Input:
        try:
            return attrs.evolve(self, given=fitted(array, self.name, self.dtype, self.shape))
        except UsageError as error:
            raise InputError(str(error), file=file) from None

    def values(self, batch: int | None, default_batch: int, seed: int) -> Array:
        """For one run. A `batch` takes that many rows of a given array."""
        if self.given is not None:
            if batch is None or not self.is_batched:
                return self.given
            if len(self.given) < batch:
                raise UsageError(
                    f"--batch {batch} is more than the {counted(len(self.given), 'row')} of {quote(self.name)}"
                )
            return self.given[:batch]
        shape = self.shape
        if shape is None:  # A scalar fits most uses, such as a rate or a condition.
            shape = (None,) if batch and self.dtype.kind != "bool" else ()
        unknown = [batch or default_batch, *[OTHER_SIZE] * len(shape)]
        sizes = tuple(unknown[axis] if size is None else size for axis, size in enumerate(shape))
        return generate(self.name, self.dtype, sizes, seed)


def feeds_for(inputs: Mapping[str, Input], batch: int | None, seed: int) -> dict[str, Array]:
    """The values of one run. With no `batch`, generated inputs have as many rows as the given ones."""
    rows = (len(one.given) for one in inputs.values() if one.given is not None and one.is_batched)
    default_batch = next(rows, DEFAULT_BATCH)
    return {name: one.values(batch, default_batch, seed) for name, one in inputs.items()}
