"""Tian's algorithm: the law of a district under intervention on all else, from the observed law.

A *kernel* Q[T] is held as one factor for each variable of T: its conditional given the earlier ones, within
that kernel. Each step sums out what is not an ancestor of the target, and keeps the target's district. See
Tian and Pearl (2002).
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from pathfair.expression.nodes import ONE, Expression, Slot, Slots, bound, multiply
from pathfair.graph.admg import reach
from pathfair.identification.laws import Laws

Kernel = Mapping[str, Expression]
Summation = Callable[[Slots, Expression], Expression]


class Step(NamedTuple):
    """The kernel of the target's district among `ancestors`."""

    ancestors: set[str]
    kernel: Kernel


def steps(laws: Laws, target: set[str], total: Summation) -> Iterator[Step]:
    """From the observed law to Q[target]. If the last kernel is still larger, it is a hedge."""
    admg, ancestors = laws.question.admg, laws.question.ancestors
    if admg.district(target, ancestors) != target:
        ancestors = reach(target, admg.parents)
    kernel = _observed(laws, admg.district(target, ancestors))
    yield Step(ancestors, kernel)
    while len(ancestors := reach(target, admg.parents, kernel)) < len(kernel):
        kernel = _narrowed(kernel, ancestors, admg.district(target, ancestors), total)
        yield Step(ancestors, kernel)


def _observed(laws: Laws, district: set[str]) -> Kernel:
    """A district of an ancestral set has the product of its observed conditionals as its kernel."""
    earlier, kernel = set[str](), {}
    for node in sorted(district, key=laws.ordering.position.__getitem__):
        earlier.add(node)
        kernel[node] = laws.of([node], laws.question.admg.blanket([node], earlier))
    return kernel


def _narrowed(kernel: Kernel, ancestors: set[str], district: set[str], total: Summation) -> Kernel:
    """Each new factor is a ratio of two successive marginals of the old kernel, not of the observed law."""
    kept: dict[str, Expression] = {}
    earlier: list[str] = []
    before = ONE
    for node in kernel:
        earlier.append(node)
        if node in ancestors:
            after = _marginal(kernel, earlier, ancestors, total)
            if node in district:
                kept[node] = after / before
            before = after
    return kept


def _marginal(kernel: Kernel, nodes: list[str], keep: set[str], total: Summation) -> Expression:
    """A factor whose variable is summed, and is used by no later factor, sums to one."""
    used: set[Slot] = set()
    live = []
    for node in reversed(nodes):
        if node in keep or Slot(node, "bound") in used:
            used |= kernel[node].free
            live.append(node)
    over = bound(node for node in reversed(live) if node not in keep)
    return total(over, multiply(kernel[node] for node in live))
