"""Which causal paths are unfair, without ever listing them.

The graph is walked together with the patterns' automaton. A *stop* is a node and the automaton's state
on arrival; paths that meet at a stop share their future, so counts add up over stops as over nodes.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

from pathfair.errors import GraphError, listing
from pathfair.graph.admg import reach
from pathfair.graph.graph import Graph
from pathfair.graph.patterns import Matcher, Pattern, show

Label = Literal["unfair", "fair"]
LABELS: tuple[Label, Label] = ("unfair", "fair")

# A node, the automaton's state, and whether the last observed node may lead straight to the outcome.
Stop = tuple[str, Matcher.State, bool]


def _side(label: Label) -> int:
    if label not in LABELS:
        raise GraphError(f"A path's label is one of {listing(LABELS)}, not `{label}`.")
    return LABELS.index(label)


class Paths:
    """The causal paths from the sensitive attribute to the outcome, each labelled unfair or fair.

    With `inputs`, only the paths whose last observed node before the outcome is one of them.
    """

    def __init__(
        self,
        graph: Graph,
        sensitive: str,
        outcome: str,
        unfair: Sequence[Pattern] | None,
        fair: Sequence[Pattern] | None,
        inputs: Collection[str] | None = None,
    ) -> None:
        self.graph, self.sensitive, self.outcome, self.inputs = graph, sensitive, outcome, inputs
        self._matcher = Matcher(unfair, fair)

    @cached_property
    def nodes(self) -> set[str]:
        """The nodes that lie on a causal path."""
        below = reach([self.sensitive], self.graph.children)
        return reach([self.outcome], self.graph.parents, below) if self.outcome in below else set()

    def check(self, pattern: Pattern, role: str) -> None:
        """Refuse a pattern that matches no causal path."""
        reasons = [
            *(f"there is no edge {show(edge)}" for edge in pairwise(pattern) if not self._joins(*edge)),
            *(f"`{node}` lies on none" for node in pattern if node not in self.nodes),
        ]
        if reasons:
            raise GraphError(
                f"The {role} pattern `{show(pattern)}` matches no causal path from `{self.sensitive}` "
                f"to `{self.outcome}`: {reasons[0]}."
            )

    def count(self, label: Label | None = None, first: Collection[str] | None = None) -> int:
        """How many paths have this label and, if given, leave the sensitive attribute for one of `first`."""
        sides = [_side(label)] if label else range(len(LABELS))
        return sum(self._counts[stop][side] for stop in self._first_stops(first) for side in sides)

    def examples(self, label: Label, first: Collection[str] | None = None) -> Iterator[Pattern]:
        """The paths that `count` counts, one at a time, direct steps first and then by name."""
        side = _side(label)
        path = [self.sensitive]
        pending = [(1, stop) for stop in self._by_name(self._first_stops(first))]
        while pending:
            depth, stop = pending.pop()
            if self._counts[stop][side]:
                path[depth:] = [stop[0]]
                if stop[0] == self.outcome:
                    yield tuple(path)
                pending += [(depth + 1, following) for following in self._by_name(self._walk[stop])]

    def first_counts(self) -> dict[str, tuple[int, int]]:
        """For each child of the sensitive attribute, how many unfair and fair paths start with that edge."""
        return {stop[0]: self._counts[stop] for stop in self._first_stops(None)}

    def first_labels(self) -> dict[str, frozenset[Label]]:
        """For each child of the sensitive attribute, the labels of the paths that start with that edge.

        Without patterns no walk is needed, and a child that leads nowhere is harmlessly called unfair.
        """
        if not self._matcher.names:
            return dict.fromkeys(self.graph.children[self.sensitive], frozenset(LABELS[:1]))
        return {stop[0]: self._labels(stop) for stop in self._first_stops(None)}

    def edge_labels(self) -> dict[tuple[str, str], frozenset[Label]]:
        """For each edge on a causal path, the labels of the paths that use it."""
        labels: dict[tuple[str, str], frozenset[Label]] = {}
        for stop, following in self._walk.items():
            for head in following:
                edge = (stop[0], head[0])
                labels[edge] = labels.get(edge, frozenset()) | self._labels(head)
        return labels

    def _joins(self, tail: str, head: str) -> bool:
        return tail in self.graph.parents[head]

    def _labels(self, stop: Stop) -> frozenset[Label]:
        return frozenset(label for label, count in zip(LABELS, self._counts[stop], strict=True) if count)

    def _by_name(self, stops: Sequence[Stop]) -> list[Stop]:
        return sorted(stops, key=lambda stop: (stop[0] != self.outcome, stop[0]), reverse=True)

    def _first_stops(self, first: Collection[str] | None) -> list[Stop]:
        stops = next(iter(self._walk.values()))
        chosen = self.nodes if first is None else set(first)
        return [stop for stop in stops if stop[0] in chosen]

    @cached_property
    def _walk(self) -> Mapping[Stop, Sequence[Stop]]:
        """Each stop with those that follow it, in causal order."""
        step, hidden, on_path = self._matcher.step, set(self.graph.hidden), self.nodes

        def arrive(node: str, state: Matcher.State, is_read: bool) -> Stop:
            if self.inputs is not None and node not in hidden and node != self.outcome:
                is_read = node in self.inputs
            return node, step(state, node), is_read

        stops: dict[str, set[Stop]] = {node: set() for node in on_path}
        stops[self.sensitive] = {arrive(self.sensitive, self._matcher.start, True)}
        walk: dict[Stop, list[Stop]] = {}
        for node in self.graph.order:
            for stop in stops.get(node, ()):
                walk[stop] = [
                    arrive(child, stop[1], stop[2]) for child in self.graph.children[node] if child in on_path
                ]
                for following in walk[stop]:
                    stops[following[0]].add(following)
        return walk

    @cached_property
    def _counts(self) -> Mapping[Stop, tuple[int, int]]:
        """How many unfair and fair paths go on from each stop."""
        counts: dict[Stop, tuple[int, int]] = {}
        for stop in reversed(list(self._walk)):
            unfair = fair = 0
            if stop[0] == self.outcome and stop[2]:
                unfair, fair = (1, 0) if Matcher.is_unfair(stop[1]) else (0, 1)
            for following in self._walk[stop]:
                more_unfair, more_fair = counts[following]
                unfair, fair = unfair + more_unfair, fair + more_fair
            counts[stop] = (unfair, fair)
        return counts
