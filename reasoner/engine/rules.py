"""A user's ground rules, bound to a model and divided among its parts.

Atoms are positive numbers and literals are signed, as in clingo. An *input* is an atom that the
model decides, and an *output* one that decides a node of the model. Two parts become one only
where ground rules connect them, since an answer set of rules that share no atom is one of each.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from reasoner.arrays import components
from reasoner.engine.parts import Submodel, split
from reasoner.model.model import KNOWN, Model


class Rule(NamedTuple):
    """A disjunction of atoms, or a choice among them, where the body holds."""

    head: tuple[int, ...]
    body: tuple[int, ...]
    choice: bool = False
    weights: tuple[int, ...] = ()
    bound: int | None = None
    """If given, the body holds where its true literals weigh this much."""


class Cost(NamedTuple):
    """A term of a `#minimize`."""

    literal: int
    weight: int
    priority: int


class Edge(NamedTuple):
    """An `#edge` between two atoms that stand for its vertices."""

    ends: tuple[int, int]
    condition: tuple[int, ...]


class Value(NamedTuple):
    """An atom that holds where a node has a value. If the node is `KNOWN`, that is 0 or 1."""

    atom: int
    node: int
    value: int = 1


class GivenUp(NamedTuple):
    """An atom that holds where a default is given up."""

    atom: int
    default: int


class Excuse(NamedTuple):
    """An output under which a variable may go to any of so many values, and weigh 1 in all."""

    atom: int
    size: int
    next_values: tuple[int, ...]
    """The input for each of them."""


class Rules(NamedTuple):
    """A ground program."""

    rules: tuple[Rule, ...] = ()
    costs: tuple[Cost, ...] = ()
    edges: tuple[Edge, ...] = ()
    shown: tuple[int, ...] = ()
    values: tuple[Value, ...] = ()
    defaults: tuple[GivenUp, ...] = ()
    outputs: tuple[Value, ...] = ()
    excuses: tuple[Excuse, ...] = ()
    chances: tuple[tuple[int, float], ...] = ()
    """Some outputs, each with what it adds to a log-weight."""
    watched: tuple[tuple[int, int], ...] = ()
    """Nodes and values to report as further defaults, each given up where the node has it."""


class Extensions(NamedTuple):
    """What a user adds: paths of `.lp` files or names of ready ones, and values for constants."""

    sources: Sequence[str | os.PathLike[str]]
    constants: Mapping[str, object]


class Division(NamedTuple):
    """The parts of a model under some rules."""

    parts: list[Submodel]
    rules: list[Rules]
    """Those of each part, and last those that no part has a say in."""
    shown: list[list[int]]
    """For each of those, the places that its shown atoms have among all."""


def divide(model: Model, whole: Rules) -> Division:
    """Split a model, and give each part its rules in its own numbers. Equal ones come out equal."""
    whole, size = _without_idle(whole), len(model.linked)
    vertices: dict[int, int] = defaultdict(count(size).__next__)  # The nodes, and then the atoms.
    items = [(field, item, [vertices[a] for a in atoms]) for field, item, atoms in _items(whole)]
    ends = np.maximum(model.defaults.before, model.defaults.after)
    anchors = [
        (node, vertices[a]) for a, node, _ in (*whole.values, *whole.outputs) if node != KNOWN
    ]
    anchors += [(ends.item(default), vertices[atom]) for atom, default in whole.defaults]
    edges = anchors + [(own[0], other) for _, _, own in items for other in own[1:]]
    # Each vertex gets the least that it is connected to, which is a node if any is.
    labels = components(size + len(vertices), *np.array(edges, np.int64).reshape(-1, 2).T)
    parts = split(model, ties=(np.arange(size), labels[:size]))

    owners, own_nodes = np.full((2, len(labels) + 1), KNOWN)
    own_defaults = np.zeros(len(ends), np.int64)
    for i, part in enumerate(parts):
        inside = model.nodes.ids.searchsorted(part.nodes)
        owners[inside], own_nodes[inside] = i, np.arange(len(inside))
        own_defaults[model.defaults.ids.searchsorted(part.defaults)] = np.arange(len(part.defaults))
    owner_of = owners[labels].tolist()
    pieces: list[dict[str, list[Any]]] = [defaultdict(list) for _ in range(len(parts) + 1)]
    for field, item, own in items:
        pieces[owner_of[own[0]] if own else KNOWN][field].append(item)
    places = {atom: i for i, atom in enumerate(whole.shown)}
    return Division(
        parts,
        [_renumbered(own, own_nodes.item, own_defaults.item) for own in pieces],
        [[places[atom] for atom in own["shown"]] for own in pieces],
    )


def _items(whole: Rules) -> Iterator[tuple[str, Any, list[int]]]:
    """Yield everything in a program, with its field and its atoms."""
    for rule in whole.rules:
        yield "rules", rule, [*rule.head, *map(abs, rule.body)]
    for edge in whole.edges:
        yield "edges", edge, [*edge.ends, *map(abs, edge.condition)]
    for excuse in whole.excuses:
        yield "excuses", excuse, [excuse.atom, *excuse.next_values]
    for atom in whole.shown:
        yield "shown", atom, [atom]
    for field in ("costs", "values", "defaults", "outputs", "chances"):
        for item in getattr(whole, field):
            yield field, item, [abs(item[0])]


def _without_idle(whole: Rules) -> Rules:
    """Take facts out of bodies, and drop the definitions that nothing depends on.

    Neither changes what is allowed, and either would connect parts for no reason.
    """
    facts = {own.head[0] for own in whole.rules if _defines(own) and not own.body}
    by_head: dict[int, list[Rule]] = defaultdict(list)
    kept: list[Rule] = []
    for rule in whole.rules:
        if rule.bound is None and not facts.isdisjoint(map(abs, rule.body)):
            if any(-literal in facts for literal in rule.body):
                continue
            rule = rule._replace(body=tuple(own for own in rule.body if own not in facts))
        (by_head[rule.head[0]] if _defines(rule) else kept).append(rule)
    # A definition is idle if it is unused and cannot be part of an odd loop.
    settled = {own[0] for own in (*whole.values, *whole.defaults)} | facts
    wanted = [atom for atom, rules in by_head.items() if not _positive_or(settled, rules)]
    rest = whole._replace(rules=tuple(kept), values=(), defaults=(), excuses=())
    wanted += [atom for _, _, atoms in _items(rest) for atom in atoms]
    used = set(wanted)
    for atom in wanted:
        for rule in by_head.pop(atom, ()):
            kept.append(rule)
            fresh = [own for own in map(abs, rule.body) if own not in used]
            used.update(fresh)
            wanted += fresh
    excuses = [
        own._replace(next_values=()) if used.isdisjoint(own.next_values) else own
        for own in whole.excuses
    ]
    used.update(atom for own in excuses for atom in own.next_values)
    return whole._replace(
        rules=tuple(kept),
        values=tuple(own for own in whole.values if own.atom in used),
        defaults=tuple(own for own in whole.defaults if own.atom in used),
        excuses=tuple(excuses),
    )


def _defines(rule: Rule) -> bool:
    return len(rule.head) == 1 and not rule.choice and rule.bound is None


def _positive_or(settled: set[int], rules: list[Rule]) -> bool:
    return all(own > 0 or -own in settled for rule in rules for own in rule.body)


def _renumbered(
    piece: dict[str, list[Any]], node: Callable[[int], int], default: Callable[[int], int]
) -> Rules:
    numbers: dict[int, int] = defaultdict(count(1).__next__)

    def own(literal: int) -> int:
        return numbers[literal] if literal > 0 else -numbers[-literal]

    def each(literals: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(map(own, literals))

    return Rules(
        values=tuple(Value(own(a), node(n), x) for a, n, x in piece["values"]),
        defaults=tuple(GivenUp(own(a), default(d)) for a, d in piece["defaults"]),
        rules=tuple(Rule(each(r.head), each(r.body), *r[2:]) for r in piece["rules"]),
        costs=tuple(Cost(own(literal), *rest) for literal, *rest in piece["costs"]),
        edges=tuple(Edge((own(u), own(v)), each(when)) for (u, v), when in piece["edges"]),
        shown=each(tuple(piece["shown"])),
        outputs=tuple(Value(own(a), node(n), x) for a, n, x in piece["outputs"]),
        excuses=tuple(Excuse(own(a), size, each(atoms)) for a, size, atoms in piece["excuses"]),
        chances=tuple((own(atom), weight) for atom, weight in piece["chances"]),
    )
