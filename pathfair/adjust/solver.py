"""The multipliers λ at which every effect meets its bound.

At the optimum each effect either lies inside its bound, with λ = 0, or on it, with λ of the same sign. With
fitted gradients those conditions belong to no objective, so they are solved as they stand: Newton's method
outside, and for each linearised problem, sweeps over the constraints that end in one exact solve.
"""

from dataclasses import dataclass

import numpy as np

from pathfair.adjust.losses import Loss
from pathfair.errors import DataError
from pathfair.expression.frames import Floats

_TOLERANCE = 1e-10
_STEPS, _HALVINGS, _SWEEPS = 60, 40, 500


@dataclass(frozen=True, eq=False)
class Problem:
    """At some points: ψ₀, and a row for each constraint of its gradient and of its estimator's weights.

    The effects of a function f are `before + weights @ (f − base)`. `stiffness` is a typical rate at which
    each effect falls with its own multiplier.
    """

    loss: Loss
    base: Floats
    gradients: Floats
    weights: Floats
    before: Floats
    stiffness: Floats

    def predictions(self, multipliers: Floats) -> Floats:
        return self.loss.path(self.base, multipliers @ self.gradients)

    def effects(self, predictions: Floats) -> Floats:
        return np.asarray(self.before + self.weights @ (predictions - self.base))

    def solve(self, bounds: Floats, start: Floats | None = None) -> Floats:
        """An infinite bound leaves its constraint out."""
        multipliers = np.zeros(len(bounds)) if start is None else np.where(np.isinf(bounds), 0.0, start)
        tolerance = _TOLERANCE * np.abs(self.before).max()
        predictions = self.predictions(multipliers)
        effects = self.effects(predictions)
        error = self._error(multipliers, effects, bounds)
        for _ in range(_STEPS):
            if error <= tolerance:
                return multipliers
            give = self.loss.give(predictions, multipliers @ self.gradients, self.base)
            rates = (self.weights * give) @ self.gradients.T
            np.fill_diagonal(rates, np.maximum(rates.diagonal(), 1e-6 * self.stiffness))
            step = (
                self._solve_linear(rates, effects + rates @ multipliers, bounds, multipliers, tolerance)
                - multipliers
            )
            for _ in range(_HALVINGS):
                predictions = self.predictions(multipliers + step)
                effects = self.effects(predictions)
                if (smaller := self._error(multipliers + step, effects, bounds)) < error:
                    break
                step /= 2
            else:
                break
            multipliers, error = multipliers + step, smaller
        if error <= 1e4 * tolerance:
            return multipliers
        raise DataError(
            "No adjustment meets all the constraints on these data. Loosen `bound`, or give fewer effects."
        )

    def _error(self, multipliers: Floats, effects: Floats, bounds: Floats) -> float:
        """Zero exactly where the optimality conditions hold."""
        return float(
            np.linalg.norm(effects - np.clip(effects + self.stiffness * multipliers, -bounds, bounds))
        )

    def _solve_linear(
        self, rates: Floats, level: Floats, bounds: Floats, start: Floats, tolerance: float
    ) -> Floats:
        """The same problem for effects that equal `level − rates @ λ`."""
        multipliers = start.copy()
        for _ in range(_SWEEPS):
            for one, bound in enumerate(bounds):
                if np.isfinite(bound):
                    alone = level[one] - rates[one] @ multipliers + rates[one, one] * multipliers[one]
                    multipliers[one] = (alone - np.clip(alone, -bound, bound)) / rates[one, one]
            binding = np.flatnonzero((multipliers != 0) | (bounds == 0))
            exact = np.zeros(len(bounds))
            targets = level[binding] - np.sign(multipliers[binding]) * bounds[binding]
            exact[binding] = np.linalg.lstsq(rates[np.ix_(binding, binding)], targets)[0]
            for candidate in (exact, multipliers):
                if self._error(candidate, level - rates @ candidate, bounds) <= tolerance:
                    return candidate
        return multipliers
