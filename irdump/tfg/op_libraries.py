"""The well-known libraries of ops that are not part of TensorFlow, told by their ops' names."""

from __future__ import annotations

import re
from typing import NamedTuple


class OpLibrary(NamedTuple):
    name: str
    advice: str
    """How to get its ops into a runtime."""


def _package(name: str, module: str, serving: str = "Serving needs a build that links its ops") -> OpLibrary:
    return OpLibrary(name, f"install {name} and `import {module}` before loading; {serving}")


_IN_SERVING = "Serving has most of its ops built in"
_NAMES = {
    _package("tensorflow-text", "tensorflow_text", _IN_SERVING): r"""
        TFText>.* | Sentencepiece\w*Op | SentenceFragments.* | CaseFoldUTF8 | NormalizeUTF8.* | FindSourceOffsets
        | \w+(Tokenize|Split)WithOffsets | FastBertNormalize | PhraseTokenize | TokenizerFromLogits
        | ConstrainedSequence | MaxSpanningTree | RougeL""",
    _package("tensorflow-addons", "tensorflow_addons as tfa; tfa.register_all()"): r"Addons>.*",
    _package("tensorflow-io", "tensorflow_io"): r"IO>.*",
    _package("tensorflow-decision-forests", "tensorflow_decision_forests", _IN_SERVING): r"SimpleML.* | Yggdrasil.*",
    OpLibrary(
        "TensorRT", "run it on a GPU build of TensorFlow with TensorRT, or export it without that conversion"
    ): r"""
        \w*TRT(EngineOp|Resource\w*) | GetCalibrationDataOp""",
    OpLibrary("tf.contrib", "run it in TensorFlow 1.15 after importing the op's module of `tf.contrib`"): r"""
        GatherTree | Resampler(Grad)? | PeriodicResample.* | ImageProjectiveTransform | ImageConnectedComponents
        | BipartiteMatch | AdjustHsvInYiq | SingleImageRandomDotStereograms | FusedConv2DBiasActivation
        | (En|De)codeAudio(V2)? | DecodeVideo | DecodeLibsvm | SkipGramGenerateCandidates | SparseFeatureCross(V2)?
        | Zero(Var)?Initializer | ReduceSlice.* | MaskedMatmul | WALS.* | ObtainNext | (Max)?BytesInUse | BytesLimit
        | (Kafka|Ignite|Kinesis|SequenceFile)Dataset | \w*Bigtable.* | ReinterpretStringToFloat | ScatterAddNdim
        | (Create|Decision|Grow|Center|Gradient|Finalize|Traverse)?Tree.* | \w*FertileStats.* | FeatureUsageCounts
        | (ProcessInput|UpdateModel)V4 | \w*(Quantile|Stats)Accumulator.* | Quantile(s|Buckets|StreamResourceHandleOp)
        | MakeQuantileSummaries | BucketizeWithInputBoundaries | Build\w+qualitySplits""",
}


def library_of(op_type: str) -> OpLibrary | None:
    """For an op that TensorFlow does not have."""
    return next((library for library, names in _NAMES.items() if re.fullmatch(names, op_type, re.VERBOSE)), None)
