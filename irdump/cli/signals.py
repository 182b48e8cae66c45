"""Turns Ctrl-C, SIGTERM and SIGHUP into exceptions, so that partial files are removed and workers are stopped."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Iterator

INTERRUPTED = 128 + signal.SIGINT
"""The exit status after Ctrl-C."""

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class _Terminated(BaseException):
    """What KeyboardInterrupt is to Ctrl-C, for the other signals."""


_STOPS = KeyboardInterrupt, _Terminated


def _end_process(number: int) -> None:
    if number == signal.SIGINT:
        os._exit(INTERRUPTED)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # The first process of a container survives its own signal.


@contextlib.contextmanager
def stopping_cleanly() -> Iterator[None]:
    """A signal unwinds the block, and then ends the process in silence. One that is ignored, as by nohup, stays so."""
    process = os.getpid()
    received: list[int] = []

    def handle(number: int, _frame: object) -> None:
        if os.getpid() != process:  # A forked worker has nothing to clean up outside a block of its own.
            _end_process(number)
        if not isinstance(sys.exception(), _STOPS):  # A second signal must not cut the clean-up short.
            received.append(number)
            raise KeyboardInterrupt if number == signal.SIGINT else _Terminated

    def handle_unraisable(unraisable: sys.UnraisableHookArgs) -> None:
        """Python drops an exception that is raised in a finaliser, and every import runs one. So signal again."""
        if received and isinstance(unraisable.exc_value, _STOPS):
            import threading

            threading.Timer(0.01, os.kill, (process, received[-1])).start()
        else:
            unraisable_hook(unraisable)

    handlers = {number: signal.getsignal(number) for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN}
    unraisable_hook, sys.unraisablehook = sys.unraisablehook, handle_unraisable
    try:
        for number in handlers:
            signal.signal(number, handle)
        yield
    except (*_STOPS, Exception):  # An extension module that is interrupted while it loads raises ImportError.
        if received:
            _end_process(received[-1])
        raise
    finally:
        sys.unraisablehook = unraisable_hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
