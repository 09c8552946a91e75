"""A *belief*: the joint states that some variables may be in, and the weight of each.

It is exact up to a width. Past that it is a *beam*, thinned by the resampling of Fearnhead and
Clifford: heavy states stay as they are, and a few light ones stand for all the light ones. Dropping
those outright would make every rare value look rarer still.

>>> door = Belief.of(("door",), (2,), np.log([0.25, 0.75]), width=8)
>>> shut = door.moved(("door",), (2,), np.log([[0.5, 0.5], [0.5, 0.5]]))
>>> shut.marginals(2).round(9).tolist()
[[0.5, 0.5]]
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import compress
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import Floats, Ints, firsts, log_sum
from reasoner.engine.beam import grain_of
from reasoner.model.formulas import states

WIDTH = 4096
"""States that a belief may have and be exact."""
# A beam has from an eighth of that to 16 times as many: the fewest that would hold this share, if
# each weighed what its lightest does. More would add time, but little accuracy.
_NARROWEST, _WIDEST, _LIGHT = 8, 16, 0.003
_PAIRS = 2**22  # Of two beliefs' states, which are weighed at once.

Names = tuple[str, ...]


class Belief(NamedTuple):
    """Distinct states, none of weight 0."""

    names: Names
    states: NDArray[np.uint8]
    """By state and name, the number of the value."""
    keys: Ints
    """Each state's 64-bit Zobrist hash, by which equal ones are merged."""
    weights: Floats
    """Logarithms."""
    width: int
    exact: bool = True
    grain: float = -math.inf
    """The weight of a light state that stands for others, since the belief was last normalised."""

    @classmethod
    def of(cls, names: Names, sizes: tuple[int, ...], weights: Floats, width: int) -> "Belief":
        """Return the belief that has a weight for each joint value, as `codes` numbers them."""
        (values, keys), kept = _joint_values(names, sizes), weights > -np.inf
        return cls(names, values[kept].astype(np.uint8), keys[kept], weights[kept], width)

    @classmethod
    def certain(cls, names: Names, values: Sequence[int], width: int) -> "Belief":
        """Return the belief that has one state."""
        state = np.array([values], np.uint8)
        return cls(names, state, state @ _salts(names), np.zeros(1), width)

    def column(self, name: str) -> Ints:
        """Return a variable's value in each state."""
        return self.states[:, self.names.index(name)].astype(np.int64)

    def codes(self, names: Names, sizes: Sequence[int]) -> Ints:
        """Number each state by the values of some variables, of which the last varies fastest."""
        codes = self.column(names[0])
        for name, size in zip(names[1:], sizes[1:]):
            codes = codes * size + self.column(name)
        return codes

    def weighed(self, log_likelihoods: Floats) -> "Belief":
        """Multiply each state's weight."""
        weights = self.weights + log_likelihoods
        if weights.min(initial=0) > -np.inf:
            return self._replace(weights=weights)
        kept = weights > -np.inf
        return self._replace(states=self.states[kept], keys=self.keys[kept], weights=weights[kept])

    def moved(self, names: Names, sizes: tuple[int, ...], rows: Floats) -> "Belief":
        """Give some variables new joint values, by a row of log probabilities for each state."""
        values, salted = _joint_values(names, sizes)
        rest, weights = self.keys - salted[self.codes(names, sizes)], self.weights[:, None] + rows
        if len(names) == len(self.names):
            sources = np.zeros(1, np.int64)
            weights = np.logaddexp.reduce(weights, axis=0, initial=-np.inf)
        else:
            sources, weights = _merged(rest, weights)
        kept, belief = self._thinned(weights.ravel())
        which, codes = np.divmod(kept, len(values))
        sources = sources[which]
        moved = self.states.take(sources, axis=0)
        for name, column in zip(names, values.T):
            moved[:, self.names.index(name)] = column[codes]
        return belief._replace(states=moved, keys=rest[sources] + salted[codes])

    def times(self, other: "Belief") -> "Belief":
        """Return the belief in the variables of two independent ones."""
        if len(self.weights) * len(other.weights) > _PAIRS:
            self, other = self._beam(), other._beam()
        both = self._replace(exact=self.exact and other.exact, grain=max(self.grain, other.grain))
        kept, both = both._thinned(np.add.outer(self.weights, other.weights).ravel())
        mine, theirs = np.divmod(kept, max(1, len(other.weights)))
        return both._replace(
            names=self.names + other.names,
            states=np.hstack([self.states[mine], other.states[theirs]]),
            keys=self.keys[mine] + other.keys[theirs],
        )

    def only(self, names: Iterable[str]) -> "Belief":
        """Sum out all variables but these."""
        if len(kept := tuple(names)) == len(self.names):
            return self
        values = self.states[:, list(map(self.names.index, kept))]
        keys = values @ _salts(kept)
        rows, weights = _merged(keys, self.weights)
        return self._replace(names=kept, states=values[rows], keys=keys[rows], weights=weights)

    def split(self) -> Iterator["Belief"]:
        """Yield a belief for each variable that has only one value, and one for the rest."""
        if len(self.names) == 1 or not (fixed := (self.states == self.states[0]).all(axis=0)).any():
            yield self
            return
        for i in fixed.nonzero()[0].tolist():
            own = self.certain((self.names[i],), [self.states[0, i]], self.width)
            yield own._replace(exact=self.exact)
        if not fixed.all():
            yield self.only(compress(self.names, (~fixed).tolist()))

    def total(self) -> float:
        """Return the logarithm of all the weight."""
        if len(self.weights) < 32:  # One call is quicker than four, and has the same digits.
            return float(np.logaddexp.reduce(self.weights, initial=-np.inf))
        return log_sum(self.weights)

    def marginals(self, size: int) -> Floats:
        """Return probabilities by variable and value, for the first so many values."""
        chances = np.exp(self.weights)
        found = np.array([chances @ (self.states == value) for value in range(size)])
        marginals: Floats = found.T / chances.sum()
        return marginals

    def _beam(self) -> "Belief":
        if len(self.weights) ** 2 <= _PAIRS:
            return self
        kept, beam = self._replace(width=math.isqrt(_PAIRS) // _WIDEST)._thinned(self.weights)
        return beam._replace(states=self.states[kept], keys=self.keys[kept], width=self.width)

    def _thinned(self, weights: Floats) -> tuple[Ints, "Belief"]:
        """Choose among new states. Return them, and the belief with their weights."""
        kept, most = (weights > -np.inf).nonzero()[0], max(1, self.width // _NARROWEST)
        weights = weights[kept]
        if len(kept) <= (self.width if self.exact else most):
            return kept, self._replace(weights=weights)
        top = weights.max()
        shares = np.exp(np.maximum(weights - top, -700))  # A smaller one would be 0.
        below = np.sort(shares).cumsum()
        while most < min(len(kept), _WIDEST * self.width):
            if grain_of(below, most) * most <= _LIGHT * below[-1]:
                break
            most *= 2
        if len(kept) <= most:
            return kept, self._replace(weights=weights)
        grain = grain_of(below, most)
        # Stratified: a draw of its own in each grain's worth of light states. The engine's
        # `resampled` is systematic, and on a product of even chances its stride would keep picking
        # the same values. The seed makes every run the same.
        light = shares < grain
        ends = (shares * light).cumsum() / grain
        draws = np.random.default_rng(int(self.keys.sum()) % 2**63 + len(self.names))
        points = np.arange(most) + draws.random(most)
        counts = np.bincount(ends.searchsorted(points, "right"), minlength=len(kept) + 1)[:-1]
        chosen = (~light | (counts > 0)).nonzero()[0]
        level = float(top + math.log(grain))
        weights = np.maximum(weights[chosen], level) + np.log(np.maximum(counts[chosen], 1))
        return kept[chosen], self._replace(
            weights=weights, exact=False, grain=max(self.grain, level)
        )


def _merged(keys: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Return a row with each distinct key, and the sum of the weights of all that have it."""
    order = keys.argsort()
    starts = firsts(keys[order]).nonzero()[0]
    return order[starts], np.logaddexp.reduceat(weights.take(order, axis=0), starts)


@cache
def _salt(name: str) -> int:
    return Random(name.encode(errors="replace")).getrandbits(63) | 1


def _salts(names: Names) -> Ints:
    return np.array(list(map(_salt, names)), np.int64)


@lru_cache(maxsize=4096)
def _joint_values(names: Names, sizes: tuple[int, ...]) -> tuple[Ints, Ints]:
    values = states(sizes).T
    return values, values @ _salts(names)
