from irdump.tfg.builder import Builder
from irdump.tfg.colocation import colocated_with, drop_stale_colocation


def test_only_well_formed_entries_name_nodes():
    assert colocated_with({"_class": ("loc:@a", "group", 3)}) == ["a"]
    assert colocated_with({"_class": "loc:@a"}) == []


def test_colocation_with_a_node_that_is_gone_is_dropped():
    b = Builder()
    for name, targets in ("a", ["loc:@gone"]), ("b", ["loc:@gone", "loc:@a"]), ("c", ["loc:@b"]):
        b.op("NoOp", name=name, _class=targets)
    assert drop_stale_colocation(b.graph)
    assert [op.attributes for op in b.graph] == [{}, {"_class": ("loc:@a",)}, {"_class": ("loc:@b",)}]
    assert not drop_stale_colocation(b.graph)
