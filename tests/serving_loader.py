"""TensorFlow's C++ loader, which is the one that Serving uses, through the C API in the wheel."""

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p

_STRING_BYTES = 24


class _Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("port", c_int))


@functools.cache
def _library():
    import tensorflow as tf

    return ctypes.CDLL(os.path.join(tf.sysconfig.get_lib(), "libtensorflow_cc.so.2"))


def _call(name, *arguments, gives=c_void_p):
    function = getattr(_library(), f"TF_{name}")
    function.restype = gives
    result = function(*arguments)
    return c_void_p(result) if gives is c_void_p else result


def _checked(name, *arguments):
    status = _call("NewStatus")
    result = _call(name, *arguments, status)
    if _call("GetCode", status, gives=c_int):
        raise RuntimeError(_call("Message", status, gives=c_char_p).decode(errors="replace"))
    return result


def _tensor(dtype, array):
    is_string = array.dtype == object
    size = array.size * _STRING_BYTES if is_string else array.nbytes
    tensor = _call("AllocateTensor", dtype, (c_int64 * array.ndim)(*array.shape), array.ndim, c_size_t(size))
    start = _call("TensorData", tensor).value
    for position, item in enumerate(array.flat if is_string else ()):
        _call("StringInit", place := c_void_p(start + position * _STRING_BYTES))
        _call("StringCopy", place, item, c_size_t(len(item)))
    if not is_string:
        ctypes.memmove(start, array.tobytes(), size)
    return tensor


def run_requests(folder, tags, requests):
    """Each request is its feeds, as a dtype's number and an array by name, and its fetches. Raises RuntimeError."""
    graph, listed = _call("NewGraph"), (c_char_p * len(tags))(*map(str.encode, tags))
    session = _checked(
        "LoadSessionFromSavedModel",
        _call("NewSessionOptions"),
        None,
        os.fsencode(folder),
        listed,
        len(tags),
        graph,
        None,
    )

    def outputs(names):
        found = []
        for node, _, port in (name.partition(":") for name in names):
            found.append(_Output(_call("GraphOperationByName", graph, node.encode()), int(port or 0)))
            if not found[-1].operation:
                raise RuntimeError(f"there is no node {node}")
        return ctypes.cast((_Output * len(found))(*found), POINTER(_Output))

    try:
        for feeds, fetches in requests:
            values = (c_void_p * len(feeds))(*(_tensor(*feed) for feed in feeds.values()))
            inputs, results = (outputs(feeds), values, len(feeds)), (c_void_p * len(fetches))()
            _checked("SessionRun", session, None, *inputs, outputs(fetches), results, len(fetches), None, 0, None)
    finally:
        _checked("DeleteSession", session)
