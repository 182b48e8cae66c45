"""Transformations of a module, the manager that runs them, and the tools to write one."""

from irdump.analysis.calls import CallGraph
from irdump.analysis.effects import Effects
from irdump.analysis.order import topological_order
from irdump.analysis.uses import Uses
from irdump.ir.attributes import attribute_key
from irdump.passes.catalogue import PASSES
from irdump.passes.interface import Endpoints, Pass, RefusalError
from irdump.passes.manager import Observer, PassManager, PassResult, Stage
from irdump.passes.protection import Protection, protected_bodies
from irdump.passes.rewrites.pin import pin_inputs
from irdump.passes.rewrites.place.driver import place_on
from irdump.passes.rewrites.rename import rename_to
from irdump.passes.rewrites.set_input_shapes import set_input_shapes
from irdump.tfg.builder import BodyBuilder
from irdump.tfg.names import UniqueNames

__all__ = [
    "PASSES",
    "BodyBuilder",
    "CallGraph",
    "Effects",
    "Endpoints",
    "Observer",
    "Pass",
    "PassManager",
    "PassResult",
    "Protection",
    "RefusalError",
    "Stage",
    "UniqueNames",
    "Uses",
    "attribute_key",
    "pin_inputs",
    "place_on",
    "protected_bodies",
    "rename_to",
    "set_input_shapes",
    "topological_order",
]
