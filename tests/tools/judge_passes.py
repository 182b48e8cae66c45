"""Check the passes on real models: `tox -e judge-passes -- CORPUS`.

CORPUS is a folder with a `verdicts.tsv`: a path, a tab, and `loads` for a model that TensorFlow loads. After
functionalization, after the clean-ups and after both, each `.pb` and `.meta` model must still load, or the pass must
refuse and say why. Refusals are listed; anything else is a failure, and gives the exit status 1.
"""

import collections
import os
import pathlib
import sys

import irdump
from irdump.passes import PassManager, RefusalError

CLEAN_UPS = "inline,remove-identities,fold-constants,cse,remove-dead-functions"
PIPELINES = {"functionalize": "functionalize", "clean-ups": CLEAN_UPS, "both": f"functionalize,{CLEAN_UPS}"}


def models(corpus):
    for line in (corpus / "verdicts.tsv").read_text().splitlines():
        name, verdict, *_ = line.split("\t")
        if verdict == "loads" and name.endswith((".pb", ".meta")):
            yield name


def load_in_tensorflow(module):
    """Raises if TensorFlow refuses the graph, or the body of a function, which importing alone does not look into."""
    import tensorflow.compat.v1 as tf
    from tensorflow.python.framework.function_def_to_graph import function_def_to_graph

    graph_def = tf.GraphDef.FromString(irdump.export_graph(module).SerializeToString())
    with tf.Graph().as_default():
        tf.import_graph_def(graph_def, name="")
        generic = {function.name for function in module.functions if function.is_generic}
        for function in graph_def.library.function:
            if function.signature.name not in generic:
                function_def_to_graph(function)


def outcome(module, passes):
    try:
        result = PassManager(passes).run(module)
        if result.changed:
            load_in_tensorflow(result.module)
    except RefusalError as refusal:
        return "refused", refusal.cause
    except Exception as error:
        return "FAILED", " ".join(f"{type(error).__name__}: {error}".split())[:400]
    return "loads" if result.changed else "unchanged", ""


def main(corpus):
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    counts = {label: collections.Counter() for label in PIPELINES}
    for name in models(corpus):
        module = irdump.load(corpus / name)
        verdicts = {}
        for label, passes in PIPELINES.items():
            repeats = {"refused": "functionalize", "unchanged": "clean-ups"}.get(verdicts.get("functionalize"))
            if label == "both" and repeats:
                verdicts[label], cause = verdicts[repeats], ""
            else:
                verdicts[label], cause = outcome(module, passes)
            counts[label][verdicts[label]] += 1
            if cause:
                print(f"{verdicts[label]}\t{name}\t{label}\t{cause}", flush=True)
    for label, count in counts.items():
        print(f"{label}: {', '.join(f'{number} {verdict}' for verdict, number in sorted(count.items()))}")
    return int(any(count["FAILED"] or not count for count in counts.values()))


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
