"""The formula for an identified effect.

Each arm is a sum of products, with a factor for each variable given its past, at the level of S that the
variable sees. The factors are found from the outcome backwards, so a variable that nothing later uses is
never written down. Tian's factors may mention a variable that their value does not depend on; it is then
used, and so is averaged out like any other.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from pathfair.expression.nodes import ZERO, Expression, Slot, multiply, substitute, summed
from pathfair.expression.simplify import contrast, factors_of, sum_out
from pathfair.graph.admg import reach
from pathfair.graph.question import Question
from pathfair.identification.kernels import Piece, Summation, steps
from pathfair.identification.laws import Laws
from pathfair.identification.ordering import Block, Level


class _Factor(NamedTuple):
    """The law of some variables, in which S still stands for any value, and the level that it takes."""

    subject: set[str]
    law: Expression
    level: Level


def raw_formula(question: Question) -> Expression:
    """E[Y(π)] − E[Y(s₀)], with a factor for each variable: in a DAG, the edge g-formula."""
    if not question.has_unfair_path:
        return ZERO
    writer = _Writer(question, summed)
    blocks = [Block((node,), "natural") for node in writer.ordering.baseline]
    blocks += [Block((node,), block.level) for block in writer.ordering.blocks for node in block.nodes]
    first, second = (writer.laws.close(multiply(arm)) for arm in writer.arms(writer.factors(blocks)))
    return first - second


def formula(question: Question) -> Expression:
    """The same value, with a factor for each block and with what the arms share written once."""
    if not question.has_unfair_path:
        return ZERO
    writer = _Writer(question, partial(sum_out, independent=question.admg.independent))
    *later, first = writer.factors(writer.ordering.blocks)
    arms = writer.arms([*later, writer.with_fewer_covariates(first, later)])
    return writer.laws.close(writer.with_baseline(contrast(*arms)))


class _Writer:
    def __init__(self, question: Question, total: Summation) -> None:
        self.question, self.admg, self.total = question, question.admg, total
        self.laws = Laws(question)
        self.ordering = self.laws.ordering
        self.natural = Slot(question.sensitive, "bound")
        # Each piece of a hard district with its factor, by the piece's last variable.
        self._pieces: dict[str, tuple[Piece, Expression]] = {}
        for district in self.admg.districts(self.ordering.hard, question.relevant):
            *_, last = steps(self.laws, district, total)
            self._pieces.update((piece[-1], (piece, law)) for piece, law in last.kernel.items())

    def factors(self, blocks: Sequence[Block]) -> list[_Factor]:
        """The factors that the outcome's mean needs, last first."""
        found, needed, past = [], {self.question.outcome}, set(self.question.ancestors)
        for nodes, level, law in self._runs_backwards(blocks):
            if wanted := needed & nodes:
                found.append(_Factor(wanted, law or self._given_past(wanted, nodes, past), level))
                # At a fixed level S is not the observed one, and needs no law.
                needed.update(s.name for s in found[-1].law.free if s != self.natural or level == "natural")
            past -= nodes
        return found

    def arms(self, factors: Sequence[_Factor]) -> Iterator[list[Expression]]:
        """The factors of E[Y(π)], and those of E[Y(s₀)]."""
        reference, comparison = self.question.levels
        for unfair in comparison, reference:
            slots = {"unfair": unfair, "fair": reference, None: reference}
            yield [
                law if level == "natural" else substitute(law, self.natural, slots[level])
                for _, law, level in factors
            ]

    def with_fewer_covariates(self, first: _Factor, later: Sequence[_Factor]) -> _Factor:
        """Average the earliest factor over the covariates that only it reads and that say nothing of S."""
        sensitive = self.question.sensitive
        given, shared = (
            self.laws.covariates([first.law]),
            self.laws.covariates(factor.law for factor in later),
        )
        private = given - shared
        if not private or not first.subject.isdisjoint(self.ordering.hard):
            return first
        kept = self.admg.connected([sensitive], private, shared)
        if shared:
            # Averaging may tie the factor to covariates that it did not read before.
            kept |= self.admg.connected(first.subject, shared, [sensitive, *kept])
        if len(kept) >= len(given):
            return first
        return first._replace(law=self.laws.of(first.subject, [sensitive, *kept]))

    def with_baseline(self, body: Expression) -> Expression:
        """The body times its covariates' joint law, and averaged over the observed S if it reads that."""
        sensitive, covariates = [self.question.sensitive], self.laws.covariates([body])
        if self.natural in body.free:
            inside = multiply(factor for factor in factors_of(body) if self.natural in factor.free)
            law = self.laws.of(sensitive, self.admg.connected(sensitive, covariates, ()))
            body = body / inside * summed((self.natural,), inside * law)
        return body * self.laws.of(covariates)

    def _runs_backwards(self, blocks: Sequence[Block]) -> Iterator[tuple[set[str], Level, Expression | None]]:
        """The blocks, cut where a piece of a hard district comes with its factor from Tian's algorithm."""
        for block in reversed(blocks):
            for is_hard, run in groupby(reversed(block.nodes), self.ordering.hard.__contains__):
                if not is_hard:
                    yield set(run), block.level, None
                else:
                    for piece, law in filter(None, map(self._pieces.get, run)):
                        yield set(piece), self.ordering.levels[piece[0]], law

    def _given_past(self, wanted: set[str], run: set[str], ancestral: set[str]) -> Expression:
        """The law of some variables in the last run of an ancestral set, given what comes before it."""
        inner = reach(wanted, self.admg.parents, run)
        ancestral -= run - inner
        return self.laws.of(wanted, self.admg.boundary(wanted, inner, ancestral))
