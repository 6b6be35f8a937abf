"""The truth agrees with published examples and with arithmetic, before anything is held against it."""

import numpy as np
import pytest

from tests.truth import brute
from tests.truth.exact import ExactModel
from tests.truth.models import MODELS
from tests.truth.question import Question

NAPKIN = "W->R->S->Y W<->S W<->Y"


@pytest.mark.parametrize(
    ("question", "on_outcome", "on_predictor"),
    [
        (Question.of("S->Y S<->Y"), "hedge", None),
        (Question.of("S->M->Y S<->M"), "hedge", "hedge"),
        (Question.of("S->M->Y S<->Y"), None, None),
        (Question.of(NAPKIN), None, None),
        (Question.of(f"{NAPKIN} R->Y"), "hedge", None),
        (Question.of("S->L->M->Y L->Y", unfair=(("M",),)), "recanting witness", "recanting witness"),
        (Question.of("S->M->Y S->Y M<->Y", unfair=(("M",),)), "recanting district", None),
        (Question.of("W->S->M->Y S->Y W<->M W<->Y", unfair=(("M",),)), None, None),
        (Question.of("S->U->Y S->Y", hidden=("U",), fair=(("U",),)), *["recanting district"] * 2),
    ],
    ids=str,
)
def test_known_verdicts(question, on_outcome, on_predictor):
    assert brute.verdict(question) == on_outcome
    assert brute.verdict(question, predictor=True) == on_predictor


def joint_table(model):
    return model.weights.reshape([model.sizes[node] for node in model.question.observed])


@pytest.mark.parametrize("seed", range(5))
def test_the_direct_effect_is_pearls_mediation_formula(seed):
    model = ExactModel.random(Question.of("S->M->Y S->Y", unfair=(("S", "Y"),)), seed)
    smy = joint_table(model)
    mean = smy @ np.arange(smy.shape[2]) / smy.sum(axis=2)
    assert model.effect() == pytest.approx((mean[1] - mean[0]) @ smy[0].sum(axis=1) / smy[0].sum())


@pytest.mark.parametrize("seed", range(5))
def test_the_napkin_is_a_ratio_of_sums(seed):
    model = ExactModel.random(Question.of(NAPKIN), seed)
    wrsy = joint_table(model)
    kernel = np.einsum("wrsy,wr,w->rsy", wrsy, 1 / wrsy.sum(axis=(2, 3)), wrsy.sum(axis=(1, 2, 3)))
    mean = kernel @ np.arange(kernel.shape[2]) / kernel.sum(axis=2)
    assert mean[:, 1] - mean[:, 0] == pytest.approx(model.effect())


def test_the_papers_example():
    model = MODELS["paper"]
    assert model.true_effect == pytest.approx(0.75)
    assert model.excess_risk(lambda frame: model.regression(frame.assign(S=0))) == pytest.approx(
        0.28125, 0.01
    )


def test_linear_effects_are_sums_of_products_of_coefficients():
    model = MODELS["linear-2-alternating-continuous"]
    assert model.effect_on_outcome(10) == pytest.approx(0.7 + 0.6 * (0.8 + 0.3 * 0.5))
    assert model.effect_on(lambda frame: frame["M2"], 10) == pytest.approx(0.6 * 0.3)
    assert MODELS["not-a-parent-continuous"].effect_on(lambda frame: frame["S"], 10, reads=["S"]) == 1
    assert MODELS["subgroups"].effect_on_outcome(100, within={"G": "old"}) == pytest.approx(1.2)


@pytest.mark.parametrize("name", MODELS)
def test_the_regression_leaves_residuals_that_it_cannot_predict(name):
    model = MODELS[name]
    data = model.sample(20_000, seed=0)
    fitted = model.regression(data)
    residual = (data["Y"] == model.labels[1] if model.binary else data["Y"]) - fitted
    for moment in (residual, residual * fitted):
        assert abs(moment.mean()) < 4.5 * moment.sem()
    assert (abs(model.effect_on_outcome(20_000)) < 1e-12) == name.startswith("no-effect")
