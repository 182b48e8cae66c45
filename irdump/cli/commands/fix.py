"""`irdump fix`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import click

from irdump.cli import options, output
from irdump.errors import UsageError, counted, printable, quote
from irdump.files.model_copy import copy_unchanged, require_free_folder, write_whole_model
from irdump.files.model_messages import without_added_defaults
from irdump.files.recognition import TFG
from irdump.files.saving import TEXT_PROTO_SUFFIXES, kind_saved_to, write_module
from irdump.files.weights_progress import reading_weights
from irdump.graphdef.exporter import export_bytes
from irdump.ir import Diagnostic, Module
from irdump.protos.messages import fields_used
from irdump.repair.fixing import Repair, fix
from irdump.report.json_form import diagnostics_as_json
from irdump.report.rendering import render
from irdump.report.verify_report import fix_offer
from irdump.tfg.kernels import DEVICES, Device
from irdump.tfg.releases import release_named
from irdump.verifier.well_formed import require_well_formed

_MOST_ALIKE = 3


def _edit_lines(mended: Sequence[Diagnostic]) -> Iterator[str]:
    """Of many nodes that got the same safe edit, one line sums up all but the first few."""
    groups: dict[tuple[str, str, str], list[Diagnostic]] = {}
    for fault in mended:
        assert fault.fix, "only a fix mends a fault"
        groups.setdefault((fault.code, fault.fix.action, fault.fix.risk), []).append(fault)
    for (code, action, risk), group in groups.items():
        shown = group if risk or len(group) <= _MOST_ALIKE + 1 else group[:_MOST_ALIKE]
        for fault in shown:
            place = f"{fault.operation.label}: " if fault.operation else ""
            function = f" (in function {quote(fault.function.name)})" if fault.function else ""
            yield printable(f"fixed[{code}]: {place}{action}{function}") + "\n"
            if risk:
                yield printable(f"  unsafe: {risk}") + "\n"
        if len(shown) < len(group):
            yield printable(f"fixed[{code}]: {len(group) - len(shown):,} more: {action}") + "\n"


def _changes(module: Module, repair: Repair, color: bool) -> Iterator[str]:
    from irdump.compare.differences import wording
    from irdump.compare.models.comparison import diff

    yield from wording.as_text(wording.report(diff(module, repair.module), complete=False), color=color)


def _refuse_unreadable_text(module: Module) -> None:
    if module.op_sources.release:
        require_well_formed(module)
        release = release_named(module.op_sources.release)
        if field := release.first_unknown_field(fields_used("GraphDef", export_bytes(module))):
            raise UsageError(
                f"{release} lacks the field {field}, and so cannot read this graph as text; name a .pb file"
            )


def _write(repair: Repair, target: str) -> None:
    module, origin = repair.module, repair.module.origin
    is_text = kind_saved_to(target) == TFG or target.lower().endswith(TEXT_PROTO_SUFFIXES)
    keeps_format = module.model or (origin.kind, origin.is_text) == (kind_saved_to(target), is_text)
    if not module.model and target.lower().endswith(TEXT_PROTO_SUFFIXES):
        _refuse_unreadable_text(module)
    if not repair.fixed and keeps_format and copy_unchanged(origin, target):
        return
    require_well_formed(module)
    if module.model:
        write_whole_model(module, target)
    else:
        write_module(without_added_defaults(module), target)


@click.command("fix", short_help="Mend the faults that have a known fix.")
@click.argument("file", type=options.INPUT, metavar="MODEL")
@click.option("-o", "--output", "target", type=options.OUTPUT, help="A file, or for a SavedModel a new folder.")
@click.option("--dry-run", is_flag=True, help="Write nothing, and show the change as diff would.")
@click.option("--unsafe", is_flag=True, help="Also apply the fixes that could change what the model computes.")
@click.option("--force", is_flag=True, help="Write the result even if errors remain.")
@options.runtime_option
@click.option("--device", type=click.Choice(DEVICES), help="Make it run there. gpu has a CPU too.")
@options.format_option
@options.load_options
@options.no_builtin_ops_option
@options.color_option
def command(
    file: str,
    target: str | None,
    dry_run: bool,
    unsafe: bool,
    force: bool,
    device: Device | None,
    output_format: str,
    load: options.Load,
    color: str,
) -> None:
    """Apply the fixes that verify offers, until none is left, and write the same kind of thing as MODEL.

    It prints the edits, and each fault that remains. If an error remains, it writes nothing and the exit status is 1.

    \b
    Examples:
      irdump fix frozen.pb --device cpu -o mended.pb
      irdump fix saved_model_dir --runtime 2.8 -o for_old_server
      irdump fix saved_model_dir --runtime 1.15 --dry-run
    """
    target = None if dry_run else target
    if not dry_run and output.is_stdout(target):
        raise click.UsageError("name a file or a folder with -o, or pass --dry-run")
    module = load(file)
    if target and module.origin.is_whole_saved_model:
        require_free_folder(target, module.origin.file)
    options.protect_inputs([target], None if module.model or not target else kind_saved_to(target))

    if not module.model:
        module.origin.text_fields = ()  # It is the output that the runtime has to read.
    with reading_weights(module.origin.checkpoint):
        repair = fix(module, device=device, unsafe=unsafe)
    errors = sum(fault.is_error for fault in repair.remaining)
    written = target if force or not errors else None
    if written:
        _write(repair, written)

    if output_format == "json":
        counts = {"ok": not errors, "errors": errors, "warnings": len(repair.remaining) - errors}
        mended, remaining = (diagnostics_as_json(repair.module, found) for found in (repair.fixed, repair.remaining))
        output.write_json(
            {"file": module.origin.file, **counts, "output": written, "fixed": mended, "diagnostics": remaining}
        )
    else:
        has_color = output.use_color(color)
        output.write(_edit_lines(repair.fixed))
        output.write(_changes(module, repair, has_color) if dry_run and repair.fixed else ())
        output.write(render(repair.module, repair.remaining, color=has_color))
        output.write(fix_offer(repair.module, repair.remaining, device))
        left = f"{counted(errors, 'error')} and {counted(len(repair.remaining) - errors, 'warning')} left"
        outcome = f"wrote {written}" if written else "nothing was written"
        output.write([printable(f"{module.origin.file}: {len(repair.fixed):,} fixed, {left}; {outcome}"), "\n"])
    output.finish(1 if errors else 0)
