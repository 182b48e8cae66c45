"""`irdump capture`."""

from __future__ import annotations

import os
import shlex

import click

from irdump.cli import options, output
from irdump.cli.streams import say
from irdump.compare.history.capture import capture, dump_environment
from irdump.errors import counted, printable


@click.command(
    "capture",
    short_help="Run a program so that TensorFlow dumps its graphs.",
    context_settings={"allow_interspersed_args": False},
)
@click.option(
    "-o", "--output", "folder", required=True, type=options.OUTPUT, metavar="DIR", help="A new or empty folder."
)
@click.option("--print-env", is_flag=True, help="Run nothing, and print the variables for a shell.")
@click.argument("program", nargs=-1, type=click.UNPROCESSED, metavar="-- PROGRAM [ARGUMENT]...")
def command(folder: str, print_env: bool, program: tuple[str, ...]) -> None:
    """Run a program with the environment that makes TensorFlow dump each graph after each pass, for irdump trace.

    The exit status is the program's, or 1 if it succeeded and nothing was dumped.

    \b
    Example:
      irdump capture -o dumps -- python train.py
    """
    if print_env and program:
        raise click.UsageError("--print-env runs nothing, so it takes no program")
    if print_env:
        output.write(
            f"export {name}={shlex.quote(value)}\n" for name, value in dump_environment(folder, os.environ).items()
        )
        return
    if not program:
        raise click.UsageError("name the program to run, after --")
    status, count = capture(folder, program)
    if count:
        report = f"{counted(count, 'dump')} written; next: irdump trace {printable(shlex.quote(folder))}"
    else:
        report = "nothing was dumped; TensorFlow dumps when it runs a tf.function or a Session, not single eager ops"
    say(f"irdump: {report}\n")
    output.finish(status or int(not count))
