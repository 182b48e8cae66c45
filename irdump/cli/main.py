"""The `irdump` command: finds the subcommand, and turns errors into messages and exit statuses."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from typing import Any

import click

from irdump.cli import output, streams
from irdump.cli.signals import INTERRUPTED
from irdump.errors import FileAccessError, IrdumpError, UsageError, printable, quote
from irdump.files.archives import enclosing_archive, removing_unpacked

_COMMANDS = "irdump.cli.commands"
_BY_JOB = {
    "Look at a model": ["dump", "info", "view", "variables", "resources"],
    "Find and mend faults": ["verify", "fix", "audit"],
    "Change a model": ["freeze", "opt", "export"],
    "Compare and run models": ["diff", "check"],
    "Follow what TensorFlow does": ["capture", "trace", "nodes", "cache"],
}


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
    """A full disk or a closed pipe is then handled as it is for any other output."""
    if option := command.get_help_option(ctx):
        option.callback = _show_help
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _write_help_as_a_result(subcommand, ctx)


def _show_progress(ctx: click.Context, args: list[str]) -> None:
    """A dump reads no weights, so unless it unpacks an archive it does not pay for the import."""
    can_erase = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    if can_erase and (args[0] != "dump" or any(map(enclosing_archive, args[1:]))):
        from irdump.cli.progress_bar import showing_progress

        ctx.with_resource(showing_progress())


class _Commands(click.Group):
    """Imports only the command that is run, because start-up time counts."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for names in _BY_JOB.values() for name in names)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for job, names in _BY_JOB.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(job):
                formatter.write_dl([(f"{each.name:{width}}", each.get_short_help_str()) for each in commands])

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
        _show_progress(ctx, args)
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
    """Show what is in a TensorFlow model and what is wrong with it, with no TensorFlow installed.

    FILE is a GraphDef, a SavedModel, a MetaGraphDef, a FunctionDef or TFG text, or - for standard input. It may also be
    a training folder, a checkpoint's prefix, a folder of numbered versions, or a .tar.gz or .zip of a model. The exit
    status is 0 if all is well, 1 if the input is at fault or the graphs differ, and 2 for wrong usage or a file that
    cannot be opened or written.

    \b
    Examples:
      irdump dump saved_model_dir
      irdump verify saved_model_dir
      irdump COMMAND --help
    """
