"""The `irdump` command: finds the subcommand, and turns errors into messages and exit statuses."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from typing import Any

import click

from irdump.cli import output
from irdump.errors import IrdumpError

_COMMANDS = "irdump.cli.commands"


class _Commands(click.Group):
    """Imports only the command that is run, because start-up time counts."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        import pkgutil

        return sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(_COMMANDS).__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        try:
            module = importlib.import_module(f"{_COMMANDS}.{cmd_name}") if cmd_name.isalpha() else None
        except ModuleNotFoundError as error:
            if error.name != f"{_COMMANDS}.{cmd_name}":
                raise
            module = None
        return module.command if module else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            ctx.exit(0)
        except IrdumpError as error:
            ctx.exit(output.report_error(error))
        except MemoryError:
            click.echo("irdump: error: out of memory", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="irdump")
def main() -> None:
    """Show what is in a TensorFlow graph and what is wrong with it, with no TensorFlow installed.

    FILE is a GraphDef, a SavedModel, a MetaGraphDef, a FunctionDef or TFG text, or - for standard input. The exit
    status is 0 if all is well, 1 if the input is at fault or the graphs differ, and 2 for wrong usage or a file that
    cannot be opened or written.

    \b
    Example:
      irdump dump saved_model_dir
    """


def run() -> None:
    """The entry point, which owns the process and so may tune it."""
    # A graph is millions of objects that live to the end. Looking for garbage among them only costs time.
    gc.disable()
    try:
        main(prog_name="irdump")
    except SystemExit as request:
        if not isinstance(request.code, int) or "tensorflow" in sys.modules or sys.gettrace() or sys.getprofile():
            raise
        try:
            sys.stderr.flush()
            sys.stdout.flush()
        except OSError:
            pass  # The command has met this failure already, and reported it.
        os._exit(request.code)
