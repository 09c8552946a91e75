"""A query under an extension: what holds in the histories of the candidates that are kept.

The query's times join the network for its weights alone, so they change no candidate. For the
verdict, a history is *calm* if it makes no further change at those times.
"""

import numpy as np

from reasoner.arrays import NO_INTS, Ints, groups, log
from reasoner.model.blocks import Block
from reasoner.model.dynamics import Parameters
from reasoner.model.grounding import Grounding
from reasoner.results.histories import Verdict
from reasoner.temporal.extended import Extended, Program


def extrapolate(
    program: Program, question: Block, parameters: Parameters, limit: int | None
) -> tuple[float, Verdict | None]:
    """Return a formula's log-odds and its verdict."""
    grounding = program.grounding.fork()
    first, literal = grounding.size, grounding.literals(question)
    histories = program.asked(grounding, first, parameters)
    true, false = _chances(histories, np.append(literal, -literal), limit)
    odds = float(log(true) - log(false))
    if not (true and false):
        return odds, "certain" if true else "impossible"
    if len(histories.points.times) == len(program.histories.points.times):
        return odds, "open"
    time = histories.points.times.max(keepdims=True)
    calm = grounding.all_of(list(_calm(grounding, program, histories)[:, None]), time)
    sides = [grounding.all_of([side, calm], time) for side in (literal, -literal)]
    histories = program.asked(grounding, None, parameters)
    true, false = _chances(histories, np.concatenate(sides), limit)
    verdicts: list[Verdict | None] = [None, "expected", "unexpected", "open"]
    return odds, verdicts[bool(true) + 2 * bool(false)]


def _chances(histories: Extended, literals: Ints, limit: int | None) -> list[float]:
    nodes, masks = histories.network.literals(literals)
    asked = np.unique(nodes)
    marginals = dict(zip(asked.tolist(), histories.marginals(asked, limit)))
    return [
        float(own @ (mask >> np.arange(len(own)) & 1))
        for own, mask in zip(map(marginals.__getitem__, nodes.tolist()), masks.tolist())
    ]


def _calm(grounding: Grounding, program: Program, histories: Extended) -> Ints:
    """Return a literal for each point of a query's own: that it brings no further change."""
    points, relevant, found = histories.points, program.relevant, [NO_INTS]
    for variable, rows in groups(points.variables):
        chain, times = histories.parameters.chains[variable], points.times[rows]
        own = relevant.get(variable, times[:1])
        added = (~np.isin(times, own)).nonzero()[0]
        if chain.transient or not len(added):
            continue
        # It has the value before it, or else the one at the end of its stretch.
        following = own.searchsorted(times[added])
        before = times[np.where(following > 0, added - 1, added + 1)]
        end = np.where(
            (following > 0) & (following < len(own)), own.take(following, mode="clip"), before
        )
        differing = [
            -grounding.all_of(
                [grounding.has(variable, x, t) for t in (times[added], other)], times[added]
            )
            for x in range(len(chain.prior))
            for other in (before, end)
        ]
        found.append(-grounding.all_of(differing, times[added]))
    return np.concatenate(found)
