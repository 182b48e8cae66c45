"""`irdump resources`."""

from __future__ import annotations

from collections.abc import Iterator

import attrs
import click

from irdump.analysis.resources import Resource, ResourceUser, resource_usage
from irdump.cli import options, output
from irdump.errors import counted, printable
from irdump.verifier.well_formed import require_well_formed


@click.command("resources", short_help="Show which nodes use each stack, tensor array or variable.")
@click.argument("file", type=options.INPUT)
@click.option("--all", "all_kinds", is_flag=True, help="Cover variables, tables, queues and other resources too.")
@options.format_option
@options.output_option
@options.load_options
def command(file: str, all_kinds: bool, output_format: str, target: str | None, load: options.Loader) -> None:
    """Show the nodes that use each stack and tensor array, through calls, conditionals and loops.

    \b
    Examples:
      irdump resources train.pb
      irdump resources saved_model_dir --all --format json
    """
    module = load(file)
    output.warn(module, require_well_formed(module))
    resources = resource_usage(module, all_kinds=all_kinds)
    if output_format == "json":
        used = [attrs.asdict(resource) for resource in resources if resource.users]
        unused = [attrs.asdict(resource) for resource in resources if not resource.users]
        output.write_json({"file": module.origin.file, "resources": used, "unused": unused}, target)
    elif resources:
        output.write(_lines(resources), target)
    else:
        output.write(["no resources\n" if all_kinds else "no stacks or tensor arrays; --all covers the rest\n"], target)


def _lines(resources: list[Resource]) -> Iterator[str]:
    for resource in resources:
        summary = counted(len(resource.users), "user") if resource.users else "unused"
        yield f"{resource.kind} {_described(resource)}: {summary}\n"
        yield from (f"  {user.access:<7} {_described(user)}\n" for user in resource.users)


def _described(node: Resource | ResourceUser) -> str:
    return printable(f"{node.node} ({node.op})" + ("" if node.function is None else f" in @{node.function}"))
