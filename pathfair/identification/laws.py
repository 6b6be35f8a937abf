"""The observed conditional laws that formulas are made of, each written in one way."""

from collections.abc import Collection, Iterable

from pathfair.expression.nodes import Expression, Slots, Value, bound, make, mean, prob
from pathfair.graph.question import Question
from pathfair.identification.ordering import Ordering


class Laws:
    """Every variable of a law is in a bound slot, S too."""

    def __init__(self, question: Question) -> None:
        self.question, self.ordering = question, Ordering(question)

    def of(self, subject: Collection[str], given: Iterable[str] = ()) -> Expression:
        """p(subject | given). The outcome is only ever averaged, so its law is a regression."""
        effect = self.question.effect
        if effect.outcome in subject:
            return mean(make(Value, effect.outcome, effect.positive), self._slots(given))
        return prob(self._slots(subject), self._slots(given))

    def in_order(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=self.ordering.position.__getitem__)

    def _slots(self, names: Iterable[str]) -> Slots:
        """S first, then its descendants, and then the covariates."""
        position = self.ordering.position
        start, size = position[self.question.sensitive], len(position)
        return bound(sorted(names, key=lambda name: (position[name] - start) % size))
