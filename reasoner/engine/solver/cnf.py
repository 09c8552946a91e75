"""Hand Boolean nodes, and the clauses over them, to clingo in ground form.

They are data with nothing left to instantiate, and clingo reads its own intermediate format, aspif,
ten times as fast as it grounds the same from facts.

>>> print(aspif(Cnf([0, 1], [0], [1, -2], [2])), end="")
asp 1 0 0
1 1 2 1 2 0 0
1 0 0 0 2 -1 2
4 12 holds(2,0,1) 1 1
0
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple


class Cnf(NamedTuple):
    """The atom of a node is its index plus 1, and holds where the node is true."""

    nodes: Sequence[int] = ()
    named: Sequence[int] = ()
    """Those that the encodings can read, as `holds(2,T,1)`."""
    literals: Sequence[int] = ()
    """Signed atoms, clause after clause."""
    lengths: Sequence[int] = ()


def aspif(cnf: Cnf) -> str:
    """Write a choice of all atoms, a constraint for each clause, and the names."""
    choice = " ".join(map(str, [1, 1, len(cnf.nodes), *(node + 1 for node in cnf.nodes), 0, 0]))
    constraints = "".join(map(_constraint, cnf.lengths)) % tuple([-own for own in cnf.literals])
    return f"asp 1 0 0\n{choice}\n{constraints}{''.join(map(_name, cnf.named))}0\n"


@cache
def _constraint(length: int) -> str:
    return f"1 0 0 0 {length}{' %d' * length}\n"


def _name(node: int) -> str:
    return f"4 {len(name := f'holds(2,{node},1)')} {name} 1 {node + 1}\n"
