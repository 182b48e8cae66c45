"""The `irdump` command: finds the subcommand, and turns errors into messages and exit statuses."""

from __future__ import annotations

import contextlib
import importlib
import os
from collections.abc import Iterator
from typing import Any

import click

from irdump.cli import output
from irdump.errors import IrdumpError, UsageError, printable, quote

_COMMANDS = "irdump.cli.commands"


@contextlib.contextmanager
def _reporting_errors(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        ctx.exit(0)
    except IrdumpError as error:
        ctx.exit(output.report_error(error))
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        cause = printable(error.format_message().removesuffix("."))
        advice = f"  help: see {(error.ctx or ctx).command_path} --help"
        ctx.exit(output.report_error(UsageError(f"{cause[:1].lower()}{cause[1:]}\n{advice}")))
    except MemoryError:
        click.echo("irdump: error: out of memory", err=True)
        ctx.exit(2)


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
        with _reporting_errors(ctx):
            return super().invoke(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _reporting_errors(ctx):
            return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not self.get_command(ctx, args[0]):
            import difflib

            close = difflib.get_close_matches(args[0], self.list_commands(ctx), n=1)
            meant = f"irdump dump {args[0]}" if os.path.exists(args[0]) else close[0] if close else ""
            ctx.fail(f"there is no command {quote(args[0])}" + (f"; did you mean {quote(meant)}?" if meant else ""))
        return super().resolve_command(ctx, args)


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
