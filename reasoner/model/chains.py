"""A variable's Markov chain, and how what the input leaves unsaid about it is filled in.

>>> chain = boolean(None, 0.003, 0.001, span=10)
>>> chain.prior, chain.rates
((0.75, 0.25), ((0.0, 0.001), (0.003, 0.0)))
"""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

ASSUMED = 0.001
"""Changes expected over the whole span, where nothing says how many."""

_TINY = sys.float_info.min


class Chain(NamedTuple):
    """A variable's prior at time 0, and for each step the rate of each *arrow* between values."""

    prior: tuple[float, ...]
    rates: tuple[tuple[float, ...], ...]
    """From a value to a value, with 0 on the diagonal."""
    transient: bool = False
    """It is drawn afresh from its prior at every step."""
    hidden: bool = False
    """It stands for a glitch or an action, so its changes are no surprises."""
    conditional: tuple[tuple[int, int, float], ...] = ()
    """Arrows and rates that take the place of the plain ones, each under a condition of its own."""

    @classmethod
    def drawn(cls, prior: Sequence[float]) -> "Chain":
        """Return a transient's."""
        return cls(tuple(prior), ((0.0,) * len(prior),) * len(prior), True)

    @property
    def pace(self) -> float:
        """Bounds how fast it forgets its value."""
        return sum(sorted(map(sum, self.rates))[-2:]) + sum(own[2] for own in self.conditional)

    def at_least(self, rate: float) -> "Chain":
        """Return it with its rates and its priors raised to this, but for those that are 0."""
        least = min(rate, 0.1 / len(self.prior))
        prior, *rates = (
            tuple(x and max(x, least) for x in row) for row in (self.prior, *self.rates)
        )
        return self._replace(prior=prior, rates=tuple(rates)) if max(map(sum, rates)) < 1 else self

    def restless(self, continuous: bool) -> bool:
        """Tell whether some value cannot be kept for even one step."""
        leaving = list(map(sum, self.rates))
        for was, _, rate in self.conditional:
            leaving[was] += rate
        return not continuous and max(leaving) > 1 - 1e-12

    def forbids(self, continuous: bool) -> bool:
        """Tell whether some history has probability 0."""
        if self.transient or not all(self.prior):
            return not all(self.prior)
        zero = any(row.count(0) > 1 for row in self.rates)
        return zero or not all(rate for *_, rate in self.conditional) or self.restless(continuous)

    @property
    def stationary(self) -> bool:
        """Whether the prior is the same at every time."""
        return all(
            math.isclose(p * sum(row), sum(q * own[i] for q, own in zip(self.prior, self.rates)))
            for i, (p, row) in enumerate(zip(self.prior, self.rates))
        )


def boolean(p: float | None, eps: float | None, eps_not: float | None, span: int) -> Chain:
    """Fill in what is missing so that the chain is stationary, and so that nothing is forbidden.

    A rate that is filled in may come out above 1, which is for the caller to refuse.
    """
    if p is None and eps and eps_not:
        # Each side is worked out by itself, so that it keeps its digits where the other is near 1.
        return Chain(
            (eps / (eps + eps_not), eps_not / (eps + eps_not)), ((0.0, eps_not), (eps, 0.0))
        )
    p = 0.5 if p is None else p
    q, fallback = 1 - p, ASSUMED / span

    def balance(rate: float, own: float, other: float) -> float:
        if not (rate and p and q):
            return fallback
        balanced = max(_TINY, rate * own / other)
        return 1.0 if math.isclose(balanced, 1, rel_tol=1e-12) else balanced

    if eps is None:
        if eps_not is None:
            eps, eps_not = (max(_TINY, 2 * fallback * x) if x else fallback for x in (q, p))
        else:
            eps = balance(eps_not, q, p)
    elif eps_not is None:
        eps_not = balance(eps, p, q)
    return Chain((q, p), ((0.0, eps_not), (eps, 0.0)))


def many_valued(given: Sequence[float | None], rates: Sequence[Sequence[float]]) -> Chain:
    """Return the chain with these rates, and a prior of which some values may be given."""
    prior = share_out(given) if any(p is not None for p in given) else _stationary(rates)
    return Chain(tuple(prior or share_out(given)), tuple(map(tuple, rates)))


def share_out(given: Sequence[float | None]) -> list[float]:
    """Share equally among the values that have no probability what the others leave."""
    left = 1 - math.fsum(p for p in given if p is not None)
    share = left / max(1, given.count(None)) if left > 1e-12 else 0.0
    return [share if p is None else p for p in given]


def _stationary(rates: Sequence[Sequence[float]]) -> list[float] | None:
    """Return the stationary distribution if it is unique and positive.

    This is the elimination of Grassmann, Taksar and Heyman, which never subtracts.
    """
    rows = [list(row) for row in rates]
    for last in range(len(rows) - 1, 0, -1):
        if not (leaving := sum(rows[last][:last])):
            return None
        for row in rows[:last]:
            row[last] /= leaving
            for other in range(last):
                row[other] += row[last] * rows[last][other]
    weights = [1.0]
    for value in range(1, len(rows)):
        weights.append(sum(weight * row[value] for weight, row in zip(weights, rows)))
    total = sum(weights)
    return [weight / total for weight in weights] if all(weights) and total < math.inf else None
