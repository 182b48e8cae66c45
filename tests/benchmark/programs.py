"""Where the programs are that the benchmark runs."""

import pathlib
import sys

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
IRDUMP = str(pathlib.Path(sys.executable).with_name("irdump"))
TFREF = str(ROOT / "tests/reference/tfref")
