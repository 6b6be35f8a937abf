"""Each loss's path of best predictors, from condition (C1) of Nabi and Benkeser: D_risk(ψ) + t = 0, t = λ·D."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pathfair.expression.frames import Floats
from pathfair.fit.models import cross_entropy


@dataclass(frozen=True)
class Loss:
    """`path(ψ₀, t)` is the adjusted prediction ψ, and `give(ψ, t, ψ₀)` how fast that falls as t grows."""

    name: str
    path: Callable[[Floats, Floats], Floats]
    give: Callable[[Floats, Floats, Floats], Floats]
    risk: Callable[[Floats, Floats], Floats]


def _radical(base: Floats, tilt: Floats) -> Floats:
    """√((1 + t)² − 4tψ₀), written as a sum of terms that cannot cancel."""
    size = np.abs(tilt)
    return np.asarray(np.sqrt((1 - size) ** 2 + 4 * size * np.where(tilt > 0, 1 - base, base)))


def _probability(base: Floats, tilt: Floats) -> Floats:
    """The root in [0, 1] of tψ² − (1 + t)ψ + ψ₀, in whichever form keeps its digits."""
    lead, radical = 1 + tilt, _radical(base, tilt)
    is_direct = lead > 0
    root = np.where(is_direct, 2 * base, lead - radical) / np.where(is_direct, lead + radical, 2 * tilt)
    return np.asarray(np.where(tilt == 0, base, np.clip(root, 0, 1)))


SQUARED = Loss(
    "squared error",
    path=lambda base, tilt: base - tilt,
    give=lambda moved, tilt, base: np.ones_like(moved),
    risk=lambda outcome, predicted: (outcome - predicted) ** 2,
)
CROSS_ENTROPY = Loss(
    "cross-entropy",
    path=_probability,
    give=lambda moved, tilt, base: moved * (1 - moved) / np.maximum(_radical(base, tilt), 1e-12),
    risk=cross_entropy,
)
