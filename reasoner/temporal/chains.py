"""Two-state Markov chains: filling in their rates, and their transitions over many steps.

>>> complete(None, 0.003, 0.001, span=10)
Chain(p=0.25, q=0.75, eps=0.003, eps_not=0.001, source='given')
>>> two_steps = log_transitions(np.array([0.5]), np.array([0.0]), np.array([2], np.uint64))
>>> np.exp(two_steps).round(9).tolist()
[[[1.0, 0.0], [0.75, 0.25]]]
"""

import math
import sys
from decimal import MIN_EMIN, Context, Decimal, localcontext
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.core.bits import Floats
from reasoner.results.histories import Source

Steps = NDArray[np.uint64]

_ASSUMED = 0.001  # Changes expected over the whole span, where nothing says how many.
_TINY = sys.float_info.min


class Chain(NamedTuple):
    """A variable's prior at time 0, and its rates of turning false and true."""

    p: float
    q: float
    """1 - p, which keeps its digits where p is near 1."""
    eps: float
    eps_not: float
    source: Source

    @property
    def forbids(self) -> bool:
        """Whether some history has probability 0."""
        if self.source == "transient":
            return not (self.p and self.q)
        return not (self.p and self.q and 0 < self.eps < 1 and 0 < self.eps_not < 1)

    @property
    def stationary(self) -> bool:
        """Whether the prior is the same at every time."""
        return math.isclose(self.eps * self.p, self.eps_not * self.q)


def complete(p: float | None, eps: float | None, eps_not: float | None, span: int) -> Chain:
    """Fill in what is missing so that the chain is stationary, and so that nothing is forbidden.

    A rate that is filled in may come out above 1, which is for the caller to refuse.
    """
    if eps is not None and eps_not is not None:
        if p is None and eps and eps_not:
            return Chain(eps_not / (eps + eps_not), eps / (eps + eps_not), eps, eps_not, "given")
        p = 0.5 if p is None else p
        return Chain(p, 1 - p, eps, eps_not, "given")
    p = 0.5 if p is None else p
    q, fallback = 1 - p, _ASSUMED / span

    def balance(rate: float, own: float, other: float) -> tuple[float, Source]:
        if not (rate and p and q):
            return fallback, "assumed"
        balanced = max(_TINY, rate * own / other)
        return 1.0 if math.isclose(balanced, 1, rel_tol=1e-12) else balanced, "given"

    if eps is not None:
        return Chain(p, q, eps, *balance(eps, p, q))
    if eps_not is not None:
        eps, source = balance(eps_not, q, p)
        return Chain(p, q, eps, eps_not, source)
    eps, eps_not = (max(_TINY, 2 * fallback * side) if side else fallback for side in (q, p))
    return Chain(p, q, eps, eps_not, "assumed")


def log_transitions(eps: Floats, eps_not: Floats, steps: Steps) -> Floats:
    """Return log Pr(value after | value before), indexed by chain, value before and value after.

    Every entry is a sum of positive terms, so tiny rates over long gaps keep their digits, and
    only what is impossible comes out as minus infinity.
    """
    n = steps.astype(np.float64)
    total = eps + eps_not
    swings = total > 1  # The second eigenvalue, 1 - total, is negative.
    odd = swings & (steps % np.uint64(2) == 1)
    table = np.empty((len(steps), 2, 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        log_decay = np.log1p(-np.where(swings, (1 - eps) + (1 - eps_not), total))
        log_power = n * log_decay
        log_total = np.log(total)
        log_mixed = np.where(odd, np.log1p(np.exp(log_power)), np.log(-np.expm1(log_power)))
        for value, (leave, enter) in enumerate([(eps_not, eps), (eps, eps_not)]):
            log_leave = np.log(leave)
            stay = np.logaddexp(np.log(enter), log_leave + log_power) - log_total
            if odd.any():
                returns = log_leave + log_decay + np.log(-np.expm1((n - 1) * log_decay))
                stay = np.where(odd, np.logaddexp(np.log1p(-leave), returns - log_total), stay)
            table[:, value, 1 - value] = change = log_leave - log_total + log_mixed
            table[:, value, value] = np.where(change < -1, np.log1p(-np.exp(change)), stay)
    table[(total == 0) | (steps == 0)] = [[0, -math.inf], [-math.inf, 0]]
    return table


def log_priors(p: Floats, q: Floats, eps: Floats, eps_not: Floats, steps: Steps) -> Floats:
    """Return the log-probabilities of false and of true, so many steps after time 0."""
    with np.errstate(divide="ignore"):
        start = np.log(np.stack([q, p], axis=1))
    moved = start[:, :, None] + log_transitions(eps, eps_not, steps)
    priors: Floats = np.logaddexp(moved[:, 0], moved[:, 1])
    return priors


def log_round_trip(chain: Chain, value: bool, steps: int) -> tuple[float, float]:
    """Given a value at both ends of a gap, return the log-probabilities that it lapsed in between,
    and that it did not."""
    leave, enter = (chain.eps, chain.eps_not) if value else (chain.eps_not, chain.eps)
    with np.errstate(divide="ignore"):
        if chain.source == "transient":
            stayed = (steps - 1) * float(np.log(chain.p if value else chain.q))
        elif leave == 1:
            stayed = -math.inf
        elif not (leave and enter):
            stayed = 0.0
        else:
            rates = np.array([leave]), np.array([enter])
            either_way = log_transitions(*rates, np.array([steps], np.uint64)).item(0, 1, 1)
            stayed = steps * math.log1p(-leave) - either_way
            if stayed > -1e-3:  # The difference has cancelled.
                lapsed = _log_lapsed(Decimal(leave), Decimal(enter), steps)
                return lapsed, math.log1p(-math.exp(lapsed))
        return float(np.log(-math.expm1(stayed))), stayed


def _log_lapsed(leave: Decimal, enter: Decimal, steps: int) -> float:
    """Work with enough digits to hold the product of the two rates beside 1."""
    with localcontext(Context(40 - leave.adjusted() - enter.adjusted(), Emin=MIN_EMIN)):
        either_way = (enter + leave * (1 - leave - enter) ** steps) / (leave + enter)
        lapsed = 1 - (1 - leave) ** steps / either_way
    return float(lapsed.ln())
