"""The ways between points that a group's table weighs, in place of each variable's own.

Outside the segments of intervals, those are all the links of a system, and the one step of any
other variable after an action that may set it. A system's first points have a table too.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Ints, distinct, groups
from reasoner.model.formulas import states
from reasoner.model.groups import UNSET, Group
from reasoner.model.model import lowest
from reasoner.model.points import Points
from reasoner.model.scenario import Scenario
from reasoner.model.transitions import Steps


class Links(NamedTuple):
    """Gaps across which some variables move as one group."""

    variables: tuple[int, ...]
    group: Group
    scopes: Ints
    """For each gap, the node on each axis of the group's table."""
    lengths: Steps

    @property
    def ends(self) -> Ints:
        """For each gap, the points that it leads to."""
        count = len(self.variables)
        return self.scopes[:, count * (not self.group.opening) :][:, :count]


def joint_links(scenario: Scenario, points: Points, domains: Ints) -> Iterator[Links]:
    """Yield those that lead to points that are not `joint` already."""
    ties, effects = scenario.ties, scenario.actions.effects
    alone = [(variable,) for variable in effects if not ties.is_tied(variable)]
    for variables in [*ties.systems, *alone]:
        if not points.of(variables[0]):
            continue
        rows = np.array([points.of(variable) for variable in variables]).T
        sizes = [len(scenario.symbols.values[variable]) for variable in variables]
        coupling, values = ties.coupling(variables), states(sizes)
        continuous, anything = scenario.clock.continuous, np.ones(values.shape[1], np.bool_)
        if coupling:
            group = Group.of(sizes, anything, continuous, coupling)._replace(opening=True)
            yield Links(variables, group, rows[:1], points.gaps(rows[:1, 0]))

        after = rows[1:][~points.joint[rows[1:, 0]]]
        times = points.times[after[:, 0] - 1]
        acted = np.array([np.isin(times, scenario.actions.times_of(v)) for v in variables]).T
        if not coupling:
            after, times, acted = (own[acted[:, 0]] for own in (after, times, acted))
        held = np.where(points.held[after], lowest(domains[after]), UNSET)
        for _, own in groups(distinct(*held.T, *acted.T * 1)[1]):
            kept = held[own[0], :, None]
            allowed = ((kept == UNSET) | (kept == values)).all(axis=0)
            settable = [v for v, is_acted in zip(variables, acted[own[0]]) if is_acted]
            group = with_effects(
                Group.of(sizes, allowed, continuous, coupling), scenario, variables, settable
            )
            setting = [points.at(effects[v].variable, times[own]) for v in settable]
            scopes = np.column_stack([after[own] - 1, after[own], *setting])
            yield Links(variables, group, scopes, points.gaps(after[own, 0]))


def with_effects(
    group: Group, scenario: Scenario, variables: Sequence[int], settable: Sequence[int]
) -> Group:
    """Return a group in whose first step an action may set some of its variables."""
    effects = scenario.actions.effects
    listed = tuple(effects[v].values if v in settable else () for v in variables)
    return group._replace(effects=listed) if settable else group
