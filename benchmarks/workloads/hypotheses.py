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
    weights = _weights(size, rng)
    pairs = [pair for pair in combinations(range(size), 2) if rng.random() < 0.5]
    statements = [f"hypothesis H{number} weight {weight}" for number, weight in enumerate(weights)]
    statements += [f"conflict H{one}, H{other}" for one, other in pairs]
    return Instance({"input.scn": text(statements)}, {"weights": weights, "groups": pairs})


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
