"""Make a model smaller: fix what its clauses force, or keep it to some of its defaults.

>>> nodes = Nodes(np.full(3, 2), np.array([0b10, 0b11, 0b11]), np.arange(3), np.arange(3))
>>> implies = Clauses.of(np.array([[0, 1]]), np.array([[0b01, 0b10]]))
>>> propagate(nodes.domains, implies).tolist(), simplify(Model(nodes, implies)).nodes.ids.tolist()
([2, 2, 3], [2])
"""

from dataclasses import replace

import numpy as np

from reasoner.arrays import Bools, Ints, bounds, firsts, ranges, take, unique
from reasoner.model.model import (
    KNOWN,
    Clauses,
    Defaults,
    Factors,
    Model,
    Nodes,
    Scopes,
    Unsatisfiable,
    full,
    lowest,
    single,
)
from reasoner.run import checkpoint


def propagate(domains: Ints, clauses: Clauses) -> Ints:
    """Return the domains that unit propagation leaves, or raise `Unsatisfiable`."""
    domains = domains.copy()
    if not domains.all():
        raise Unsatisfiable(domains.argmin())
    lengths = clauses.lengths()
    starts, (_, nodes, masks) = bounds(lengths), clauses.literals
    by_node: tuple[Ints, Ints] | None = None
    due = (~clauses.stepwise).nonzero()[0]
    while len(due):
        checkpoint()
        literals = ranges(starts[due], lengths[due])
        owners, own = np.arange(len(due)).repeat(lengths[due]), nodes[literals]
        alive = masks[literals] & domains[own]
        # A literal that surely holds counts twice, so that only a clause in need has fewer than 2.
        ways = np.bincount(owners, (alive != 0) * (1.0 + (alive == domains[own])), len(due))
        if not ways.all():
            raise Unsatisfiable(*own[owners == ways.argmin()].tolist())
        units = ((ways[owners] == 1) & (alive != 0)).nonzero()[0]
        if not len(units):
            break
        np.bitwise_and.at(domains, own[units], alive[units])
        changed = unique(own[units])
        if not domains[changed].all():
            raise Unsatisfiable(domains.argmin())
        if by_node is None:
            watching = clauses.literals.clauses[nodes.argsort(kind="stable")]
            by_node = watching, bounds(np.bincount(nodes, minlength=len(domains)))
        watching, first = by_node
        due = unique(watching[ranges(first[changed], first[changed + 1] - first[changed])])
        due = due[~clauses.stepwise[due]]
    return domains


def simplify(model: Model) -> Model:
    """Return the model without the nodes that it forces, or raise `Unsatisfiable`."""
    return condition(model, propagate(model.nodes.domains, model.clauses))


def condition(model: Model, domains: Ints, unread: Bools | bool = False) -> Model:
    """Return the model within narrower domains, without the nodes that have one value left.

    A factor that reads no node any more stays, and so does a default that is surely given up.
    The `unread` nodes, which nothing refers to, go too.
    """
    still_open, number = ~(single(domains) | unread), np.full(len(domains) + 1, KNOWN)
    number[:-1][still_open] = np.arange(np.count_nonzero(still_open))

    _, nodes, masks = model.clauses.literals
    alive = masks & domains[nodes]
    clauses = model.clauses._replace(literals=model.clauses.literals._replace(masks=alive))
    clauses = clauses.select(clauses.lengths(alive == domains[nodes]) == 0, alive != 0)
    clauses = clauses._replace(
        literals=clauses.literals._replace(nodes=number[clauses.literals.nodes])
    )

    scopes, offsets, ids = model.factors
    fixed, offsets = take(scopes, ~still_open[scopes.nodes]), offsets.copy()
    np.add.at(offsets, fixed.factors, fixed.strides * lowest(domains[fixed.nodes]))
    scopes = take(scopes, still_open[scopes.nodes])
    factors = Factors(scopes._replace(nodes=number[scopes.nodes]), offsets, ids)

    values, before, after, _, _ = model.defaults
    anything = np.append(domains, -1)
    breakable = (anything[before] >> values & 1 == 1) & (anything[after] != 1 << values)
    defaults = model.defaults._replace(before=number[before], after=number[after])
    return Model(
        take(model.nodes._replace(domains=domains), still_open),
        clauses,
        factors,
        take(defaults, breakable),
    )


def beginning(model: Model, count: int) -> Model:
    """Return the model of the first few nodes by rank, which is no wider than the whole."""
    nodes = model.nodes
    later = nodes.ranks >= np.partition(nodes.ranks, count)[count]
    clauses = model.clauses.select(model.clauses.lengths(later[model.clauses.literals.nodes]) == 0)
    domains = np.where(later, nodes.domains & -nodes.domains, nodes.domains)
    return condition(Model(nodes, clauses, model.factors), domains)


def stepwise(model: Model) -> Model:
    """Return the model whose solutions are those that candidates are judged by."""
    marks = model.clauses.stepwise
    if not marks.any():
        return model
    return replace(model, clauses=model.clauses._replace(stepwise=np.zeros_like(marks)))


def restrict(model: Model, allowed: Bools) -> Model:
    """Return the model of the solutions that give up no default but those allowed.

    Its candidates are exactly those of the whole that lie within `allowed`. Nodes whose link
    cannot change become one, so however long a history is, what is left is about as large as
    `allowed`. Raises `Unsatisfiable` if propagation finds that there is no such solution.
    """
    nodes, defaults = model.nodes, model.defaults
    merged = model.linked.copy()
    merged[defaults.after[allowed & (defaults.before != KNOWN) & (defaults.after != KNOWN)]] = False
    starts = (~merged).nonzero()[0]
    number = np.append((~merged).cumsum() - 1, KNOWN)
    defaults = defaults._replace(before=number[defaults.before], after=number[defaults.after])
    nodes = take(nodes, starts)._replace(domains=np.bitwise_and.reduceat(nodes.domains, starts))

    literals = model.clauses.literals
    clauses = model.clauses._replace(literals=literals._replace(nodes=number[literals.nodes]))
    kept = take(defaults, ~allowed & (defaults.before != defaults.after))
    clauses = Clauses.join([clauses.normalised(), as_clauses(kept, nodes)])

    factors, own, strides = model.factors.scopes
    order = np.lexsort((number[own], factors))
    own = number[own[order]]
    first = firsts(factors, own).nonzero()[0]
    scopes = Scopes(factors[first], own[first], np.add.reduceat(strides[order], first))
    return simplify(
        Model(nodes, clauses, model.factors._replace(scopes=scopes), take(defaults, allowed))
    )


def as_clauses(defaults: Defaults, nodes: Nodes) -> Clauses:
    """Return the clauses that say that these defaults are kept."""
    ends, value = np.stack([defaults.before, defaults.after], axis=1), 1 << defaults.values
    other = np.append(full(nodes.sizes), 0)[defaults.before] & ~value
    clauses = Clauses.of(ends, np.stack([other, value], axis=1))
    return clauses.select(~clauses.stepwise, ends.ravel() != KNOWN)
