"""The identified sets of paths nearest to one that is not, as the children of S that start them."""

from typing import NamedTuple

from pathfair.graph.admg import Admg
from pathfair.graph.question import Question
from pathfair.identification.obstruction import find_hedge


class Repairs(NamedTuple):
    """Both are empty when there is a hedge, and `narrower` is when nothing unfair would be left."""

    wider: list[str]
    narrower: list[str]

    @property
    def contested(self) -> list[str]:
        """The children whose paths one repair calls unfair and the other fair."""
        return sorted(set(self.wider).difference(self.narrower))


def first_edge_groups(question: Question) -> list[list[str]]:
    """The children of S, grouped so that the paths which enter one district stay together."""
    entries = [children for _, children in question.entries]
    # A hidden child can feed both a predictor and another district, and so ties their groups together.
    children = {child for group in entries for child in group}
    return [sorted(group) for group in Admg({}, entries).districts(children, children)]


def find_repairs(question: Question) -> Repairs:
    repairs = Repairs([], [])
    for children in [] if find_hedge(question) else first_edge_groups(question):
        labels = question.labels_of(children)
        if "unfair" in labels:
            repairs.wider.extend(children)
            if "fair" not in labels:
                repairs.narrower.extend(children)
    return repairs
