"""List and score the interpretations with `igraph` or `networkx`.

They are the maximal cliques of the complement of the conflict graph. igraph lists those much
faster than it lists maximal independent sets.
"""

import sys
from collections.abc import Sequence
from itertools import chain, combinations
from typing import Any

import numpy as np

from benchmarks.peers.exchange import TOP, Answer, deliver, problem


def interpretations(graph: Any, library: str) -> list[Sequence[int]]:
    """Return the maximal sets of hypotheses without a conflict."""
    size = len(graph["weights"])
    # igraph complements a graph wrongly when an edge is repeated.
    conflicts = list({pair for group in graph["groups"] for pair in combinations(sorted(group), 2)})
    if library == "igraph":
        # igraph loads matplotlib wherever it finds it, and its users need not have it.
        sys.modules["matplotlib"] = None  # type: ignore[assignment]
        import igraph

        return list(igraph.Graph(size, conflicts).complementer(loops=False).maximal_cliques())
    import networkx

    compatible = networkx.complete_graph(size)
    compatible.remove_edges_from(conflicts)
    return list(networkx.find_cliques(compatible))


def score(sets: Sequence[Sequence[int]], weights: Sequence[float]) -> Answer:
    """Return the count, the best sets' costs and probabilities, and the marginals."""
    sizes = np.fromiter(map(len, sets), np.intp, len(sets))
    members = np.fromiter(chain.from_iterable(sets), np.intp, int(sizes.sum()))
    costs = np.add.reduceat(-np.log(weights)[members], np.cumsum(sizes) - sizes)
    shares = np.exp(costs.min() - costs)
    shares /= shares.sum()
    best = np.argpartition(costs, range(min(TOP, len(sets))))[:TOP]
    return {
        "count": len(sets),
        "costs": costs[best].tolist(),
        "probabilities": shares[best].tolist(),
        "marginals": np.bincount(members, np.repeat(shares, sizes), len(weights)).tolist(),
    }


if __name__ == "__main__":
    conflict_graph = problem()
    deliver(score(interpretations(conflict_graph, sys.argv[1]), conflict_graph["weights"]))
