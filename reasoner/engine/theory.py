"""What a paper makes of a model: its encoding, its facts, and the short cuts that are sound for it.

A part's facts hold indices. All nodes with k values are the points of one variable, named k, and a
node's index is its time. At time -1 - X that variable is known to have the value X.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from reasoner.arrays import Ints
from reasoner.engine.diagram import Diagram
from reasoner.engine.rules import Rules
from reasoner.engine.solver.corrections import Corrections
from reasoner.engine.solver.program import facts
from reasoner.model.model import Literals, Model, full


class Theory(ABC):
    """The engine asks these questions of a simplified model, and knows nothing else of a paper."""

    minimal: bool = True
    """The answers are the minimal correction sets, and not all of them."""
    takes_clauses: bool = False
    """Any clauses may be added to its models."""
    resolution: float | None = None
    """Integer costs to the unit of log-weight, if they only propose. Otherwise they are as fine as
    clingo allows, and bound what is not listed."""

    @abstractmethod
    def corrections(
        self, model: Model, more: Sequence[str] = (), instance: str = "", rules: Rules | None = None
    ) -> Corrections:
        """Ground the model, with `more` encodings and their facts, and add a user's `rules`."""

    @abstractmethod
    def effort(self, model: Model) -> float:
        """Return how many units of the work budget one answer takes, at least 1."""

    @abstractmethod
    def surely_more(self, model: Model, count: int, diagram: Callable[[], Diagram | None]) -> bool:
        """Tell whether a quick bound shows that there are more than `count` answers."""

    def pruned(self, model: Model) -> tuple[Corrections, bool] | None:
        """Return a program that skips many sets but no answer, and whether only answers remain."""
        return None


def point_facts(model: Model, nodes: Ints) -> str:
    """Write these nodes, which ascend, with the values that they have left, for histories.lp."""
    sizes, domains = model.nodes.sizes[nodes], model.nodes.domains[nodes]
    boolean, narrowed = sizes == 2, (domains != full(sizes)).nonzero()[0]
    if len(nodes) and boolean.all() and nodes[-1] - nodes[0] < len(nodes):
        text = facts("boolean", [(f"{nodes[0]}..{nodes[-1]}",)])
    else:
        text = facts("value", [(size, f"0..{size - 1}") for size in set(sizes.tolist())])
        text += facts("boolean", nodes[boolean].tolist())
        text += facts("point", zip(sizes[~boolean].tolist(), nodes[~boolean].tolist()))
    if not len(narrowed):
        return text
    own = Literals(-1 - narrowed, nodes[narrowed], domains[narrowed])
    return text + facts("clause", own.clauses.tolist()) + literal_facts(model, own)


def literal_facts(model: Model, literals: Literals) -> str:
    """Write these literals for histories.lp."""
    return facts("literal", zip(*[column.tolist() for column in by_value(model, literals)]))


def by_value(model: Model, literals: Literals) -> tuple[Ints, Ints, Ints, Ints]:
    """Return a row for each value of each literal: its clause, its size, its node, the value."""
    sizes = model.nodes.sizes[literals.nodes]
    rows, values = (literals.masks[:, None] >> np.arange(sizes.max(initial=0)) & 1).nonzero()
    return literals.clauses[rows], sizes[rows], literals.nodes[rows], values
