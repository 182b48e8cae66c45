"""Frozen graphs give what their models do, in real TensorFlow."""

import pytest

import irdump
from irdump.passes import RefusalError
from tests import whole_models
from tests.passes import freezing

pytestmark = pytest.mark.tensorflow


def _check_same(folder):
    module = irdump.load(folder)
    request = next(freezing.requests(module))
    assert freezing.outcome(module, request) == ("same", ""), folder.name
    reread = irdump.import_graph(irdump.export_graph(freezing.frozen(module, request)))
    assert not [fault for fault in irdump.verify(reread) if fault.is_error], folder.name


def test_every_way_of_filling_and_reading_a_variable(tmp_path):
    from tests.passes.variable_models import FREEZABLE

    for name, save in FREEZABLE.items():
        save(tmp_path / name)
        _check_same(tmp_path / name)


def test_what_has_no_fixed_value_is_refused(tmp_path):
    from tests.passes.variable_models import REFUSED

    for name, (save, words) in REFUSED.items():
        save(tmp_path / name)
        module = irdump.load(tmp_path / name)
        with pytest.raises(RefusalError, match=words):
            freezing.frozen(module, next(freezing.requests(module)))


@pytest.mark.parametrize("name", whole_models.NAMES)
def test_whole_models(name):
    _check_same(whole_models.FOLDER / name)
