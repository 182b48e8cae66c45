"""Runs work in a child process, as TensorFlow crashes on some graphs. It runs on Python 3.7 too."""

import multiprocessing
import os
import signal
import sys


def isolated(work, items, seconds=600):
    """Each item with what `work` gives for it, less those on which TensorFlow kills the process or takes too long."""
    pending = list(items)
    while pending:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        child = os.fork()
        if not child:
            try:
                for item in pending:
                    signal.alarm(seconds)
                    sender.send(work(item))
            except Exception as error:
                print(f"{item}: {error!r}", file=sys.stderr)
            finally:
                os._exit(0)
        sender.close()
        try:
            while pending:
                answer = receiver.recv()
                yield pending.pop(0), answer
        except EOFError:
            print(f"no answer for {pending.pop(0)}", file=sys.stderr)
        os.waitpid(child, 0)
