"""The default learner: a linear model, a spline model or boosted trees, whichever does best on held-out rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from pathfair.fit.features import Style
from pathfair.fit.models import Model, Sample

_ROWS_TO_CHOOSE = 30_000
# A model with few parameters gains nothing from more rows than this.
_ROWS_FOR_LINEAR = 100_000
_ROWS_FOR_TREES = 200
# A richer model must win by this many standard errors.
_MARGIN = 0.5


@dataclass(frozen=True)
class Recipe:
    style: Style
    trees: int = 200

    def fit(self, sample: Sample, seed: int, check: Sample | None = None) -> Model:
        """Boosting stops early on `check`, if that is given."""
        if self.style != "compact":
            sample = sample[_thin(len(sample), _ROWS_FOR_LINEAR)]
        design, inputs = sample.design(self.style)
        extra: dict[str, Any] = {}
        if self.style == "compact":
            learner = self._booster(sample, seed, check is not None)
            if check is not None:
                extra = {
                    "X_val": design.read(check.rows),
                    "y_val": check.target,
                    "sample_weight_val": _weights(check),
                }
        elif sample.is_binary:
            learner = LogisticRegression(C=1.0, solver="newton-cholesky", tol=1e-4)
        else:
            learner = Ridge(alpha=1.0 if self.style == "smooth" else 0.1, copy_X=False)
        with (
            config_context(assume_finite=True, skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore"),
        ):
            learner.fit(inputs, sample.target, sample_weight=_weights(sample), **extra)
        return Model(design, learner, 1 if sample.is_binary else None)

    def _booster(self, sample: Sample, seed: int, stops_early: bool) -> Any:
        kind = HistGradientBoostingClassifier if sample.is_binary else HistGradientBoostingRegressor
        return kind(
            learning_rate=0.25,
            max_iter=self.trees,
            max_leaf_nodes=int(np.clip(len(sample) ** 0.5 / 10, 4, 31)),
            l2_regularization=1.0,
            early_stopping=stops_early,
            n_iter_no_change=4,
            tol=5e-4 * float(sample.target.var()),
            random_state=seed,
        )


def choose(train: Sample, check: Sample, seed: int) -> tuple[Recipe, Model | None]:
    """The best recipe, and its model if that was fitted on all of `train`."""
    trial, check = train[_thin(len(train), _ROWS_TO_CHOOSE)], check[_thin(len(check), _ROWS_TO_CHOOSE)]
    recipe = Recipe("plain")
    model = recipe.fit(trial, seed)
    losses = check.losses(model(check.rows))
    can_boost = len(trial) >= _ROWS_FOR_TREES and np.ptp(check.target) > 0
    for rival in [Recipe("smooth"), *[Recipe("compact")] * bool(can_boost)]:
        challenger = rival.fit(trial, seed, check)
        rival_losses = check.losses(challenger(check.rows))
        gains = check.weights * (losses - rival_losses)
        if gains.mean() > _MARGIN * gains.std() / np.sqrt(len(gains)):
            recipe, model, losses = rival, challenger, rival_losses
    if recipe.style == "compact":
        recipe = Recipe("compact", round(model.learner.n_iter_ * (len(train) / len(trial)) ** 0.25))
    return recipe, model if len(trial) == len(train) else None


def _thin(size: int, most: int) -> Any:
    return (
        slice(None) if size <= most else np.sort(np.random.default_rng(0).choice(size, most, replace=False))
    )


def _weights(sample: Sample) -> Any:
    return sample.weights / sample.weights.mean() if np.ptp(sample.weights) else None
