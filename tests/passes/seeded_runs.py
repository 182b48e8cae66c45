"""The command line of the seeded comparisons with TensorFlow: `FIRST_SEED COUNT`."""

import collections
import sys

import tensorflow.compat.v1 as tf

import irdump


def main(check, kinds):
    """Prints each failure and the counts. Returns whether any seed failed."""
    tf.logging.set_verbosity(tf.logging.ERROR)
    first, count = map(int, sys.argv[1:])
    outcomes = collections.Counter()
    for seed in range(first, first + count):
        for kind in kinds:
            try:
                outcomes[kind.__name__, "same" if check(kind, seed) else "not runnable"] += 1
            except (AssertionError, irdump.IrdumpError, tf.OpError, ValueError) as error:
                outcomes[kind.__name__, "FAILED"] += 1
                print(kind.__name__, seed, type(error).__name__, " ".join(str(error).split())[:400], flush=True)
    print(dict(outcomes))
    return any(outcome == "FAILED" for _, outcome in outcomes)
