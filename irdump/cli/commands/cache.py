"""`irdump cache`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from irdump.cli import options, output
from irdump.errors import IrdumpError, printable
from irdump.xla_cache.entries import DEFAULT_PREFIX, alter_entries, entry_paths, read_entry

_folder_argument = click.argument("folder", metavar="DIR", type=options.INPUT)


@click.group("cache", short_help="List or alter the entries of XLA's persistent cache.")
def command() -> None:
    """List or alter the entries of XLA's persistent cache, with no TensorFlow.

    \b
    Example:
      irdump cache list xla_cache
    """


@command.command("list", short_help="Show each entry, and whether it is stale.")
@_folder_argument
@click.option("--prefix", metavar="P", help="Just the entries whose names start with P.")
@options.format_option
@options.output_option
def list_entries(folder: str, prefix: str | None, output_format: str, target: str | None) -> None:
    """Show each entry's key and HLO module, and whether the module still matches its fingerprint.

    \b
    Example:
      irdump cache list xla_cache --prefix my_model
    """
    entries, status = [], 0
    for file in entry_paths(folder, prefix):
        try:
            entries.append(read_entry(file))
        except IrdumpError as error:
            status = max(status, output.report_error(error))
    if output_format == "json":
        output.write_json({"entries": [entry.as_json() for entry in entries]}, target)
    else:
        output.write((line for entry in entries for line in entry.lines()), target)
    output.finish(status)


@command.command("alter", short_help="Make entries stale, to test that this is noticed.")
@_folder_argument
@click.option(
    "--prefix",
    metavar="P",
    default=DEFAULT_PREFIX,
    help=f"The entries whose names start with P ({DEFAULT_PREFIX} by default, as in TensorFlow).",
)
@options.format_option
@options.output_option
def alter(folder: str, prefix: str, output_format: str, target: str | None) -> None:
    """Append _altered to the name of each entry's HLO module, in place, so that TensorFlow finds it stale.

    The entries are always altered in DIR; -o is for the list of them.

    \b
    Example:
      irdump cache alter xla_cache
    """

    def report() -> Iterator[str]:
        names = alter_entries(folder, prefix)
        if output_format == "json":
            yield from output.json_chunks({"altered": [{"file": file, "module": name} for file, name in names.items()]})
        else:
            yield from (f"altered {printable(file)}\n" for file in names)

    output.write(report(), target)  # Lazily, so that nothing is altered if the output cannot be opened.
