from hypothesis import given
from hypothesis import strategies as st

from irdump.verifier.cycles import find_cycles


def reachable(edges, start):
    found = list(edges.get(start, ()))
    for node in found:
        found += set(edges.get(node, ())).difference(found)
    return set(found)


@given(st.dictionaries(st.integers(0, 9), st.lists(st.integers(0, 9), max_size=3), min_size=4))
def test_there_is_one_true_cycle_for_each_component(edges):
    reach = {node: reachable(edges, node) for node in edges}
    components = {frozenset(other for other in reach[node] if node in reach.get(other, ())) for node in edges}
    components.discard(frozenset())
    cycles = find_cycles(edges)
    assert len(cycles) == len(components)
    assert all(any(cycle[0] in component for cycle in cycles) for component in components)
    for cycle in cycles:
        assert len(set(cycle)) == len(cycle)
        assert all(after in edges[node] for node, after in zip(cycle, [*cycle[1:], cycle[0]], strict=True))
