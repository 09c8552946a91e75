"""What a Markov chain is expected to do inside gaps whose two ends are known.

A step is taken as often as its probability times the slope of the gaps' log-probability. So this
takes the repeated squaring of `transitions.py` backwards, as reverse-mode differentiation does,
which gives every arrow's count for about the cost of the gaps' tables.

>>> rates, ends = np.array([[[0, 0.5], [0, 0]]]), np.array([[[0, 1], [0, 0]]])
>>> expected_steps(rates, np.array([0]), np.array([2], np.uint64), ends, False).round(2).tolist()
[[[0.33, 1.0], [0.0, 0.67]]]
"""

import math
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Floats, Ints, firsts, log
from reasoner.model.transitions import Steps, alone, log_product, then
from reasoner.run import checkpoint

_SLICES = 34  # Halvings of a step and of its fastest rate, past which time is as good as discrete.


class _Digit(NamedTuple):
    """The distinct gaps, once the lower binary digits of their lengths are dropped."""

    odd: Ints
    """Those in which this digit is 1."""
    chains: Ints
    """The chain of each of those."""
    halves: Ints
    """What each gap is among those of the next digit."""


def expected_steps(
    rates: Floats, chains: Ints, steps: Steps, ends: Floats, continuous: bool
) -> Floats:
    """Return how often each chain takes each arrow, and on the diagonal how long it stays.

    Each gap is of one of the `chains`, and has so many `steps`. `ends` counts the gaps by their
    first and last value.
    """
    order, size = np.lexsort((steps, chains)), rates.shape[1]
    digits = _digits(chains[order], steps[order])
    fine = _SLICES + math.ceil(math.log2(max(1, rates.sum(axis=2).max()))) if continuous else 0
    step = alone(rates * 2.0**-fine, continuous)
    squares = [step.matrices]
    for _ in range(fine + len(digits) - 1):
        checkpoint()
        step = then(step, step)
        squares.append(step.matrices)

    direct = _slopes(digits, squares[fine:], ends[order])
    slopes = np.full(rates.shape, -np.inf)
    for level, square in reversed(list(enumerate(squares, -fine))):
        slopes = np.logaddexp(
            log_product(slopes, _flip(square)), log_product(_flip(square), slopes)
        )
        if 0 <= level < len(direct):
            slopes = np.logaddexp(slopes, direct[level])
    counts: Floats = np.exp(slopes + squares[0] - np.eye(size) * fine * math.log(2))
    return counts


def _digits(chains: Ints, steps: Steps) -> list[_Digit]:
    """Go through the digits of some sorted gaps, from the lowest."""
    digits = []
    while steps.any():
        odd, steps = (steps & np.uint64(1)).nonzero()[0], steps >> np.uint64(1)
        fresh = firsts(chains, steps)
        digits.append(_Digit(odd, chains[odd], fresh.cumsum() - 1))
        chains, steps = chains[fresh], steps[fresh]
    return digits


def _slopes(digits: list[_Digit], squares: list[Floats], ends: Floats) -> list[Floats]:
    """Return the log-slope along each square, as far as the gaps take it as a whole."""
    if not digits:
        return []
    powers = log(np.eye(ends.shape[1]))[None].repeat(digits[-1].halves[-1] + 1, axis=0)
    before = []  # By digit, the way through each gap up to that square.
    for (odd, chains, halves), square in zip(digits[::-1], squares[::-1]):
        checkpoint()
        powers = powers[halves]
        before.append(powers[odd])
        powers[odd] = log_product(before[-1], square[chains])
    slopes, found = log(ends) - np.where(ends > 0, powers, 0), []
    for (odd, chains, halves), square in zip(digits, squares):
        checkpoint()
        found.append(_log_tally(chains, log_product(_flip(before.pop()), slopes[odd]), len(square)))
        slopes[odd] = log_product(slopes[odd], _flip(square[chains]))
        slopes = _log_tally(halves, slopes, halves[-1] + 1)
    return found


def _flip(matrices: Floats) -> Floats:
    return matrices.transpose(0, 2, 1)


def _log_tally(bins: Ints, matrices: Floats, count: int) -> Floats:
    """Add up the matrices in each of some sorted bins, as logarithms."""
    sums, starts = np.full((count, *matrices.shape[1:]), -np.inf), firsts(bins).nonzero()[0]
    sums[bins[starts]] = np.logaddexp.reduceat(matrices, starts)
    return sums
