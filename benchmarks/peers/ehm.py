"""Sum over the assignments of detections to tracks with pyehm's `EHM` or `EHM2`."""

import sys
from typing import Any

import numpy as np
from pyehm import core

from benchmarks.peers.exchange import deliver, problem


def marginals(graph: Any, method: str) -> list[float]:
    """Return the probability of each pairing, track by track. A miss weighs 1."""
    weights = np.array(graph["weights"]).reshape(graph["tracks"], -1)
    likelihoods = np.insert(weights, 0, 1.0, axis=1)
    shares = getattr(core, method)().run(np.ones(likelihoods.shape, np.int32), likelihoods)
    return list(shares[:, 1:].ravel())


if __name__ == "__main__":
    deliver({"marginals": marginals(problem(), sys.argv[1])})
