"""Structural models with continuous and mixed variables, whose effects are measured on counterfactual draws.

A model is a dict of equations. An equation's parameters name its parents, and `e` is its own standard
normal noise. A parameter that names no variable keeps its default, so one equation serves models with
and without that parent. Names that start with U are hidden. The equation of Y gives its mean (the log
odds, if it is binary). `MODELS` holds them all by name; `GRID` is the part with 0 to 3 ordered mediators.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, rel_entr

from tests.truth.question import Question

DRAWS = 200_000
# For the true effect: its Monte Carlo error is at most about 0.001.
TRUTH_DRAWS = 1_000_000


@dataclass(frozen=True)
class Model:
    equations: dict
    asks: tuple = ({},)  # The fields of a `Question`, for each effect of interest.
    labels: tuple | None = None  # The two values of a binary outcome, the positive one last.
    confounded_regression: Callable | None = None  # ψ₀ in closed form, where Y has a hidden parent.

    @cached_property
    def question(self):
        """The first effect of interest, which is the one that the methods below measure."""
        edges = tuple(
            (parent, node)
            for node, equation in self.equations.items()
            for parent in signature(equation).parameters
            if parent in self.equations
        )
        hidden = tuple(node for node in self.equations if node.startswith("U"))
        return Question(edges, hidden=hidden, **self.asks[0])

    @property
    def parts(self):
        """One model for each effect of interest."""
        return [replace(self, asks=(ask,)) for ask in self.asks]

    @property
    def graph(self):
        return self.question.graph()

    @property
    def effect(self):
        return self.question.effect()

    @property
    def binary(self):
        return self.labels is not None

    def sample(self, n, seed):
        noise, _, values = self._world(n, seed, "sample")
        if self.binary:
            outcome = np.array(self.labels)[coin(values["Y"], noise["Y"])]
        else:
            outcome = values["Y"] + noise["Y"]
        return _frame(values | {"Y": outcome}, self.question.observed, n)

    def regression(self, frame):
        """ψ₀: the mean of Y given its observed parents."""
        inputs = {node: frame[node].to_numpy() for node in self.question.inputs}
        if self.confounded_regression:
            return self.confounded_regression(**inputs)
        if set(inputs) == set(self.question.dag.pred["Y"]):
            return self._mean(inputs)
        return frame[list(inputs)].join(self._cell_means, on=list(inputs))["Y"].to_numpy()

    @cached_property
    def true_effect(self):
        """The effect on Y. Where Y has a hidden cause, this is not the effect on ψ₀."""
        return self.effect_on_outcome(TRUTH_DRAWS)

    def effect_on_outcome(self, n=DRAWS, seed=0, within=None):
        return self._contrast(self.question, lambda arm, *world: arm.nested(*world, ("Y",)), n, seed, within)

    def effect_on(self, predict, n=DRAWS, seed=0, within=None, reads=()):
        """The effect on `predict(frame)`, among the people with the values in the dict `within`.

        The frame holds Y's observed parents and nothing else, so a predictor that reads more fails
        loudly. Columns in `reads` are added as parents, and the new paths judged by the same patterns.
        """
        question = replace(self.question, edges=self.question.edges + tuple((node, "Y") for node in reads))

        def prediction(arm, *world):
            return np.asarray(predict(_frame(arm.nested_inputs(*world), arm.inputs, n)), dtype=float)

        return self._contrast(question, prediction, n, seed, within)

    def excess_risk(self, predict, n=DRAWS, seed=0):
        """The squared error of `predict` less that of ψ₀; for a binary outcome, the cross-entropy."""
        frame = _frame(self._world(n, seed)[2], self.question.inputs, n)
        best, predicted = self.regression(frame), np.asarray(predict(frame), dtype=float)
        if self.binary:
            return float(np.mean(rel_entr(best, predicted) + rel_entr(1 - best, 1 - predicted)))
        return float(np.mean((predicted - best) ** 2))

    def _mean(self, parents):
        score = self.equations["Y"](**parents)
        return expit(score) if self.binary else score

    def _world(self, n, seed, stream="truth"):
        """The noise, the mechanism and the natural values of n people, with Y at its mean.

        Samples have a stream of their own, so the truth is measured on other people whatever the seeds.
        """
        rng = np.random.default_rng([seed, *stream.encode()])
        noise = {node: rng.standard_normal(n) for node in self.equations}

        def mechanism(node, parents):
            return self._mean(parents) if node == "Y" else self.equations[node](**parents, e=noise[node])

        return noise, mechanism, self.question.natural(mechanism)

    def _contrast(self, question, value, n, seed, within):
        _, mechanism, natural = self._world(n, seed)
        difference = value(question, mechanism, natural) - value(question.along(()), mechanism, natural)
        members = np.ones(n, dtype=bool)
        for node, level in (within or {}).items():
            members &= natural[node] == level
        return float(np.broadcast_to(difference, n)[members].mean())

    @cached_property
    def _cell_means(self):
        """ψ₀ by simulation, where Y has a hidden parent and its observed ones are discrete."""
        inputs = self.question.inputs
        return _frame(self._world(TRUTH_DRAWS, 0)[2], [*inputs, "Y"], TRUTH_DRAWS).groupby(inputs).mean()


def _frame(values, columns, n):
    return pd.DataFrame({node: np.broadcast_to(values[node], n) for node in columns})


def coin(probability, e):
    return (ndtr(e) < probability).astype(int)


def pick(levels, cuts, score):
    return np.array(levels)[np.digitize(score, cuts)]


def unfair(*patterns, **fields):
    return {"unfair": tuple(tuple(pattern.split("->")) for pattern in patterns), **fields}


_BASE = {"X": lambda e: e, "S": lambda X, e: coin(expit(0.6 * X), e)}
_SHAPES = {
    "linear": {
        **_BASE,
        "M1": lambda S, X, e: 0.6 * S + 0.4 * X + e,
        "M2": lambda S, X, M1, e: 0.5 * S - 0.3 * X + 0.3 * M1 + e,
        "M3": lambda S, X, M1, M2, e: 0.5 * S + 0.2 * X - 0.2 * M1 + 0.3 * M2 + e,
        "Y": lambda S, X, M1=0, M2=0, M3=0: 0.7 * S + 0.4 * X + 0.8 * M1 + 0.5 * M2 + 0.4 * M3 - 0.8,
    },
    "smooth": {
        "X": lambda e: e,
        "S": lambda X, e: coin(expit(np.sin(1.5 * X) + 0.2 * X), e),
        "M1": lambda S, X, e: S * (0.6 + 0.3 * np.tanh(X)) + 0.5 * np.cos(X) + e,
        "M2": lambda S, X, M1, e: 0.5 * S + 0.6 * np.tanh(M1) - 0.3 * np.sin(X) + e,
        "M3": lambda S, X, M1, M2, e: 0.5 * S + 0.4 * np.sin(M2) + 0.3 * np.tanh(X * M1) + e,
        "Y": lambda S, X, M1=0, M2=0, M3=0: (
            S * (0.6 + 0.3 * np.cos(X) + 0.2 * np.tanh(M1))
            + 0.6 * np.sin(2 * X)
            + 1.5 * np.tanh(M1)
            + 0.3 * M2 * (1 + np.tanh(X))
            + 0.8 * np.logaddexp(0, M3)
            - 1.5
        ),
    },
    "rough": {
        "X": lambda e: e,
        "S": lambda X, e: coin(0.3 + 0.4 * (np.floor(1.5 * X) % 2), e),
        "M1": lambda S, X, e: S * (0.4 + 0.4 * (X > 0)) + 0.6 * (np.abs(X) > 1) + e,
        "M2": lambda S, X, M1, e: coin(0.2 + 0.25 * S + 0.2 * (M1 > 0.5) + 0.15 * (X < -0.3), e),
        "M3": lambda S, X, M1, M2, e: np.round(0.6 * S + 0.5 * M2 * (M1 > 0) - 0.4 * np.sign(X) + e),
        "Y": lambda S, X, M1=0, M2=0, M3=0: (
            S * (0.4 + 0.7 * (X > -0.2))
            + 0.8 * (np.floor(2 * X) % 2)
            + 0.9 * np.clip(np.floor(M1), -1, 2)
            + M2 * (0.4 + 0.6 * (M1 > 0))
            + 0.9 * (M3 > 0)
            - 1.2
        ),
    },
}
_PATH_SETS = {
    (0, "direct"): unfair("S->Y"),
    (1, "direct"): unfair("S->Y"),
    (1, "indirect"): unfair("M1"),
    (2, "direct"): unfair("S->Y"),
    (2, "alternating"): unfair("S->M1", "S->Y"),
    (3, "indirect"): unfair("M1", "M2", "M3"),
    (3, "alternating"): unfair("S->M1", "S->M3"),
}


def _mediated(shape, mediators, **changes):
    return {node: _SHAPES[shape][node] for node in ["X", "S", *["M1", "M2", "M3"][:mediators], "Y"]} | changes


GRID = {
    f"{shape}-{mediators}-{paths}-{outcome}": Model(_mediated(shape, mediators), (ask,), labels)
    for shape, ((mediators, paths), ask), (outcome, labels) in product(
        _SHAPES, _PATH_SETS.items(), {"continuous": None, "binary": (0, 1)}.items()
    )
}

_PAPER = {"X": lambda e: e, "S": lambda X, e: coin(expit(X), e), "Y": lambda S, X: 0.5 + 0.2 * X + 0.75 * S}
_STRINGS = {
    "region": lambda e: pick(["north", "east", "south", "west"], [-0.7, 0, 0.8], e),
    "age": lambda e: 40 + 10 * e,
    "S": lambda region, e: pick(["female", "male"], [0], 0.5 * (region == "east") - 0.1 + e),
    "job": lambda S, age, e: pick(
        ["manual", "clerk", "manager"], [-0.2, 0.9], 0.6 * (S == "male") + (age - 40) / 30 + e
    ),
    "Y": lambda S, job, age, region: (
        0.8 * (S == "male")
        + 1.2 * (job == "manager")
        - 0.6 * (job == "manual")
        - 0.5 * (region == "west")
        + (age - 50) / 25
    ),
}
_SEXES = {"reference": "female", "comparison": "male"}
_NOT_A_PARENT = _mediated("linear", 1, Y=lambda X, M1: M1 + 0.5 * np.sin(X) - 0.3)
_UNMOVED = _NOT_A_PARENT | {"M1": lambda S, X, e: 0.4 * X + e}

_FRONT_DOOR = {
    "U": lambda e: coin(0.5, e),
    "X": lambda e: e,
    "S": lambda X, U, e: coin(_front_door_propensity(X, U), e),
    "M": lambda S, X, e: 0.8 * S + 0.4 * X + e,
    "Y": lambda M, X, U: M * (0.6 + 0.5 * U) + 0.5 * X + 1.5 * U,
}


def _front_door_propensity(X, U):
    return expit(0.5 * X + 1.6 * U - 0.8)


def _front_door_regression(M, X):
    """Average the mean of Y over U given M and X, by Bayes' rule."""
    density = [np.exp(-0.5 * (M - _FRONT_DOOR["M"](s, X, 0)) ** 2) for s in (0, 1)]
    chances = [_front_door_propensity(X, u) for u in (0, 1)]
    weights = [(1 - chance) * density[0] + chance * density[1] for chance in chances]
    return np.average([_FRONT_DOOR["Y"](M, X, u) for u in (0, 1)], axis=0, weights=weights)


def _napkin(R):
    return {
        "U1": lambda e: e,
        "U2": lambda e: e,
        "W": lambda U1, U2, e: 0.6 * U1 + 0.7 * U2 + 0.4 * e,
        "R": R,
        "S": lambda R, U1, e: coin(expit(0.7 * R + 0.7 * U1), e),
        "Y": lambda S, U2: S * (1 + 0.3 * U2) + 1.5 * U2,
    }


MODELS = GRID | {
    "paper": Model(_PAPER),
    "strings-continuous": Model(_STRINGS, (unfair("job", **_SEXES),)),
    "strings-binary": Model(_STRINGS, (unfair("S->Y", **_SEXES),), ("no", "yes")),
    "not-a-parent-continuous": Model(_NOT_A_PARENT),
    "not-a-parent-binary": Model(_NOT_A_PARENT, labels=(0, 1)),
    "not-a-parent-chain": Model(
        _BASE
        | {
            "M1": _SHAPES["smooth"]["M1"],
            "M2": lambda M1, X, e: M1 - 0.3 * X + 0.6 * e,
            "Y": lambda M2, X: M2 + 0.5 * np.tanh(M2 * X),
        }
    ),
    "no-effect-unmoved-continuous": Model(_UNMOVED),
    "no-effect-unmoved-binary": Model(_UNMOVED, labels=(0, 1)),
    "no-effect-direct": Model(_mediated("linear", 1, Y=lambda S, X, M1: X + 0.8 * M1), (unfair("S->Y"),)),
    "no-effect-indirect": Model(_mediated("linear", 1, Y=lambda S, X, M1: X + 0.7 * S), (unfair("M1"),)),
    "front-door": Model(_FRONT_DOOR, confounded_regression=_front_door_regression),
    "front-door-confounded-mediator": Model(
        {
            "U": lambda e: e,
            "S": lambda U, e: coin(expit(U), e),
            "M": lambda S, e: 0.8 * S + e,
            "L": lambda M, U, e: 0.8 * M + 0.8 * U + 0.6 * e,
            "Y": lambda L: L + 0.5 * np.tanh(L),
        }
    ),
    "confounded-mediators": Model(
        _BASE
        | {
            "U": lambda e: e,
            "M1": lambda S, X, U, e: 0.6 * S + 0.4 * X + 0.7 * U + 0.8 * e,
            "M2": lambda S, M1, U, e: 0.4 * S + 0.3 * M1 + 0.7 * U + 0.8 * e,
            "Y": _SHAPES["smooth"]["Y"],
        },
        (unfair("M1", "M2"),),
    ),
    "napkin-binary-r": Model(_napkin(lambda W, e: 2 * coin(expit(W), e) - 1)),
    # The correlation of R with W is about 0.37 in the first and 0.6 in the second.
    "napkin-continuous": Model(_napkin(lambda W, e: 0.4 * W + e)),
    "napkin-continuous-correlated": Model(_napkin(lambda W, e: 0.6 * W + 0.8 * e)),
    "two-attributes": Model(
        _BASE
        | {
            "T": lambda X, e: coin(expit(-0.5 * X - 0.4), e),
            "M": lambda S, T, X, e: 0.5 * S + 0.6 * T + 0.3 * X + e,
            "Y": lambda S, T, M, X: 0.6 * S - 0.5 * T + 0.4 * S * T + 0.8 * M + np.sin(X),
        },
        (unfair("S->Y"), unfair("M", sensitive="T")),
    ),
    "three-groups": Model(
        {
            "X": lambda e: e,
            "S": lambda X, e: pick(["a", "b", "c"], [-0.4, 0.5], 0.3 * X + e),
            "M": lambda S, X, e: 0.5 * (S == "b") - 0.4 * (S == "c") + 0.4 * X + e,
            "Y": lambda S, M, X: 0.7 * (S == "b") - (0.6 + 0.2 * M) * (S == "c") + 0.7 * M + 0.5 * X,
        },
        tuple(unfair("S->Y", reference="a", comparison=group) for group in "bc"),
    ),
    "subgroups": Model(
        {
            "G": lambda e: pick(["old", "young"], [0.2], e),
            "X": lambda e: e,
            "S": lambda X, G, e: coin(expit(0.5 * X + 0.4 * (G == "old") - 0.2), e),
            "M": _SHAPES["linear"]["M1"],
            "Y": lambda S, G, M, X: S * np.where(G == "old", 1.2, -0.5) + 0.7 * M + 0.4 * X,
        },
        (unfair("S->Y"),),
    ),
}
