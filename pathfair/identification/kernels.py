"""Tian's algorithm: the law of a district under intervention on all else, from the observed law.

A *kernel* Q[T] is held as a factor for each piece of T: its conditional given the earlier pieces, within that
kernel. Each step sums out what is not an ancestor of the target, and keeps the target's district. See Tian
and Pearl (2002).
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from pathfair.expression.nodes import Expression, Slot, Slots, bound, multiply
from pathfair.graph.admg import reach
from pathfair.identification.laws import Laws

Piece = tuple[str, ...]
Kernel = Mapping[Piece, Expression]
Summation = Callable[[Slots, Expression], Expression]


class Step(NamedTuple):
    """The target's district among `ancestors`, and its kernel."""

    ancestors: set[str]
    district: set[str]
    kernel: Kernel


def steps(laws: Laws, target: set[str], total: Summation) -> Iterator[Step]:
    """From the observed law to Q[target]. If the last district is still larger, it is a hedge."""
    admg, ancestors = laws.question.admg, laws.question.ancestors
    if admg.district(target, ancestors) != target:
        ancestors = reach(target, admg.parents)
    rounds = [(ancestors, district := admg.district(target, ancestors))]
    while (ancestors := reach(target, admg.parents, district)) != district:
        rounds.append((ancestors, district := admg.district(target, ancestors)))
    lives = Counter(node for kept in rounds[1:] for nodes in kept for node in nodes)
    kernel = _observed(laws, rounds[0][1], lives)
    yield Step(*rounds[0], kernel)
    for ancestors, district in rounds[1:]:
        kernel = _narrowed(kernel, ancestors, district, total)
        yield Step(ancestors, district, kernel)


def _observed(laws: Laws, district: set[str], lives: Counter[str]) -> Kernel:
    """A district of an ancestral set has the product of its observed conditionals as its kernel.

    A piece holds neighbours in the causal order that live through the same steps. S and Y stand alone.
    """
    question, position = laws.question, laws.ordering.position

    def kind(member: tuple[int, str]) -> tuple[int, int, bool, bool]:
        rank, node = member
        return position[node] - rank, lives[node], node == question.sensitive, node == question.outcome

    earlier, kernel = set[str](), {}
    for _, run in groupby(enumerate(sorted(district, key=position.__getitem__)), kind):
        piece = tuple(node for _, node in run)
        earlier.update(piece)
        kernel[piece] = laws.of(piece, question.admg.blanket(piece, earlier))
    return kernel


def _narrowed(kernel: Kernel, ancestors: set[str], district: set[str], total: Summation) -> Kernel:
    """Each new factor is a ratio of two successive marginals of the old kernel, not of the observed law."""
    pieces = list(kernel)
    gone = {Slot(node, "bound") for piece in pieces for node in piece if node not in ancestors}
    marginal = cache(lambda end: _marginal(kernel, pieces[:end], gone, total))
    ends = [0, *(end for end, piece in enumerate(pieces, start=1) if piece[0] in ancestors)]
    return {
        piece: kernel[piece] if gone.isdisjoint(kernel[piece].free) else marginal(end) / marginal(before)
        for before, end in pairwise(ends)
        if (piece := pieces[end - 1])[0] in district
    }


def _marginal(kernel: Kernel, pieces: Sequence[Piece], gone: set[Slot], total: Summation) -> Expression:
    """A factor whose piece is summed, and is used by no later factor, sums to one."""
    used: set[Slot] = set()
    live = []
    for piece in reversed(pieces):
        if gone.isdisjoint(bound(piece)) or not used.isdisjoint(bound(piece)):
            used |= kernel[piece].free
            live.append(piece)
    over = tuple(slot for piece in reversed(live) for slot in bound(piece) if slot in gone)
    return total(over, multiply(kernel[piece] for piece in live))
