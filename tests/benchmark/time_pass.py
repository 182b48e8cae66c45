"""`python time_pass.py PASS FILE` prints the seconds that one pass takes on a training graph."""

import gc
import sys

import irdump
from irdump.passes import Endpoints, PassManager

if __name__ == "__main__":
    gc.disable()
    module = irdump.load(sys.argv[2])
    (stage,) = PassManager([sys.argv[1]]).run(module, Endpoints(targets=["Adam"])).stages
    print(stage.seconds)
