"""Freeze models, and run both forms in TensorFlow: `tox -e compare-frozen -- [--keras] [--graphs] [FOLDER...]`.

Each signature of each SavedModel and checkpoint must give the same outputs, or be refused. A refusal is a failure if
TensorFlow's own converter gives a graph that works. Failures are in capitals, and give the exit status 1.
"""

import argparse
import collections
import logging
import os
import pathlib
import sys
import tempfile
import warnings

import irdump
from tests.passes import freezing
from tests.tools.isolation import isolated


def keras_models():
    import keras
    from keras import layers

    keras.utils.set_random_seed(0)
    image = keras.Input((8, 8, 3))
    x = layers.BatchNormalization()(layers.Conv2D(4, 3, activation="relu")(image))
    x = layers.GlobalAveragePooling2D()(layers.SeparableConv2D(4, 3)(x))
    yield "convnet", keras.Model(image, layers.Dense(3, "softmax")(layers.Dropout(0.5)(x)))

    tokens = keras.Input((6,), dtype="int32")
    embedded = layers.Embedding(20, 8, mask_zero=True)(tokens)
    x = layers.LayerNormalization()(embedded + layers.MultiHeadAttention(2, 4, dropout=0.1)(embedded, embedded))
    yield "transformer", keras.Model(tokens, x + layers.Dense(8)(layers.Dense(16, "gelu")(x)))
    yield "embedding", keras.Model(tokens, layers.Dense(2)(layers.Flatten()(layers.Embedding(2000, 8)(tokens))))

    series = keras.Input((5, 3))
    x = layers.Bidirectional(layers.LSTM(4, return_sequences=True))(series)
    yield "lstm", keras.Model(series, layers.LSTM(3, dropout=0.2, recurrent_dropout=0.2)(x))


def export_keras_models(folder):
    import numpy as np

    random = np.random.default_rng(0)
    for name, model in keras_models():
        # Biases start as zeros, and so would hide a mix-up of two of them.
        model.set_weights([random.uniform(0.1, 0.6, weight.shape) for weight in model.get_weights()])
        model.export(os.path.join(folder, name), verbose=False)
    return True


def models_in(folder, *, graphs):
    for path in sorted(pathlib.Path(folder).rglob("*")):
        if path.name in ("saved_model.pb", "saved_model.pbtxt"):
            yield path.parent
        elif path.suffix == ".meta" or (graphs and path.suffix == ".pb" and path.is_file()):
            yield path


def outcomes(path):
    try:
        module = irdump.load(path)
        requests = list(freezing.requests(module)) if module.graph else []
    except irdump.IrdumpError:
        return [("not a model", "", "")]
    found = []
    for request in requests:
        try:
            verdict, detail = freezing.outcome(module, request)
        except Exception as error:
            verdict, detail = "CRASHES", repr(error)
        found.append((verdict, request.signature or request.fetches[0], detail))
    return found or [("nothing to run", "", "")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", metavar="FOLDER")
    parser.add_argument("--keras", action="store_true", help="also export and compare four Keras 3 models")
    parser.add_argument("--graphs", action="store_true", help="also take each bare GraphDef for a model")
    arguments = parser.parse_args()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    import tensorflow  # noqa: F401  Once, before the children are forked.

    counts = collections.Counter()
    with tempfile.TemporaryDirectory() as exports:
        if arguments.keras and not list(isolated(export_keras_models, [exports])):
            return 1
        paths = [path for each in (exports, *arguments.folders) for path in models_in(each, graphs=arguments.graphs)]
        answered = 0
        for path, found in isolated(outcomes, paths, seconds=120):
            answered += 1
            for verdict, request, detail in found:
                counts[verdict] += 1
                if verdict != "same":
                    print(verdict, path, request, detail, sep="\t", flush=True)
    counts["NO ANSWER"] = len(paths) - answered
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common() if count))
    return int(not counts["same"] or any(count and verdict.isupper() for verdict, count in counts.items()))


if __name__ == "__main__":
    sys.exit(main())
