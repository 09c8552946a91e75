"""Split a simplified model into independent parts, and solve equal ones once.

A part's model is in a canonical form, which nothing outside that part has a say in.

>>> nodes = Nodes(np.full(4, 2), np.full(4, 0b11), np.arange(4), np.arange(4))
>>> one, other = split(Model(nodes, Clauses.of(np.array([[0, 2], [1, 3]]), np.full((2, 2), 2))))
>>> one.nodes.tolist(), other.nodes.tolist(), one.model is other.model
([0, 2], [1, 3], True)
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from reasoner.arrays import (
    NO_INTS,
    Floats,
    Ints,
    bounds,
    components,
    firsts,
    ramp,
    ranges,
    take,
    unique,
)
from reasoner.model.model import (
    KNOWN,
    Clauses,
    Defaults,
    Factors,
    Literals,
    Model,
    Nodes,
    Scopes,
    Unsatisfiable,
    lookups,
    row_major,
)
from reasoner.run import checkpoint, solve_in_batches

_LARGE = 2**12  # Factors. No other part is likely to equal one with more.

Answer = TypeVar("Answer")
Context = TypeVar("Context", bound=Hashable)
Task = tuple[Model, list[tuple[Floats, Context]]]
"""A model, and the cases in which it is to be solved."""

Models = dict[tuple[bytes, ...], Model]
"""The distinct models that have been met."""


class Submodel(NamedTuple):
    """A model cut out of a larger one, and the ids that its pieces have there."""

    model: Model
    nodes: Ints
    defaults: Ints
    factors: Ints
    entries: Ints
    """Its weights are these of the larger model's."""


class Settled(NamedTuple):
    """What a simplified model has outside all its parts."""

    defaults: Ints
    """The ids of those that every solution gives up."""
    entries: Ints
    """The weights that every solution has."""


def settled(model: Model) -> Settled:
    """Return what no open node has a say in."""
    scopes, offsets, _ = model.factors
    _, before, after, _, ids = model.defaults
    constant = np.bincount(scopes.factors, minlength=len(offsets)) == 0
    return Settled(ids[(before == KNOWN) & (after == KNOWN)], offsets[constant])


def require_stepwise(model: Model) -> None:
    """Raise `Unsatisfiable` if a stepwise clause has no literal left, and so is in no part."""
    if not model.clauses.lengths().all():
        raise Unsatisfiable


def split(
    model: Model,
    whole: bool = False,
    models: Models | None = None,
    ties: tuple[Ints, Ints] = (NO_INTS, NO_INTS),
    sharing: bool = False,
) -> list[Submodel]:
    """Return the independent parts, with each pair of `ties` in one. If `whole`, all are one.

    Each factor gets a table of its own, unless `sharing` lets those of a large part go on sharing.
    """
    checkpoint()
    labels = np.zeros(len(model.nodes.ids), np.int64) if whole else part_numbers(model, ties)
    count = 1 if whole else labels.max(initial=-1) + 1
    node_rows, node_bounds = _by_part(labels, count)
    local = np.full(len(labels) + 1, KNOWN)
    local[:-1][node_rows] = places = ramp(np.diff(node_bounds))
    ranks = np.empty(len(labels), np.int64)
    ranks[np.lexsort((model.nodes.ranks, labels))] = places
    nodes = take(model.nodes._replace(ranks=ranks), node_rows)

    literals, literal_bounds = _literals(model.clauses, labels, local, count)
    scopes, scope_bounds, factor_ids, factor_bounds, entries, entry_bounds = _factors(
        model, labels, local, count, sharing
    )
    defaults, default_bounds = _defaults(model.defaults, labels, local, count)

    columns = nodes[:3], literals, scopes, defaults[:4]
    if count == 1 and models is None:  # There is nothing to compare it with.
        return [Submodel(_model(*columns), nodes.ids, defaults.ids, factor_ids, entries)]
    tables = [np.stack(own, axis=1) for own in columns]
    limits = (
        node_bounds,
        literal_bounds,
        scope_bounds,
        default_bounds,
        factor_bounds,
        entry_bounds,
    )
    models = {} if models is None else models
    parts = []
    for own in zip(*[map(slice, ends[:-1].tolist(), ends[1:].tolist()) for ends in limits]):
        key = tuple([table[rows].tobytes() for table, rows in zip(tables, own)])
        if key not in models:
            models[key] = _model(*[table[rows].T.copy() for table, rows in zip(tables, own)])
        ids = nodes.ids[own[0]], defaults.ids[own[3]], factor_ids[own[4]], entries[own[5]]
        parts.append(Submodel(models[key], *ids))
    return parts


def solve_parts(
    solve: Callable[[Task[Context]], Sequence[Answer]],
    parts: Sequence[Submodel],
    weights: Floats,
    contexts: Iterable[Context],
) -> list[Answer | None]:
    """Give `solve` each distinct model, with the distinct weights and contexts of its parts.

    Return each part's answer, or `None` where the deadline cut it off.
    """
    return solve_together(partial(map, solve), parts, weights, contexts)


def solve_together(
    solve: Callable[[Sequence[Task[Context]]], Iterator[Sequence[Answer]]],
    parts: Sequence[Submodel],
    weights: Floats,
    contexts: Iterable[Context],
) -> list[Answer | None]:
    """Do the same for a `solve` that takes several models, and yields the answers for each."""
    cases: dict[Model, dict[tuple[bytes, Context], tuple[int, tuple[Floats, Context]]]] = {}
    places = []
    for part, context in zip(parts, contexts):
        own, seen = weights[part.entries], cases.setdefault(part.model, {})
        places.append(seen.setdefault((own.tobytes(), context), (len(seen), (own, context)))[0])
    models = sorted(cases, key=lambda model: -model.size)
    tasks = [(model, [case for _, case in cases[model].values()]) for model in models]
    answers = dict(zip(models, solve_in_batches(solve, tasks, [model.size for model in models])))
    return [
        found[place] if (found := answers[part.model]) else None
        for part, place in zip(parts, places)
    ]


def part_numbers(model: Model, ties: tuple[Ints, Ints] = (NO_INTS, NO_INTS)) -> Ints:
    """Return the number of each node's part."""
    linked = model.linked.nonzero()[0]
    one, other = [linked - 1, ties[0]], [linked, ties[1]]
    for rows, nodes, _ in (model.clauses.literals, model.factors.scopes):
        same = (rows[1:] == rows[:-1]).nonzero()[0]
        one.append(nodes[same])
        other.append(nodes[same + 1])
    roots = components(len(model.linked), np.concatenate(one), np.concatenate(other))
    labels: Ints = ((roots == np.arange(len(roots))).cumsum() - 1)[roots]
    return labels


def _by_part(labels: Ints, count: int) -> tuple[Ints | slice, Ints]:
    """Return the rows in the order of their parts, and where each part's start."""
    if count == 1:
        return slice(None), np.array([0, len(labels)])
    return labels.argsort(kind="stable"), bounds(np.bincount(labels, minlength=count))


def _literals(clauses: Clauses, labels: Ints, local: Ints, count: int) -> tuple[list[Any], Ints]:
    """Sort the clauses by part and then canonically, and drop those that repeat."""
    clauses = clauses.select(clauses.lengths() > 0)
    lengths, (_, nodes, masks) = clauses.lengths(), clauses.literals
    starts = bounds(lengths)[:-1]
    mixed = (local[nodes] + 1) * 0x2545F4914F6CDD1D + masks * 0x1B873593
    hashes = np.add.reduceat((mixed ^ mixed >> 29) * mixed, starts) + clauses.stepwise
    order = np.lexsort((hashes, nodes[starts], labels[nodes[starts]]))

    twins = (~firsts(hashes[order], lengths[order], clauses.stepwise[order])).nonzero()[0]
    own, before = (ranges(starts[order[i]], lengths[order[i]]) for i in (twins, twins - 1))
    differs = (nodes[own] != nodes[before]) | (masks[own] != masks[before])
    kept = np.ones(len(order), np.bool_)
    kept[twins] = False
    kept[twins.repeat(lengths[order[twins]])[differs]] = True
    order = order[kept]

    rows = ranges(starts[order], lengths[order])
    numbers = ramp(np.bincount(labels[nodes[starts[order]]], minlength=count))
    stepwise = clauses.stepwise[order].repeat(lengths[order])
    columns = [numbers.repeat(lengths[order]), local[nodes[rows]], masks[rows], stepwise]
    return columns, bounds(np.bincount(labels[nodes[rows]], minlength=count))


def _factors(
    model: Model, labels: Ints, local: Ints, count: int, sharing: bool
) -> tuple[list[Ints], Ints, Ints, Ints, Ints, Ints]:
    """Sort the factors by part, and give them dense tables."""
    scopes, offsets, ids = model.factors
    scopes = take(scopes, _by_part(labels[scopes.nodes], count)[0])
    fresh = firsts(scopes.factors)
    rows, order = fresh.cumsum() - 1, scopes.factors[fresh]
    part, offsets, tables = labels[scopes.nodes], offsets[order], np.arange(len(order))
    factor_bounds = bounds(np.bincount(part[fresh], minlength=count))
    for i in (np.diff(factor_bounds) > _LARGE).nonzero()[0].tolist() if sharing else ():
        own = slice(*factor_bounds[i : i + 2])
        # The offset tells the table, and the sum of the strides which of its axes are open.
        spans = np.add.reduceat(scopes.strides, fresh.nonzero()[0])[own]
        keys = offsets[own] * (spans.max() + 1) + spans
        distinct = unique(keys)
        first, which = np.empty(len(distinct), np.int64), distinct.searchsorted(keys)
        first[which] = tables[own]
        tables[own] = first[which]
    owners = tables == np.arange(len(order))  # The factors whose tables are laid out.
    numbers, axes = owners.cumsum() - 1, owners[rows]
    laid = Scopes(numbers[rows[axes]], scopes.nodes[axes], scopes.strides[axes])
    strides, cells = row_major(laid.factors, model.nodes.sizes[laid.nodes], int(owners.sum()))
    entries = lookups(Factors(laid, offsets[owners]), model.nodes.sizes, strides, cells)
    cell_bounds, table = bounds(cells), numbers[tables][rows]
    entry_bounds = cell_bounds[np.append(0, numbers + 1)[factor_bounds]]
    if not owners.all():
        axis = np.arange(len(rows)) - fresh.nonzero()[0][rows]
        strides = strides[firsts(laid.factors).nonzero()[0][table] + axis]
    columns = [
        rows - factor_bounds[part],
        local[scopes.nodes],
        strides,
        cell_bounds[table] - entry_bounds[part],
    ]
    scope_bounds = bounds(np.bincount(part, minlength=count))
    return columns, scope_bounds, ids[order], factor_bounds, entries, entry_bounds


def _defaults(defaults: Defaults, labels: Ints, local: Ints, count: int) -> tuple[Defaults, Ints]:
    defaults = take(defaults, np.maximum(defaults.before, defaults.after) != KNOWN)
    rows, ends = _by_part(labels[np.maximum(defaults.before, defaults.after)], count)
    values, before, after, joins, ids = take(defaults, rows)
    joins = joins & (np.diff(ids, append=-1) == 1)
    joins[ends[ends > 0] - 1] = False
    return Defaults(values, local[before], local[after], joins, ids), ends


def _model(nodes: Any, literals: Any, scopes: Any, defaults: Any) -> Model:
    """Return the model with these columns."""
    offsets = scopes[3][firsts(scopes[0])]
    return Model(
        Nodes(nodes[0], nodes[1], nodes[2], np.arange(len(nodes[0]))),
        Clauses(Literals(*literals[:3]), literals[3][firsts(literals[0])] == 1),
        Factors(Scopes(*scopes[:3]), offsets, np.arange(len(offsets))),
        Defaults(
            defaults[0], defaults[1], defaults[2], defaults[3] == 1, np.arange(len(defaults[0]))
        ),
    )
