"""Find the likeliest history with PySAT's core-guided MaxSAT solver: `plain` or `stratified`."""

import sys

from pysat.examples.rc2 import RC2, RC2Stratified

from benchmarks.peers.exchange import deliver, problem
from benchmarks.peers.trellis import Trellis, unroll
from benchmarks.peers.wcnf import encode


def best(trellis: Trellis, variant: str) -> set[int]:
    """Return the points that hold in the likeliest history."""
    if variant == "stratified":
        solver = RC2Stratified(encode(trellis), adapt=True, exhaust=True, minz=True)
    else:
        solver = RC2(encode(trellis))
    return {literal for literal in solver.compute() if literal > 0}


if __name__ == "__main__":
    unrolled = unroll(problem())
    deliver({"costs": [unrolled.cost(best(unrolled, sys.argv[1]))]})
