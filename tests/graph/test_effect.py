"""Declaring a question: its roles, its patterns and its levels."""

import pickle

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
