"""The SSA object model: types, attributes, locations, operations and diagnostics, free of protobuf."""

from typing import TYPE_CHECKING

from irdump.ir.attributes import (
    UNIT,
    Attribute,
    Attributes,
    Dictionary,
    Float,
    FullType,
    FuncRef,
    Integer,
    Placeholder,
    RegionAttributes,
    Shape,
    Symbol,
    Undecodable,
    Versions,
)
from irdump.ir.diagnostics import Diagnostic
from irdump.ir.module import Function, Graph, Module, Result
from irdump.ir.operations import Operation, Region, Value
from irdump.ir.tensors import Tensor
from irdump.ir.types import OPAQUE, DType, TensorType, dtype_named
from irdump.lazy import lazy_exports

if TYPE_CHECKING:
    from irdump.ir.locations import CallSite, FileLocation, FusedLocation, Location, NameLocation
else:  # Most graphs have no locations.
    __getattr__ = lazy_exports(__name__, {"locations": "CallSite FileLocation FusedLocation Location NameLocation"})

__all__ = [
    "OPAQUE",
    "UNIT",
    "Attribute",
    "Attributes",
    "CallSite",
    "DType",
    "Diagnostic",
    "Dictionary",
    "FileLocation",
    "Float",
    "FullType",
    "FuncRef",
    "Function",
    "FusedLocation",
    "Graph",
    "Integer",
    "Location",
    "Module",
    "NameLocation",
    "Operation",
    "Placeholder",
    "Region",
    "RegionAttributes",
    "Result",
    "Shape",
    "Symbol",
    "Tensor",
    "TensorType",
    "Undecodable",
    "Value",
    "Versions",
    "dtype_named",
]
