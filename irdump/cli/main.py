"""The `irdump` command: finds the subcommand, and turns errors into messages and exit statuses."""

from __future__ import annotations

import contextlib
import importlib
import os
from collections.abc import Iterator
from typing import Any

import click

from irdump.cli import output, streams
from irdump.cli.signals import INTERRUPTED
from irdump.errors import FileAccessError, IrdumpError, UsageError, printable, quote
from irdump.files.archives import removing_unpacked

_COMMANDS = "irdump.cli.commands"


@contextlib.contextmanager
def _reporting_errors(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        ctx.exit(INTERRUPTED)
    except IrdumpError as error:
        ctx.exit(output.report_error(error))
    except click.exceptions.NoArgsIsHelpError as error:
        streams.say(f"{error.format_message()}\n")
        ctx.exit(error.exit_code)
    except click.UsageError as error:
        cause = printable(error.format_message().removesuffix("."))
        advice = f"  help: see {(error.ctx or ctx).command_path} --help"
        ctx.exit(output.report_error(UsageError(f"{cause[:1].lower()}{cause[1:]}\n{advice}")))
    except MemoryError:
        streams.say("irdump: error: out of memory\n")
        ctx.exit(2)
    except OSError as error:  # Such as a working directory that is gone, or no process to be had.
        ctx.exit(output.report_error(FileAccessError.of("go on with", error.filename or "the command", error)))


def _show_help(ctx: click.Context, _parameter: click.Parameter, is_asked: bool) -> None:
    if is_asked and not ctx.resilient_parsing:
        output.write([ctx.get_help(), "\n"])
        ctx.exit()


def _show_version(ctx: click.Context, _parameter: click.Parameter, is_asked: bool) -> None:
    if is_asked and not ctx.resilient_parsing:
        from importlib.metadata import version

        output.write([f"{ctx.info_name}, version {version('irdump')}\n"])
        ctx.exit()


def _write_help_as_a_result(command: click.Command, ctx: click.Context) -> None:
    """So that a full disk or a closed pipe is met as for any other result."""
    if option := command.get_help_option(ctx):
        option.callback = _show_help
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _write_help_as_a_result(subcommand, ctx)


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
        if module is None:
            return None
        command: click.Command = module.command
        _write_help_as_a_result(command, ctx)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with _reporting_errors(ctx), removing_unpacked():
            return super().invoke(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _write_help_as_a_result(self, ctx)
        with _reporting_errors(ctx):
            return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not self.get_command(ctx, args[0]):
            import difflib

            close = difflib.get_close_matches(args[0], self.list_commands(ctx), n=1)
            meant = f"irdump dump {args[0]}" if os.path.exists(args[0]) else "".join(close)
            ctx.fail(f"there is no command {quote(args[0])}" + (f"; did you mean {quote(meant)}?" if meant else ""))
        return super().resolve_command(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and exit.",
)
def main() -> None:
    """Show what is in a TensorFlow graph and what is wrong with it, with no TensorFlow installed.

    FILE is a GraphDef, a SavedModel, a MetaGraphDef, a FunctionDef or TFG text, or - for standard input. It may also be
    a training folder, a checkpoint's prefix, a folder of numbered versions, or a .tar.gz or .zip of a model. The exit
    status is 0 if all is well, 1 if the input is at fault or the graphs differ, and 2 for wrong usage or a file that
    cannot be opened or written.

    \b
    Example:
      irdump dump saved_model_dir
    """
