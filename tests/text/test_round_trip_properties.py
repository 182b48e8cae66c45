from hypothesis import given

import irdump
from irdump import PrintFlags
from irdump.graphdef.exporter import export_bytes
from tests.graphs import graph_defs
from tests.meaning import graph_meaning

FORMS = [
    PrintFlags(debug_info=True),
    PrintFlags(generic=True, debug_info=True, hex_larger_than=2),
    PrintFlags(debug_info=True, local_scope=True, unique_ssa_ids=True, hex_larger_than=-1),
]


@given(graph_defs())
def test_text_is_a_fixed_point_and_exports_to_the_graph(data):
    module = irdump.import_graph(data)
    wanted = graph_meaning(data)
    assert graph_meaning(export_bytes(module)) == wanted
    for flags in FORMS:
        text = irdump.to_text(module, flags)
        parsed = irdump.parse(text)
        assert irdump.to_text(parsed, flags) == text
        assert graph_meaning(export_bytes(parsed)) == wanted
