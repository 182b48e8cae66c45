import pytest

from irdump.ir.dims import compatible, fixed_dims, known_dims, merge_dims, proto_dims, shape_text


def test_an_unknown_size_is_none_or_minus_one():
    assert known_dims((2, -1, None, 0)) == (2, None, None, 0)
    assert proto_dims((2, -1, None, 0)) == (2, -1, -1, 0)
    assert (known_dims(None), proto_dims(None), known_dims(()), proto_dims(())) == (None, None, (), ())


@pytest.mark.parametrize(
    ("dims", "fixed"), [((2, 0), (2, 0)), ((), ()), ((2, -1), None), ((None,), None), (None, None)]
)
def test_a_shape_is_fixed_if_every_size_is_known(dims, fixed):
    assert fixed_dims(dims) == fixed


@pytest.mark.parametrize(
    ("first", "second", "fits", "merged"),
    [
        ((2, None), (None, 3), True, (2, 3)),
        (None, (), True, ()),
        ((2, None), (3, 4), False, (2, None)),
        ((None,), (2, 2), False, (None,)),
    ],
)
def test_merging_keeps_what_either_knows(first, second, fits, merged):
    assert (compatible(first, second), merge_dims(first, second)) == (fits, merged)


def test_a_shape_in_words():
    assert [shape_text(dims) for dims in [(2, None), (), None]] == ["2x?", "scalar", "unknown"]
