"""Tian's algorithm: the law of a district under intervention on all else, from the observed law.

A *kernel* Q[T] is held as one factor for each variable of T: its conditional given the earlier ones, within
that kernel. Each step sums out what is not an ancestor of the target, and keeps the target's district. See
Tian and Pearl (2002).
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from pathfair.expression.nodes import ONE, Expression, Slot, Slots, bound, multiply
from pathfair.graph.admg import Admg, reach

Kernel = Mapping[str, Expression]
Summation = Callable[[Slots, Expression], Expression]


class Step(NamedTuple):
    """From Q[`source`], the marginal on `ancestors`, and then its factor for `district`."""

    source: set[str]
    ancestors: set[str]
    district: set[str]


def steps(admg: Admg, target: set[str], source: set[str]) -> Iterator[Step]:
    """The steps from Q[source] to Q[target]. They stop short if there is a hedge."""
    while source != target:
        ancestors = reach(target, admg.parents, source)
        step = Step(source, ancestors, admg.district(target, ancestors))
        yield step
        if step.district == source:
            return
        source = step.district


def take_step(kernel: Kernel, step: Step, total: Summation) -> Kernel:
    """Each new factor is a ratio of two successive marginals of the old kernel."""
    kept: dict[str, Expression] = {}
    earlier: list[str] = []
    before = ONE
    for node in kernel:
        earlier.append(node)
        if node in step.ancestors:
            after = _marginal(kernel, earlier, step.ancestors, total)
            if node in step.district:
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
