"""The command lines that the release ran in tests/data/released. After a change, run `tox -e record-release`."""

import json
import re

TEXT = {
    "plain": "functional_if.pbtxt",
    "model": "scaler",
    "strings": "tensor_strings.pbtxt",
    "floats": "tensor_float_specials.pbtxt",
    "names": "names_unusual.pbtxt",
    "regions": "while_region.mlir",
    "generic_function": "generic_function_body.pbtxt",
    "generic_form": "functional_if.pbtxt --mlir-print-op-generic",
    "locations": "debug_original_names.pbtxt --mlir-print-debuginfo",
    "local_scope": "debug_original_names.pbtxt --mlir-print-debuginfo --mlir-print-local-scope",
    "location_names": "debug_original_names.pbtxt --mlir-print-debuginfo --mlir-use-nameloc-as-prefix",
    "hex": "tensor_hex_threshold.pbtxt --mlir-print-elementsattrs-with-hex-if-larger=2",
    "decimal": "tensor_hex_threshold.pbtxt --mlir-print-elementsattrs-with-hex-if-larger=-1",
    "users": "functional_if.pbtxt --mlir-print-value-users",
    "unique_ids": "functional_if.pbtxt --mlir-print-unique-ssa-ids --mlir-print-assume-verified",
    "shapes": "dense.pbtxt --shapes",
}
"""Text that holds a whole graph: its name, then its input and flags."""

PARTIAL_TEXT = {
    "elided": "dense.pbtxt --mlir-elide-elementsattrs-if-larger=2",
    "fed_shapes": "dense.pbtxt --input-shape x=8,2",
    "function": "scaler --function __inference__traced_restore_66",
    "around": "dense.pbtxt --around relu --depth 1",
    "broken": "faults/missing-input.pbtxt --no-verify",
    "pretty_locations": "debug_original_names.pbtxt --mlir-print-debuginfo --mlir-pretty-debuginfo",
    "no_regions": "dense.pbtxt --mlir-print-skip-regions",
}

GRAPHS = {
    "binary.pb": "functional_if.pbtxt",
    "text.pbtxt": "functional_if.pbtxt",
    "strings.pbtxt": "tensor_strings.pbtxt",
    "stripped.pb": "dense.pbtxt --strip-default-attrs",
}

PRINTS = {f"{name}.mlir": f"dump inputs/{given}" for name, given in (TEXT | PARTIAL_TEXT).items()}
EXPORTS = {name: f"export inputs/{given}" for name, given in GRAPHS.items()}

WRITES = [
    *(f"{command} -o written/{name}" for name, command in (PRINTS | EXPORTS).items()),
    "export written/model.mlir --into inputs/scaler -o written/model",
    "opt inputs/v1_loop.pbtxt -p functionalize -o written/functionalized.pb",
    "opt inputs/dense.pbtxt --feed dense --fetch y --dump-dir written/stages -o written/optimized.mlir",
    "nodes write inputs/dense.pbtxt --input-shape x=32,2 -o written/nodes",
    "nodes show written/nodes -o written/records.mlir",
    "cache alter written/xla_cache",
]
"""Only the release runs these. Its run of program.py adds `written/hook` and `written/logged`."""

_MLIR_FLAGS = (
    "--mlir-print-op-generic --mlir-print-debuginfo --mlir-pretty-debuginfo --mlir-print-local-scope"
    " --mlir-elide-elementsattrs-if-larger 2 --mlir-print-elementsattrs-with-hex-if-larger 2 --mlir-print-skip-regions"
    " --mlir-print-value-users --mlir-print-unique-ssa-ids --mlir-use-nameloc-as-prefix --mlir-print-assume-verified"
)
_MODEL = "inputs/scaler --tags serve --op-defs inputs/ops.pbtxt"

RUNS = f"""
verify written/model --strict --format json
verify written/functionalized.pb written/optimized.mlir written/records.mlir --strict --format json
verify written/elided.mlir written/fed_shapes.mlir written/function.mlir --format json
verify written/broken.mlir --format json
verify written/pretty_locations.mlir
verify written/no_regions.mlir
export written/elided.mlir -o elided.pb
info written/model --format json
info written/functionalized.pb --format json
trace written/stages --changes --format json
trace written/stages --node y --format json
trace written/hook --format json
nodes show written/nodes written/logged --format json
cache list written/xla_cache --format json

--version
--help
no-such-command
dump
dump no_such_file.pb
dump inputs/dense.pbtxt --no-such-flag
dump inputs/dense.pbtxt --format dot --color never
dump inputs/faults/missing-input.pbtxt
dump inputs/faults/missing-input.pbtxt --no-verify --color always --format text
dump inputs/dense.pbtxt --around nothing
dump {_MODEL} --debug-info auto --color auto --output dump.mlir
dump inputs/scaler --tags train
dump inputs/dumps -o converted
verify {_MODEL} --debug-info auto --color never --strict --format json
verify inputs/dense.pbtxt inputs/frozen_in_training.pbtxt --output verify.txt
verify inputs/dense.pbtxt --input-shape x=4,2 --format json
verify inputs/dense.pbtxt --no-builtin-ops --op-defs inputs/ops.pbtxt
verify inputs/faults/unknown-op.pbtxt --strict
verify inputs/faults/unknown-op.pbtxt --strict --op-defs inputs/ops.pbtxt
verify inputs/faults/colocation.pbtxt --internal
verify inputs/faults/shape-mismatch.pbtxt --no-shapes
export {_MODEL} --debug-info auto --strip-default-attrs --output export.pb
export inputs/dense.pbtxt
export inputs/faults/missing-input.pbtxt -o broken.pb
export inputs/dense.pbtxt --into inputs/scaler -o unfit
export written/model.mlir --into inputs/scaler -o copy
info {_MODEL} --output info.txt
info inputs/dense.pbtxt --format json
info inputs/frozen_in_training.pbtxt --format json
resources {_MODEL} --all --format json
resources inputs/dense.pbtxt --output resources.txt
diff inputs/dense.pbtxt written/stripped.pb --format json
diff inputs/dense.pbtxt written/optimized.mlir --format json
diff inputs/dense.pbtxt written/optimized.mlir --ignore device,_* --stat --color never --output diff.txt
diff written/model {_MODEL}
diff inputs/scaler written/model.mlir
diff inputs/dense.pbtxt no_such_file.pb
opt --list-passes
opt inputs/dense.pbtxt -p prune,eliminate-ref-variables,remove-input-shapes,functionalize,build-xla-launch --fetch y
opt inputs/dense.pbtxt --passes inline,remove-identities,fold-constants,cse,remove-dead-functions {_MLIR_FLAGS}
opt inputs/dense.pbtxt -p cse --color never --output opt.pbtxt
opt inputs/dense.pbtxt -p no-such-pass
opt inputs/dense.pbtxt --fetch nothing
opt inputs/dense.pbtxt --feed dense --fetch relu --target y --xla-launch --no-optimize-functions --dump-dir stages
opt inputs/dense.pbtxt --mlir-print-ir-before-all --mlir-print-ir-after-all --mlir-print-ir-after-change --mlir-timing
opt {_MODEL} --signature serving_default --debug-info auto
trace inputs/dumps --format json
trace inputs/dumps --node scaled --graph step --ignore device --format json
trace inputs/dumps --changes --color never --op-defs inputs/ops.pbtxt --output trace.txt
trace inputs/dumps --node nothing
trace written/hook --tags serve
view {_MODEL} --debug-info auto --shapes --output model.html
view inputs/dense.pbtxt --input-shape x=4,2 --no-builtin-ops --op-defs inputs/ops.pbtxt -o dense.html
view inputs/frozen_in_training.pbtxt -o broken.html
view written/stages -o stages.html
nodes write {_MODEL} --output nodes
nodes write inputs/dense.pbtxt --input-shape x=4,2 --format text -o more_nodes
nodes show written/nodes --color never --output records.mlir
nodes show inputs/dense.pbtxt
cache list written/xla_cache --prefix xla --output cache.txt
cache list inputs/dumps
cache list inputs/scaler --prefix none
cache alter inputs/xla_cache --prefix xla --format text --output altered.txt
capture --output captured --print-env
"""
"""Both run these, and the command that the release's manual gave for each file in `inputs/faults`."""


def answer(command, status, stdout, stderr):
    """What a script can rely on: the exit status, the diagnostics' codes, and the JSON."""
    found = {"status": status, "codes": re.findall(r"(?:error|warning)\[([\w-]+)\]", stdout + stderr)}
    return found | ({"json": json.loads(stdout)} if "--format json" in command else {})
