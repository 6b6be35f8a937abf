"""The formula for an identified effect.

Each arm is a sum of products, with a factor for each variable given its past, at the level of S that the
variable sees. The factors are found from the outcome backwards, so a variable that nothing later uses is
never written down. Tian's factors may mention a variable that their value does not depend on; it is then
used, and so is averaged out like any other.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pathfair.expression.nodes import (
    ZERO,
    Expression,
    Mean,
    Prob,
    Slot,
    Slots,
    Value,
    bound,
    make,
    mean,
    multiply,
    names_of,
    prob,
    split,
    substitute,
    summed,
)
from pathfair.expression.simplify import contrast, sum_out
from pathfair.graph.admg import reach
from pathfair.graph.question import Question
from pathfair.identification.kernels import Kernel, Summation, steps, take_step
from pathfair.identification.ordering import Block, Level, Ordering


class _Factor(NamedTuple):
    """A conditional law, in which S still stands for any value, and the level that it takes."""

    law: Expression
    level: Level


def raw_formula(question: Question) -> Expression:
    """E[Y(π)] − E[Y(s₀)], with a factor for each variable: in a DAG, the edge g-formula."""
    if not question.has_unfair_path:
        return ZERO
    writer = _Writer(question, summed)
    ordering = writer.ordering
    blocks = [Block((node,), "natural") for node in ordering.baseline]
    blocks += [Block((node,), block.level) for block in ordering.blocks for node in block.nodes]
    first, second = (writer.close(multiply(arm)) for arm in writer.arms(list(writer.factors(blocks))))
    return first - second


def formula(question: Question) -> Expression:
    """The same value, with a factor for each block and with what the arms share written once."""
    if not question.has_unfair_path:
        return ZERO
    independent = question.admg.independent
    writer = _Writer(question, lambda over, product: sum_out(over, product, independent))
    factors = list(writer.factors(writer.ordering.blocks))
    factors[-1] = writer.with_fewer_covariates(factors[-1], factors[:-1])
    return writer.close(writer.with_baseline(contrast(*writer.arms(factors))))


class _Writer:
    def __init__(self, question: Question, total: Summation) -> None:
        self.question, self.admg, self.total = question, question.admg, total
        self.ordering = Ordering(question)
        self.natural = Slot(question.sensitive, "bound")
        self._kernels: dict[str, Expression] = {}

    def factors(self, blocks: Sequence[Block]) -> Iterator[_Factor]:
        """The factors of the blocks, last first."""
        hard, needed = self.ordering.hard, {self.question.outcome}
        past = set(self.question.ancestors)
        for block in reversed(blocks):
            for is_hard, run in groupby(reversed(block.nodes), hard.__contains__):
                for nodes in ([node] for node in run) if is_hard else [list(run)]:
                    if wanted := needed.intersection(nodes):
                        if is_hard:
                            factor = _Factor(self._from_kernel(nodes[0]), self.ordering.levels[nodes[0]])
                        else:
                            factor = _Factor(self._given_past(wanted, set(nodes), past), block.level)
                        # A fixed level is not the observed S, and needs no law.
                        needed.update(names_of(self._at(factor, self.question.levels[0]).free))
                        yield factor
                    past.difference_update(nodes)

    def arms(self, factors: Sequence[_Factor]) -> Iterator[list[Expression]]:
        """The factors of E[Y(π)], and those of E[Y(s₀)]."""
        for level in reversed(self.question.levels):
            product = multiply(self._at(factor, level) for factor in factors)
            yield [factor**power for factor, power in split(product)[1]]

    def with_fewer_covariates(self, first: _Factor, later: Sequence[_Factor]) -> _Factor:
        """Average the earliest factor over the covariates that only it reads and that say nothing of S."""
        admg, sensitive, baseline = self.admg, self.question.sensitive, set(self.ordering.baseline)
        subject = self._subject(first.law)
        if not subject or not subject.isdisjoint(self.ordering.hard) or self.natural not in first.law.free:
            return first
        given = set(names_of(first.law.free)) - subject - {sensitive}
        shared = baseline.intersection(slot.name for factor in later for slot in factor.law.free) - {
            sensitive
        }
        private = given - shared
        if not private or (kept := admg.connected([sensitive], private, shared)) == private:
            return first
        # Averaging may tie the factor to covariates that it did not read before.
        kept |= admg.connected(subject, shared, [sensitive, *kept]) if shared else set()
        return first._replace(law=self._law(subject, {sensitive, *kept})) if len(kept) < len(given) else first

    def with_baseline(self, body: Expression) -> Expression:
        """The body times the joint law of its covariates, and averaged over the observed S if it reads that."""
        sensitive = self.question.sensitive
        covariates = set(names_of(body.free)).intersection(self.ordering.baseline) - {sensitive}
        if self.natural in body.free:
            number, powers = split(body)
            factors = [factor**power for factor, power in powers]
            inside = [factor for factor in factors if self.natural in factor.free]
            law = self._law([sensitive], self.admg.connected([sensitive], covariates, ()))
            average = summed((self.natural,), multiply([*inside, law]))
            body = number * multiply(
                [*(factor for factor in factors if self.natural not in factor.free), average]
            )
        return body * self._law(covariates, ())

    def close(self, body: Expression) -> Expression:
        return summed(bound(sorted(names_of(body.free), key=self.ordering.position.__getitem__)), body)

    def _subject(self, law: Expression) -> set[str]:
        """The variables that a plain factor gives the law of."""
        if isinstance(law, Mean):
            return {self.question.outcome}
        return set(names_of(law.of)) if isinstance(law, Prob) else set()

    def _at(self, factor: _Factor, unfair: Slot) -> Expression:
        if factor.level == "natural":
            return factor.law
        return substitute(
            factor.law, self.natural, unfair if factor.level == "unfair" else self.question.levels[0]
        )

    def _given_past(self, wanted: set[str], block: set[str], ancestral: set[str]) -> Expression:
        """The law of some variables of a block that ends an ancestral set, given what comes before it."""
        inner = reach(wanted, self.admg.parents, block)
        ancestral -= block - inner
        return self._law(wanted, self.admg.boundary(wanted, inner, ancestral))

    def _from_kernel(self, node: str) -> Expression:
        if node not in self._kernels:
            target = self.ordering.hard[node][0]
            ancestral = reach(target, self.admg.parents)
            source = self.admg.district(target, ancestral)
            kernel = self._observed_kernel(source, ancestral)
            for step in steps(self.admg, target, source):
                kernel = take_step(kernel, step, self.total)
            self._kernels.update(kernel)
        return self._kernels[node]

    def _observed_kernel(self, district: set[str], ancestral: set[str]) -> Kernel:
        past, kernel = set[str](), {}
        for node in sorted(ancestral, key=self.ordering.position.__getitem__):
            past.add(node)
            if node in district:
                kernel[node] = self._law([node], self.admg.blanket([node], past))
        return kernel

    def _law(self, of: Collection[str], given: Iterable[str]) -> Expression:
        """The outcome is only ever averaged, so its law is a regression."""
        effect = self.question.effect
        if effect.outcome in of:
            return mean(make(Value, effect.outcome, effect.positive), self._slots(given))
        return prob(self._slots(of), self._slots(given))

    def _slots(self, names: Iterable[str]) -> Slots:
        """S first, then its descendants, and then the covariates."""
        position, size = self.ordering.position, len(self.ordering.position)
        start = position[self.question.sensitive]
        return bound(sorted(names, key=lambda name: (position[name] - start) % size))
