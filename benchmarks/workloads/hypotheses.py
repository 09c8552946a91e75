"""Hypotheses in conflict.

The peers get `weights`, and `groups` of hypotheses, numbered from 0, that exclude each other.
"""

from collections import defaultdict
from itertools import combinations
from random import Random

from benchmarks.workloads.instance import Instance, text

REACH = 6
"""How many consecutive pieces of evidence a hypothesis on the line picks its four from."""


def line(size: int, rng: Random) -> Instance:
    """Return `size` weighted hypotheses along a line, each resting on nearby evidence."""
    weights = _weights(size, rng)
    claimants = defaultdict(list)
    statements = []
    for number, weight in enumerate(weights):
        supports = [f"e{place}" for place in sorted(rng.sample(range(number, number + REACH), 4))]
        statements.append(f"hypothesis H{number} from {', '.join(supports)} weight {weight}")
        for support in supports:
            claimants[support].append(number)
    evidence = [f"evidence {name}" for name in claimants]
    problem = {"weights": weights, "groups": list(claimants.values())}
    return Instance({"input.scn": text(evidence + statements)}, problem)


def dense(size: int, rng: Random) -> Instance:
    """Return `size` weighted hypotheses, each two of which conflict on the toss of a coin."""
    return _graph(size, 0.5, rng)


def _graph(size: int, density: float, rng: Random) -> Instance:
    weights = _weights(size, rng)
    pairs = [pair for pair in combinations(range(size), 2) if rng.random() < density]
    statements = [f"hypothesis H{number} weight {weight}" for number, weight in enumerate(weights)]
    statements += [f"conflict H{one}, H{other}" for one, other in pairs]
    return Instance({"input.scn": text(statements)}, {"weights": weights, "groups": pairs})


def assignment(size: int, rng: Random) -> Instance:
    """Return a hypothesis for each pairing of `size` tracks with `size` detections."""
    weights, cells = _weights(size * size, rng), range(size * size)
    statements = [f"evidence t{i}, d{i}" for i in range(size)]
    statements += [
        f"hypothesis H{n} from t{n // size}, d{n % size} weight {weights[n]}" for n in cells
    ]
    return Instance({"input.scn": text(statements)}, {"weights": weights, "tracks": size})


def sparse(size: int, rng: Random, degree: int = 5) -> Instance:
    """Return `size` weighted hypotheses, each in conflict with about `degree` others."""
    return _graph(size, degree / (size - 1), rng)


def figure_one(size: int) -> Instance:
    """Return `size` separate copies of Levitt's Figure 1."""
    copies = (
        f"evidence a{n} = 0.7\nevidence b{n} = 0.1\nevidence c{n} = 0.2\n"
        f"hypothesis G{n} from a{n}, b{n}\nhypothesis H{n} from b{n}, c{n}"
        for n in range(size)
    )
    return Instance({"input.scn": text(copies)})


def _weights(size: int, rng: Random) -> list[float]:
    return [round(rng.uniform(0.2, 5), 4) for _ in range(size)]
