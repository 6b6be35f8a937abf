"""Pictures, read back from their SVG."""

import sys
from collections import Counter
from itertools import pairwise
from xml.etree import ElementTree

import pytest

import pathfair as pf
from pathfair.show.drawing import draw, svg_or_none

WITNESS = "age -> {L Y}; S -> L -> M -> Y; L -> Y; S -> Y; age <-> S"


def groups(subject, kind):
    """The classes and the SVG element of each node, edge or graph."""
    for group in ElementTree.fromstring(draw(subject).svg).iterfind(".//{*}g"):
        first, *roles = group.get("class", "other").split()
        if first == kind:
            yield " ".join(roles), group


def words(group):
    return " ".join(text.text for text in group.iterfind("{*}text")).strip()


def node_roles(subject):
    return {words(group): roles for roles, group in groups(subject, "node")}


def legend(subject):
    return words(next(groups(subject, "graph"))[1])


def verdict(text, unfair=None):
    return pf.identify(pf.Effect(pf.Graph(text), "S", "Y", unfair=unfair))


@pytest.mark.parametrize(
    "name", ["a\\", r"\N \G \n", '"q"', "<b>x</b>", "R&D &amp; &#65;", "a|{b}", "연령", "node", "-->", "]]>"]
)
def test_names_stay_text(name):
    assert set(node_roles(pf.Graph([(name, "y")]))) == {name, "y"}


@pytest.mark.parametrize("name", [r"\G\N\\", "<b>&amp;"])
def test_names_stay_text_in_the_legend(name):
    graph = pf.Graph([("S", name), (name, "M"), (name, "Y"), ("M", "Y")])
    assert f"S → {name} → M → Y" in legend(pf.identify(pf.Effect(graph, "S", "Y", unfair="M")))


def test_characters_that_xml_forbids():
    assert set(node_roles(pf.Graph([("a\0\x1b", "b")]))) == {"a\ufffd\ufffd", "b"}


@pytest.mark.parametrize(("wrapper", "downwards"), [("dag", 1), ("digraph", -1)])
def test_positions_and_labels(wrapper, downwards):
    graph = pf.Graph(wrapper + '{ a [pos="9,0", label="Age"] b [pos="0,0"] c [pos="0,5"] a -> b -> c -> d }')
    place = {
        words(group): [float(group.find("{*}text").get(axis)) for axis in "xy"]
        for _, group in groups(graph, "node")
    }
    assert place["Age"][0] > place["b"][0] == pytest.approx(place["c"][0], abs=1)
    assert (place["c"][1] - place["b"][1]) * downwards > 30


def test_edges_differ_without_colour():
    effect = verdict(WITNESS, "M -> Y").effect
    edges = list(groups(effect, "edge"))
    assert Counter(roles for roles, _ in edges) == {
        "mixed": 1,
        "unfair": 2,
        "fair": 2,
        "aside": 2,
        "bidirected": 1,
    }
    strokes = {roles: group.find("{*}path") for roles, group in edges}
    assert len({stroke.get("stroke-width") for stroke in strokes.values()}) == len(strokes)
    assert [roles for roles, stroke in strokes.items() if stroke.get("stroke-dasharray")] == ["bidirected"]
    assert "unfair" in legend(effect)
    assert not legend(effect.graph)


def test_obstructions_are_marked():
    def marked(result):
        return {
            name for name, roles in node_roles(result).items() if {"obstruction", "forest"} & {*roles.split()}
        }

    witness = verdict(WITNESS, "M -> Y")
    assert marked(witness) == {"L"}
    assert "recanting witness" in legend(witness)
    assert marked(verdict("S -> M -> Y; S -> Y; M <-> Y", "M")) == {"M", "Y"}
    assert marked(verdict("x -> S -> Y; S <-> Y")) == {"S", "Y"}
    assert marked(verdict(WITNESS)) == set()
    bound = verdict("U [latent]; U -> {S Y x}; S -> Y")
    assert sum("obstruction" in roles for roles, _ in groups(bound, "edge")) == 2


def test_saves_by_suffix(tmp_path):
    graph = pf.Graph("a -> b")
    for name, signature in ("g.svg", b"<?xml"), ("g.PNG", b"\x89PNG"), ("g.pdf", b"%PDF"):
        graph.draw(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(signature)
    with pytest.raises(pf.PathfairError, match=r"\.svg, \.png or \.pdf"):
        graph.draw(tmp_path / "g.jpg")
    with pytest.raises(pf.PathfairError, match="Cannot write"):
        graph.draw(tmp_path / "missing" / "g.svg")


def test_jupyter_falls_back_to_text(monkeypatch):
    graph = pf.Graph("a -> b")
    assert graph._repr_svg_() == graph.draw()._repr_svg_()
    assert svg_or_none(pf.Graph(pairwise(range(1_000)))) is None
    with pytest.raises(pf.PathfairError, match="too large"):
        pf.Graph(pairwise(range(10_000))).draw()
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert graph._repr_svg_() is None
    with pytest.raises(pf.PathfairError, match=r"pathfair\[draw\]"):
        graph.draw()
