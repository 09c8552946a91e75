"""Scenarios drawn at random, and their answers read straight from the definitions.

Nothing here uses the product. Every timed model is written out: a value for each variable at each
point from 0 to the horizon, weighed one step at a time.

A formula is a name or a tuple: `("~", f)`, `("&", f, g)`, `("=", "mode", "idle")`,
`("in", "mode", values)`, `("atleast", 2, f, g, h)`, `("at", t, u, f)` or `("surprise", t, u, f)`.
A fluent is written `a`, `~a` or `mode=idle`.
"""

import itertools
import math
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

DOMAINS = {
    "mode": ("idle", "heat", "cool"),
    "gear": ("low", "high", "idle"),
    "level": ("0", "1", "2", "3"),
}
"""The names that have several values. Any other is Boolean."""


def domain(name):
    return DOMAINS.get(name, (False, True))


def fluent_of(name, value):
    return f"{name}={value}" if name in DOMAINS else name if value else f"~{name}"


def split(fluent):
    """Return a fluent's variable and value."""
    name, _, value = fluent.lstrip("~").partition("=")
    return name, value or not fluent.startswith("~")


def equals(name, value):
    """Return the formula which says that a variable has a value."""
    return ("=", name, value) if name in DOMAINS else name if value else ("~", name)


def show(formula, stamp=str):
    match formula:
        case str():
            return formula
        case ("=" | "!=" as relation, name, value):
            return f"{name} {relation} {value}"
        case ("in", name, values):
            return f"{name} in {{{', '.join(values)}}}"
        case ("atleast" | "atmost" as bound, count, *operands):
            return f"{bound}({count}, {', '.join(show(f, stamp) for f in operands)})"
        case ("~", inner):
            return f"~{show(inner, stamp)}"
        case ("at", t, u, inner):
            times = stamp(t) if t == u else f"{stamp(t)}, {stamp(u)}"
            return f"([{times}] {show(inner)})"
        case ("surprise", t, u, literal):
            return f"<{show(literal)}, {stamp(t)}, {stamp(u)}>"
        case (connective, x, y):
            return f"({show(x, stamp)} {connective} {show(y, stamp)})"


@dataclass
class World:
    names: list
    horizon: int
    chains: dict
    """For each name (p, eps, eps_not), or (p,) for a transient. With several values, p has a
    figure for each, and one matrix of the arrows' rates, from row to column, follows it."""
    definitions: dict = field(default_factory=dict)
    observations: list = field(default_factory=list)
    """Each (formula, reliability). The i-th is on line i + 1."""

    def text(self, stamp=str, unit=""):
        lines = [show(f, stamp) + (f" @ {r}" if r < 1 else "") for f, r in self.observations]
        lines += [f"define {name} = {show(f)}" for name, f in self.definitions.items()]
        for name in self.relevant(ends_only=True):
            lines += self.rate_statements(name, unit)
        lines += [f"transient {name}" for name in self.names if self.transient(name)]
        for name in (name for name in self.names if name in DOMAINS):
            lines.append(f"variable {name} in {{{', '.join(DOMAINS[name])}}}")
        return "\n".join(lines)

    def rate_statements(self, name, unit):
        p, *rates = self.chains[name]
        if name not in DOMAINS:
            arrows = zip((name, f"~{name}"), rates)
            return [f"p({name}) = {p}", *(f"eps({f}) = {rate}{unit}" for f, rate in arrows)]
        lines = [f"p({name} = {value}) = {share}" for value, share in zip(DOMAINS[name], p)]
        for (i, x), (j, y) in itertools.permutations(enumerate(DOMAINS[name]), 2) if rates else ():
            lines.append(f"eps({name}: {x} -> {y}) = {rates[0][i][j]}{unit}")
        return lines

    def transient(self, name):
        return len(self.chains[name]) == 1

    def prior(self, name):
        """Return the probability of each value at time 0, in the order of the domain."""
        p = self.chains[name][0]
        return np.array(p if name in DOMAINS else (1 - p, p), float)

    def arrows(self, name):
        """Return the rate from each value to each other one, with 0 on the diagonal."""
        _, *rates = self.chains[name]
        return np.array(rates[0] if name in DOMAINS else [[0, rates[1]], [rates[0], 0]], float)

    def step(self, name):
        """Return the probability of going from each value to each value in one step."""
        if self.transient(name):
            return np.tile(self.prior(name), (len(domain(name)), 1))
        arrows = self.arrows(name)
        return arrows + np.diag(1 - arrows.sum(axis=1))

    @cached_property
    def size(self):
        return math.prod(len(domain(name)) for name in self.names) ** (self.horizon + 1)

    @cached_property
    def codes(self):
        """Each value's place in its domain, indexed by variable, time and model."""
        rest, codes = np.arange(self.size), {}
        for name in self.names:
            codes[name] = np.empty((self.horizon + 1, self.size), np.int8)
            for t in range(self.horizon + 1):
                rest, codes[name][t] = np.divmod(rest, len(domain(name)))
        return codes

    @cached_property
    def models(self):
        """The values themselves, indexed by variable, time and model."""
        return {name: np.array(domain(name))[codes] for name, codes in self.codes.items()}

    def has(self, name, value, t):
        """Return the mask of the models in which a variable has a value at a time."""
        return self.codes[name][t] == domain(name).index(value)

    def leaves(self, name, value, t, u):
        return self.has(name, value, t) & ~self.has(name, value, u)

    def holds(self, formula, t=None):
        match formula:
            case "true" | "false":
                return np.full(self.size, formula == "true")
            case str() if formula in self.definitions:
                return self.holds(self.definitions[formula], t)
            case str():
                return self.has(formula, True, t)
            case ("=", name, value):
                return self.has(name, value, t)
            case ("!=", name, value):
                return ~self.has(name, value, t)
            case ("in", name, values):
                return np.any([self.has(name, value, t) for value in values], axis=0)
            case ("atleast" | "atmost" as bound, count, *operands):
                true = np.sum([self.holds(operand, t) for operand in operands], axis=0)
                return true >= count if bound == "atleast" else true <= count
            case ("~", inner):
                return ~self.holds(inner, t)
            case ("at", start, end, inner):
                return np.all([self.holds(inner, t) for t in range(start, end + 1)], axis=0)
            case ("surprise", start, end, literal):
                return self.holds(literal, start) & ~self.holds(("at", start, end, literal))
            case (connective, x, y):
                return BINARY[connective](self.holds(x, t), self.holds(y, t))

    def relevant(self, extra=(), ends_only=False):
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
                    visit(inner, (start, end) if ends_only else range(start, end + 1))
                case ("=" | "!=" | "in", name, _):
                    times[name].update(at)
                case ("atleast" | "atmost", _, *operands) | (_, *operands):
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
        for name, codes in self.codes.items():
            steps = self.step(name)[codes[:-1], codes[1:]]
            weight = weight * self.prior(name)[codes[0]] * steps.prod(axis=0)
        return weight

    def probability(self, where):
        return self.weights[where].sum() / self.weights.sum()

    def elements(self, extra=()):
        """Map each possible surprise and discard to the models that have it."""
        found = {}
        for name, times in self.relevant(extra).items():
            for t, u in itertools.pairwise(() if self.transient(name) else times):
                for value in reversed(domain(name)):
                    found[fluent_of(name, value), t, u] = self.leaves(name, value, t, u)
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
            times = [t for t in self.times[split(fluent)[0]] if start <= t <= end]
            return [(fluent, t, u) for t, u in itertools.pairwise(times)]

        return list(map(frozenset, itertools.product(*map(stretches, box))))

    def compact(self, candidates):
        """Map each maximal set of windows to the candidates that it covers."""

        def around(element):
            if isinstance(element, int):
                return [element]
            fluent, start, end = element
            times = self.times[split(fluent)[0]]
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
            drawn = times if self.transient(name) else times[:1]
            weight = weight * self.prior(name)[self.codes[name][drawn]].prod(axis=0)
        for fluent, t, u in (e for e in candidate if not isinstance(e, int)):
            name, _ = split(fluent)
            weight = weight * (u - t) * self.arrows(name)[self.codes[name][t], self.codes[name][u]]
        history = np.array([self.codes[name][t] for name, times in relevant.items() for t in times])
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
        for name in (name for name in self.names if not self.transient(name)):
            for value, t in itertools.product(domain(name), range(1, self.horizon + 1)):
                if (fluent_of(name, value), t) not in changes:
                    fits = fits & ~self.leaves(name, value, t - 1, t)
        return fits.any()


def random_fluent(rng, names):
    """Draw a formula which says that one variable has one value."""
    name = rng.choice(names)
    return equals(name, rng.choice(DOMAINS[name]) if name in DOMAINS else rng.random() >= 0.5)


def random_literal(rng, names):
    match random_fluent(rng, names):
        case ("=", name, value) as fluent:
            some = tuple(rng.sample(DOMAINS[name], rng.randint(1, len(DOMAINS[name]) - 1)))
            others = [("~", fluent), ("!=", name, value), ("in", name, some)]
            return fluent if rng.random() < 0.4 else rng.choice(others)
        case fluent:
            return fluent


def random_formula(rng, names, depth):
    if rng.random() < 0.03:
        return rng.choice(["true", "false"])
    if depth == 0 or rng.random() < 0.25:
        return random_literal(rng, names)
    if DOMAINS.keys() & names and rng.random() < 0.2:
        operands = [random_formula(rng, names, depth - 1) for _ in range(rng.randint(2, 4))]
        return (rng.choice(["atleast", "atmost"]), rng.randint(0, len(operands)), *operands)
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
        return ("surprise", t, u, random_fluent(rng, names))
    if kind < 0.38:
        interval = ("at", t, u, random_formula(rng, names, 1))
        return ("~", interval) if rng.random() < 0.4 else interval
    t = rng.randint(0, horizon)
    return ("at", t, t, random_formula(rng, names, rng.choice([1, 1, 2])))


def random_prior(rng, name, edges=False):
    """Draw the probabilities, in tenths, of a many-valued variable's values."""
    tenths = range(11) if edges and rng.random() < 0.4 else range(1, 10)
    cuts = [0, *sorted(rng.sample(tenths, len(DOMAINS[name]) - 1)), 10]
    return tuple((high - low) / 10 for low, high in itertools.pairwise(cuts))


def random_arrows(rng, name, rates):
    places = range(len(DOMAINS[name]))
    return [[0 if i == j else rng.choice(rates) for j in places] for i in places]


MANY_VALUED_SHAPES = [
    (["mode", "a"], 4),
    (["a", "mode"], 4),
    (["level", "a"], 3),
    (["mode", "gear"], 3),
    (["mode", "level"], 3),
    (["a", "mode", "b"], 3),
    (["level", "a", "mode"], 2),
]


def random_world(seed, edges=False, extras=False, many=False, shapes=()):
    """Draw a scenario.

    `edges` allows rates and priors of 0 and 1, `many` brings variables with several values and
    counting formulas, and `extras` allows the rest.
    """
    rng = random.Random(seed)
    if shapes:
        names, horizon = rng.choice(shapes)
    elif many:
        names, horizon = rng.choice(MANY_VALUED_SHAPES)
    else:
        size, horizon = rng.choice([(2, 5), (3, 3), (3, 4), (3, 4), (4, 2), (5, 2)])
        names = "abcde"[:size]
    names = list(names)

    def number(*usual):
        return rng.choice([0, 1]) if edges and rng.random() < 0.2 else rng.choice(usual)

    def chain(name):
        if name not in DOMAINS:
            return (number(0.1, 0.5, 0.8), *(number(0.001, 0.02, 0.3, 0.9) for _ in range(2)))
        arrows = random_arrows(rng, name, [0.001, 0.02, 0.1, 0.3] + [0, 0] * edges)
        if edges and rng.random() < 0.2:  # A value that never lasts.
            source, target = rng.sample(range(len(arrows)), 2)
            arrows[source] = [int(j == target) for j in range(len(arrows))]
        return random_prior(rng, name, edges), arrows

    def usual(name):
        return equals(name, DOMAINS[name][0] if name in DOMAINS else True)

    chains = {name: chain(name) for name in names}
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
                literal = usual(name)
                if (t == 0) != (rng.random() < 0.85):
                    definite = name in DOMAINS and rng.random() < 0.6
                    literal = ("=", name, DOMAINS[name][-1]) if definite else ("~", literal)
                world.observations.append((("at", t, t, literal), 1))
    usable = names + list(world.definitions)
    for _ in range(rng.randint(2, 6) if inner else rng.randint(1, 3)):
        formula = random_timed(rng, usable, horizon)
        if inner and rng.random() < 0.85:
            t, (x, y) = rng.randint(1, horizon - 1), rng.sample(usable, 2)
            pair = (random_literal(rng, [x]), ("~", usual(y)))
            formula = ("at", t, t, (rng.choice(["|", "|", "|", "^", "->"]), *pair))
        world.observations.append((formula, rng.choice([1, 1, 0.5, 0.9]) if extras else 1))
    return world


def key(explanation):
    """Write one of the product's explanations as this module does."""
    surprises = [(s.fluent, s.start, s.end) for s in explanation.surprises]
    return frozenset(surprises + [place.line for place in explanation.discarded])
