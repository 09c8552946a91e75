"""What a Markov chain does across a gap: a matrix power, or on a clock a matrix exponential.

The chain may be kept to some of its states, and may note which of a few conditions have *failed* on
the way. Everything is in logarithms, and every entry is a sum of positive terms. So tiny rates over
long gaps keep their digits, and only what is impossible comes out as minus infinity.

>>> rates = np.array([[[0, 0.5], [0, 0]]])
>>> np.exp(log_transitions(rates, np.array([0]), np.array([2], np.uint64), False)).round(9).tolist()
[[[0.25, 0.75], [0.0, 1.0]]]
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import Floats, Ints, log, stack, take
from reasoner.run import checkpoint

Steps = NDArray[np.uint64]

_UNDERFLOW = 1e-280  # A sum of scaled products below this may have lost some of its terms.
_JUMPS = 8  # Terms of the exponential's series. With `_SHORT`, the rest is below 1e-19.
_SHORT = 1 / 32  # Jumps expected in the time for which that series is summed.


class Transitions(NamedTuple):
    """Several chains, each across a gap of its own."""

    paths: Floats
    """By chain, set of failed conditions, first state and last state: log Pr, less `scale`."""
    scale: Floats
    """What all of a chain's paths share. Over 10^18 steps it would swamp their differences."""
    lost: Floats
    """By chain and first state, log Pr(leaving the states that it is kept to)."""

    @property
    def matrices(self) -> Floats:
        """By chain, first state and last state: log Pr, where there are no conditions."""
        matrices: Floats = self.paths[:, 0] + self.scale[:, None, None]
        return matrices


def one_step(log_matrix: Floats, lost: Floats, fails: Ints, conditions: int) -> Transitions:
    """Return chains that take one step. `fails` has the set of conditions that each state fails."""
    failed = np.arange(1 << conditions)[:, None, None] == fails[:, None] | fails
    return Transitions(np.where(failed, log_matrix[:, None], -np.inf), np.zeros(len(lost)), lost)


def _standing(chains: int, shape: tuple[int, ...]) -> Transitions:
    paths = np.full((chains, *shape), -np.inf)
    paths[:, 0] = log(np.eye(shape[-1]))
    return Transitions(paths, np.zeros(chains), np.full((chains, shape[-1]), -np.inf))


def then(first: Transitions, second: Transitions) -> Transitions:
    """Return one gap followed by another."""
    chains, sets, size, _ = first.paths.shape
    # One product takes each way so far into every way on, and into being lost.
    ahead = second.paths.transpose(0, 2, 1, 3).reshape(chains, size, sets * size)
    ahead = np.concatenate([ahead, second.lost[:, :, None]], axis=2)
    paths, lost, others = np.full(first.paths.shape, -np.inf), first.lost, np.arange(sets)
    for failed in range(sets):
        both = log_product(first.paths[:, failed], ahead)
        lost = np.logaddexp(lost, first.scale[:, None] + both[:, :, -1])
        ways = both[:, :, :-1].reshape(chains, size, sets, size).transpose(0, 2, 1, 3)
        order = (others | failed).argsort(kind="stable")
        alike = 1 << failed.bit_count()  # So many other sets have each union with this one.
        ways = np.logaddexp.reduce(
            ways[:, order].reshape(chains, sets // alike, alike, size, size), axis=2
        )
        unions = order[::alike] | failed
        paths[:, unions] = np.logaddexp(paths[:, unions], ways)
    return _normalised(paths, first.scale + second.scale, lost)


def _normalised(paths: Floats, scale: Floats, lost: Floats) -> Transitions:
    """Make each row sum to 1 again, since squaring would double its rounding error each time."""
    top = _finite(paths.max(axis=(1, 2, 3)))
    paths, scale = paths - top[:, None, None, None], scale + top
    mostly_kept = lost < -math.log(2)
    with np.errstate(divide="ignore"):
        kept = scale[:, None] + np.log(np.exp(paths).sum(axis=(1, 3)))
    error = np.where(mostly_kept, kept, 0) - np.log1p(-np.exp(np.where(mostly_kept, lost, -np.inf)))
    return Transitions(paths - error[:, None, :, None], scale, lost)


def _finite(tops: Floats) -> Floats:
    return np.where(tops == -np.inf, 0, tops)


def log_product(a: Floats, b: Floats) -> Floats:
    """Multiply stacks of matrices that are given as logarithms."""
    rows, columns = _finite(a.max(axis=2, keepdims=True)), _finite(b.max(axis=1, keepdims=True))
    scaled = np.exp(a - rows) @ np.exp(b - columns)
    result: Floats = log(scaled) + rows + columns
    if (doubtful := scaled < _UNDERFLOW).any():
        doubtful &= (a > -np.inf).astype(np.float32) @ (b > -np.inf).astype(np.float32) > 0
        entries = np.stack(doubtful.nonzero())
        for start in range(0, entries.shape[1], 2**12):
            i, j, k = entries[:, start : start + 2**12]
            result[i, j, k] = np.logaddexp.reduce(a[i, j] + b[i, :, k], axis=1)
    return result


def power(step: Transitions, chains: Ints, steps: Steps) -> Transitions:
    """Return these of the chains, each across so many steps, by repeated squaring.

    A gap takes one product for each digit of its length. The more gaps share a chain, the larger
    the digits for which it pays to make a table.
    """
    count, longest = len(step.scale), int(steps.max(initial=0)).bit_length()
    bits = max(1, min(longest, (len(chains) // count).bit_length() - 2))
    standing, result = _standing(count, step.paths.shape[1:]), None
    for shift in range(0, max(1, longest), bits):
        table = standing  # By digit, and then by chain.
        for bit in range(shift, min(shift + bits, longest)):
            checkpoint()
            step = then(step, step) if bit else step
            each = np.arange(len(table.scale)) % count
            table = stack([table, step if table is standing else then(table, take(step, each))])
        digits = (steps >> np.uint64(shift) & np.uint64(2**bits - 1)).astype(np.int64)
        if result is None:
            result = take(table, digits * count + chains)
        elif len(rows := digits.nonzero()[0]):
            further = then(take(result, rows), take(table, digits[rows] * count + chains[rows]))
            for column, own in zip(result, further):
                column[rows] = own
    assert result
    return result


def exponential(rates: Floats, leaks: Floats, fails: Ints, conditions: int) -> Transitions:
    """Return one unit of continuous time, by uniformisation and squaring.

    `rates` lead from state to state, and `leaks` out of the states that the chain is kept to.
    """
    leaving, size = rates.sum(axis=2) + leaks, rates.shape[1]
    pace = 2 * np.maximum(leaving.max(axis=1), np.finfo(float).tiny)
    # A slice is short for the rates, and for the longest way through the states.
    halvings = math.ceil(max(math.log2(pace.max()) - math.log2(_SHORT), math.log2(4 * size)))
    log_pace = np.log(pace)
    jump = log(rates) - log_pace[:, None, None]
    jump[:, range(size), range(size)] = np.log1p(-leaving / pace[:, None])
    step = one_step(jump, log(leaks) - log_pace[:, None], fails, conditions)
    term = one_step(log(np.eye(size))[None].repeat(len(pace), 0), log(0 * leaks), fails, conditions)
    log_mean = log_pace - halvings * math.log(2)
    paths, lost = np.full(term.paths.shape, -np.inf), np.full(leaks.shape, -np.inf)
    for jumps in range(_JUMPS + 1):
        term = then(term, step) if jumps else term
        poisson = jumps * log_mean - np.exp(log_mean) - math.lgamma(jumps + 1)
        paths = np.logaddexp(paths, term.paths + (term.scale + poisson)[:, None, None, None])
        lost = np.logaddexp(lost, term.lost + poisson[:, None])
    result = _normalised(paths, np.zeros(len(pace)), lost)
    for _ in range(halvings):
        checkpoint()
        result = then(result, result)
    return result


def log_stays(rates: Floats, continuous: bool) -> Floats:
    """Return log Pr(a value does not change at all during one step), by chain and value."""
    leaving: Floats = rates.sum(axis=2)
    if continuous:
        return -leaving
    with np.errstate(divide="ignore"):
        return np.log1p(-np.where(leaving > 1 - 1e-12, np.round(leaving, 15).clip(max=1), leaving))


def log_moves(rates: Floats, continuous: bool) -> Floats:
    """Return the logarithms of the rates, with those stays on the diagonal."""
    staying = np.eye(rates.shape[1], dtype=np.bool_)
    return np.where(staying, log_stays(rates, continuous)[:, None], log(rates))


def alone(rates: Floats, continuous: bool) -> Transitions:
    """Return one step of chains that are free to be in any state."""
    nothing, fails = np.zeros(rates.shape[:2]), np.zeros(rates.shape[1], np.int64)
    if continuous:
        return exponential(rates, nothing, fails, 0)
    return one_step(log_moves(rates, False), log(nothing), fails, 0)


def log_transitions(rates: Floats, chains: Ints, steps: Steps, continuous: bool) -> Floats:
    """Return log Pr(value after | value before) for these of the chains, across so many steps."""
    if rates.shape[1] == 2:
        return _two_states(rates[chains, 1, 0], rates[chains, 0, 1], steps, continuous)
    rates, kinds = np.unique(rates, axis=0, return_inverse=True)
    return power(alone(rates, continuous), kinds.ravel()[chains], steps).matrices


def _two_states(eps: Floats, eps_not: Floats, steps: Steps, continuous: bool) -> Floats:
    """Return the same in closed form, which is what most inputs need a million times."""
    n = steps.astype(np.float64)
    total = eps + eps_not
    swings = (total > 1) & (not continuous)  # The second eigenvalue, 1 - total, is negative.
    odd = swings & (steps % np.uint64(2) == 1)
    table = np.empty((len(steps), 2, 2))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        decay = np.where(swings, (1 - eps) + (1 - eps_not), total)
        log_decay = -total if continuous else np.log1p(-decay)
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
