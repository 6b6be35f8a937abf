"""Expressions as sympy objects and as JSON data."""

import copy
import json
import pickle
from itertools import pairwise

import numpy as np
import pytest
import sympy
from sympy.core.function import AppliedUndef

import pathfair as pf
from tests.truth.checks import Case, assert_close
from tests.truth.question import Question

QUESTIONS = {
    "mediation": Question.of("X->S->M->Y X->M X->Y S->Y", unfair=(("S", "Y"),)),
    "front door": Question.of("S->M->Y S<->Y"),
    "napkin": Question.of("W->R->S->Y W<->S W<->Y"),
}


def true_value(law, model):
    """The value of an applied function such as `p_{M|S,X}(0, 1, 0)`, read from its name."""
    subject, _, given = (side.split(",") if side else [] for side in law.name[3:-1].partition("|"))
    names = given if law.name[0] == "E" else subject + given
    matches = {name: model.frame[name] == int(value) for name, value in zip(names, law.args, strict=True)}
    weights = model.weights * np.prod([matches[name] for name in given], axis=0)
    values = model.frame["Y"] if law.name[0] == "E" else np.prod([matches[name] for name in subject], axis=0)
    return weights @ values / weights.sum()


@pytest.mark.parametrize("name", QUESTIONS)
def test_substituting_the_laws_gives_the_effect(name):
    case = Case(QUESTIONS[name], 0)
    numbers = {f"n_{node}": size for node, size in case.model.sizes.items()} | {"s_0": 0, "s_1": 1}
    symbolic = case.result.formula.to_sympy()
    assert symbolic.has(sympy.Sum)
    written_out = symbolic.subs({sympy.Symbol(name): value for name, value in numbers.items()}).doit()
    laws = {law: true_value(law, case.model) for law in written_out.atoms(AppliedUndef)}
    assert_close(float(written_out.xreplace(laws)), case.model.effect())


def test_a_law_is_one_function_in_every_expression():
    result = pf.identify(pf.Effect(pf.Graph("{A B} -> {S Y}; A -> B; S -> Y"), "S", "Y"))
    in_formula, in_influence = (
        {call.func for call in part.to_sympy().atoms(AppliedUndef) if call.name.startswith("E")}
        for part in (result.formula, result.influence_function)
    )
    assert in_formula == in_influence == {sympy.Function("E_{Y|A,B,S}")}


def test_names_that_sympy_reserves_stay_symbols():
    result = pf.identify(pf.Effect(pf.Graph([("E", "I"), ("E", "lambda"), ("I", "lambda")]), "I", "lambda"))
    symbols = result.influence_function.to_sympy().free_symbols
    assert {"E", "I", "lambda"} <= {symbol.name for symbol in symbols}


@pytest.mark.parametrize("name", QUESTIONS)
def test_json_nodes_come_after_their_parts(name):
    data = json.loads(json.dumps(Case(QUESTIONS[name], 0).result.influence_function.to_dict()))
    assert data["root"] == len(data["nodes"]) - 1
    for position, node in enumerate(data["nodes"]):
        parts = [part for part, _ in node.get("terms", []) + node.get("factors", [])]
        assert all(part < position for part in parts + [node[key] for key in node.keys() & {"body", "law"}])


def test_json_takes_numpy_levels():
    effect = pf.Effect(pf.Graph("S -> Y"), "S", "Y", reference=np.int64(3), positive=np.True_)
    data = json.loads(json.dumps(pf.identify(effect).to_dict()))["effect"]
    assert (data["reference"], data["positive"]) == (3, True)


def total_effect(**levels):
    return pf.identify(pf.Effect(pf.Graph("X -> {S Y}; S -> Y"), "S", "Y", **levels))


def test_combined_effects_stay_apart():
    low, high = (total_effect(reference=0, comparison=level) for level in (1, 2))
    difference = (low.influence_function - high.influence_function).to_sympy()
    assert [difference.coeff(sympy.Symbol(name)) for name in ("Theta_1", "Theta_2")] == [-1, 1]
    nodes = (low.formula - high.formula).to_dict()["nodes"]
    assert {slot.get("value") for node in nodes for slot in node.get("given", [])} == {None, 0, 1, 2}
    assert (total_effect(positive="a").formula - total_effect(positive="b").formula).to_sympy() != 0


def test_a_coefficient_stays_rational():
    assert (2**0.5 * total_effect().formula).to_sympy().args[0].is_Rational


def test_deep_expressions_pickle_and_copy():
    chain = pf.Graph(list(pairwise(["S", *(f"M{number}" for number in range(600)), "Y"])))
    deep = pf.identify(pf.Effect(chain, "S", "Y")).influence_function
    for expression in deep, Case(QUESTIONS["napkin"], 0).result.influence_function:
        assert pickle.loads(pickle.dumps(expression)) is copy.deepcopy(expression) is expression
