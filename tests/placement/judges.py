"""Placements by irdump and by TensorFlow. Each is the device of every node, or the text of a refusal."""

import ctypes
import functools
import itertools
import os
import pathlib
import string
import subprocess
import tempfile

import irdump
from irdump.passes import PassManager, RefusalError, place_on
from tests.support import DATA, graph_bytes

RECORDED = DATA / "placements.txt"
"""Seeds, each with TensorFlow's `verdict`, for which it had GPU kernels."""


def devices_in(body):
    return {op.name: op.device for op in body}


def by_pass(module, devices, soft):
    try:
        return devices_in(PassManager([place_on(devices, soft_placement=soft)]).run(module).module.graph)
    except RefusalError as refusal:
        return str(refusal)


def by_state(case):
    """A placement after each part, up to the first refusal."""
    found = []
    try:
        state = irdump.GraphExecutionState(graph_bytes(case.parts[0]), devices=case.devices, soft_placement=case.soft)
        found.append(devices_in(state.graph.graph))
        state.extend(graph_bytes(case.parts[1]))
        found.append(devices_in(state.graph.graph))
    except RefusalError as refusal:
        found.append(str(refusal))
    return found


def verdict(placement, case):
    """One line: `refused`, or for the nodes n0, n1 and so on a letter that counts the case's devices."""
    if isinstance(placement, str):
        return "refused"
    names = itertools.takewhile(placement.__contains__, map("n{}".format, itertools.count()))
    return "".join(string.ascii_letters[case.devices.index(placement[name])] for name in names)


def differences(ours, theirs):
    """Empty if both refuse, or if each of our nodes is on the same device in both."""
    if isinstance(ours, str) or isinstance(theirs, str):
        refusals = [side for side in (ours, theirs) if isinstance(side, str)]
        return [] if len(refusals) == 2 else [f"only one refuses: {refusals[0][:400]}"]
    return [f"{name}: {device}, not {theirs.get(name)}" for name, device in ours.items() if theirs.get(name) != device]


@functools.cache
def _c_api():
    import tensorflow as tf

    api = ctypes.CDLL(str(pathlib.Path(tf.__file__).parent / "libtensorflow_cc.so.2"))
    for name in ("TF_NewStatus", "TF_NewSessionOptions", "TF_NewDeprecatedSession"):
        getattr(api, name).restype = type("Pointer", (ctypes.c_void_p,), {})  # A subclass stays a pointer.
    api.TF_Message.restype = ctypes.c_char_p
    return api


def _printed_by(action):
    """What C code writes to stdout."""
    with tempfile.TemporaryFile("w+") as file:
        saved = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            action()
            ctypes.CDLL(None).fflush(None)
        finally:
            os.dup2(saved, 1)
            os.close(saved)
        file.seek(0)
        return file.read()


def by_session(case):
    """As `by_state`, by a real session on virtual CPUs. It uses C, as Python's importer rewrites requests."""
    import tensorflow.compat.v1 as tf

    api = _c_api()
    counts = {"CPU": len(case.devices), "GPU": 0}
    config = tf.ConfigProto(device_count=counts, allow_soft_placement=case.soft, log_device_placement=True)
    status, options, settings = api.TF_NewStatus(), api.TF_NewSessionOptions(), config.SerializeToString()
    api.TF_SetConfig(options, settings, ctypes.c_size_t(len(settings)), status)
    sessions, found = [], []
    _printed_by(lambda: sessions.append(api.TF_NewDeprecatedSession(options, status)))
    for data in map(graph_bytes, case.parts):
        log = _printed_by(functools.partial(api.TF_ExtendGraph, sessions[0], data, ctypes.c_size_t(len(data)), status))
        if api.TF_GetCode(status):
            found.append(api.TF_Message(status).decode())
            break
        found.append({words[0].removesuffix(":"): words[-1] for words in map(str.split, log.splitlines())})
    api.TF_DeleteDeprecatedSession(sessions[0], status)
    api.TF_DeleteSessionOptions(options)
    api.TF_DeleteStatus(status)
    return found


class RealPlacer:
    """placer.cc, which is compiled into `folder` unless it is there. That needs g++."""

    def __init__(self, folder):
        import tensorflow as tf

        built = pathlib.Path(folder) / "placer.so"
        if not built.exists():
            flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags(), "-l:libtensorflow_cc.so.2"]
            source = pathlib.Path(__file__).with_name("placer.cc")
            subprocess.run(["g++", "-w", "-DNDEBUG", "-shared", "-fPIC", source, *flags, "-o", built], check=True)
        self._library = ctypes.CDLL(str(built))
        self._library.place.restype = self._library.exempt_ops.restype = ctypes.c_char_p

    def exempt_ops(self):
        return set(self._library.exempt_ops().decode().split())

    def place(self, data, devices, soft, call=()):
        """`call` is a function's name, its caller's device, and the device of each argument or `-` for none."""
        names, call = (" ".join(words).encode() for words in (devices, call))
        answer = self._library.place(data, ctypes.c_size_t(len(data)), names, soft, call).decode(errors="replace")
        return answer[1:] if answer.startswith("!") else dict(map(str.split, answer.splitlines()))
