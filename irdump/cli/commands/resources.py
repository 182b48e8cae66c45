"""`irdump resources`."""

from __future__ import annotations

import click

from irdump.analysis.resources.groups import GroupedUsage
from irdump.analysis.resources.usage import full_lists
from irdump.cli import options, output
from irdump.report.resource_listing import grouped_as_json, grouped_lines, resource_lines, resources_as_json


@click.command("resources", short_help="Show which nodes use each stack, tensor array or variable.")
@click.argument("file", type=options.INPUT)
@click.option("--all", "all_kinds", is_flag=True, help="Cover variables, tables, queues and other resources too.")
@click.option("--no-groups", is_flag=True, help="List every user under each resource, however many they share.")
@options.format_option
@options.output_option
@options.graph_load_options
def command(
    file: str, all_kinds: bool, no_groups: bool, output_format: str, target: str | None, load: options.Load
) -> None:
    """Show the nodes that use each stack and tensor array, through calls, conditionals and loops.

    \b
    Examples:
      irdump resources train.pb
      irdump resources saved_model_dir --all --format json
    """
    module = load(file)
    output.require_well_formed(module)
    usage = GroupedUsage(module, all_kinds=all_kinds)
    file, is_json = module.origin.file, output_format == "json"
    if not no_groups and usage.is_too_repetitive():
        output.write(output.json_chunks(grouped_as_json(file, usage)) if is_json else grouped_lines(usage), target)
        output.warn_of("the users that resources share are listed once, in groups; --no-groups lists them under each")
    elif is_json:
        output.write_json(resources_as_json(file, full_lists(usage, lazy=False)), target)
    else:
        output.write(resource_lines(full_lists(usage, lazy=True), all_kinds=all_kinds), target)
