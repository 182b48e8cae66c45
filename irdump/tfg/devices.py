"""Names of devices, such as `/job:ps/replica:0/task:1/device:GPU:0`, of which any part may be left out."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

_WORD = r"(?:[A-Za-z][A-Za-z0-9_]*+|\*)"
_ID = r"(?:[0-9]++|\*)"
# TensorFlow has two parsers. Python's rewrites each device of the graph on import, and the runtime's reads the result.
_TASK_PART = rf"job:{_WORD}|(?:replica|task):{_ID}"
_RUNTIME_FORM = re.compile(rf"/|(?:/(?:{_TASK_PART}|device:{_WORD}(?::{_ID})?|(?:cpu|CPU|gpu|GPU):{_ID}))*+")
_PYTHON_PART = rf"(?:{_TASK_PART}|device:{_WORD}:{_ID}|(?i:[cgte]pu|custom)(?::{_ID})?)?"
_PYTHON_FORM = re.compile(rf"{_PYTHON_PART}(?:/{_PYTHON_PART})*+")


class DeviceName(NamedTuple):
    """A part that is None is left open, so the name may stand for many devices."""

    job: str | None = None
    replica: int | None = None
    task: int | None = None
    type: str | None = None
    """Such as `CPU`."""
    index: int | None = None  # type: ignore[assignment]  # It hides the tuple's method.

    def matches(self, device: DeviceName) -> bool:
        """Whether `device` has every part that this name gives."""
        return all(part is None or part == other for part, other in zip(self, device, strict=True))

    def conflicts(self, other: DeviceName) -> bool:
        """Whether the two give different values for some part."""
        return any(None not in pair and pair[0] != pair[1] for pair in zip(self, other, strict=True))

    def merge(self, other: DeviceName) -> DeviceName:
        """This name, with the parts that it leaves open taken from `other`."""
        parts: list[Any] = [theirs if ours is None else ours for ours, theirs in zip(self, other, strict=True)]
        return DeviceName(*parts)

    def task_only(self) -> DeviceName:
        """Any device of the same process."""
        return DeviceName(self.job, self.replica, self.task)

    def __str__(self) -> str:
        task = "".join(f"/{key}:{part}" for key, part in zip(self._fields, self[:3], strict=False) if part is not None)
        if self.type is None and self.index is None:
            return task
        return f"{task}/device:{self.type or '*'}:{'*' if self.index is None else self.index}"


def runtime_parses(text: str) -> bool:
    return bool(_RUNTIME_FORM.fullmatch(text))


def python_parses(text: str) -> bool:
    """Whether `tf.import_graph_def` does. It takes `cpu:0`, and not `/device:CPU`."""
    return bool(_PYTHON_FORM.fullmatch(text))


@functools.lru_cache(maxsize=1024)
def parse_device(text: str) -> DeviceName | None:
    """None if neither of TensorFlow's parsers reads it. Of a part that is given twice, the last counts."""
    if not runtime_parses(text) and not python_parses(text):
        return None
    parts: dict[str, Any] = {}
    for part in filter(None, text.split("/")):
        key, *values = (None if word == "*" else word for word in part.split(":"))
        if key == "job":
            parts[key] = values[0]
        elif key in ("replica", "task"):
            parts[key] = _number(values)
        elif key == "device":
            parts.update(type=values[0], index=_number(values[1:]))
        else:
            parts.update(type=str(key).upper(), index=_number(values))
    return DeviceName(**parts)


def _number(words: list[str | None]) -> int | None:
    # Python refuses to convert thousands of digits, and no device has a number of twenty.
    return int(words[0].lstrip("0")[:20] or 0) if words and words[0] else None
