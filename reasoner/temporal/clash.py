"""Find a minimal set of statements that cannot all hold.

Each statement is grounded under a guard of its own. The solver names guards that fail together,
and then each of those is dropped in turn, to see whether the rest still fail.

>>> from grammar import parse
>>> [place.text for place in clash(Scenario(list(parse("[0] a; [0] b; [0] ~a")))).statements]
['[0] a', '[0] ~a']
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

from grammar import Place
from grammar.syntax import Parameter
from reasoner.core.parts import Clause, Unsatisfiable, components, propagate, split
from reasoner.core.solver.program import Program, clause_facts
from reasoner.errors import Contradiction
from reasoner.series import Series
from reasoner.temporal.chains import Chain, complete
from reasoner.temporal.grounding import Grounding
from reasoner.temporal.points import Points
from reasoner.temporal.scenario import Assertion, Scenario

_PARAMETERS: tuple[Parameter, ...] = ("p", "eps", "eps_not")


def clash(scenario: Scenario) -> Contradiction:
    """Return the error for a scenario that is known to have no history."""
    grounding = Grounding(scenario)
    sources: dict[int, Assertion | tuple[Series, int]] = {}
    for observation in scenario.observations:
        if observation.reliability == 1:
            sources[guard := grounding.fresh()] = observation
            grounding.require(observation, guard)
    for series in scenario.series:
        for i in range(len(series.starts) if scenario.reliability(series) == 1 else 0):
            sources[guard := grounding.fresh()] = series, i
            grounding.require_rows(series.row(i), guard)
    rates = {rate.place: grounding.fresh() for rate in scenario.rates.statements.values()}

    def excuses(name: str, forbids: Callable[[Chain], bool]) -> list[int]:
        return [rates[place] for place in _to_blame(scenario, name, forbids)]

    Points(grounding, excuses)
    core = _minimal_core(grounding.fresh(), grounding.clauses, [*sources, *rates.values()])

    places = [place for place, guard in rates.items() if guard in core]
    names: list[str] = []
    for source in (sources[guard] for guard in core if guard in sources):
        if isinstance(source, Assertion):
            places.append(source.place)
            names += source.names()
        else:
            places.append(source[0].place(source[1], scenario.clock))
            names.append(source[0].name)
    definitions = scenario.definitions
    places += [definitions[name].place for name in definitions.reach(names) if name in definitions]
    return Contradiction(sorted(places))


def _to_blame(scenario: Scenario, name: str, forbids: Callable[[Chain], bool]) -> list[Place]:
    """Return the fewest of a name's rate statements that, on their own, forbid something."""
    given = [rate for key in _PARAMETERS if (rate := scenario.rates.given(key, name))]
    transient = scenario.chains[name].source == "transient"
    for size in range(1, len(given)):
        for chosen in combinations(given, size):
            values = {rate.parameter: rate.value for rate in chosen}
            usual = 0 if transient else 0.5
            rates = (values.get(key, usual) for key in _PARAMETERS[1:])
            if forbids(complete(values.get("p"), next(rates), next(rates), 1)):
                return [rate.place for rate in chosen]
    return [rate.place for rate in given]


def _minimal_core(size: int, clauses: Sequence[Clause], guards: Sequence[int]) -> set[int]:
    # Only the clauses around the trouble go to the solver.
    suspects: Iterable[int]
    try:
        suspects = (abs(clause[0]) for clause in propagate(size, guards, clauses)[1])
    except Unsatisfiable as failure:
        suspects = failure.args
    labels = components(size, clauses)
    near = {labels[variable] for variable in suspects}
    kept = [clause for clause in clauses if labels[max(map(abs, clause))] in near]
    variables = [v for v in range(2, size + 1) if labels[v] in near]
    (piece,) = split(variables, [c for c in kept if max(map(abs, c)) > 1], [], whole=True)
    program = Program(["clauses"], clause_facts(piece.problem))
    true, wanted = program.literals("_true"), set(guards)
    guard_of = {true[i]: v for i, v in enumerate(piece.variables, 2) if v in wanted}

    def failing(assumed: list[int]) -> set[int]:
        return set(program.solve(bool, assumptions=assumed).core)

    needed: list[int] = []
    untried = sorted(failing(list(guard_of)))
    while untried:
        last = untried.pop()
        if core := failing(needed + untried):
            untried = [literal for literal in untried if literal in core]
        else:
            needed.append(last)
    return {guard_of[literal] for literal in needed}
