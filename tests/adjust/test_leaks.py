"""A noisy gradient must cost risk, and not the constraint."""

import numpy as np
import pandas as pd
import pytest

import pathfair as pf
from tests.truth.models import MODELS
from tests.truth.near import LINEAR

NOISE = [f"A{number}" for number in range(80)]
EFFECT = pf.Effect(pf.Graph("X -> {M Y}; S -> M -> Y"), "S", "Y")


def draw(rows, seed, group=None):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, len(NOISE))), columns=NOISE)
    natural = rng.integers(2, size=rows)
    data["S"] = natural if group is None else group
    data["M"] = 0.8 * data.S + rng.normal(size=rows)
    return data.assign(Y=data.M + rng.normal(size=rows))


def test_the_effect_left_is_unbiased_when_the_gradient_fits_much_noise():
    worlds, left = [draw(5_000, 99, group) for group in (0, 1)], []
    for seed in range(6):
        options = LINEAR | {"cv": 5, "columns": {"X": NOISE}}
        model = pf.FairRegressor(EFFECT, LINEAR["regressor"], **options).fit(draw(2_000, seed))
        left.append(np.mean(model.predict(worlds[1]) - model.predict(worlds[0])))
    assert np.mean(left) == pytest.approx(0, abs=0.04)


def test_noise_in_boosted_classifiers_does_not_pass_for_an_effect():
    truth = MODELS["rough-3-alternating-continuous"]
    fits = (pf.FairRegressor(truth.effect, cv=3).fit(truth.sample(6_000, seed)) for seed in range(4))
    left = np.mean([truth.effect_on(fit.predict, 20_000) for fit in fits])
    assert abs(left) < 0.05 * truth.effect_on(truth.regression, 20_000)
