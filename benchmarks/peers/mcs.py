"""Enumerate and score the candidates, as minimal correction sets, with PySAT: `lbx` or `mcsls`."""

import sys
from collections.abc import Iterator

from pysat.examples.lbx import LBX
from pysat.examples.mcsls import MCSls

from benchmarks.peers.exchange import deliver, problem
from benchmarks.peers.trellis import Trellis, unroll
from benchmarks.peers.wcnf import encode


def candidates(trellis: Trellis, algorithm: str) -> Iterator[list[int]]:
    """Yield each minimal set of changing steps."""
    enumerator = {"lbx": LBX, "mcsls": MCSls}[algorithm](encode(trellis))
    for correction in enumerator.enumerate():
        enumerator.block(correction)
        yield [clause - 1 for clause in correction]


if __name__ == "__main__":
    unrolled = unroll(problem())
    deliver(unrolled.rank(candidates(unrolled, sys.argv[1])))
