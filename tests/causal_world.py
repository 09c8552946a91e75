"""Scenarios with actions, rules and conditional rates, read straight from the manual's one step.

Nothing here uses the product. A model is a history together with the outcome that each law draws
at each time, and a step is carried out in its three stages for every state and every move.
"""

import itertools
import math
import random
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from brute_force import (
    DOMAINS,
    World,
    domain,
    equals,
    fluent_of,
    random_formula,
    random_literal,
    random_world,
    show,
)


@dataclass
class CausalWorld(World):
    laws: list = field(default_factory=list)
    """Each (action, outcomes, condition or None). An outcome is ({name: value}, probability)."""
    done: list = field(default_factory=list)
    """Each (time, action)."""
    rules: list = field(default_factory=list)
    """Each (name, value, condition), in the order of their dependence."""
    conditional: list = field(default_factory=list)
    """Each (name, was, became, rate, condition)."""

    def text(self, stamp=str, unit=""):
        lines = [super().text(stamp, unit)]
        for action, outcomes, condition in self.laws:
            listed = (
                " & ".join(show(equals(*effect)) for effect in effects.items()) + f" with {p}"
                for effects, p in outcomes
            )
            lines.append(f"action {action} causes {', '.join(listed)}")
            lines[-1] += f" if {show(condition)}" if condition else ""
        lines += [f"[{stamp(t)}] do {action}" for t, action in self.done]
        lines += [f"caused {show(equals(v, x))} if {show(when)}" for v, x, when in self.rules]
        for name, was, became, rate, when in self.conditional:
            arrow = f"{name}: {was} -> {became}" if name in DOMAINS else fluent_of(name, was)
            lines.append(f"eps({arrow}) = {rate}{unit} if {show(when)}")
        if not self.relevant():
            return "\n".join(lines[1:])
        for name in (name for name in self.tied() if name not in self.relevant()):
            lines += self.rate_statements(name, unit)
        return "\n".join(lines)

    def variables(self, formula):
        probe = World(self.names, 0, self.chains, self.definitions)
        return set(probe.relevant([("at", 0, 0, formula)]))

    def tied(self):
        """Map each tied variable to all that it is tied to."""
        systems = {}
        for name, *_, when in [*self.rules, *self.conditional]:
            system = set().union(*(systems.get(v, {v}) for v in {name} | self.variables(when)))
            systems.update(dict.fromkeys(system, system))
        return systems

    @cached_property
    def draws(self):
        """Each law at each time that it is done."""
        return [(t, law) for t, action in self.done for law in self.laws if law[0] == action]

    def relevant(self, extra=(), ends_only=False):
        times = defaultdict(set)
        for name, own in super().relevant(extra, ends_only).items():
            times[name].update(own)
        for t, (_, outcomes, condition) in self.draws:
            for name in self.variables(condition) if condition else ():
                times[name].add(t)
            for name in (name for effects, _ in outcomes for name in effects):
                times[name] |= {t, t + 1}
        for name, system in self.tied().items():
            times[name] = set().union(*(times[other] for other in system))
        return {name: sorted(times[name]) for name in sorted(times) if times[name]}

    @cached_property
    def size(self):
        histories = math.prod(len(domain(name)) for name in self.names) ** (self.horizon + 1)
        return histories * math.prod(len(law[1]) + 1 for _, law in self.draws)

    @cached_property
    def drawn(self):
        """For each draw, the outcome in each model. The one past the last is that of none."""
        sizes = [len(law[1]) + 1 for _, law in self.draws]
        which = np.arange(self.size) // (self.size // math.prod(sizes))
        return np.unravel_index(which, sizes) if sizes else ()

    @cached_property
    def states(self):
        return [dict(zip(self.names, own)) for own in itertools.product(*map(domain, self.names))]

    @cached_property
    def _truths(self):
        return World(self.names, 0, self.chains, self.definitions), {}

    def true(self, formula, state):
        probe, known = self._truths
        if formula not in known:
            rows = zip(*(probe.models[name][0].tolist() for name in self.names))
            known[formula] = dict(zip(rows, probe.holds(formula, 0)))
        return known[formula][tuple(state[name] for name in self.names)]

    def settled(self, state):
        state = dict(state)
        for name, value, when in self.rules:
            if self.true(when, state):
                state[name] = value
        return state

    def rates(self, name, state):
        """Return the rate towards each of a variable's values."""
        values = domain(name)
        rates = self.arrows(name)[values.index(state[name])].copy()
        for own, was, became, rate, when in self.conditional:
            if (own, was) == (name, state[name]) and self.true(when, state):
                rates[values.index(became)] = rate
        return rates

    def moves(self, name, state):
        if self.transient(name):
            return self.prior(name)
        rates = self.rates(name, state)
        rates[domain(name).index(state[name])] = round(1 - rates.sum(), 12)
        return rates

    def effects(self, laws, outcomes, state):
        found = {}
        for (_, listed, condition), i in zip(laws, outcomes):
            if i < len(listed) and (not condition or self.true(condition, state)):
                found |= listed[i][0]
        return found

    def spread(self, chances, effects):
        """Return the distribution of states, given each variable's own, once overridden."""
        found = np.zeros(len(self.states))
        for moved in self.states:
            p = math.prod(chances[name][domain(name).index(moved[name])] for name in self.names)
            found[self.states.index(self.settled(moved | effects))] += p
        return found

    @cached_property
    def weights(self):
        sizes = [len(domain(name)) for name in self.names]
        at = np.ravel_multi_index([self.codes[name] for name in self.names], sizes)
        start = self.spread({name: self.prior(name) for name in self.names}, {})
        weight = self.evidence() * start[at[0]]
        for (_, (_, listed, _)), own in zip(self.draws, self.drawn):
            chances = [p for _, p in listed]
            weight = weight * np.array([*chances, round(1 - sum(chances), 12)])[own]
        for t in range(self.horizon):
            now = [i for i, (time, _) in enumerate(self.draws) if time == t]
            laws = [self.draws[i][1] for i in now]
            table = np.zeros([*(len(law[1]) + 1 for law in laws), *[len(self.states)] * 2])
            for *outcomes, i in np.ndindex(table.shape[:-1]):
                moves = {name: self.moves(name, self.states[i]) for name in self.names}
                table[(*outcomes, i)] = self.spread(
                    moves, self.effects(laws, outcomes, self.states[i])
                )
            weight = weight * table[(*(self.drawn[i] for i in now), at[t], at[t + 1])]
        return weight

    def causes(self, name, t, u):
        """Map each statement that may set a variable at u, after t, to the models where it does."""
        found = defaultdict(lambda: np.zeros(self.size, bool))
        for (time, (action, listed, when)), drawn in zip(self.draws, self.drawn):
            for i, (effects, _) in enumerate(listed):
                if time == t and name in effects:
                    applies = self.holds(when, t) if when else True
                    found[action] |= applies & (drawn == i) & self.has(name, effects[name], u)
        for own, _, when in self.rules:
            if own == name:
                found[when] |= self.holds(when, u)
        return found

    def elements(self, extra=()):
        found = super().elements(extra)
        for element in (own for own in found if not isinstance(own, int)):
            fluent, t, u = element
            for where in self.causes(fluent.lstrip("~").partition("=")[0], t, u).values():
                found[element] = found[element] & ~where
        return found


SHAPES = [(["a", "b"], 4), (["a", "b", "c"], 3), (["a", "mode"], 3), (["mode", "a", "b"], 2)]


def random_causal_world(seed, **kind):
    """Draw a scenario in which nothing disagrees: what may conflict has exclusive conditions."""
    rng = random.Random(seed)
    plain = random_world(seed, shapes=SHAPES, **kind)
    world = CausalWorld(**vars(plain))
    world.observations = [own for own in world.observations if rng.random() < 0.7]
    lasting = [name for name in world.names if not world.transient(name)]
    rng.shuffle(lasting)
    for i, name in enumerate(lasting):
        if i and rng.random() < 0.4:
            when = random_formula(rng, lasting[:i], rng.randint(0, 1))
            values = rng.sample(domain(name), rng.choice([1, 1, 1, 2]))
            world.rules += [(name, x, own) for x, own in zip(values, (when, ("~", when)))]
        was, became = rng.sample(domain(name), 2)
        others = np.delete(world.arrows(name)[domain(name).index(was)], domain(name).index(became))
        rate = rng.choice([0.05, 0.3] + [0, 1] * kind.get("edges", 0))
        if rng.random() < 0.3 and others.sum() + rate <= 1:
            when = random_formula(rng, lasting, rng.randint(0, 1))
            world.conditional.append((name, was, became, rate, when))

    def effects():
        names = rng.sample(world.names, rng.choice([1, 1, 2]))
        return {name: rng.choice(domain(name)) for name in names}

    for action, t in zip(("go", "try"), rng.sample(range(world.horizon), rng.randint(0, 2))):
        when = random_literal(rng, world.names + list(world.definitions))
        for condition in rng.choice([[None], [when], [when, ("~", when)]]):
            chances = rng.choice([[1], [1], [0.9], [0.5, 0.5], [0.6, 0.3]])
            world.laws.append((action, [(effects(), p) for p in chances], condition))
        world.done.append((t, action))
    if len(world.done) == 1 and rng.random() < 0.5:
        world.done.append(((world.done[0][0] + 1) % world.horizon, "go"))
    return (
        world
        if world.size <= 2**17 and world.relevant()
        else random_causal_world(seed + 10**6, **kind)
    )


_remembered = lru_cache(maxsize=100)(random_causal_world)


def drawn(seed, causal=False, **kind):
    """Draw a scenario of either sort."""
    return (_remembered if causal else random_world)(seed, **kind)
