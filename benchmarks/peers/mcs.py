"""Enumerate and score the candidates, as minimal correction sets, with PySAT: `lbx` or `mcsls`."""

import sys
from collections.abc import Iterator

from pysat.examples.lbx import LBX
from pysat.examples.mcsls import MCSls
from pysat.formula import WCNF

from benchmarks.peers.exchange import deliver, problem
from benchmarks.peers.trellis import Trellis, unroll


def candidates(trellis: Trellis, algorithm: str) -> Iterator[list[int]]:
    """Yield each minimal set of changing steps."""
    # A fall and a rise across one step are different surprises, so each has its own axiom.
    formula = WCNF()
    formula.hard = list(trellis.clauses)
    formula.soft = [c for x, y, _ in trellis.steps for c in ([-x, y], [x, -y])]
    formula.wght = [1] * len(formula.soft)
    formula.nv = len(trellis.points)
    enumerator = {"lbx": LBX, "mcsls": MCSls}[algorithm](formula)
    for correction in enumerator.enumerate():
        enumerator.block(correction)
        yield [(clause - 1) // 2 for clause in correction]


if __name__ == "__main__":
    unrolled = unroll(problem())
    deliver(unrolled.rank(candidates(unrolled, sys.argv[1])))
