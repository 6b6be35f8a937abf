"""What a learner is shown: encoded numbers, or the user's own columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement
from typing import Any, Literal

import numpy as np

from pathfair.expression.frames import Floats
from pathfair.fit.columns import Category, Column, Quantity
from pathfair.fit.table import Rows

# plain: standardised numbers and indicators. compact: one column each, for trees. smooth: plain, with
# curves and products.
Style = Literal["plain", "compact", "smooth"]

_MAX_INTERACTING = 10
_PRIOR_ROWS, _ROWS_TO_TRUST = 10, 40
_PARTS = 5


@dataclass(frozen=True, eq=False)
class Native:
    """The user's columns by name. Those in `constants` are there only because a pipeline asks for them."""

    names: tuple[str, ...]
    constants: Mapping[str, Any] = field(default_factory=dict)
    as_array: bool = False

    def read(self, rows: Rows) -> Any:
        frame = rows.native(self.names, self.constants)
        return frame.to_numpy() if self.as_array else frame


@dataclass(frozen=True, eq=False)
class Design:
    """Encoded columns. Where indicators would not do, a label stands for the target's mean in `scores`."""

    columns: tuple[Column, ...]
    style: Style
    scores: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def fit(self, rows: Rows, target: Floats, weights: Floats) -> tuple["Design", Floats]:
        """The design with its scores, and the rows encoded with scores that other rows gave."""
        scores, unseen = {}, {}
        for column in self.columns:
            if isinstance(column, Category) and self._needs_score(column):
                codes = rows.values(column.name).astype(np.intp)
                scores[column.name], unseen[column.name] = _scores(
                    codes, len(column.levels) + 2, target, weights
                )
        return replace(self, scores=scores), self._matrix(rows, unseen)

    def read(self, rows: Rows) -> Floats:
        scored = {name: scores[rows.values(name).astype(np.intp)] for name, scores in self.scores.items()}
        return self._matrix(rows, scored)

    def _needs_score(self, column: Category) -> bool:
        return len(column.common) > 1 and (self.style != "plain" or not column.is_covered)

    def _matrix(self, rows: Rows, scored: Mapping[str, Floats]) -> Floats:
        mains: list[Floats] = []
        blocks: list[Any] = []
        for column in self.columns:
            values = rows.values(column.name)
            if isinstance(column, Quantity):
                mains.append(np.nan_to_num((values - column.centre) / column.scale, copy=False))
                blocks += [mains[-1], *self._beside(column, values, mains[-1])]
            else:
                if column.name not in scored or self.style != "compact":
                    blocks.append(np.array(column.common, dtype=float)[:, None] == values)
                if column.name in scored:
                    blocks.append(scored[column.name])
                mains.append(scored[column.name] if column.name in scored else 2.0 * blocks[-1][0] - 1)
        if self.style == "smooth":
            blocks += _products(mains[:_MAX_INTERACTING])
        return np.vstack(blocks, dtype=np.float64).T if blocks else np.zeros((len(rows), 1))

    def _beside(self, column: Quantity, values: Floats, standardised: Floats) -> Iterator[Any]:
        if column.has_gaps:
            yield np.isnan(values)
        if self.style == "smooth" and column.knots:
            yield _ramps(standardised, np.array(column.knots))


def _ramps(values: Floats, knots: Floats) -> Floats:
    """A step from 0 to 1 between each pair of knots. A ridge penalty on these is a penalty on slopes."""
    ramps = (values - knots[:-1, None]) / np.diff(knots)[:, None]
    return np.clip(ramps, 0, 1, out=ramps)


def _products(mains: Sequence[Floats]) -> list[Floats]:
    tamed = [np.clip(main, -3.5, 3.5) / 2 for main in mains]
    return [first * second for first, second in combinations_with_replacement(tamed, 2)]


def _scores(codes: Any, size: int, target: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each label's shrunken mean of the standardised target, and each row's own score.

    A row with a rare label is scored by other rows alone, or a learner could read its target off its score.
    """
    centred = target - np.average(target, weights=weights)
    centred /= np.sqrt(np.average(centred**2, weights=weights)) or 1.0
    cells = codes * _PARTS + np.arange(len(codes)) % _PARTS
    totals, counts = (
        np.bincount(cells, amount, size * _PARTS).reshape(size, _PARTS)
        for amount in (weights * centred, weights)
    )
    total, count = totals.sum(axis=1, keepdims=True), counts.sum(axis=1, keepdims=True) + _PRIOR_ROWS
    unseen = np.where(count < _ROWS_TO_TRUST, (total - totals) / (count - counts), total / count)
    return (total / count).ravel(), unseen.ravel()[cells]
