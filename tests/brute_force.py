"""Scenarios drawn at random, and their answers read straight from the definitions.

Nothing here uses the product. Every timed model is written out: a value for each variable at each
point from 0 to the horizon, weighed one step at a time.
"""

import itertools
import random
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

BINARY = {
    "&": np.logical_and,
    "|": np.logical_or,
    "^": np.logical_xor,
    "->": lambda x, y: ~x | y,
    "<->": np.equal,
}


def show(formula):
    match formula:
        case str():
            return formula
        case ("~", inner):
            return f"~{show(inner)}"
        case ("at", t, u, inner):
            return f"([{t}] {show(inner)})" if t == u else f"([{t}, {u}] {show(inner)})"
        case ("surprise", t, u, literal):
            return f"<{show(literal)}, {t}, {u}>"
        case (connective, x, y):
            return f"({show(x)} {connective} {show(y)})"


@dataclass
class World:
    names: list
    horizon: int
    chains: dict
    """For each name (p, eps, eps_not), or (p,) for a transient."""
    definitions: dict = field(default_factory=dict)
    observations: list = field(default_factory=list)
    """Each (formula, reliability). The i-th is on line i + 1."""

    def text(self):
        lines = [show(f) + (f" @ {r}" if r < 1 else "") for f, r in self.observations]
        lines += [f"define {name} = {show(f)}" for name, f in self.definitions.items()]
        for name in self.relevant():
            keys = (f"p({name})", f"eps({name})", f"eps(~{name})")
            lines += [f"{key} = {value}" for key, value in zip(keys, self.chains[name])]
        lines += [f"transient {name}" for name in self.names if len(self.chains[name]) == 1]
        return "\n".join(lines)

    @cached_property
    def models(self):
        """Indexed by variable, time and model."""
        size = len(self.names) * (self.horizon + 1)
        bits = np.arange(2**size) >> np.arange(size)[:, None] & 1
        return dict(
            zip(self.names, bits.astype(bool).reshape(len(self.names), self.horizon + 1, -1))
        )

    def holds(self, formula, t=None):
        match formula:
            case "true" | "false":
                return np.full(self.models[self.names[0]].shape[1], formula == "true")
            case str() if formula in self.definitions:
                return self.holds(self.definitions[formula], t)
            case str():
                return self.models[formula][t]
            case ("~", inner):
                return ~self.holds(inner, t)
            case ("at", start, end, inner):
                return np.all([self.holds(inner, t) for t in range(start, end + 1)], axis=0)
            case ("surprise", start, end, literal):
                return self.holds(literal, start) & ~self.holds(("at", start, end, literal))
            case (connective, x, y):
                return BINARY[connective](self.holds(x, t), self.holds(y, t))

    def relevant(self, extra=()):
        times = defaultdict(set)

        def visit(formula, at):
            match formula:
                case "true" | "false":
                    pass
                case str() if formula in self.definitions:
                    visit(self.definitions[formula], at)
                case str():
                    times[formula].update(at)
                case ("at" | "surprise", start, end, inner):
                    visit(inner, range(start, end + 1))
                case (_, *operands):
                    for operand in operands:
                        visit(operand, at)

        for formula in [f for f, _ in self.observations] + list(extra):
            visit(formula, ())
        return {name: sorted(times[name]) for name in sorted(times)}

    def evidence(self):
        weight = 1.0
        for formula, reliability in self.observations:
            weight = weight * np.where(self.holds(formula), reliability, 1 - reliability)
        return weight

    @cached_property
    def weights(self):
        weight = self.evidence()
        for name, values in self.models.items():
            p, *rates = self.chains[name]
            weight = weight * np.where(values[: 1 if rates else None], p, 1 - p).prod(axis=0)
            if rates:
                leaving = np.where(values[:-1], *rates)
                weight = weight * np.where(values[:-1] != values[1:], leaving, 1 - leaving).prod(
                    axis=0
                )
        return weight

    def probability(self, where):
        return self.weights[where].sum() / self.weights.sum()

    def elements(self, extra=()):
        """Map each possible surprise and discard to the models that have it."""
        found = {}
        for name, times in self.relevant(extra).items():
            for t, u in itertools.pairwise(times if len(self.chains[name]) > 1 else ()):
                before, after = self.models[name][t], self.models[name][u]
                found[name, t, u] = before & ~after
                found[f"~{name}", t, u] = ~before & after
        for line, (formula, reliability) in enumerate(self.observations, 1):
            if reliability < 1:
                found[line] = ~self.holds(formula)
        return found

    def candidates(self, extra=(), allowed=True):
        """Map each minimal set of elements to its models."""
        elements = self.elements(extra)
        possible = (self.weights > 0) & allowed
        codes = np.zeros(len(possible), np.int64)
        for i, where in enumerate(elements.values()):
            codes |= where.astype(np.int64) << i
        minimal = []
        for code in sorted(set(codes[possible].tolist()), key=int.bit_count):
            if not any(other & code == other for other in minimal):
                minimal.append(code)
        return {
            frozenset(e for i, e in enumerate(elements) if code >> i & 1): possible
            & (codes == code)
            for code in minimal
        }

    @cached_property
    def times(self):
        return self.relevant()

    def picks(self, box):
        """Return each way to pick a stretch between consecutive relevant times in each window."""

        def stretches(window):
            if isinstance(window, int):
                return [window]
            fluent, start, end = window
            times = [t for t in self.times[fluent.lstrip("~")] if start <= t <= end]
            return [(fluent, t, u) for t, u in itertools.pairwise(times)]

        return list(map(frozenset, itertools.product(*map(stretches, box))))

    def compact(self, candidates):
        """Map each maximal set of windows to the candidates that it covers."""

        def around(element):
            if isinstance(element, int):
                return [element]
            fluent, start, end = element
            times = self.times[fluent.lstrip("~")]
            return [(fluent, t, u) for t in times for u in times if t <= start and u >= end]

        boxes = {}
        for candidate in candidates:
            for box in itertools.product(*map(around, candidate)):
                picks = self.picks(box)
                if all(pick in candidates and len(pick) == len(box) for pick in picks):
                    boxes[frozenset(box)] = frozenset(picks)
        return {
            box: own
            for box, own in boxes.items()
            if not any(own < other for other in boxes.values())
        }

    def first_order(self, candidate, where):
        """Proposition 9: sum over the candidate's histories at the relevant times."""
        relevant = self.relevant()
        weight = self.evidence() * np.ones(len(where))
        for name, times in relevant.items():
            p, *rates = self.chains[name]
            weight = weight * np.where(
                self.models[name][times[: 1 if rates else None]], p, 1 - p
            ).prod(axis=0)
        for fluent, t, u in (e for e in candidate if not isinstance(e, int)):
            weight = weight * (u - t) * self.chains[fluent.lstrip("~")][1 + fluent.startswith("~")]
        history = np.array(
            [self.models[name][t] for name, times in relevant.items() for t in times]
        )
        _, firsts = np.unique(history.reshape(-1, len(where))[:, where], axis=1, return_index=True)
        return weight[where][firsts].sum() if len(history) else weight[0]

    def verdict(self, query):
        holds, possible = self.holds(query), self.weights > 0
        minimal = np.any(list(self.candidates([query]).values()), axis=0)
        if holds[possible].all() or not holds[possible].any():
            return "certain" if holds[possible].all() else "impossible"
        return (
            "expected" if holds[minimal].all() else "open" if holds[minimal].any() else "unexpected"
        )

    def pointwise_explains(self, changes):
        """Definition 4, for a set of (fluent, time)."""
        fits = self.weights > 0
        for name, values in self.models.items():
            for t in range(1, self.horizon + 1) if len(self.chains[name]) > 1 else ():
                if (name, t) not in changes:
                    fits = fits & ~(values[t - 1] & ~values[t])
                if (f"~{name}", t) not in changes:
                    fits = fits & ~(~values[t - 1] & values[t])
        return fits.any()


def random_literal(rng, names):
    name = rng.choice(names)
    return ("~", name) if rng.random() < 0.5 else name


def random_formula(rng, names, depth):
    if rng.random() < 0.03:
        return rng.choice(["true", "false"])
    if depth == 0 or rng.random() < 0.25:
        return random_literal(rng, names)
    connective = rng.choice(["|"] * 5 + list(BINARY))
    formula = (
        connective,
        random_formula(rng, names, depth - 1),
        random_formula(rng, names, depth - 1),
    )
    return ("~", formula) if rng.random() < 0.15 else formula


def random_timed(rng, names, horizon, depth=1):
    t, u = sorted(rng.randint(0, horizon) for _ in range(2))
    kind = rng.random()
    if depth and kind < 0.15:
        return (
            rng.choice(list(BINARY)),
            *(random_timed(rng, names, horizon, depth - 1) for _ in range(2)),
        )
    if kind < 0.21 and t < u:
        return ("surprise", t, u, random_literal(rng, names))
    if kind < 0.38:
        interval = ("at", t, u, random_formula(rng, names, 1))
        return ("~", interval) if rng.random() < 0.4 else interval
    t = rng.randint(0, horizon)
    return ("at", t, t, random_formula(rng, names, rng.choice([1, 1, 2])))


def random_world(seed, edges=False, extras=False):
    """Draw a scenario. `edges` allows rates and priors of 0 and 1; `extras` allows the rest."""
    rng = random.Random(seed)
    size, horizon = rng.choice([(2, 5), (3, 3), (3, 4), (3, 4), (4, 2), (5, 2)])
    names = list("abcde"[:size])

    def number(*usual):
        return rng.choice([0, 1]) if edges and rng.random() < 0.2 else rng.choice(usual)

    chains = {
        n: (number(0.1, 0.5, 0.8), *(number(0.001, 0.02, 0.3, 0.9) for _ in range(2)))
        for n in names
    }
    world = World(names, horizon, chains)
    if extras and rng.random() < 0.4:
        chains[names[-1]] = chains[names[-1]][:1]
    for name in ("f", "g") if extras else ():
        if rng.random() < 0.5:
            world.definitions[name] = random_formula(rng, names + list(world.definitions), 2)
    # Two in three keep their formulas between the two ends, which leaves many ways to change.
    inner = seed % 3 > 0
    for t, share in ((0, 0.85), (horizon, 0.5)):
        for name in names:
            if rng.random() < share:
                literal = name if (t == 0) == (rng.random() < 0.85) else ("~", name)
                world.observations.append((("at", t, t, literal), 1))
    usable = names + list(world.definitions)
    for _ in range(rng.randint(2, 6) if inner else rng.randint(1, 3)):
        formula = random_timed(rng, usable, horizon)
        if inner and rng.random() < 0.85:
            t, (x, y) = rng.randint(1, horizon - 1), rng.sample(usable, 2)
            pair = (random_literal(rng, [x]), ("~", y))
            formula = ("at", t, t, (rng.choice(["|", "|", "|", "^", "->"]), *pair))
        world.observations.append((formula, rng.choice([1, 1, 0.5, 0.9]) if extras else 1))
    return world


def key(explanation):
    """Write one of the product's explanations as this module does."""
    surprises = [(s.fluent, s.start, s.end) for s in explanation.surprises]
    return frozenset(surprises + [place.line for place in explanation.discarded])
