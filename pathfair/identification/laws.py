"""The observed conditional laws that formulas are made of, each written in one way."""

from collections.abc import Collection, Iterable

from pathfair.expression.nodes import Expression, Slots, Value, bound, make, mean, prob, summed
from pathfair.graph.question import Question
from pathfair.identification.ordering import Ordering


class Laws:
    """Every variable of a law is in a bound slot, S too."""

    def __init__(self, question: Question) -> None:
        self.question, self.ordering = question, Ordering(question)
        later = [question.sensitive, *(node for block in self.ordering.blocks for node in block.nodes)]
        self._ranks = {node: rank for rank, node in enumerate(later)}

    def of(self, subject: Collection[str], given: Iterable[str] = ()) -> Expression:
        """p(subject | given). The outcome is only ever averaged, so its law is a regression."""
        effect = self.question.effect
        if effect.outcome in subject:
            return mean(make(Value, effect.outcome, effect.positive), self._slots(given))
        return prob(self._slots(subject), self._slots(given))

    def covariates(self, laws: Iterable[Expression]) -> set[str]:
        """What the laws read, other than S and its descendants."""
        return {slot.name for law in laws for slot in law.free if slot.name not in self._ranks}

    def close(self, body: Expression) -> Expression:
        """The sum over all that the body reads, covariates first."""
        return summed(
            tuple(sorted(body.free, key=lambda slot: (self._ranks.get(slot.name, -1), slot.name))), body
        )

    def _slots(self, names: Iterable[str]) -> Slots:
        """S first, then its descendants, and then the covariates."""
        ranks, last = self._ranks, len(self._ranks)
        return bound(sorted(names, key=lambda name: (ranks.get(name, last), name)))
