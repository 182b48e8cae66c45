"""The models and checkpoints of tests/data/model_pairs, and the values that TensorFlow was given to write."""

import contextlib
import shutil
import tarfile

import numpy as np

from irdump.protos.messages import message_class
from tests.support import DATA

FOLDER = DATA / "model_pairs"
LARGE = 6_000_000


def values():
    """For each variable of the checkpoints `values_old` and `values_new`, both of its values."""
    large = np.zeros(LARGE, np.float32)
    large[[0, LARGE // 2, LARGE - 1]] = 1, -7, 2
    nan, inf, most = np.nan, np.inf, np.iinfo(np.int64).max
    return {
        "same_nan": (np.float32([nan, inf, 1]), np.float32([nan, inf, 1])),
        "became_nan": (np.float32([1, 2, inf]), np.float32([nan, 2.5, -inf])),
        "zeros": (np.float64([0.0, 0.0]), np.float64([-0.0, 0.0])),
        "half": (np.float16([60000, 1]), np.float16([-60000, 1])),
        "complex": (np.complex128([1j, 2]), np.complex128([3 + 5j, 2])),
        "near_the_limit": (np.int64([most, 5]), np.int64([most - 1, 5])),
        "far_apart": (np.int8([-128, 0]), np.int8([127, 1])),
        "flags": (np.array([True, False]), np.array([True, True])),
        "words": (np.array([b"a", b"b", b""], object), np.array([b"a", b"b\0", b""], object)),
        "empty": (np.zeros((0, 3), np.float32), np.zeros((0, 3), np.float32)),
        "retyped": (np.float32([0]), np.int32([0])),
        "large": (np.zeros(LARGE, np.float32), large),
    }


def unpack(target):
    for path in FOLDER.glob("*.tar.gz"):
        with tarfile.open(path) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(target)
    return target


@contextlib.contextmanager
def editing(source, target):
    """Copy a SavedModel, and give the copy's meta graph to change."""
    file = shutil.copytree(source, target) / "saved_model.pb"
    model = message_class("SavedModel").FromString(file.read_bytes())
    yield model.meta_graphs[0]
    file.write_bytes(model.SerializeToString())
