"""Shows what is in a TensorFlow graph and what is wrong with it, with no TensorFlow installed.

What is not exported here, or from a subpackage that docs/python.md names, is private.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from irdump.analysis.resources import resource_usage
    from irdump.analysis.shapes import infer_shapes
    from irdump.dump.config import Dialect, DumpConfig, dump_textual_ir
    from irdump.dump.hook import (
        dump_function_def_to_file,
        dump_graph_def_to_file,
        dump_graph_to_file,
        dump_proto_to_file,
        set_graph_dumper,
        use_mlir_for_graph_dump,
    )
    from irdump.dump.sink import Sink
    from irdump.errors import FileAccessError, InputError, IrdumpError, UsageError, VerificationError
    from irdump.files.loading import load
    from irdump.files.saving import export_graph, save
    from irdump.graphdef.importer import import_graph
    from irdump.ir import Diagnostic, Module
    from irdump.runtime.execution_state import GraphExecutionState
    from irdump.runtime.grappler import grappler
    from irdump.runtime.node_writer import NodeFileWriter
    from irdump.text.flags import PrintFlags
    from irdump.text.parser import parse
    from irdump.text.printer import to_text
    from irdump.tfg.builder import Builder
    from irdump.verifier.checks import verify

# Each name is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "analysis.resources": "resource_usage",
    "analysis.shapes": "infer_shapes",
    "dump.config": "Dialect DumpConfig dump_textual_ir",
    "dump.hook": "dump_function_def_to_file dump_graph_def_to_file dump_graph_to_file dump_proto_to_file"
    " set_graph_dumper use_mlir_for_graph_dump",
    "dump.sink": "Sink",
    "errors": "FileAccessError InputError IrdumpError UsageError VerificationError",
    "files.loading": "load",
    "files.saving": "export_graph save",
    "graphdef.importer": "import_graph",
    "ir": "Diagnostic Module",
    "runtime.execution_state": "GraphExecutionState",
    "runtime.grappler": "grappler",
    "runtime.node_writer": "NodeFileWriter",
    "tfg.builder": "Builder",
    "text.flags": "PrintFlags",
    "text.parser": "parse",
    "text.printer": "to_text",
    "verifier.checks": "verify",
}

__all__ = [
    "Builder",
    "Diagnostic",
    "Dialect",
    "DumpConfig",
    "FileAccessError",
    "GraphExecutionState",
    "InputError",
    "IrdumpError",
    "Module",
    "NodeFileWriter",
    "PrintFlags",
    "Sink",
    "UsageError",
    "VerificationError",
    "dump_function_def_to_file",
    "dump_graph_def_to_file",
    "dump_graph_to_file",
    "dump_proto_to_file",
    "dump_textual_ir",
    "export_graph",
    "grappler",
    "import_graph",
    "infer_shapes",
    "load",
    "parse",
    "resource_usage",
    "save",
    "set_graph_dumper",
    "to_text",
    "use_mlir_for_graph_dump",
    "verify",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"irdump.{home}"), name)
    raise AttributeError(f"module 'irdump' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
