"""The posterior of all of a scenario's nodes, put together from that of each part."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import repeat
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import NO_INTS, Bools, Floats, Ints, firsts, ranges
from reasoner.engine.abreast import posteriors
from reasoner.engine.hmm import Smoother
from reasoner.engine.parts import Task, solve_together
from reasoner.engine.posterior import Posterior, Sample
from reasoner.engine.sums import Exact, Sums
from reasoner.model.grounding import Grounding
from reasoner.model.model import TRUE, Model, Unsatisfiable
from reasoner.results.base import greatest
from reasoner.temporal.histories import Histories


class Subject(NamedTuple):
    """A variable or a defined name at some times, as nodes."""

    times: Ints
    nodes: Ints
    masks: Ints | None
    """For a defined name, the values of each node under which it is true."""

    def values(self, own: NDArray[np.uint8], rows: Ints | slice = slice(None)) -> NDArray[np.uint8]:
        """Return the name's values, given those of some of its nodes in any number of columns."""
        return own if self.masks is None else (self.masks[rows, None] >> own & 1).astype(np.uint8)


class Asking:
    """A grounding to which some names have been added, each at some times."""

    def __init__(self, grounding: Grounding, asked: Mapping[int, Ints]) -> None:
        self.grounding, self.asked = grounding.fork(), asked
        self.first = self.grounding.size
        """The first proposition that was added."""
        symbols = grounding.scenario.symbols
        self._literals = {
            symbol: self.grounding.mention(np.full(len(times), symbols.within(symbol, mask)), times)
            for symbol, times in asked.items()
            for mask in [TRUE if symbol >= symbols.variables else 1]
        }

    def subject(self, histories: Histories, symbol: int) -> Subject:
        """Return the nodes of a name, in histories that were built on this grounding."""
        nodes, masks = histories.network.literals(self._literals[symbol])
        defined = symbol >= histories.scenario.symbols.variables
        return Subject(self.asked[symbol], nodes, masks if defined else None)


class _Found(NamedTuple):
    marginals: Floats
    drift: float | None
    reads: Floats = np.zeros(0)
    sample: Sample | None = None


class Marginals:
    """Those of the `wanted` nodes' parts. They are NaN elsewhere, and past the deadline.

    With `draws`, there are as many histories drawn at random too, and the marginals of links.
    """

    def __init__(
        self, histories: Histories, exact: Exact, wanted: Ints | None = None, draws: int = 0
    ) -> None:
        self.sizes = sizes = histories.unsimplified.nodes.sizes
        histories.own_tables = draws > 0
        self.starts, parts = histories.starts, histories.parts
        histories.require_settled_possible()
        if wanted is not None:
            marks = np.bincount(wanted, minlength=len(sizes)) > 0
            parts = [part for part in parts if marks[part.nodes].any()]
        if len(parts) < len(histories.parts):
            histories.require_possible()
        answers = solve_together(
            partial(_solve, exact, draws), parts, histories.weights, repeat(None)
        )
        for part, own in zip(parts, answers):
            if own is not None and not len(own.marginals):
                histories.require_possible()
                raise histories.too_wide(part, exact)
        self.timed_out = None in answers
        self._solved = solved = [(part, own) for part, own in zip(parts, answers) if own]
        self.drift = greatest(own.drift for _, own in solved)

        self.chances = histories.forced_marginals()
        """Those of each value of each node."""
        for run, hmm in histories.sensors:
            if wanted is None or marks[run].any():
                rows = histories.by_point(self.chances, run)
                Smoother(hmm, histories.weights).fill(rows, np.empty(rows.shape))
        if solved:
            found = np.concatenate([own.marginals for _, own in solved])
            self.chances[self._slots([part.nodes for part, _ in solved])] = found
        self.exact: Bools = np.ones(len(sizes), np.bool_)
        for part, own in solved if self.drift is not None else ():
            self.exact[part.nodes] = own.drift is None
        if draws:
            self._gather_links()
            self._gather_draws(draws)

    def _slots(self, several: Sequence[Ints]) -> Ints:
        nodes = np.concatenate(several)
        return ranges(self.starts[nodes], self.sizes[nodes])

    def of(self, subject: Subject) -> Floats:
        """Return a row of probabilities for each time, and a column for each value."""
        return distributions(self.chances, self.starts, subject)

    def _gather_links(self) -> None:
        self._links = np.full(len(self.sizes), -1)
        """Where the table of the link into each node starts among the reads, if it has one."""
        links, start = cache(_links), 0
        for part, _ in self._solved:
            ends, offsets = links(part.model)
            self._links[part.nodes[ends]] = start + offsets
            start += len(part.entries)
        self._reads = np.concatenate([np.zeros(0), *(own.reads for _, own in self._solved)])

    def pairs(self, points: Ints) -> Floats:
        """Return the probability of each two values at the ends of the links along some points."""
        size = self.sizes[points[0]]
        own = self.chances[self.starts[points, None] + np.arange(size)]
        pairs: Floats = own[:-1, :, None] * own[1:, None]
        both_open = (self._links[points[1:]] >= 0).nonzero()[0]
        entries = self._links[points[1:][both_open], None] + np.arange(size * size)
        pairs[both_open] = self._reads[entries].reshape(-1, size, size)
        return pairs

    def _gather_draws(self, draws: int) -> None:
        rng, nodes, rows = np.random.default_rng(0), [NO_INTS], [np.zeros((0, draws), np.uint8)]
        tops = np.maximum.reduceat(self.chances, self.starts[:-1]).repeat(self.sizes)
        likeliest = (self.chances == tops).nonzero()[0]
        owners = self.starts.searchsorted(likeliest, "right") - 1
        self.usual = np.zeros(len(self.sizes), np.uint8)
        """The value of each node that is the same in all draws."""
        self.usual[owners] = likeliest - self.starts[owners]
        for (part, own), shift in zip(self._solved, rng.integers(draws, size=len(self._solved))):
            assert own.sample
            nodes.append(part.nodes[own.sample.nodes])
            rows.append(np.roll(own.sample.values, shift, axis=1))  # Equal parts share their draws.
        drawn, self._draws = np.concatenate(nodes), np.concatenate(rows)
        varied = (self._draws != self._draws[:, :1]).any(axis=1)
        self.usual[drawn] = self._draws[:, 0]
        self._rows = np.full(len(self.sizes), -1)
        self._rows[drawn[varied]] = varied.nonzero()[0]

    def varies(self, nodes: Ints) -> Bools:
        """Mark the nodes whose values differ among the draws."""
        marked: Bools = self._rows[nodes] >= 0
        return marked

    def drawn(self, nodes: Ints) -> NDArray[np.uint8]:
        """Return a row for each node, and a column for each draw."""
        values = self.usual[nodes, None].repeat(self._draws.shape[1], axis=1)
        varied = self.varies(nodes)
        values[varied] = self._draws[self._rows[nodes[varied]]]
        return values


def distributions(chances: Floats, starts: Ints, subject: Subject) -> Floats:
    """Return a name's distribution at each of its times, given those of all nodes."""
    _, nodes, masks = subject
    sizes = starts[nodes + 1] - starts[nodes]
    values = np.arange(sizes.max(initial=1))
    own: Floats = chances.take(starts[nodes, None] + values, mode="clip")
    if masks is None:
        return own
    own[values >= sizes[:, None]] = 0
    true = masks[:, None] >> values & 1
    return np.stack([(own * (1 - true)).sum(axis=1), (own * true).sum(axis=1)], axis=1).clip(0, 1)


def _links(model: Model) -> tuple[Ints, Ints]:
    """Return the later node of each factor of one link alone, and where its table starts."""
    (factors, nodes, _), offsets, _ = model.factors
    pairs = np.bincount(factors) == 2
    before, after = (nodes[firsts(factors).nonzero()[0][pairs] + i] for i in (0, 1))
    linked = (after == before + 1) & model.linked[after]
    return after[linked], offsets[pairs][linked]


def _solve(exact: Exact, draws: int, tasks: Sequence[Task[None]]) -> Iterator[list[_Found]]:
    """Sum each model under each of its weights."""
    cases = [(model, weights) for model, own in tasks for weights, _ in own]
    summed = iter(posteriors(cases) if exact is not False and not draws else ())
    for model, own in tasks:
        sums = Sums(model, exact)
        yield [_found(next(summed, None) or sums.posterior(w), w, draws) for w, _ in own]


def _found(posterior: Posterior | None, weights: Floats, draws: int) -> _Found:
    """There are no marginals where the posterior is out of reach."""
    if posterior is None:
        return _Found(np.zeros(0), None)
    if posterior.log_total == -math.inf:
        raise Unsatisfiable
    if not draws:
        return _Found(posterior.marginals, posterior.drift)
    # Seeded by the part itself, so that no two draw alike and no order of work matters.
    sample = posterior.sample(draws, np.random.default_rng(crc32(weights.tobytes())))
    return _Found(posterior.marginals, posterior.drift, posterior.expected_reads(), sample)
