"""Find a minimal set of statements that cannot all hold.

Each statement is grounded under a guard of its own, and keeping that guard is a default. The solver
names guards that fail together, and then finds in one enumeration which of those the clash needs.

>>> from grammar import parse
>>> [place.text for place in clash(Scenario(parse("[0] a; [0] b; [0] ~a"))).statements]
['[0] a', '[0] ~a']
"""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from grammar import Place
from grammar.syntax import ATOM, Rate
from reasoner.arrays import NO_INTS, Ints, take
from reasoner.engine.bits import members
from reasoner.engine.parts import settled, split
from reasoner.engine.simplify import condition, propagate, simplify, stepwise
from reasoner.errors import Contradiction
from reasoner.model.bans import Bans, as_clauses, bans, joint_supports, possible_entries, supports
from reasoner.model.chains import Chain
from reasoner.model.grounding import Grounding
from reasoner.model.groups import Group
from reasoner.model.links import Links
from reasoner.model.model import (
    FALSE,
    KNOWN,
    TRUE,
    Clauses,
    Defaults,
    Literals,
    Model,
    Unsatisfiable,
)
from reasoner.model.network import Network
from reasoner.model.parameters import Given, pairs
from reasoner.model.scenario import Scenario
from reasoner.model.segments import SHORTENED
from reasoner.model.tables import Kinds
from reasoner.temporal.theory import PERSISTENCE


def clash(scenario: Scenario) -> Contradiction:
    """Return the error for a scenario that is known to have no history."""
    grounding, blocks = Grounding(scenario), scenario.observations
    guards = [grounding.fresh(block.times()) for block in blocks]
    for block, own in zip(blocks, guards):
        grounding.require(block, own)
    rates, actions = scenario.rates.statements, scenario.actions
    grounding.doing = grounding.fresh(actions.times)
    guards.append(grounding.doing)
    guards.append(grounding.fresh(np.zeros(len(rates), np.int64)))
    network = Network(grounding, scenario.parameters.chains, SHORTENED)
    nodes = network.literals(np.concatenate(guards))[0]
    rate_nodes = dict(zip(rates, nodes[len(nodes) - len(rates) :].tolist()))
    clauses = Clauses.join([network.clauses, *_bans(network, rate_nodes)]).normalised()
    count = len(nodes)
    kept = Defaults(
        np.ones(count, np.int64),
        np.full(count, KNOWN),
        nodes,
        np.zeros(count, np.bool_),
        np.arange(count),
    )

    places: list[Place] = []
    atoms, done, hint = [NO_INTS], list[int](), None
    for row in _minimal_core(stepwise(Model(network.nodes, clauses, defaults=kept))):
        for block in blocks:
            if row < len(block.rows):
                places.append(block.place(row))
                atoms.append(block.select(np.array([row])).atoms()[0])
                if any(block is own for own in scenario.rows.observations):
                    hint = hint or scenario.rows.hint(block.rows.item(row))
                break
            row -= len(block.rows)
        else:
            if row < len(actions.times):
                done.append(row)
                places.append(actions.place(row))
            else:
                places.append(rates[row - len(actions.times)].place)
    places += _used(scenario, np.concatenate(atoms).tolist(), done)
    return Contradiction(sorted(set(places)), hint)


def _used(scenario: Scenario, atoms: list[int], done: list[int]) -> Iterator[Place]:
    """Yield the laws of these actions, and the rules and definitions behind those and the atoms."""
    symbols, definitions = scenario.symbols, scenario.definitions
    for law, when, _, rows in scenario.actions.laws:
        if np.isin(done, rows).any():
            yield law.place
            atoms = atoms + list(when.atoms if when else ())
    for variable in scenario.ties.closure(scenario.formulas.variables(atoms)):
        for rule in scenario.ties.rules.get(variable, ()):
            yield rule.statement.place
            atoms = atoms + list(rule.condition.atoms)
    names = definitions.reach(symbols.names[symbols.subjects[atom]] for atom in atoms)
    yield from (definitions[name].place for name in names if name in definitions)


def _bans(network: Network, guards: dict[Rate, int]) -> Iterator[Clauses]:
    """Yield what has probability 0, each clause under the guards of the statements to blame."""
    scenario, found = network.scenario, bans(network)
    blame = cache(lambda *ban: [guards[rate] for rate in _to_blame(scenario, *ban)])
    rows = zip(*(column.tolist() for column in found[: Bans._fields.index("points")]))
    yield _unless(found.clauses(), [blame(*ban) for ban in rows])
    for links in network.links:
        yield from _joint_bans(network, links, False, guards, [])
    for cells in network.cells:
        links, intervals = cells.links(), cells.segment.intervals
        ties = any(own.conjunct.shape != (ATOM,) for own in intervals)
        if ties and cells.segment.may_swap(network.chains):
            # They would be held at the steps, where that is all that helps.
            links = links._replace(group=links.group._replace(at_steps=True))
        required = np.array([own.literal for own in intervals if own.required], np.int64)
        yield from _joint_bans(network, links, True, guards, network.literals(required)[0].tolist())
        if not links.group.independent:
            group = links.group.unrestricted()._replace(conditions=links.group.conditions)
            yield from _joint_bans(network, links._replace(group=group), True, guards, [])


def _joint_bans(
    network: Network, links: Links, stepwise: bool, guards: dict[Rate, int], held: list[int]
) -> Iterator[Clauses]:
    """Yield a group's bans, under the guards of the rates to blame and of what is `held`."""
    givens = [network.scenario.dynamics.given[variable] for variable in links.variables]
    for rows, length, cubes in joint_supports(links, network.chains, stepwise):
        for cube in cubes:
            sides = [
                (mask >> np.arange(n) & 1).nonzero()[0] for mask, n in zip(cube, links.group.shape)
            ]
            rules_out = partial(_has_none, links.group, length, sides)
            own = held + [guards[rate] for rate in _needed(givens, rules_out)]
            clauses = as_clauses(links.scopes[rows], cube[None], links.group, stepwise)
            yield _unless(clauses, [own] * len(rows))


def _has_none(group: Group, length: int, sides: list[Ints], chains: tuple[Chain, ...]) -> bool:
    return not possible_entries(group, chains, [length])[0][np.ix_(*sides)].any()


def _unless(clauses: Clauses, guards: list[list[int]]) -> Clauses:
    nodes = np.array([guard for own in guards for guard in own], np.int64)
    more = Literals(np.arange(len(guards)).repeat(list(map(len, guards))), nodes, 0 * nodes + FALSE)
    return clauses._replace(literals=Literals(*map(np.append, clauses.literals, more)))


def _to_blame(
    scenario: Scenario, variable: int, gap: int, kind: int, was: int, possible: int
) -> list[Rate]:
    """Return statements about a variable that rule this out on their own, and none to spare."""
    kinds = Kinds(*np.array([[variable], [gap], [kind]]))

    def rules_out(chains: tuple[Chain, ...]) -> bool:
        found = supports(kinds, {variable: chains[0]}, scenario.clock.continuous)
        return any(((x == was) & (mask & ~possible == 0)).any() for _, x, mask in found)

    return _needed([scenario.dynamics.given[variable]], rules_out)


def _needed(givens: list[Given], rules_out: Callable[[tuple[Chain, ...]], bool]) -> list[Rate]:
    """Drop each statement in turn, as long as the chains of the rest rule something out."""

    def chain(given: Given, statements: list[Rate]) -> Chain:
        harmless = dict.fromkeys(pairs(len(given.values)), 1e-9)
        conditional = (
            own if own.statement in statements else own._replace(rate=1e-9)
            for own in given.conditional
        )
        return given._replace(
            priors={x: rate for x, rate in given.priors.items() if rate in statements},
            arrows={a: own for a, own in given.arrows.items() if own.statement in statements},
            conditional=tuple(conditional),
        ).chain(1, harmless)

    needed = list(dict.fromkeys(rate for given in givens for rate in given.statements()))
    for statement in needed.copy():
        others = [rate for rate in needed if rate != statement]
        if rules_out(tuple(chain(given, others) for given in givens)):
            needed = others
    return needed


def _minimal_core(model: Model) -> list[int]:
    """Return the ids of some defaults that cannot all be kept, while any fewer can."""
    chosen = _near_the_trouble(model)
    while True:
        rest = _among(model, chosen)
        if len(sure := rest.defaults.ids[rest.defaults.after == KNOWN]):
            return [sure.item(0)]
        core = rest.defaults.ids[members(PERSISTENCE.corrections(rest).core())]
        rest = _among(model, core)
        sets = PERSISTENCE.corrections(rest, ["speedups/single"]).every(len(core)).sets
        needed = rest.defaults.ids[[own.bit_length() - 1 for own in sets]]
        spare = np.setdiff1d(core, needed)
        if not len(spare):
            return list(needed.tolist())
        chosen = np.append(needed, spare[:-1])


def _near_the_trouble(model: Model) -> Ints:
    """Return the defaults of the parts in which keeping them all fails, or is not settled."""
    domains = model.nodes.domains.copy()
    domains[model.defaults.after] = TRUE
    near = np.zeros(len(domains), np.bool_)
    try:
        rest = condition(model, propagate(domains, model.clauses))
        near[rest.nodes.ids[rest.clauses.literals.nodes]] = True
    except Unsatisfiable as failure:
        near[list(failure.args)] = True
    rest = simplify(model)
    parts = [part.defaults for part in split(rest) if near[part.nodes].any()]
    return np.concatenate([settled(rest).defaults, *parts])


def _among(model: Model, chosen: Ints) -> Model:
    """Return the model with only these statements."""
    domains = model.nodes.domains.copy()
    domains[np.delete(model.defaults.after, chosen)] = FALSE
    rest = simplify(
        Model(
            model.nodes._replace(domains=domains),
            model.clauses,
            defaults=take(model.defaults, np.sort(chosen)),
        )
    )
    used = np.zeros(len(rest.nodes.ids) + 1, np.bool_)
    used[rest.clauses.literals.nodes] = used[rest.defaults.after] = True
    domains = rest.nodes.domains
    return condition(rest, np.where(used[:-1], domains, domains & -domains))
