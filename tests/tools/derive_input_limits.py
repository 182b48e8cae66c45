"""Write the shape package's limits.py: what TensorFlow's shape function of each op refuses, whatever else it is given.

Each input is probed with the others unknown, and its rank with them known too. A limit is kept only if it holds under
every setting of the attributes that `probing.py` finds, and in the oldest and the newest graph version. Needs
TensorFlow.
"""

import collections
import itertools
import math
import pathlib
import string

from irdump.analysis.shapes import demands
from irdump.ir import Module
from irdump.tfg.registry import Registry, builtin_signature
from tests.tools.derive_fixed_shapes import table_text
from tests.tools.isolation import isolated
from tests.tools.probing import Constant, settings_of

HEADER = '''"""What TensorFlow's shape functions demand of each input of an op. `derived.py` explains the notation.

Written by tests/tools/derive_input_limits.py from what TensorFlow refuses. Do not edit.
"""
'''
INTEGERS = "int32", "int64"
RANKS = range(8)
SIZES = range(10)
UNEQUAL = (4, 8), (8, 4), (1, 4), (4, 1), (0, 4), (4, 0)
CONSTANT_SHAPES = (), (1,), (2,), (3,), (4,), (5,), (1, 1), (1, 2), (2, 2), (4, 2)
OPEN = Constant((), (-1,))
VALUES = 1, 0, -1, -2, -3, -100


def is_list(arg):
    return bool(arg.number_attr or arg.type_list_attr)


def taken(settings, given):
    """Whether any setting takes these inputs."""
    return any(setting.takes(given) for setting in settings)


def holds_integers(setting, number):
    is_ref = setting.signature.inputs[number].is_ref
    return not is_ref and any(dtype.name in INTEGERS for dtype in setting.dtypes[number][:1])


def is_enumerated(attr):
    """Whether the settings try all the values of an attribute that could matter."""
    return attr is None or attr.type in ("bool", "type") or bool(attr.allowed)


def ranks_of(settings, number):
    """The ranks from the lowest to the highest that the input may have."""
    items = (0, -1) if is_list(settings[0].signature.inputs[number]) else (0,)

    def among(setting, ranks):
        found = {rank for rank in ranks if any(setting.takes({number: (None,) * rank}, item) for item in items)}
        # Some ops take a scalar only as the constant -1, which stands for an unknown shape.
        return (
            found | {0} if 0 in ranks and holds_integers(setting, number) and setting.takes({number: OPEN}) else found
        )

    first, *others = [setting for setting in settings if setting.dtypes[number]] or settings
    ranks = among(first, RANKS)
    # An op that broadcasts may take a rank only when it knows its other inputs.
    for rank, known in itertools.product(set(RANKS) - ranks, RANKS):
        if first.takes(dict.fromkeys(range(len(first.dtypes)), (None,) * known) | {number: (None,) * rank}):
            ranks.add(rank)
    for setting in others:
        more = among(setting, set(RANKS) - ranks)
        if more and not is_enumerated(setting.varied):
            return RANKS
        ranks |= more
    return range(min(ranks), max(ranks) + 1) if ranks else RANKS


def ranks_word(ranks):
    if ranks[-1] == RANKS[-1]:
        return f"{ranks[0]}+" if ranks[0] else "_"
    return f"{ranks[0]}-{ranks[-1]}" if len(ranks) > 1 else str(ranks[0])


def size_words(settings, ranks):
    """Patterns for the inputs of one rank: the dimensions that have a fixed size, and those that must be equal."""
    inputs = settings[0].signature.inputs
    fixed = {number: one[0] for number, one in enumerate(ranks) if len(one) == 1 and not is_list(inputs[number])}

    def sized(sizes):
        return {number: tuple(sizes.get((number, axis)) for axis in range(fixed[number])) for number, _ in sizes}

    def are_equal(one, other):
        refused = not any(taken(settings, sized({one: a, other: b})) for a, b in UNEQUAL)
        return refused and all(settings[0].takes(sized({one: size, other: size})) for size in (4, 8))

    terms, groups = {}, []
    for dim in [(number, axis) for number, rank in fixed.items() for axis in range(rank)]:
        sizes = list(itertools.islice((size for size in SIZES if taken(settings, sized({dim: size}))), 2))
        if len(sizes) == 1:
            terms[dim] = str(sizes[0])
        elif group := next((group for group in groups if all(are_equal(dim, other) for other in group)), None):
            group.append(dim)
        else:
            groups.append([dim])
    for name, group in zip(string.ascii_lowercase, [group for group in groups if len(group) > 1], strict=False):
        terms |= dict.fromkeys(group, name)
    return [
        f"[{','.join(terms.get((number, axis), '?') for axis in range(fixed[number]))}]"
        if any(number == owner for owner, _ in terms)
        else "_"
        for number in range(len(ranks))
    ]


def shape_limits(op_type):
    settings = settings_of(op_type)
    ranks = [ranks_of(settings, number) for number in range(len(settings[0].dtypes))] if settings else []
    return ranks, size_words(settings, ranks) if settings else []


def constant_word(item):
    """The least value that an integer input may hold, after an `s` if as a constant it must be a scalar."""
    op_type, number, ranks = item
    settings = [one for one in settings_of(op_type) if holds_integers(one, number)]

    def constant(shape, value=2, place=None):
        return {number: Constant(shape, tuple(value if place in (None, n) else 2 for n in range(math.prod(shape))))}

    shapes = [shape for shape in CONSTANT_SHAPES if len(shape) in ranks and taken(settings, constant(shape))]
    if not shapes:
        return "_"
    # A scalar often stands for an unknown shape, and then only as -1.
    probed = [(shape, place) for shape in shapes if shape or shapes == [()] for place in range(math.prod(shape))]
    allowed = (v for v in reversed(VALUES) if any(taken(settings, constant(shape, v, n)) for shape, n in probed))
    least = next(allowed, VALUES[-1])
    return ("s" * (shapes == [()] and len(ranks) > 1) + (str(least) if least >= -1 else "")) or "_"


def takes_integers(signature, arg):
    attr = signature.attributes.get(arg.type_attr)
    dtypes = [arg.dtype] if arg.dtype else attr and attr.allowed
    return not (is_list(arg) or arg.is_ref) and (not dtypes or any(one.name in INTEGERS for one in dtypes))


def grouped(words_by_op):
    groups = collections.defaultdict(list)
    for op_type, words in words_by_op.items():
        if text := " ".join(words).rstrip("_ "):
            groups[text].append(op_type)
    return groups


def main():
    names = sorted(name for name in set(Registry.of(Module()).names()) if builtin_signature(name).inputs)
    shapes = dict(isolated(shape_limits, names, seconds=60))
    integers = [
        (name, number, ranks)
        for name, (all_ranks, _) in shapes.items()
        for number, ranks in enumerate(all_ranks)
        if takes_integers(signature := builtin_signature(name), signature.inputs[number])
    ]
    constants = {name: ["_"] * len(ranks) for name, (ranks, _) in shapes.items()}
    for (name, number, _), word in isolated(constant_word, integers, seconds=20):
        constants[name][number] = word
    tables = {
        "RANKS": {name: map(ranks_word, ranks) for name, (ranks, _) in shapes.items()},
        "SIZES": {name: words for name, (_, words) in shapes.items()},
        "CONSTANTS": constants,
    }
    text = "".join(f"\n{table_text(name, grouped(words))}" for name, words in tables.items())
    pathlib.Path(demands.__file__).with_name("limits.py").write_text(HEADER + text)
    print("not probed:", *(name for name in names if not shapes.get(name, [None])[0]))


if __name__ == "__main__":
    main()
