"""What the pre-commit hooks run. It is not listed, since only the hooks of the same revision call it."""

from __future__ import annotations

import os
import subprocess
from typing import Any

import click

from irdump.cli import options
from irdump.cli.commands import verify
from irdump.errors import FileAccessError, printable
from irdump.files.changed_models import changed_models


def _deleted_files() -> list[str]:
    """pre-commit passes only the files that still exist. It sets the two variables for a push or a range."""
    first, last = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    # As pre-commit does, it compares the two commits directly if they have no merge base, as in a shallow clone.
    for changes in [f"{first}...{last}", f"{first}..{last}"] if first and last else ["--cached"]:
        git = ["git", "diff", "--name-only", "-z", "--no-renames", "--diff-filter=D", changes, "--"]
        if not (done := subprocess.run(git, capture_output=True)).returncode:
            return [os.fsdecode(name) for name in done.stdout.split(b"\0") if name]
    cause = os.fsdecode(done.stderr).partition("\n")[0]
    raise FileAccessError(printable(f"git cannot list the deleted files: {cause}"))


@click.command(
    "precommit", params=[parameter for parameter in verify.command.params if isinstance(parameter, click.Option)]
)
@click.argument("files", nargs=-1, type=options.INPUT, metavar="[CHANGED_FILE]...")
@click.option("--deleted", is_flag=True, help="Ask git for the deleted files, and verify their models too.")
def command(files: tuple[str, ...], deleted: bool, **asked: Any) -> None:
    """Verify once each model that has a changed file. The other options are those of irdump verify."""
    if models := changed_models(files, _deleted_files() if deleted else []):
        click.get_current_context().invoke(verify.command, files=tuple(models), **asked)
