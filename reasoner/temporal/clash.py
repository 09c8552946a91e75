"""Find a minimal set of statements that cannot all hold.

Each statement is grounded under a guard of its own, and keeping that guard is a default. The solver
names guards that fail together, and then finds in one enumeration which of those the clash needs.

>>> from grammar import parse
>>> [place.text for place in clash(Scenario(parse("[0] a; [0] b; [0] ~a"))).statements]
['[0] a', '[0] ~a']
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from grammar import Place
from grammar.syntax import Rate
from reasoner.arrays import NO_INTS, Ints, take
from reasoner.engine.bits import members
from reasoner.engine.parts import settled, split
from reasoner.engine.simplify import condition, propagate, simplify, stepwise
from reasoner.errors import Contradiction
from reasoner.model.bans import Bans, bans, joint_bans, supports
from reasoner.model.grounding import Grounding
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
    rates = scenario.rates.statements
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
    atoms, hint = [NO_INTS], None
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
            places.append(rates[row].place)
    symbols, definitions = scenario.symbols, scenario.definitions
    names = definitions.reach(
        symbols.names[symbols.subjects[a]] for a in np.concatenate(atoms).tolist()
    )
    places += [definitions[name].place for name in names if name in definitions]
    return Contradiction(sorted(places), hint)


def _bans(network: Network, guards: dict[Rate, int]) -> Iterator[Clauses]:
    """Yield what has probability 0, each clause under the guards of the statements to blame."""
    scenario, found = network.scenario, bans(network)
    blame = cache(lambda *ban: [guards[rate] for rate in _to_blame(scenario, *ban)])
    rows = zip(*(column.tolist() for column in found[: Bans._fields.index("points")]))
    yield _unless(found.clauses(), [blame(*ban) for ban in rows])
    for cells in network.cells:
        variables = cells.segment.variables
        if len(variables) == 1:  # Several are held at the steps, where that is all that helps.
            clauses = joint_bans(cells, [network.chains[variables[0]]])
            required = np.array(
                [own.literal for own in cells.segment.intervals if own.required], np.int64
            )
            zeros = [
                s
                for s, rate, _ in scenario.dynamics.given[variables[0]].arrows.values()
                if rate == 0
            ]
            own = network.literals(required)[0].tolist() + [guards[rate] for rate in zeros]
            yield _unless(clauses, [own] * len(clauses.stepwise))


def _unless(clauses: Clauses, guards: list[list[int]]) -> Clauses:
    nodes = np.array([guard for own in guards for guard in own], np.int64)
    more = Literals(np.arange(len(guards)).repeat(list(map(len, guards))), nodes, 0 * nodes + FALSE)
    return clauses._replace(literals=Literals(*map(np.append, clauses.literals, more)))


def _to_blame(
    scenario: Scenario, variable: int, gap: int, kind: int, was: int, possible: int
) -> list[Rate]:
    """Return statements about a variable that rule this out on their own, and none to spare."""
    given = scenario.dynamics.given[variable]
    size, kinds = len(given.values), Kinds(*np.array([[variable], [gap], [kind]]))
    harmless = {(x, y): 1e-9 for x in range(size) for y in range(size)}

    def rules_out(statements: list[Rate]) -> bool:
        chain = given._replace(
            priors={x: rate for x, rate in given.priors.items() if rate in statements},
            arrows={
                arrow: own for arrow, own in given.arrows.items() if own.statement in statements
            },
        ).chain(1, harmless)
        found = supports(kinds, {variable: chain}, scenario.clock.continuous)
        return any(((x == was) & (mask & ~possible == 0)).any() for _, x, mask in found)

    needed = given.statements()
    for statement in given.statements():
        if rules_out(others := [rate for rate in needed if rate != statement]):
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
