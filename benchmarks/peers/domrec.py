"""Enumerate and score the candidates with plain clingo, under its domRec mode."""

import sys
from collections.abc import Iterator
from pathlib import Path

import clingo

from benchmarks.peers.exchange import deliver, problem
from benchmarks.peers.trellis import Trellis, unroll


def candidates(trellis: Trellis, options: list[str]) -> Iterator[list[int]]:
    """Yield each minimal set of changing steps."""
    facts = [f"step({index},{s.before},{s.after})." for index, s in enumerate(trellis.steps)]
    for index, clause in enumerate(trellis.clauses):
        facts += [f"literal({index},{abs(n)},{n > 0:d})." for n in clause]
    control = clingo.Control(["0", "--heuristic=Domain", "--enum-mode=domRec", *options])
    control.load(str(Path(__file__).with_suffix(".lp")))
    control.add("".join(facts))
    control.ground()
    with control.solve(yield_=True) as models:
        for model in models:
            yield [n if (n := symbol.number) >= 0 else ~n for symbol in model.symbols(shown=True)]


if __name__ == "__main__":
    unrolled = unroll(problem())
    deliver(unrolled.rank(candidates(unrolled, sys.argv[1:-1])))
