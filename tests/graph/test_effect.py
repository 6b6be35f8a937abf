"""Declaring a question: its roles, its patterns and its levels."""

import pickle
import random
from itertools import combinations, pairwise

import pytest

import pathfair as pf

GRAPH = pf.Graph("age -> {sex pay}; sex -> {school job pay}; school -> {job pay}; job -> pay")
DIRECT, JOB, SCHOOL = ("sex", "pay"), ("sex", "job", "pay"), ("sex", "school", "pay")
BOTH = ("sex", "school", "job", "pay")


@pytest.mark.parametrize(
    ("patterns", "paths"),
    [
        ({}, {DIRECT, JOB, SCHOOL, BOTH}),
        ({"unfair": "sex -> pay"}, {DIRECT}),
        ({"unfair": "sex→pay"}, {DIRECT}),
        ({"unfair": "school"}, {SCHOOL, BOTH}),
        ({"unfair": "job -> pay"}, {JOB, BOTH}),
        ({"unfair": JOB}, {JOB}),
        ({"unfair": ["sex -> pay", ("school", "job")]}, {DIRECT, BOTH}),
        ({"fair": "school"}, {DIRECT, JOB}),
        ({"unfair": "job", "fair": "school"}, {JOB}),
        ({"unfair": ["sex -> school -> pay", "school -> job"]}, {SCHOOL, BOTH}),
        ({"fair": "pay"}, set()),
    ],
)
def test_a_pattern_matches_the_paths_that_contain_it(patterns, paths):
    effect = pf.Effect(GRAPH, "sex", "pay", **patterns)
    assert set(effect.paths.examples("unfair")) == paths
    assert (effect.paths.count("unfair"), effect.paths.count()) == (len(paths), 4)


@pytest.mark.parametrize("pattern", ["hours-per-week -> 0", '"hours-per-week"->"0"', ("hours-per-week", 0)])
def test_patterns_take_awkward_names(pattern):
    graph = pf.Graph([("a -> b", "hours-per-week"), ("hours-per-week", 0), ("a -> b", 0)])
    assert pf.Effect(graph, "a -> b", 0, pattern).unfair == (("hours-per-week", "0"),)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sensitive": "Sex"}, "`Sex` is not in the graph. Did you mean `sex`"),
        ({"sensitive": None}, "Name the sensitive attribute"),
        ({"outcome": "sex"}, "both the sensitive attribute and the outcome"),
        ({"graph": "sex -> pay"}, "Expected a Graph"),
        ({"graph": pf.Graph("sex -> pay", hidden="sex")}, "`sex` is hidden"),
        ({"unfair": "sex -> shcool"}, "Did you mean `school`"),
        ({"unfair": "age -> pay"}, "matches no causal path .* `age` lies on none"),
        ({"fair": "job -> school"}, "fair pattern .* no edge job → school"),
        ({"unfair": []}, "`unfair` is empty"),
        ({"unfair": "sex ->"}, "lacks a name"),
        ({"unfair": ("sex -> pay", "sex -> job")}, "A tuple is one pattern"),
        ({"reference": "f", "comparison": ["m", "f"]}, "both the reference and the comparison"),
        ({"reference": ["f"]}, "must be a value"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(pf.GraphError, match=message):
        pf.Effect(**{"graph": GRAPH, "sensitive": "sex", "outcome": "pay"} | arguments)


def test_an_effect_is_a_value():
    effect = pf.Effect(GRAPH, "sex", "pay", ["job", "sex -> pay"], reference="f", comparison=["m", "x"])
    same = effect.replace(unfair=[DIRECT, "job"])
    assert effect == same == pickle.loads(pickle.dumps(effect)) != effect.replace(reference="g")
    assert hash(effect) == hash(same)
    with pytest.raises(AttributeError, match="replace"):
        effect.outcome = "job"


def test_overlapping_patterns_match_as_pieces_of_the_path():
    names = "SABCDEY"
    graph, rng = pf.Graph(list(combinations(names, 2))), random.Random(0)
    paths = ["".join(("S", *middle, "Y")) for size in range(6) for middle in combinations(names[1:-1], size)]
    pieces = sorted(
        {path[start:end] for path in paths for start, end in combinations(range(len(path) + 1), 2)}
    )
    for _ in range(200):
        unfair, fair = rng.sample(pieces, 6), rng.sample(pieces, 3)
        effect = pf.Effect(graph, "S", "Y", [*map(tuple, unfair)], [*map(tuple, fair)])
        expected = {
            path for path in paths if any(it in path for it in unfair) and not any(it in path for it in fair)
        }
        assert set(map("".join, effect.paths.examples("unfair"))) == expected


def test_a_pattern_may_be_as_long_as_the_graph():
    path = ("S", *(f"M{number}" for number in range(5000)), "Y")
    effect = pf.Effect(pf.Graph([*pairwise(path), ("S", "Y")]), "S", "Y", unfair=path)
    assert (effect.paths.count("unfair"), effect.paths.count()) == (1, 2)


@pytest.mark.parametrize(
    "pattern", ["Y <- M", "S -> {M Y}", "S -> M, S -> Y", "S <-> Y", "S --> M", {"S": "Y"}]
)
def test_graph_syntax_is_no_pattern(pattern):
    with pytest.raises(pf.GraphError, match="A pattern is one chain"):
        pf.Effect(pf.Graph("S -> {M Y}; M -> Y"), "S", "Y", unfair=pattern)


def test_a_path_given_as_a_list_warns():
    with pytest.warns(UserWarning, match=r"write unfair=\('S', 'Y'\)"):
        pf.Effect(pf.Graph("S -> {M Y}; M -> Y"), "S", "Y", unfair=["S", "Y"])


@pytest.mark.parametrize(
    "levels", [{"comparison": [["a"]]}, {"reference": ("a", [])}, {"positive": float("nan")}]
)
def test_a_level_is_a_value(levels):
    with pytest.raises(pf.GraphError, match="must be a value in the data"):
        pf.Effect(pf.Graph("S -> Y"), "S", "Y", **levels)


def test_a_label_is_checked():
    with pytest.raises(pf.GraphError, match="`unfair`, `fair`"):
        pf.Effect(pf.Graph("S -> Y"), "S", "Y").paths.count("Unfair")


def test_one_file_holds_a_question_for_each_attribute():
    text = "{S T} [sensitive]; Y [outcome]; {S T} -> M -> Y; {S T} -> Y [unfair]"
    assert [pf.Effect(pf.Graph(text), name).route for name in "ST"] == ["S → Y", "T → Y"]
    astray = pf.Graph(f"{text}; X -> Y [unfair]")
    with pytest.raises(pf.GraphError, match="`X → Y` matches no causal path"):
        pf.Effect(astray, "S")
    assert [group.route for group in pf.path_groups(astray, "S")] == ["S → M", "S → Y"]
