"""Transformations of a module, and the manager that runs them. docs/passes.md is the guide."""

from irdump.passes.catalogue import PASSES
from irdump.passes.interface import Endpoints, Pass, RefusalError
from irdump.passes.manager import Observer, PassManager, PassResult, Stage

__all__ = ["PASSES", "Endpoints", "Observer", "Pass", "PassManager", "PassResult", "RefusalError", "Stage"]
