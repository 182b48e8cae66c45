"""An XlaCallModule's version suits the release, and its platforms suit the device."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.errors import quote
from irdump.ir import Diagnostic, Function, Operation
from irdump.tfg.devices import DeviceName, parse_device
from irdump.tfg.kernels import XLA_MODULE, is_before, takes_xla_module, xla_module_versions
from irdump.verifier.devices.target import Target
from irdump.verifier.devices.walk import Certainty

_GPUS = frozenset({"CUDA", "ROCM"})
_PLATFORMS = _GPUS | {"CPU", "TPU"}
_MUST_LIST_PLATFORMS = 6
"""The version from which a module does."""
_PLATFORM_HELP = "export it for this platform too: in jax2tf, with native_serialization_platforms"


def check_xla_modules(target: Target) -> Iterator[Diagnostic]:
    for kind in target.kinds:
        for op, function in target.nodes(kind) if kind.op_type == XLA_MODULE else ():
            certainty = max(target.reach.run(op, function), target.reach.compiled(op))
            if not takes_xla_module(target.release, op.attributes):
                yield from _version_fault(target, op, function, certainty)
            elif target.release.xla_module_versions:  # The releases that check no version check no platform either.
                yield from _platform_faults(target, op, function, certainty)


def _version_fault(
    target: Target, op: Operation, function: Function | None, certainty: Certainty
) -> Iterator[Diagnostic]:
    taken, version = xla_module_versions(target.release), op.attributes.get("version", 1)
    cause = f"is an XlaCallModule of version {version}, but {target.release} takes versions {taken[0]} to {taken[-1]}"
    advice = "export it for one of those: in JAX, with --jax_export_calling_convention_version"
    return target.fault("xla-module", op, function, cause, certainty, attribute="version", help=advice)


def _strings(op: Operation, attribute: str) -> list[str]:
    listed = op.attributes.get(attribute)
    return list(map(str, listed)) if isinstance(listed, tuple) else []


def _platform_faults(
    target: Target, op: Operation, function: Function | None, certainty: Certainty
) -> Iterator[Diagnostic]:
    def fault(cause: str, *, may_run: bool = False) -> Iterator[Diagnostic]:
        return target.fault(
            "xla-module", op, function, cause, certainty, may_run=may_run, attribute="platforms", help=_PLATFORM_HELP
        )

    platforms, version = _strings(op, "platforms"), op.attributes.get("version")
    if not platforms:
        if isinstance(version, int) and version >= _MUST_LIST_PLATFORMS:
            yield from fault(f"is an XlaCallModule of version {version}, which must list its platforms")
        return
    if "platform" in _strings(op, "disabled_checks") and not is_before(target.release, "2.14"):
        return
    made_for = f"is an XlaCallModule for {', '.join(map(quote, platforms))}"
    has_cpu, has_gpu = "CPU" in platforms, not _GPUS.isdisjoint(platforms)
    if _PLATFORMS.isdisjoint(platforms):
        yield from fault(f"{made_for}, and the platforms are {', '.join(sorted(_PLATFORMS))}")
    elif target.device == "cpu" and not has_cpu:
        yield from fault(f"{made_for}, and not for a CPU")
    elif target.device == "gpu" and not has_gpu:
        if not has_cpu:
            yield from fault(f"{made_for}, and not for a CPU or a GPU")
        elif (parse_device(op.device) or DeviceName()).type != "CPU":
            yield from fault(f"{made_for}, but it is placed on the GPU unless it or its caller is pinned", may_run=True)
    elif not has_cpu and target.device != "gpu":
        what = "a GPU" if has_gpu else "a TPU or another runtime"
        target.need(what, "an XlaCallModule that is not for a CPU", op, function, certainty)
