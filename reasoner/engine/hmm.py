"""Smooth a long hidden Markov model, such as one noisy sensor, a thousand steps at a time.

Time is cut into blocks, which advance together on the last axis. Most chains soon forget where
they started, so a block's last few steps tell what it hands to the next one. If they do not, each
block's matrices are multiplied out. Filtering goes forwards, and smoothing then goes backwards as
in Rauch, Tung and Striebel, which needs no second look at the evidence.

>>> links, unread = np.array([0, 0, 0]), Evidence(NO_INTS, NO_INTS)
>>> smoother = Smoother(Hmm(2, links, unread, np.full(3, 0b11)), np.log([0.9, 0.1, 0.5, 0.5]))
>>> marginals, lost = np.empty((2, 3, 2))
>>> smoother.fill(marginals, lost)
>>> marginals[:, 0].round(3).tolist(), lost[1].round(3).tolist()
([0.9, 0.86, 0.844], [0.09, 0.05])
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import NO_INTS, Floats, Ints, log, numbered, tally  # noqa: F401
from reasoner.engine.layout import TooWide
from reasoner.engine.posterior import require_precision
from reasoner.model.model import Evidence
from reasoner.run import checkpoint

UNIFORM = -1
"""In place of a link's offset: each value is as likely as any other, whatever came before."""

RANGE = 300
"""The logarithm of the largest ratio of two links' weights that is safe from underflow."""

_MEMORY = 48  # Steps within which a chain is first hoped to forget.
_ALIKE = 1 + 1e-13  # The ratio within which two probabilities differ only by rounding.
_TINY = 1e-300


class Hmm:
    """Nodes in a row, of one size. Before the first comes one that has the value 0."""

    def __init__(self, size: int, links: Ints, evidence: Evidence, domains: Ints) -> None:
        """`links` has the offset of the table that leads to each node."""
        self.size, self.count = size, len(links)
        about = math.isqrt(self.count // 4) + 1
        self.steps = min(range(about, about * 5 // 4 + 1), key=lambda own: -self.count % own)
        self.blocks = -(-self.count // self.steps)

        offsets, kinds = numbered(links)
        self.tables = np.append(offsets, UNIFORM)
        """The offsets of the distinct links."""
        self.links = self._in_blocks(kinds, len(offsets))
        """By step and block, which of those it is."""
        self.shared: list[bool] = (self.links == self.links[:, :1]).all(axis=1).tolist()

        # Nodes with one factor and nothing else share a column of likelihoods.
        nodes, (self.factors, kinds) = evidence.nodes, numbered(evidence.offsets)
        odd = (np.bincount(nodes, minlength=self.count) > 1) | (domains != (1 << size) - 1)
        columns, plain = np.full(self.count, len(self.factors)), len(self.factors) + 1
        columns[nodes] = kinds
        columns[odd] = plain + np.arange(np.count_nonzero(odd))
        rows = odd[nodes].nonzero()[0]
        self.own = Evidence(columns[nodes[rows]], evidence.offsets[rows])
        """The factors of the nodes that have a column of their own, by that column."""
        self.domains = np.append(np.full(plain, -1), domains[odd])
        self.uses = np.bincount(columns, minlength=len(self.domains))
        self.columns = self._in_blocks(columns, len(self.factors))
        """By step and block, which column it has."""

    def _in_blocks(self, column: Ints, padding: int) -> NDArray[np.int32]:
        padded = np.full(self.blocks * self.steps, padding, np.int32)
        padded[: self.count] = column
        return padded.reshape(self.blocks, -1).T.copy()


class Smoother:
    """Raises `TooWide` if the weights are too far apart for floats, or if they are all 0.

    A message goes by value, and then by block.
    """

    def __init__(self, hmm: Hmm, weights: Floats) -> None:
        self.hmm, self._entries, size = hmm, len(weights), hmm.size
        self._cells = hmm.tables + np.arange(size * size).reshape(size, size, 1)
        tables = np.where(
            hmm.tables == UNIFORM, -math.log(size), weights.take(self._cells, mode="wrap")
        )
        if np.ptp(np.append(tables[tables > -math.inf], 0)) > RANGE:
            raise TooWide
        self._tables, self._forgets = np.exp(tables), bool(tables.min() > -math.inf)

        evidence = np.zeros((size, len(hmm.domains)))
        for x, own in enumerate(evidence):
            own += tally(hmm.own.nodes, weights[hmm.own.offsets + x], len(own))
            own[: len(hmm.factors)] = weights[hmm.factors + x]
            own[hmm.domains >> x & 1 == 0] = -math.inf
        tops = evidence.max(axis=0)
        evidence -= np.maximum(tops, -1 / _TINY)
        if not self._forgets and (np.isfinite(evidence) & (evidence < -RANGE)).any():
            raise TooWide
        self._evidence = np.exp(evidence)
        self.log_total = self._filter() + float(tops[hmm.uses > 0] @ hmm.uses[hmm.uses > 0])
        if self.log_total == -math.inf:
            raise TooWide

    def _through(self, tables: Floats, messages: Floats, step: int) -> Floats:
        """Multiply each block's message, or each of a stack of them, into its link's table."""
        links = self.hmm.links[step]
        if self.hmm.shared[step]:
            return tables[:, :, links[0]].T.copy() @ messages
        product: Floats = np.einsum("ijb,...ib->...jb", tables.take(links, axis=2), messages)
        return product

    def _forwards(self, messages: Floats, step: int) -> Floats:
        onward = self._through(self._tables, messages, step)
        onward *= self._evidence.take(self.hmm.columns[step], axis=1)
        return onward

    def _ratios(self, messages: Floats, step: int) -> Floats:
        """Divide the probabilities after a step by what was predicted before it."""
        predicted = self._through(self._tables, self._filtered[step], step)
        return messages / np.maximum(predicted, _TINY, out=predicted)

    @cached_property
    def _reversed(self) -> Floats:
        """The tables by the value after. From a mere view, `take` would copy them at each step."""
        return self._tables.swapaxes(0, 1).copy()

    def _backwards(self, messages: Floats, step: int) -> Floats:
        back = self._through(self._reversed, self._ratios(messages, step), step)
        back *= self._filtered[step]
        return back

    def _normalise(self, messages: Floats) -> Floats:
        """Make each add up to 1, unless to 0, and return what it did."""
        totals: Floats = messages.sum(axis=-2, keepdims=True)
        messages /= np.maximum(totals, _TINY)
        return totals

    def _entering(
        self, advance: Callable[[Floats, int], Floats], way: int, first: Floats
    ) -> Floats:
        """Return the message that enters each block, going one way from the `first`."""
        size, steps, width = self.hmm.size, range(self.hmm.steps)[::way], _MEMORY
        while True:
            across = np.eye(size)[..., None].repeat(self.hmm.blocks, 2)
            scales = np.zeros(across[:, :1].shape)
            for step in steps[-width:]:
                checkpoint()
                scales += log(self._normalise(across := advance(across, step)))
                if way > 0 and not self._forgets:
                    require_precision(across)
            if width >= len(steps):
                leaving = scan((log(across) + scales)[..., ::way], log(first), 0 * first)[0]
                leaving -= np.maximum(leaving.max(axis=0), -1 / _TINY)
                if (
                    way > 0
                    and not self._forgets
                    and (np.isfinite(leaving) & (leaving < -RANGE)).any()
                ):
                    raise TooWide
                self._normalise(leaving := np.exp(leaving))
                break
            if (across.max(axis=0) <= across.min(axis=0) * _ALIKE + _TINY).all():
                leaving = across[0, :, ::way]
                break
            width *= 3
        return np.hstack([first, leaving[:, :-1]])[:, ::way]

    def _filter(self) -> float:
        """Work out each node's probabilities given what came before, and return the log-total."""
        hmm = self.hmm
        self._filtered = np.empty((hmm.steps + 1, hmm.size, hmm.blocks))
        """By step, those of the node before it."""
        self._filtered[0] = self._entering(self._forwards, 1, np.eye(hmm.size, 1))
        log_total = 0.0
        for step in range(hmm.steps):
            checkpoint()
            log_total += log(
                self._normalise(onward := self._forwards(self._filtered[step], step))
            ).sum()
            if not self._forgets:
                require_precision(onward)
            self._filtered[step + 1] = onward
        return float(log_total)

    @cached_property
    def _last(self) -> Floats:
        """The marginals at the end of each block."""
        return self._entering(self._backwards, -1, self._filtered[-1, :, -1:])

    def _smoothing(self) -> Iterator[tuple[int, Floats, Floats, Floats]]:
        """Yield each step from the last, with the marginals after it, their ratios to what was
        predicted, and the probability of losing each value across it."""
        same = np.eye(self.hmm.size, dtype=np.bool_)[..., None]
        changes, stays = self._reversed * ~same, self._tables.diagonal().T.copy()
        after = self._last
        for step in reversed(range(self.hmm.steps)):
            checkpoint()
            links, ratios = self.hmm.links[step], self._ratios(after, step)
            lost = self._through(changes, ratios, step)
            before = ratios * stays.take(links[:1] if self.hmm.shared[step] else links, axis=1)
            before += lost
            before *= self._filtered[step]
            lost *= self._filtered[step]
            lost /= self._normalise(before)
            yield step, after, ratios, lost
            after = before

    def fill(self, marginals: Floats, lost: Floats) -> None:
        """Write, by node and value, its probability and that of its loss on the way there."""
        for step, after, _, losing in self._smoothing():
            for target, message in ((marginals, after), (lost, losing)):
                rows = target[step :: self.hmm.steps]
                rows.T[:] = message[:, : len(rows)]

    def expected_reads(self) -> Floats:
        """Return how often each weight is expected to be read."""
        hmm, pairs, columns = self.hmm, np.zeros(self._tables.shape), np.zeros(self._evidence.shape)
        cells = np.arange(0, pairs.size, len(hmm.tables)).reshape(hmm.size, hmm.size, 1)
        values = np.arange(0, columns.size, len(hmm.domains))[:, None]
        for step, after, ratios, _ in self._smoothing():
            before, links = self._filtered[step], hmm.links[step]
            if hmm.shared[step]:
                pairs[:, :, links[0]] += before @ ratios.T
            else:
                np.add.at(
                    pairs.ravel(), (cells + links).ravel(), (before[:, None] * ratios).ravel()
                )
            np.add.at(columns.ravel(), (values + hmm.columns[step]).ravel(), after.ravel())

        real, values = hmm.tables != UNIFORM, np.arange(hmm.size)[:, None]
        reads = tally(self._cells[..., real], (pairs * self._tables)[..., real], self._entries)
        reads += tally(hmm.factors + values, columns[:, : len(hmm.factors)], self._entries)
        return reads + tally(hmm.own.offsets + values, columns[:, hmm.own.nodes], self._entries)

    def origins(self, nodes: Ints) -> Floats:
        """Return, for each node, the probability of each value before it given each of its own."""
        blocks, steps = np.divmod(nodes, self.hmm.steps)
        tables = np.moveaxis(self._tables[:, :, self.hmm.links[steps, blocks]], 2, 0)
        ways: Floats = tables * self._filtered[steps, :, blocks][..., None]
        self._normalise(ways)
        return ways

    def traced(self, chances: Floats, lasts: Ints, firsts: Ints) -> Floats:
        """Given a row of the probabilities of some values at each last node, return how they are
        shared among the values at its first node."""
        order = (firsts - lasts).argsort()
        found, lasts, lengths = chances[order], lasts[order], (lasts - firsts)[order]
        for back, count in enumerate(
            (-lengths).searchsorted(-np.arange(lengths.max(initial=0))).tolist()
        ):
            checkpoint()
            ways = self.origins(lasts[:count] - back)
            found[:count] = np.einsum("nij,nj->ni", ways, found[:count])
        return found[order.argsort()]


def scan(steps: Floats, first: Floats, last: Floats) -> tuple[Floats, Floats]:
    """Return the forward and the backward log-weights after each of a chain's steps.

    Its matrices, along the last axis, are multiplied in pairs, so n steps take log n rounds.

    >>> steps = np.log(np.array([[0.9, 0.1], [0.5, 0.5]]))[..., None].repeat(3, axis=2)
    >>> np.exp(scan(steps, np.array([[0], [-np.inf]]), np.zeros((2, 1)))[0]).round(3).tolist()
    [[0.9, 0.86, 0.844], [0.1, 0.14, 0.156]]
    """
    size, _, count = steps.shape
    if count == 1:
        return _product(first[None], steps)[0], last
    if count % 2:
        identity = np.where(np.eye(size, dtype=np.bool_), 0, -math.inf)[..., None]
        steps = np.concatenate([steps, identity], axis=2)
    even, odd = steps[..., ::2], steps[..., 1::2]
    above, below = np.empty((2, size, steps.shape[2]))
    above[:, 1::2], below[:, 1::2] = scan(_product(even, odd), first, last)
    above[:, ::2] = _product(np.hstack([first, above[:, 1:-1:2]])[None], even)[0]
    below[:, ::2] = _product(odd, below[:, None, 1::2])[:, 0]
    return above[:, :count], below[:, :count]


def _product(a: Floats, b: Floats) -> Floats:
    product: Floats = a[:, 0, None] + b[0]
    for i in range(1, len(b)):
        np.logaddexp(product, a[:, i, None] + b[i], out=product)
    return product
