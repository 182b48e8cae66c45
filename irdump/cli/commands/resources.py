"""`irdump resources`."""

from __future__ import annotations

import click

from irdump.analysis.resources.usage import resource_usage
from irdump.cli import options, output
from irdump.report.resource_listing import resource_lines, resources_as_json
from irdump.verifier.well_formed import require_well_formed


@click.command("resources", short_help="Show which nodes use each stack, tensor array or variable.")
@click.argument("file", type=options.INPUT)
@click.option("--all", "all_kinds", is_flag=True, help="Cover variables, tables, queues and other resources too.")
@options.format_option
@options.output_option
@options.load_options
def command(file: str, all_kinds: bool, output_format: str, target: str | None, load: options.Load) -> None:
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
        output.write_json(resources_as_json(module.origin.file, resources), target)
    else:
        output.write(resource_lines(resources, all_kinds=all_kinds), target)
