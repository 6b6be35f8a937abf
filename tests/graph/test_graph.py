import copy
import itertools
import pickle
import random
import re
import subprocess
import sys
from pathlib import Path

import networkx
import numpy
import pytest

from pathfair import Graph, GraphError


def test_sources_agree():
    pairs = [("1", "2"), ("2", "3")]
    sources = [
        "2 -> 3; 1 -> 2 -> 3",
        pairs + pairs,
        iter(pairs),
        [[1, 2], [2, 3]],
        numpy.array(pairs),
        networkx.DiGraph([(1, 2), (2, 3)]),
        networkx.DiGraph(pairs).edges,
        Graph(pairs),
    ]
    for source in sources:
        graph = Graph(source)
        assert sorted(graph.edges) == pairs
        assert {type(name) for name in graph.nodes} == {str}


def test_arguments_add_to_the_source():
    graph = Graph("a -> bc; a <-> bc", bidirected=[("bc", "a"), ("a", "g")], hidden="bc", nodes="lone")
    assert graph.nodes == ("lone", "a", "bc", "g")
    assert (graph.bidirected, graph.hidden) == ((("a", "bc"), ("a", "g")), ("bc",))
    assert (graph.parents["bc"], graph.children["lone"]) == (("a",), ())


def test_equality_is_of_causal_claims():
    graph = Graph("a -> b; b -> c; a <-> c")
    same = Graph('c <-> a; b -> c; a -> b; a [pos="1,2"]')
    assert (graph, hash(graph)) == (same, hash(same))
    for addition in ["d", "a -> c", "a <-> b", "b [latent]", "b [selected]"]:
        assert graph != Graph(f"a -> b; b -> c; a <-> c; {addition}")


def test_is_immutable_and_copies():
    graph = Graph('a -> b [unfair]; a <-> b; u [latent, pos="1,2", label="U"]')
    with pytest.raises(AttributeError):
        graph.edges = ()
    for mapping in graph.parents, graph.children, graph.marks.positions, graph.marks.labels:
        with pytest.raises(TypeError):
            mapping["a"] = ()
    for again in pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph), eval(repr(graph)):
        assert (again, again.marks, again.parents) == (graph, graph.marks, graph.parents)


def test_order_or_a_real_cycle():
    for seed in range(300):
        rng = random.Random(seed)
        edges = [tuple(rng.choices("abcdefghijkl", k=2)) for _ in range(9)]
        if networkx.is_directed_acyclic_graph(networkx.DiGraph(edges)):
            order = Graph(edges).order
            assert all(order.index(tail) < order.index(head) for tail, head in edges)
        else:
            with pytest.raises(GraphError) as refusal:
                Graph(edges)
            cycle = re.search(r"cycle: (.*?)\.", str(refusal.value))[1].split(" -> ")
            assert cycle[0] == cycle[-1]
            assert set() < set(itertools.pairwise(cycle)) <= set(edges)


def test_long_chain_and_long_cycle():
    chain = list(itertools.pairwise(range(10_000)))
    assert pickle.loads(pickle.dumps(Graph(chain))).order == tuple(map(str, range(10_000)))
    with pytest.raises(GraphError, match=r"cycle: .{,400}$"):
        Graph([*chain, (9_999, 0)])


@pytest.mark.parametrize(
    ("source", "arguments", "reason"),
    [
        ("a -> income", {"hidden": ["incme"]}, "Did you mean `income`"),
        ("a -> income", {"bidirected": [("a", "incme")]}, "Did you mean `income`"),
        ("a -> b", {"bidirected": [("a", "a")]}, "itself"),
        ("ab -> cd", {"bidirected": ("ab", "cd")}, "pairs"),
        ([(1, "1")], {}, "both be called `1`"),
        ([(1, 2), (1.0, 3)], {}, "written differently"),
        ([("a", None)], {}, "cannot name"),
        ([("a", float("nan"))], {}, "cannot name"),
        ([("a", "")], {}, "cannot name"),
        ([("a", ["b", "c"])], {}, "cannot name"),
        ([("a", "b", "c")], {}, "pairs"),
        ([{"a", "b"}], {}, "pairs"),
        ({"a": ["b"]}, {}, "pairs"),
        (None, {}, "pairs"),
        ([], {}, "empty"),
        (itertools.repeat(("a", "b")), {}, "limit"),
        (networkx.Graph([("a", "b")]), {}, "undirected"),
        (Path("study"), {}, "Graph.read"),
        ("graphs/study.dot", {}, "Graph.read"),
    ],
)
def test_refusals(source, arguments, reason):
    with pytest.raises(GraphError, match=reason):
        Graph(source, **arguments)


def test_imports_stay_light():
    script = """
import sys, pathfair
pathfair.Graph([("a", "b")])
assert "lark" not in sys.modules
pathfair.Graph("a -> b").to_dot()
assert not {"networkx", "numpy", "pandas", "sklearn", "sympy", "pygraphviz"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_generated_names_are_not_taken_for_typos():
    few = Graph([("abcde", "y")], bidirected=[("abcdf", "y")])
    many = Graph(
        [(f"column_{letter * 2}", letter) for letter in map(chr, range(945, 985))],
        bidirected=[("column_ab", "α")],
    )
    assert "abcdf" in few.nodes
    assert "column_ab" in many.nodes
