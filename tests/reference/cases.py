"""The inputs whose text TensorFlow has recorded under tests/data/expected. Paths are relative to tests/data."""

import pathlib
import re

from tests.support import DATA, ROOT

TFREF = ROOT / "tests/reference/tfref"
EXPECTED = DATA / "expected"

INPUTS = [
    path.relative_to(DATA).as_posix()
    for folder in ("edge/valid", "edge/lax", "edge/text", "dumper")
    for path in sorted((DATA / folder).iterdir())
]

GENERIC = "--mlir-print-op-generic"
LOCATIONS = "--mlir-print-debuginfo"
PRETTY = "--mlir-pretty-debuginfo"
LOCAL = "--mlir-print-local-scope"
USERS = "--mlir-print-value-users"
UNIQUE = "--mlir-print-unique-ssa-ids"
NAMELOC = "--mlir-use-nameloc-as-prefix"
SKIP = "--mlir-print-skip-regions"
HEX = "--mlir-print-elementsattrs-with-hex-if-larger"
ELIDE = "--mlir-elide-elementsattrs-if-larger"
TRACES = "--debug-info=not_graphs/stack_traces.pbtxt"

FLAG_CASES = {
    "edge/valid/debug_original_names.pbtxt": [
        LOCATIONS,
        f"{TRACES} {LOCATIONS}",
        f"{TRACES} {PRETTY}",
        f"{TRACES} {PRETTY} {LOCAL}",
        f"{TRACES} {LOCATIONS} {LOCAL}",
        NAMELOC,
        f"{NAMELOC} {GENERIC}",
    ],
    "edge/valid/empty_graph.pbtxt": [GENERIC, SKIP, f"{SKIP} {GENERIC} {LOCATIONS}", "--mlir-print-assume-verified"],
    "edge/valid/function_control_returns.pbtxt": [f"{GENERIC} {LOCATIONS}", USERS, f"{USERS} {GENERIC}"],
    "edge/valid/functional_while.pbtxt": [GENERIC, UNIQUE],
    "edge/valid/generic_function_body.pbtxt": [USERS],
    "edge/valid/generic_function_signature.pbtxt": [GENERIC],
    "edge/valid/multiple_results.pbtxt": [USERS],
    "edge/valid/tensor_content.pbtxt": [f"{HEX}=1", f"{ELIDE}=2"],
    "edge/valid/tensor_hex_threshold.pbtxt": [f"{HEX}=-1 {ELIDE}=101"],
    "edge/text/locations.mlir": [LOCATIONS, PRETTY, f"{PRETTY} {LOCAL}"],
    "edge/text/if_region.mlir": [GENERIC, UNIQUE],
    "edge/text/case_region.mlir": [GENERIC],
    "edge/text/value_names.mlir": [USERS],
    "edge/text/while_region.mlir": [GENERIC, USERS],
    "dumper/bare_regions.mlir": [GENERIC],
    "dumper/located_arguments.mlir": [LOCATIONS],
    "dumper/named_module.mlir": [GENERIC],
}


def expected_path(path):
    return EXPECTED / pathlib.Path(path).parent.name / f"{pathlib.Path(path).stem}.mlir"


def flags_path(path):
    return EXPECTED / "flags" / f"{pathlib.Path(path).stem}.txt"


def expected_text(path, flags=""):
    if not flags:
        return expected_path(path).read_text()
    parts = re.split(r"(?m)^// ----- (.*)\n", flags_path(path).read_text())
    return dict(zip(parts[1::2], parts[2::2], strict=True))[flags].removesuffix("\n")


ALL_CASES = [(path, "") for path in INPUTS] + [(path, f) for path, flag_sets in FLAG_CASES.items() for f in flag_sets]
