"""The time that a variable spends in each value between two points, given its values at both.

Its mean and variance are exact. They come from a chain that also counts the rings of a very slow
alarm, which runs only while the variable has that value: one ring is as likely as the time is long.

>>> link = Bridges.of(Chain((0.5, 0.5), ((0, 1e-9), (1e-9, 0))), np.array([10]), continuous=True)
>>> round(link.means[0, 1, 1, 0], 6), round(12 * link.variances[0, 1, 1, 0], 6)
(np.float64(0.5), np.float64(1.0))
"""

import math
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Floats, Ints, stack, unique
from reasoner.model.chains import Chain
from reasoner.model.transitions import log_stays, log_transitions

_ALARM = 1e-60  # Its rate.
_ENTRIES = 2**20  # Of the tables that are worked out at once.
_FINE = 0.002  # The ratio of one gap to the next, less 1, below which one is interpolated.


class Bridges(NamedTuple):
    """For each kind of link: by value, value before and value after, the *share* of its time."""

    means: Floats
    variances: Floats
    calm: Floats
    """By value, the probability that it never changed, given that it is had at both ends."""

    @classmethod
    def of(cls, chain: Chain, gaps: Ints, continuous: bool) -> "Bridges":
        """Return those of a chain across each of these gaps, which ascend."""
        rates = np.array(chain.rates)
        if chain.transient:
            rates, continuous = np.array(chain.prior) * (1 - np.eye(len(rates))), False
        count = math.ceil(math.log(gaps[-1] / gaps[0]) / _FINE) + 2
        known = gaps
        if count < len(gaps):
            between = np.geomspace(gaps[0], gaps[-1], count)[1:-1].astype(np.int64)
            known = unique(np.concatenate([gaps[[0, -1]], between]))
        step = 1 + _ENTRIES // (9 * len(rates) ** 3)
        chunks = (known[i : i + step] for i in range(0, len(known), step))
        found = stack([_bridges(rates, own, continuous) for own in chunks])
        return found if known is gaps else cls(*(_between(own, known, gaps) for own in found))

    @classmethod
    def plain(cls, size: int) -> "Bridges":
        """Return two kinds: the value before is held, or it is lost at an evenly drawn moment."""
        before, after = np.broadcast_arrays(np.eye(size)[:, :, None], np.eye(size)[:, None])
        means = np.stack([before, (before + after) / 2])
        return cls(means, np.stack([0 * before, (before != after) / 12]), np.ones((2, size)))

    def draw(
        self, kinds: Ints, value: int, before: Ints, after: Ints, rng: "np.random.Generator"
    ) -> Floats:
        """Draw a value's share of some links on which something changed.

        The Beta distribution with the right mean and variance is exact for one change or for one
        round trip at low rates, and it tends to the right one at high rates.
        """
        mean, variance = (own[kinds, value, before, after] for own in self[:2])
        calm = np.where(before == after, self.calm[kinds, before], 0)
        whole, rest = calm * (before == value), np.maximum(1 - calm, 1e-300)
        mean, square = (((own - whole) / rest).clip(0, 1) for own in (mean, variance + mean**2))
        varied = (square - mean**2 > 1e-12) & (mean > 0) & (mean < 1)
        own = mean[varied]
        weight = np.maximum(own * (1 - own) / (square[varied] - own**2) - 1, 1e-6)
        mean[varied] = rng.beta(own * weight, (1 - own) * weight)
        shares: Floats = mean
        return shares


def _bridges(rates: Floats, gaps: Ints, continuous: bool) -> Bridges:
    size, stays = len(rates), log_stays(rates[None], continuous)[0]
    ringing = np.eye(size) if continuous else rates + np.diag(np.exp(stays))
    counting = np.stack(
        [
            np.kron(np.eye(3), rates) + np.kron(np.eye(3, k=1), _ALARM * ringing * has[:, None])
            for has in np.eye(size)
        ]
    )
    values, steps = np.tile(np.arange(size), len(gaps)), gaps.repeat(size).view(np.uint64)
    tables = log_transitions(counting, values, steps, continuous)[:, :size]
    never, once, twice = np.moveaxis(tables.reshape(len(gaps), size, size, 3, size), 3, 0)
    lengths = gaps[:, None, None, None] * 1.0
    with np.errstate(invalid="ignore"):
        means = np.nan_to_num(np.exp(once - never - np.log(_ALARM * lengths)))
        squares = 2 * np.nan_to_num(np.exp(twice - never - 2 * np.log(_ALARM * lengths)))
        calm = np.nan_to_num(np.exp(stays * gaps[:, None] - never[:, 0].diagonal(0, 1, 2)))
    squares += 0 if continuous else means / lengths
    return Bridges(means, (squares - means**2).clip(min=0), calm.clip(max=1))


def _between(table: Floats, known: Ints, gaps: Ints) -> Floats:
    columns = table.reshape(len(known), -1).T
    found = np.stack([np.interp(gaps, known, column) for column in columns], axis=1)
    return found.reshape(len(gaps), *table.shape[1:])
