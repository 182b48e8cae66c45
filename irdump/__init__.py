"""Shows what is in a TensorFlow graph and what is wrong with it, with no TensorFlow installed.

What is not exported here, or from a subpackage that docs/reference/python.md names, is private.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from irdump.lazy import lazy_exports

if TYPE_CHECKING:
    from irdump.analysis.resources.usage import resource_usage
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
    from irdump.execution.grappler import grappler
    from irdump.execution.state import GraphExecutionState
    from irdump.files.loading import load
    from irdump.files.saving import export_graph, save
    from irdump.graphdef.importer import import_graph
    from irdump.ir import Diagnostic, Module
    from irdump.node_files.writer import NodeFileWriter
    from irdump.repair.fixing import fix
    from irdump.summary.variables import variables
    from irdump.text.flags import PrintFlags
    from irdump.text.parsing.parser import parse
    from irdump.text.printing.printer import to_text
    from irdump.tfg.builder import Builder
    from irdump.verifier.checks import verify

_HOMES = {
    "analysis.resources.usage": "resource_usage",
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
    "execution.state": "GraphExecutionState",
    "execution.grappler": "grappler",
    "node_files.writer": "NodeFileWriter",
    "repair.fixing": "fix",
    "summary.variables": "variables",
    "tfg.builder": "Builder",
    "text.flags": "PrintFlags",
    "text.parsing.parser": "parse",
    "text.printing.printer": "to_text",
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
    "fix",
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
    "variables",
    "verify",
]


__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
