"""Compute every marginal with pyAgrum's junction tree, on a Bayesian network."""

import pyagrum

from benchmarks.peers.exchange import deliver, problem
from benchmarks.peers.trellis import Trellis, unroll


def marginals(trellis: Trellis) -> list[float]:
    """Return the posterior of each point. A clause is an observed child of its points."""
    network = pyagrum.BayesNet()
    nodes = {point: network.add(f"x{point}", 2) for point in trellis.points.values()}
    for node in nodes.values():
        network.cpt(node).fillWith(0.5)
    for before, after, change in trellis.steps:
        network.addArc(nodes[before], nodes[after])
        network.cpt(nodes[after]).fillWith([1 - change, change, change, 1 - change])
    evidence = {}
    for index, clause in enumerate(trellis.clauses):
        if len(clause) == 1:
            evidence[f"x{abs(clause[0])}"] = int(clause[0] > 0)
            continue
        node = network.add(f"c{index}", 2)
        for literal in clause:
            network.addArc(nodes[abs(literal)], node)
        network.cpt(node).fillWith([0, 1] * 2 ** len(clause))
        network.cpt(node)[{f"x{abs(literal)}": int(literal < 0) for literal in clause}] = [1, 0]
        evidence[f"c{index}"] = 1
    inference = pyagrum.LazyPropagation(network)
    inference.setEvidence(evidence)
    inference.makeInference()
    return [inference.posterior(node)[1] for node in nodes.values()]


if __name__ == "__main__":
    deliver({"marginals": marginals(unroll(problem()))})
