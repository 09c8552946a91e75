"""What a part's model leaves out of its shortened segments: their chains and their real lengths."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reasoner.model.chains import Chain
from reasoner.model.groups import Group
from reasoner.model.model import KNOWN, lowest
from reasoner.model.network import Cells
from reasoner.model.segments import CELLS
from reasoner.temporal.histories import Histories


class Shortened(NamedTuple):
    """A shortened segment, as one part sees it."""

    group: Group
    chains: tuple[Chain, ...]
    times: tuple[int, ...]
    """Counted from the part's first."""
    factors: tuple[int, ...]
    """That of each cell, or `KNOWN`."""
    forced: tuple[tuple[int, ...], ...]
    """For each cell, the value of each node of its table, or `KNOWN` where the part has it."""
    defaults: tuple[tuple[int, int, int, int], ...]
    """Each default in it, with its cell, its variable's place in the group, and its value."""
    gates: tuple[tuple[tuple[int, int], ...], ...]
    """For each condition, the node and mask of its intervals. `KNOWN` has a mask if one holds."""


class RealTime(NamedTuple):
    """What a part's model lacks to be stretched."""

    segments: tuple[Shortened, ...]
    spans: tuple[tuple[int, int], ...]
    """The two times of each default."""

    def positions(self) -> dict[int, tuple[int, int]]:
        """Return the segment and the cell of each default that is in one."""
        return {
            default: (i, cell)
            for i, own in enumerate(self.segments)
            for default, cell, *_ in own.defaults
        }


def real_times(histories: Histories) -> Iterator[RealTime | None]:
    """Yield one for each part, or `None` if it has no shortened segment."""
    all_cells = histories.network.cells
    ids = histories.tables.cell_starts()
    for part in histories.parts:
        which = np.unique(ids.searchsorted(part.factors, "right") - 1).tolist() if all_cells else []
        own = [
            (all_cells[i], ids.item(i)) for i in which if i >= 0 and all_cells[i].segment.shortened
        ]
        if not own:
            yield None
            continue
        origin = min(cells.segment.times[0] for cells, _ in own)
        points, times = part.defaults % len(histories.points.times), histories.points.times
        ends = np.stack([times[points - 1], times[points]]) - origin
        ends[:, part.defaults >= histories.first_reading] = [[0], [1]]
        spans = zip(*ends.tolist())
        nodes, factors, defaults = (
            dict(zip(i.tolist(), range(len(i)))) for i in (part.nodes, part.factors, part.defaults)
        )
        seen = [
            _seen(histories, cells, first, origin, nodes, factors, defaults) for cells, first in own
        ]
        yield RealTime(tuple(seen), tuple(spans))


def _seen(
    histories: Histories,
    cells: Cells,
    first: int,
    origin: int,
    nodes: dict[int, int],
    factors: dict[int, int],
    defaults: dict[int, int],
) -> Shortened:
    (segment, points, _, gates, _), scopes, domains = cells, cells.links().scopes, histories.domains
    assert segment.group
    return Shortened(
        segment.group,
        tuple(histories.parameters.chains[variable] for variable in segment.variables),
        tuple(time - origin for time in segment.times),
        tuple(factors.get(first + cell, KNOWN) for cell in range(CELLS)),
        tuple(
            tuple(KNOWN if node in nodes else value for node, value in zip(scope, values))
            for scope, values in zip(scopes.tolist(), lowest(domains[scopes]).tolist())
        ),
        tuple(
            (defaults[default], cell, i, value)
            for cell, row in enumerate(points[1:].tolist())
            for i, point in enumerate(row)
            for value in range(segment.group.sizes[i])
            if (default := histories.default(point, value)) in defaults
        ),
        tuple(
            tuple(
                (nodes[n], mask) if n in nodes else (KNOWN, mask & domains.item(n))
                for n, mask in own
            )
            for own in gates
        ),
    )


def has_room(segment: Shortened) -> bool:
    """Tell whether no candidate can need more of a segment's steps than it has cells.

    A minimal history never returns to a state, except after showing a condition to fail. And where
    the formulas want one value only of each Boolean, none of them changes more than twice.
    """
    group = segment.group
    persistent = [not chain.transient for chain in segment.chains]
    states = len(set(map(tuple, group.values[persistent].T.tolist())))
    if (states - 1) * (group.conditions + 1) + group.conditions * (not all(persistent)) <= CELLS:
        return True
    allowed = np.zeros(group.sizes, np.int64)
    allowed.flat[list(group.allowed)] = 1
    slopes = (np.diff(allowed, axis=axis) for axis in range(len(group.sizes)))
    unate = set(group.sizes) == {2} and all(own.min() * own.max() >= 0 for own in slopes)
    free = group.independent and not any(
        chain.forbids(group.continuous) for chain in segment.chains
    )
    return unate and free and not group.conditions and 2 * sum(persistent) <= CELLS
