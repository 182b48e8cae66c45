"""Compare `verify --runtime` with real releases: `tox -e compare-releases -- FOLDER... [--releases 2.8.4,...]`.

A model counts if `verify` and the newest TensorFlow agree on it. One whose signatures the newest cannot run on made-up
inputs counts too, with those steps left aside. The exit status is 1 if any release then differs from `verify`.
"""

import argparse
import functools
import json
import os
import pathlib
import subprocess
import sys

import irdump
from irdump.tfg.op_lists import NEWEST
from irdump.tfg.releases import release_name
from irdump.verifier.oldest_release import oldest_release

TESTS = pathlib.Path(__file__).resolve().parents[1]


def models_in(folder):
    for path in sorted(folder.rglob("*")):
        if path.stem == "saved_model" and (path.parent / "variables").exists():
            yield str(path.parent)
        elif path.suffix in (".pb", ".pbtxt", ".meta"):
            yield str(path)


def real_failures(version, models):
    python = [sys.executable] if version == NEWEST else [TESTS / "reference/tfat", version]
    done = subprocess.run([*python, TESTS / "tools/load_in_release.py", *models], capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return dict(map(json.loads, done.stdout.splitlines()))


def is_of_an_object(fault):
    """Such a fault is only a warning, as just Python's loader fails on it, which is not tried in 1.15."""
    return fault.code == "version" and not fault.operation


@functools.cache
def errors(model, release, device=None):
    """Of a device, only kernels count, since the real runs place softly."""
    faults = irdump.verify(irdump.load(model, runtime=release), device=device)
    fatal = [fault for fault in faults if fault.is_error or (release != "1.15" and is_of_an_object(fault))]
    return [fault.message for fault in fatal if not device or fault.code in ("no-kernel", "version")]


def is_graph(model):
    try:
        return bool(irdump.load(model).graph)
    except irdump.InputError:
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=pathlib.Path)
    parser.add_argument("--releases", default="1.15.0,2.8.4,2.15.1", type=lambda text: text.split(","))
    arguments = parser.parse_args()
    models = [model for folder in arguments.folders for model in models_in(folder) if is_graph(model)]
    on_newest = real_failures(NEWEST, models)
    left_aside = {}
    for model, failed in on_newest.items():
        if not errors(model, NEWEST) and all(" " in step for step in failed):
            left_aside[model] = set(failed)
        elif errors(model, NEWEST) and failed:
            left_aside[model] = set()
    for model in models:
        if model not in left_aside:
            print(f"left out: {model}: {[*on_newest.get(model, {}).values(), *errors(model, NEWEST)][:1]}")
    print(f"{len(left_aside)} of {len(models)} models count")
    oldest = {model: oldest_release(irdump.load(model, runtime=NEWEST)).name for model in left_aside}

    wrong = 0
    for version in arguments.releases:
        release, passed, refused = release_name(version), 0, 0
        answers = real_failures(version, left_aside)
        for model in left_aside:
            failed = answers.get(model, {"crash": "TensorFlow crashes"})
            theirs = [cause for step, cause in failed.items() if step not in left_aside[model]]
            # There is no GPU here, which a model finds out if it is run.
            ours = errors(model, release) or (errors(model, release, "cpu") if theirs or os.path.isdir(model) else [])
            is_too_old = theirs and not errors(model, NEWEST) and oldest[model] == release
            if bool(theirs) != bool(ours) or is_too_old:
                wrong += 1
                print(f"{release} {model}\n  TensorFlow: {theirs[:1]}\n  irdump: {ours[:1]}, oldest {oldest[model]}")
            else:
                passed, refused = passed + (not ours), refused + bool(ours)
        print(f"{release}: both pass {passed} and both refuse {refused}, of {len(left_aside)}")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
