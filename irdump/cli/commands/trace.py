"""`irdump trace`."""

from __future__ import annotations

import click

from irdump.cli import options, output
from irdump.compare import json_form
from irdump.compare.differences import wording
from irdump.compare.history.story import Story, follow
from irdump.compare.history.tracing import trace
from irdump.compare.history.wording import story_lines, trace_lines
from irdump.errors import printable


@click.command("trace", short_help="Follow a dump folder pass by pass.")
@click.argument("folder", type=options.INPUT, metavar="DIR")
@click.option("--node", metavar="NAME", help="Tell where this node appeared, changed and went. It may be a pattern.")
@click.option("--graph", default="", metavar="NAME", help="Just the graphs whose names contain this.")
@click.option("--changes", is_flag=True, help="Show each pass's file and whole diff.")
@options.list_option("--ignore", metavar="NAME,...", help="As for irdump diff.")
@options.format_option
@options.output_option
@options.graph_load_options
@options.color_option
def command(
    folder: str,
    node: str | None,
    graph: str,
    changes: bool,
    ignore: list[str],
    output_format: str,
    target: str | None,
    load: options.Load,
    color: str,
) -> None:
    """Order a folder of dumps, group them by graph, and show what each pass changed and where a graph breaks.

    The exit status is 1 if a dump could not be read; the others are still traced.

    \b
    Examples:
      irdump trace dumps
      irdump trace dumps --node dense/MatMul
      irdump trace dumps --node 'dense*/BiasAdd'
    """
    load_dump = options.of_found_files(load)
    found = (
        trace(folder, graph=graph, ignore=ignore, load=load_dump)
        if node is None
        else follow(folder, node, graph=graph, ignore=ignore, load=load_dump)
    )
    if output_format == "json":
        output.write_json(
            json_form.story_as_json(found)
            if isinstance(found, Story)
            else json_form.trace_as_json(found, with_changes=changes),
            target,
        )
    else:
        lines = story_lines(found) if isinstance(found, Story) else trace_lines(found, with_changes=changes)
        output.write(wording.as_text(lines, color=output.use_color(color, target)), target)
    warnings = [f"{skipped.path} is skipped: {skipped.reason}" for skipped in found.skipped]
    for warning in filter(None, [*warnings, found.order.warning]):
        output.warn_of(printable(warning))
    output.finish(1 if found.skipped else 0)
