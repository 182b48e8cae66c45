"""How a graph is dumped as text."""

from __future__ import annotations

import enum
from typing import Any

import attrs

from irdump.dump.sink import Sink, logger
from irdump.errors import UsageError
from irdump.graphdef.importer import import_graph
from irdump.ir import Module
from irdump.text.flags import PrintFlags
from irdump.text.printing.printer import Printer
from irdump.verifier.well_formed import require_well_formed


class Dialect(enum.Enum):
    """The dialects that a dump can be in."""

    TFG = "tfg"


@attrs.define
class DumpConfig:
    """Settings for a dump. Each method changes the config and returns it, so that calls chain."""

    flags: PrintFlags = attrs.Factory(PrintFlags)
    dialect: Dialect = Dialect.TFG

    def elide_large_attributes(self, limit: int = 16) -> DumpConfig:
        """Leave out the elements of constants that have more than `limit`."""
        self.flags = attrs.evolve(self.flags, elide_larger_than=limit)
        return self

    def emit_location_information(self, pretty: bool = False) -> DumpConfig:
        """Print locations. Pretty ones are easier to read, but cannot be parsed."""
        self.flags = attrs.evolve(self.flags, debug_info=True, pretty_debug_info=pretty)
        return self

    def emit_dialect(self, dialect: Dialect | str = Dialect.TFG) -> DumpConfig:
        try:
            self.dialect = Dialect(dialect.lower() if isinstance(dialect, str) else dialect)
        except ValueError:
            raise UsageError(f"there is no dialect {dialect!r}; the only one is TFG") from None
        return self


def dump_textual_ir(config: DumpConfig, graph: Any, library: Any, file: Any) -> bool:
    """Import, verify and stream a graph to a file object, which is flushed and left open.

    `graph` and `library` are as for `import_graph`; a Module will do too. Returns whether the dump is whole: a failed
    write only logs a warning. Raises VerificationError, with nothing written, if the graph is not well-formed.
    """
    module = graph if isinstance(graph, Module) else import_graph(graph, library)
    for warning in require_well_formed(module):
        logger.warning("%s", "\n  ".join([str(warning), *warning.notes]))
    sink = Sink(file)
    for chunk in Printer(module, config.flags).chunks():
        sink.write(chunk)
        if not sink.is_whole:
            break
    sink.flush()
    return sink.is_whole
