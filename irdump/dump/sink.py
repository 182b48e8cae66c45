"""A stream that survives write failures: a debugging aid must never bring down the program that it watches."""

from __future__ import annotations

import io
import logging
from collections.abc import Callable
from typing import Any

logger = logging.getLogger("irdump")


class Sink:
    """Writes text to any binary or text file object. At the first failure it logs one warning and drops the rest."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._takes_text = isinstance(file, io.TextIOBase)
        self.error: Exception | None = None
        """The first failure."""

    @property
    def is_whole(self) -> bool:
        """Whether all that was written so far has been accepted."""
        return self.error is None

    def write(self, text: str) -> None:
        if self.is_whole:
            self._attempt(lambda: self._write(text))

    def flush(self) -> None:
        if self.is_whole and hasattr(self._file, "flush"):
            self._attempt(self._file.flush)

    def close(self) -> None:
        """Close the file, after a failure too."""
        self.flush()
        if hasattr(self._file, "close"):
            self._attempt(self._file.close)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Exception as error:
            if self.is_whole:
                self.error = error
                logger.warning("the dump is incomplete, because writing failed: %s", str(error) or type(error).__name__)

    def _write(self, text: str) -> None:
        if not self._takes_text:
            try:
                self._write_all(text.encode("utf-8", "backslashreplace"))
                return
            except TypeError:  # Wrappers such as tempfile's do not say which of the two they take.
                self._takes_text = True
        self._write_all(text)

    def _write_all(self, rest: str | bytes) -> None:
        while rest:
            written = self._file.write(rest)
            if written is None and not isinstance(self._file, io.RawIOBase):
                return
            if not written:
                raise OSError(f"a short write left {len(rest):,} bytes that the file would not take")
            rest = rest[written:]
