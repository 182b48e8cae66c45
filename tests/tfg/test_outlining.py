import pytest

import irdump
from tests.sessions import graph_def_of, session_of
from tests.support import DATA

REGIONS = DATA / "dumper/runnable_regions.mlir"


@pytest.mark.parametrize("path", [*sorted(DATA.glob("edge/text/*_region.mlir")), REGIONS], ids=lambda path: path.stem)
def test_regions_become_functions_that_verify_and_the_module_stays_as_it_was(path):
    module = irdump.load(path)
    before = str(module)
    outlined = irdump.import_graph(irdump.export_graph(module))
    assert not [fault for fault in irdump.verify(outlined, shapes=False) if fault.is_error]
    assert "Region" not in str(outlined).replace("@StatelessIfRegion", "")
    assert str(module) == before


def test_a_loop_carries_what_its_regions_capture():
    (loop,) = [node for node in irdump.export_graph(irdump.load(REGIONS)).node if node.op == "While"]
    assert list(loop.input) == ["zero", "x", "n", "one", "x", "^x"]


def test_a_region_gives_its_function_the_name_and_attributes_that_it_kept():
    library = irdump.export_graph(irdump.load(DATA / "edge/text/if_region.mlir")).library
    (choice,) = [node for node in library.function[0].node_def if node.name == "choice"]
    assert (choice.attr["then_branch"].func.name, choice.attr["then_branch"].func.attr["_hint"].b) == ("on_true", True)


@pytest.mark.tensorflow
def test_tensorflow_computes_what_the_regions_say():
    with session_of(graph_def_of(irdump.load(REGIONS))) as session:
        assert session.run("result:0", {"n:0": 3, "x:0": 2.0}) == -44
