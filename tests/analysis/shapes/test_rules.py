"""Each rule against what TensorFlow inferred and computed, as tests/tools/record_shape_cases.py recorded it."""

import collections
import json

import numpy as np
import pytest

from irdump.analysis.shapes import infer_shapes
from irdump.analysis.shapes.findings import find_contradictions
from irdump.analysis.shapes.rules.table import WRITTEN_RULES
from irdump.ir.dims import compatible, merge_dims
from irdump.tfg.registry import builtin_signature
from tests.analysis.shapes.cases import Case, parse_shape
from tests.support import DATA

LINES = [[part.strip() for part in line.split("|")] for line in (DATA / "shapes/cases.txt").read_text().splitlines()]
VAGUER_OPS = (
    "BlockLSTMGrad BlockLSTMV2 CTCBeamSearchDecoder DiagPart ExtractGlimpse ExtractGlimpseV2 FractionalAvgPool "
    "FractionalMaxPool MatrixDiagPartV2 MatrixDiagV2 MatrixDiagV3 MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 "
    "MatrixSolve MatrixSolveLs MaxPool3DGradGrad MaxPoolGradGrad MaxPoolGradGradV2 QuantizeAndDequantizeV4Grad "
    "QuantizeV2 QuantizedConv2DAndRelu QuantizedConv2DPerChannel QuantizedConv2DWithBias "
    "QuantizedConv2DWithBiasAndRelu QuantizedConv2DWithBiasSumAndRelu RaggedTensorToTensor Reverse "
    "SoftmaxCrossEntropyWithLogits SparseConcat SplitV StringNGrams XlaDynamicSlice "
)
"""Where an input is partly unknown, TensorFlow may take from another what these rules do not."""
FOLDED_OPS = (
    "Add Sub Mul RealDiv FloorDiv FloorMod Maximum Equal Less LogicalAnd Cast Floor Select SelectV2 Prod All "
    "ListDiff Reshape ExpandDims Transpose InvertPermutation Pack ConcatV2 Tile ReverseV2 StridedSlice Slice Split "
    "SplitV Unpack GatherV2 DynamicStitch Fill BroadcastArgs "
)


def faults_of(line, inferred, ran):
    """Each way in which a rule differs from TensorFlow on one case."""
    module = Case.parse(line).module()
    results = module.graph.operations[-1].results
    if found := find_contradictions(module, {}):
        is_demand = any(getattr(finding.fault, "is_demand", False) for finding in found)
        if inferred != "refused" and (is_demand or ran not in ("fails", "-")):
            yield "false alarm"
        return
    if inferred == "refused":
        yield "lenient"
        return
    shapes = infer_shapes(module)
    outcomes = [None] * len(results) if ran in ("fails", "-") else ran.split()
    for value, word, outcome in zip(results, inferred.split(), outcomes, strict=True):
        ours, theirs = shapes.shape(value), parse_shape(word)
        computed = np.array(json.loads(outcome[1:])) if outcome and outcome[0] == "=" else None
        real = outcome and (parse_shape(outcome) if computed is None else computed.shape)
        if not compatible(ours, real):
            yield "wrong shape"
        if computed is not None and shapes.values(value) not in (None, tuple(computed.ravel().tolist())):
            yield "wrong value"
        if not compatible(theirs, real):  # A few of TensorFlow's shape functions disagree with their kernels.
            continue
        if not compatible(ours, theirs):
            yield "contradiction"
        elif merge_dims(ours, theirs) != ours:
            yield "vaguer"


@pytest.fixture(scope="module")
def faults():
    found = collections.defaultdict(list)
    for line, inferred, ran in LINES:
        for fault in set(faults_of(line, inferred, ran)):
            found[fault].append(f"{line} | {inferred} | {ran}")
    return found


@pytest.mark.parametrize("fault", ["false alarm", "contradiction", "wrong shape", "wrong value"])
def test_no_rule_is_wrong(faults, fault):
    assert faults[fault] == []


def test_rules_are_as_precise_as_tensorflows_but_for_a_few_rare_ops(faults):
    assert {case.split()[0] for case in faults["vaguer"]} <= set(VAGUER_OPS.split())


def test_most_of_what_tensorflow_refuses_is_found(faults):
    assert len(faults["lenient"]) < 0.06 * sum(inferred == "refused" for _, inferred, _ in LINES)


@pytest.mark.parametrize("op_type", FOLDED_OPS.split())
def test_constants_are_folded(op_type):
    """That the values are right is checked above."""
    cases = [Case.parse(line) for line, _, ran in LINES if ran[0] == "=" and line.startswith(f"{op_type} ")]
    modules = [case.module() for case in cases if all(word[0] == "=" and "None" not in word for word in case.inputs)]
    assert modules
    assert all(infer_shapes(module).values(module.graph.operations[-1].results[0]) for module in modules)


def test_every_rule_is_for_an_op_that_exists():
    assert [op_type for op_type in WRITTEN_RULES if not builtin_signature(op_type)] == []
