"""A causal order for an identified effect, in which few blocks of variables each see one level of S.

A district of the ancestral graph is *plain* when its variables can be drawn from their observed
conditional laws: either it lacks S and sees one level, or it holds S but no child of S, and then its
variables see the *natural*, observed S. Any other district is *hard*, and needs Tian's algorithm.
"""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from pathfair.graph.admg import Admg, reach
from pathfair.graph.question import Question

# None: the variable's law is the same at every level.
Level = Literal["unfair", "fair", "natural"] | None


class Block(NamedTuple):
    nodes: tuple[str, ...]
    level: Level


class Ordering:
    """`baseline` (the non-descendants, S last) and then `blocks` (the descendants), whatever the declaration.

    `levels` gives each descendant's own level, and `hard` the district of Y* and the district of the
    ancestral graph around each descendant that needs Tian's algorithm.
    """

    def __init__(self, question: Question) -> None:
        self.question = question
        admg, sensitive, ancestors = question.admg, question.sensitive, question.ancestors
        affected = reach([sensitive], admg.children, ancestors) - {sensitive}
        self.levels: dict[str, Level] = dict.fromkeys(affected)
        self.hard: dict[str, tuple[set[str], set[str]]] = {}
        for district, children in question.entries:
            is_unfair = "unfair" in question.labels_of(children)
            self.levels.update(dict.fromkeys(district & affected, "unfair" if is_unfair else "fair"))
        for district in admg.districts(affected & admg.memberships.keys(), ancestors):
            self._settle(district, district & affected)
        self.blocks = list(_blocks_backwards(admg, self.levels))[::-1]

    @cached_property
    def baseline(self) -> list[str]:
        question = self.question
        covariates = question.ancestors.difference(self.levels, [question.sensitive])
        return [*causal_order(question.admg, covariates), question.sensitive]

    @cached_property
    def position(self) -> dict[str, int]:
        order = [*self.baseline, *(node for block in self.blocks for node in block.nodes)]
        return {node: position for position, node in enumerate(order)}

    def _settle(self, district: set[str], affected: set[str]) -> None:
        seen = {self.levels[node] for node in affected} - {None}
        holds_sensitive = self.question.sensitive in district
        if len(seen) + holds_sensitive > 1:
            for part in self.question.admg.districts(affected, self.question.relevant):
                self.hard.update(dict.fromkeys(part & affected, (part, district)))
        elif seen or holds_sensitive:
            self.levels.update(dict.fromkeys(affected, "natural" if holds_sensitive else seen.pop()))


def causal_order(admg: Admg, nodes: Collection[str]) -> list[str]:
    """Parents before children, with each chain kept together and ties broken by name."""
    return [node for block in _blocks_backwards(admg, dict.fromkeys(nodes)) for node in block.nodes]


def _blocks_backwards(admg: Admg, levels: dict[str, Level]) -> Iterator[Block]:
    """Each block takes all it can: a variable with no level of its own joins whichever is open."""
    waiting = dict.fromkeys(levels, 0)
    for node in levels:
        for parent in admg.parents[node]:
            if parent in waiting:
                waiting[parent] += 1
    ready = sorted(node for node in levels if not waiting[node])
    while ready:
        level: Level = None
        taken, deferred = [], []
        while ready:
            node = ready.pop()
            level = level or levels[node]
            if levels[node] not in (None, level):
                deferred.append(node)
                continue
            taken.append(node)
            for parent in sorted(admg.parents[node]):
                if parent in levels:
                    waiting[parent] -= 1
                    if not waiting[parent]:
                        ready.append(parent)
        yield Block(tuple(reversed(taken)), level)
        ready = deferred[::-1]
