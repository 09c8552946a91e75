"""The one form in which both papers reach the engine.

A *node* takes one of a few values: a variable at a relevant time, a subformula, a hypothesis. A set
of a node's values is a *mask*, with a bit for each.

- A *clause* is a disjunction of *literals*, each of which says that a node's value is in a mask. A
  *solution* gives every node a value so that all clauses hold.
- A *factor* weighs a solution by one entry of a table, chosen by the values of the nodes in its
  *scope*. The tables are shared, and lie in one flat array of log-weights beside the model.
- A *default* is kept unless it must be given up: a persistence axiom, trust in a reading, or the
  inclusion of a hypothesis. A *candidate* is a minimal set of defaults that some solution gives up.

Weights and minimality are thus separate: a factor needs no default, nor a default a factor.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reasoner.arrays import (
    NO_BOOLS,
    NO_INTS,
    Bools,
    Ints,
    Table,
    bounds,
    firsts,
    ramp,
    slots,
    stack,
    take,
)

MAX_VALUES = 62
"""Of one node, so that a mask is a positive 64-bit integer."""
FALSE, TRUE = 0b01, 0b10
"""The masks of a Boolean node's two values."""
KNOWN = -1
"""In place of a default's node."""


class Unsatisfiable(Exception):
    """There is no solution. The arguments are nodes at the heart of it, if they are known."""


def full(sizes: Ints) -> Ints:
    """Return the masks of all values."""
    return (1 << sizes) - 1


def single(masks: Ints) -> Bools:
    """Mark the masks that have at most one value."""
    marked: Bools = masks & (masks - 1) == 0
    return marked


def lowest(masks: Ints) -> Ints:
    """Return the least value in each mask."""
    bits: Ints = (masks & -masks).astype(np.float64).view(np.int64)
    return np.maximum((bits >> 52) - 1023, -1, out=bits)  # A float's exponent.


def _numbered_on(tables: Sequence[Table], counts: Sequence[int]) -> Table:
    """Stack tables whose first columns number so many things each, and number on through them."""
    whole, lengths = stack(tables), [len(own[0]) for own in tables]
    return type(whole)(whole[0] + bounds(np.array(counts))[:-1].repeat(lengths), *whole[1:])


class Nodes(NamedTuple):
    """The nodes. Those of one variable are consecutive, in time order."""

    sizes: Ints
    domains: Ints
    """The mask of the values that it may still take."""
    ranks: Ints
    """Its place in a good order for a sweep, such as that of time."""
    ids: Ints
    """What it is to whoever made the model."""


class Literals(NamedTuple):
    """The literals of all clauses, by clause."""

    clauses: Ints = NO_INTS
    nodes: Ints = NO_INTS
    masks: Ints = NO_INTS


class Clauses(NamedTuple):
    """Clauses, in columns."""

    literals: Literals = Literals()
    stepwise: Bools = NO_BOOLS
    """For each clause, that it binds candidates alone, which are judged step by step. Other
    solutions may break it in between, and their factors say what is possible there."""

    @classmethod
    def of(cls, nodes: Ints, masks: Ints, stepwise: Bools | bool = False) -> "Clauses":
        """Return a clause for each row of two matrices."""
        count, length = nodes.shape
        literals = Literals(np.arange(count).repeat(length), nodes.ravel(), masks.ravel())
        return cls(literals, np.zeros(count, np.bool_) | stepwise)

    @classmethod
    def join(cls, several: Sequence["Clauses"]) -> "Clauses":
        """Return all of these."""
        literals = _numbered_on(
            [own.literals for own in several], [len(own.stepwise) for own in several]
        )
        return cls(literals, np.concatenate([own.stepwise for own in several]))

    def select(self, chosen: Bools, literals: Bools | bool = True) -> "Clauses":
        """Return the chosen clauses, with only these of their literals."""
        kept = take(self.literals, chosen[self.literals.clauses] & literals)
        return Clauses(
            kept._replace(clauses=(chosen.cumsum() - 1)[kept.clauses]), self.stepwise[chosen]
        )

    def lengths(self, literals: Bools | slice = slice(None)) -> Ints:
        """Return how many of these literals each clause has."""
        return np.bincount(self.literals.clauses[literals], minlength=len(self.stepwise))

    def normalised(self) -> "Clauses":
        """Return the clauses with one literal for each of their nodes, in the nodes' order."""
        clauses, nodes, _ = self.literals
        keys = clauses * (nodes.max(initial=0) + 1) + nodes
        order = keys.argsort(kind="stable")
        starts = firsts(keys[order]).nonzero()[0]
        masks = np.bitwise_or.reduceat(self.literals.masks[order], starts)
        return Clauses(Literals(clauses[order[starts]], nodes[order[starts]], masks), self.stepwise)


class Scopes(NamedTuple):
    """The nodes of all factors, by factor."""

    factors: Ints = NO_INTS
    nodes: Ints = NO_INTS
    strides: Ints = NO_INTS


class Factors(NamedTuple):
    """A factor reads the weight at its offset plus each node's value times its stride."""

    scopes: Scopes = Scopes()
    offsets: Ints = NO_INTS
    ids: Ints = NO_INTS

    @classmethod
    def of(cls, nodes: Ints, sizes: Ints, offsets: Ints) -> "Factors":
        """Return a factor for each row of nodes, whose table has an axis for each in turn."""
        count, arity = nodes.shape
        rows = np.arange(count).repeat(arity)
        strides = np.ones(nodes.shape, np.int64)
        for axis in reversed(range(arity - 1)):
            strides[:, axis] = strides[:, axis + 1] * sizes[nodes[:, axis + 1]]
        return cls(Scopes(rows, nodes.ravel(), strides.ravel()), offsets, np.arange(count))

    @classmethod
    def join(cls, several: Sequence["Factors"]) -> "Factors":
        """Return all of these, numbered anew."""
        scopes = _numbered_on(
            [own.scopes for own in several], [len(own.offsets) for own in several]
        )
        offsets = np.concatenate([own.offsets for own in several])
        return cls(scopes, offsets, np.arange(len(offsets)))


class Evidence(NamedTuple):
    """Factors of one node, each with the offset of its table."""

    nodes: Ints
    offsets: Ints


class Defaults(NamedTuple):
    """A default is given up where the node `before` has its value, and the node `after` has not.

    Either may be `KNOWN` to be so. If neither is, they are consecutive nodes, and form a *link*.
    """

    values: Ints = NO_INTS
    before: Ints = NO_INTS
    after: Ints = NO_INTS
    joins: Bools = NO_BOOLS
    """It may share a window with the default whose id is one more."""
    ids: Ints = NO_INTS

    def given_up(self, solution: Ints) -> Bools:
        """Mark those that a solution gives up."""
        had = (self.before == KNOWN) | (solution[self.before] == self.values)
        marked: Bools = had & ((self.after == KNOWN) | (solution[self.after] != self.values))
        return marked


@dataclass(frozen=True, eq=False)
class Model:
    """Nodes, clauses, factors and defaults. Equal parts share one model, and are solved once."""

    nodes: Nodes
    clauses: Clauses = Clauses()  # noqa: RUF009
    factors: Factors = Factors()  # noqa: RUF009
    defaults: Defaults = Defaults()  # noqa: RUF009

    @classmethod
    def empty(cls) -> "Model":
        """Return the model with no node."""
        return cls(Nodes(NO_INTS, NO_INTS, NO_INTS, NO_INTS))

    @classmethod
    def join(cls, models: Sequence["Model"], offsets: Sequence[int]) -> "Model":
        """Return some parts as one model, given where the weights of each start."""
        nodes, defaults = stack([m.nodes for m in models]), stack([m.defaults for m in models])
        clauses = Clauses.join([own.clauses for own in models])
        factors = Factors.join([own.factors for own in models])
        starts = bounds(np.array([len(own.linked) for own in models]))[:-1]

        def shifted(
            column: Ints, lengths: Iterable[int], by: Sequence[int] | Ints = starts
        ) -> Ints:
            return np.where(column == KNOWN, KNOWN, column + np.repeat(by, list(lengths)))

        ranks = shifted(nodes.ranks, (len(own.linked) for own in models))
        read = shifted(clauses.literals.nodes, (len(m.clauses.literals.nodes) for m in models))
        scoped = shifted(factors.scopes.nodes, (len(m.factors.scopes.nodes) for m in models))
        tables = shifted(factors.offsets, (len(m.factors.offsets) for m in models), offsets)
        counts = [len(own.defaults.ids) for own in models]
        before, after = shifted(defaults.before, counts), shifted(defaults.after, counts)
        return cls(
            nodes._replace(ranks=ranks, ids=np.arange(len(ranks))),
            clauses._replace(literals=clauses.literals._replace(nodes=read)),
            factors._replace(scopes=factors.scopes._replace(nodes=scoped), offsets=tables),
            defaults._replace(before=before, after=after, ids=np.arange(len(before))),
        )

    @property
    def size(self) -> int:
        """The nodes and the literals: a measure of the work that one solution takes."""
        return len(self.nodes.ids) + len(self.clauses.literals.nodes)

    @cached_property
    def linked(self) -> Bools:
        """Marks the nodes that have a link from the one before."""
        marked = np.zeros(len(self.nodes.ids), np.bool_)
        _, before, after, _, _ = self.defaults
        marked[after[(before != KNOWN) & (after != KNOWN)]] = True
        return marked

    @cached_property
    def chains(self) -> Ints:
        """Numbers each node by its run of linked nodes."""
        numbers: Ints = (~self.linked).cumsum() - 1
        return numbers

    @cached_property
    def unchanged(self) -> Ints:
        """The values left to each node if no default is given up."""
        values, before, after, _, _ = self.defaults
        masks, own = self.nodes.domains.copy(), (np.minimum(before, after) == KNOWN).nonzero()[0]
        value, arriving = 1 << values[own], before[own] == KNOWN
        np.bitwise_and.at(masks, np.maximum(before, after)[own], np.where(arriving, value, ~value))
        left: Ints = np.bitwise_and.reduceat(masks, (~self.linked).nonzero()[0])[self.chains]
        return left


def row_major(rows: Ints, sizes: Ints, count: int) -> tuple[Ints, Ints]:
    """Lay out so many tables, given each axis's table and size. Return strides and entries."""
    strides, entries = np.empty(len(rows), np.int64), np.ones(count, np.int64)
    for axes in reversed(slots(rows)):
        strides[axes] = entries[rows[axes]]
        entries[rows[axes]] *= sizes[axes]
    return strides, entries


def lookups(factors: Factors, sizes: Ints, places: Ints, cells: Ints) -> Ints:
    """Return the weight that each factor reads in each of its so many `cells`, by its index.

    In a cell, a node of the scope has the value `cell // place % size`.
    """
    scopes, cell = factors.scopes, ramp(cells)
    found = factors.offsets.repeat(cells)
    for axes in slots(scopes.factors):
        own = np.zeros((3, len(cells)), np.int64)
        own[:2] = 1
        own[:, scopes.factors[axes]] = places[axes], sizes[scopes.nodes[axes]], scopes.strides[axes]
        place, size, stride = own.repeat(cells, axis=1)
        found += cell // place % size * stride
    return found
