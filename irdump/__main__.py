"""The entry point of `irdump` and `python -m irdump`."""

import gc
import os
import sys


def run() -> None:
    """Run the command. This owns the process, and so may tune it."""
    # A graph is millions of objects that live to the end. Looking for garbage among them only costs time.
    gc.disable()
    # irdump does no linear algebra, and starting these threads nearly doubles the time that numpy takes to import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _run()
    except KeyboardInterrupt:  # Before the handlers are in place, or after.
        os._exit(130)


def _run() -> None:
    from irdump.cli.signals import INTERRUPTED, stopping_cleanly

    with stopping_cleanly():
        from irdump.cli import streams
        from irdump.cli.main import main  # Only now, since importing makes many objects too, and takes long.

        streams.fill_closed()
        streams.buffer_stdout()
        try:
            main(prog_name="irdump")
        except SystemExit as request:
            if request.code == INTERRUPTED:
                os._exit(INTERRUPTED)  # Flushing might wait for a reader that has stalled.
            streams.flush()
            if not isinstance(request.code, int) or "tensorflow" in sys.modules or sys.gettrace() or sys.getprofile():
                raise
            os._exit(request.code)


if __name__ == "__main__":
    run()
