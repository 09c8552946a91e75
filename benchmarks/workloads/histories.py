"""Scenarios of random clauses. Each holds in a hidden history, so none contradicts itself."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random

from benchmarks.workloads.scenario import Clause, Observation, Scenario

CHAIN_RATE = 0.01
MACHINE_RATE = 0.003


def hitting(size: int, rng: Random) -> Scenario:
    """Return `size` fluents, true early, then as many three-way disjunctions of their negations."""
    fluents = range(1, size + 1)
    early = [(rng.randrange(10), [[fluent]]) for fluent in fluents]
    late = [(20, [[-fluent for fluent in rng.sample(fluents, 3)]]) for _ in fluents]
    return Scenario(_names(size), _rates(size, rng), early + late)


def mixed(size: int, rng: Random) -> Scenario:
    """Return `size` fluents, known at 0, then 50 clauses for every 16 of them over three times."""
    state = _random_state(range(1, size + 1), rng)
    observations = [_known(state)]
    states = {time: _random_state(range(1, size + 1), rng) for time in (10, 25, 45)}
    for time in sorted(rng.choices(list(states), k=size * 50 // 16)):
        observations.append((time, [_true_clause(states[time], 3, rng)]))
    return Scenario(_names(size), _rates(size, rng), observations)


def machines(size: int, rng: Random, *, hidden_rate: float = MACHINE_RATE) -> Scenario:
    """Return `size` machines of 4 fluents, known at 0, then seen through 10 short clauses each."""
    names = [f"m{machine}.{part}" for machine in range(size) for part in "abcd"]
    observations: list[Observation] = []
    for first in range(1, len(names), 4):
        times = sorted(rng.sample(range(1, 101), 10))
        observations += _watch(range(first, first + 4), times, (1, 2, 3), hidden_rate, rng)
    return Scenario(names, [MACHINE_RATE] * len(names), observations)


def chain(size: int, rng: Random) -> Scenario:
    """Return 6 fluents, known at 0, then seen through `size` two-way disjunctions, one a step."""
    observations = _watch(range(1, 7), range(1, size + 1), (2,), CHAIN_RATE, rng)
    return Scenario(_names(6), [CHAIN_RATE] * 6, list(observations))


def entangled(size: int, rng: Random, rate: float = CHAIN_RATE) -> Scenario:
    """Return `size` fluents, known at 0, then seen through 100 three-way disjunctions."""
    observations = _watch(range(1, size + 1), range(1, 101), (3,), rate, rng)
    return Scenario(_names(size), [rate] * size, list(observations))


def ambiguities(size: int) -> Scenario:
    """Return `size` separate triples of fluents, in each of which one stopped holding."""
    observations: list[Observation] = []
    for first in range(1, 3 * size, 3):
        triple = range(first, first + 3)
        observations += [_known(triple), (10, [[-fluent for fluent in triple]])]
    return Scenario(_names(3 * size), [0.001] * (3 * size), observations)


def _watch(
    fluents: range, times: Iterable[int], widths: Sequence[int], rate: float, rng: Random
) -> Iterator[Observation]:
    """Simulate `fluents`, and yield their state at 0, then a clause that holds at each time."""
    state = _random_state(fluents, rng)
    yield _known(state)
    previous = 0
    for time in times:
        change = (1 - (1 - 2 * rate) ** (time - previous)) / 2
        state = [-literal if rng.random() < change else literal for literal in state]
        yield time, [_true_clause(state, rng.choice(widths), rng)]
        previous = time


def _true_clause(state: Sequence[int], width: int, rng: Random) -> Clause:
    """Draw uniformly from the clauses of `width` literals that hold in `state`."""
    while True:
        clause = _random_state(rng.sample(state, width), rng)
        if any(literal in state for literal in clause):
            return clause


def _random_state(fluents: Iterable[int], rng: Random) -> list[int]:
    return [rng.choice((fluent, -fluent)) for fluent in fluents]


def _known(state: Iterable[int]) -> Observation:
    return 0, [[literal] for literal in state]


def _names(size: int) -> list[str]:
    return [f"f{number}" for number in range(1, size + 1)]


def _rates(size: int, rng: Random) -> list[float]:
    return [round(rng.uniform(0.0005, 0.005), 6) for _ in range(size)]
