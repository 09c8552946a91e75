"""Find the likeliest history with toulbar2, as a network of cost functions."""

from pytoulbar2 import CFN

from benchmarks.peers.exchange import DIGITS, deliver, problem
from benchmarks.peers.trellis import Trellis, unroll


def best(trellis: Trellis) -> set[int]:
    """Return the points that hold in the likeliest history."""
    network = CFN(resolution=DIGITS)
    network.AddVariables(len(trellis.points), "x", 0, 1)
    for step in trellis.steps:
        cost = step.cost
        network.AddFunction([step.before - 1, step.after - 1], [0, cost, cost, 0])
    for clause in trellis.clauses:
        falsifying = [int(literal < 0) for literal in clause]
        scope = [abs(literal) - 1 for literal in clause]
        network.AddCompactFunction(scope, 0, [falsifying], [network.Top])
    values, *_ = network.Solve()
    return {point for point, value in enumerate(values, 1) if value}


if __name__ == "__main__":
    unrolled = unroll(problem())
    deliver({"costs": [unrolled.cost(best(unrolled))]})
