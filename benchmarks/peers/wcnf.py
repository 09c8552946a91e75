"""A trellis as weighted clauses, for PySAT."""

from pysat.formula import WCNF

from benchmarks.peers.exchange import integer
from benchmarks.peers.trellis import Trellis


def encode(trellis: Trellis) -> WCNF:
    """Return the observations as hard clauses, and one soft clause of persistence for each step."""
    formula = WCNF()
    # `append` would copy and scan every clause.
    formula.hard = list(trellis.clauses)
    for same, step in enumerate(trellis.steps, len(trellis.points) + 1):
        formula.hard += [[-same, -step.before, step.after], [-same, step.before, -step.after]]
        formula.soft.append([same])
        formula.wght.append(integer(step.cost))
    formula.nv = len(trellis.points) + len(trellis.steps)
    formula.topw = sum(formula.wght) + 1
    return formula
