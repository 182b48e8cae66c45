"""The entry point of `irdump` and `python -m irdump`."""

import gc
import os
import sys


def run() -> None:
    """Run the command. This owns the process, and so may tune it."""
    # A graph is millions of objects that live to the end. Looking for garbage among them only costs time.
    gc.disable()
    from irdump.cli.main import main  # Only now, since importing makes many objects too.

    try:
        main(prog_name="irdump")
    except SystemExit as request:
        if not isinstance(request.code, int) or "tensorflow" in sys.modules or sys.gettrace() or sys.getprofile():
            raise
        try:
            sys.stderr.flush()
            sys.stdout.flush()
        except OSError:
            pass  # The command has met this failure already, and reported it.
        os._exit(request.code)


if __name__ == "__main__":
    run()
