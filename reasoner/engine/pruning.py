"""Keep a diagram to its cheapest solutions, when each default has a cost."""

import copy
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from reasoner.arrays import Bools
from reasoner.engine.diagram import Diagram, Layer
from reasoner.engine.sweep import Semiring, sweep
from reasoner.model.model import Unsatisfiable


def pruned(diagram: Diagram, costs: Sequence[int]) -> Diagram:
    """Return the diagram without the edges that lie on no cheapest way on from their state."""
    never = sum(costs) + 1
    kind = np.int64 if 2 * never < 2**63 else object  # Many priorities make long numbers.
    cells, defaults = diagram.breaks
    tables = np.zeros(diagram.starts[-1], kind)
    np.add.at(tables, cells, np.array(costs, kind)[defaults])
    least = Semiring(np.minimum, np.add, np.array([0, never], kind))
    rows = zip(
        diagram.layers[::-1], diagram.starts[-2::-1], pairwise(sweep(diagram, tables, least))
    )
    layers, above = [], least.one_and_zero
    for (target, cell), start, (below, above) in rows:
        tight = (below[target] + tables[start:][cell] == above) & (above < never)
        layers.append(Layer(np.where(tight, target, len(below) - 1), cell))
    if above[0] >= never:
        raise Unsatisfiable
    kept = copy.copy(diagram)
    kept.layers = layers[::-1]
    return kept


def possible(diagram: Diagram) -> Bools:
    """Mark the defaults that some solution of a pruned diagram gives up."""
    used, reached = np.zeros(diagram.starts[-1], np.bool_), np.zeros(1, np.int64)
    widths = [*(layer.target.shape[1] for layer in diagram.layers[1:]), 2]
    for (target, cell), start, width in zip(diagram.layers, diagram.starts, widths):
        alive = target[:, reached] < width - 1
        used[start + cell[:, reached][alive].astype(np.int64)] = True
        reached = np.unique(target[:, reached][alive])
    cells, defaults = diagram.breaks
    return np.bincount(defaults[used[cells]], minlength=len(diagram.model.defaults.ids)) > 0
