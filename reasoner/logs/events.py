r"""Recognise a log of changes, and put its rows in the order in which they happened.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> log = read_log("1,door,on\n5,door,off\n", "home.csv", LogOptions(reading="events"))
>>> log.series(1)[0].ends.tolist()
[4, 5]
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from grammar.times import LAST_TIME
from reasoner.arrays import Bools, Ints
from reasoner.logs.cells import tally
from reasoner.logs.readings import Observations
from reasoner.logs.values import UNKNOWN

_FLIPS = 20
_MOSTLY = 9  # Rows are in order if this many go one way in time for each that goes the other.


def way_of(times: Ints) -> int:
    """Return 1 if times run oldest first, -1 if newest first, and 0 if neither."""
    up, down = (times[1:] > times[:-1]).sum(), (times[1:] < times[:-1]).sum()
    return 1 if up >= _MOSTLY * down else -1 if down >= _MOSTLY * up else 0


def with_borrowed_times(found: Observations, timed: Bools, way: int) -> Observations:
    """Put each row that has no time just after the one before it on its name, if there is one."""
    order = np.arange(len(timed))[:: -1 if way < 0 else 1]
    before = np.empty_like(order)
    before[order] = order[np.maximum.accumulate(np.where(timed[order], np.arange(len(order)), 0))]
    kept = timed | (timed[before] & (found.codes[before] == found.codes))
    starts = found.starts[before]
    starts += ~timed & (starts < LAST_TIME)
    return replace(found, starts=starts, ends=starts).select(kept)


def in_order(found: Observations, way: int) -> tuple[Observations, NDArray[np.int8]]:
    """Sort each name's rows by time, and then by the way in which they run through the file.

    Also return that way for each name, which is the file's if its times never move.
    """
    same, before, after = found.same_name(), found.starts[:-1], found.starts[1:]
    firsts = np.searchsorted(found.codes, np.arange(len(found.names) + 1, dtype=np.uint32))
    level, down = (
        np.diff(np.searchsorted(np.flatnonzero(same & moves), firsts))
        for moves in (after == before, after < before)
    )
    up = np.maximum(np.diff(firsts) - 1, 0) - level - down  # Most rows, and so costly to list.
    cases = [up + down == 0, up >= _MOSTLY * down, down >= _MOSTLY * up]
    ways = np.select(cases, [way, 1, -1], 0).astype(np.int8)
    if down.any() or (ways < 0).any():
        ties = np.where(ways[found.codes] < 0, -found.lines, found.lines)
        found = found.select(np.lexsort((ties, found.starts, found.codes)))
    return found, ways


def only_flips(found: Observations) -> bool:
    """Tell whether enough sorted rows change their name's value, and none repeats it.

    Boolean names may show this alone: the others often repeat, as a player does for a new track.
    """
    known = found.states < UNKNOWN
    pairs = found.same_name() & known[1:] & known[:-1]
    same = found.states[1:] == found.states[:-1]
    moved = found.starts[1:] != found.starts[:-1]

    def shown(pairs: Bools) -> bool:
        if (pairs & same & moved).any():
            return False
        flips = np.bincount(found.codes[1:][pairs & ~same], minlength=1)
        # Rows that only clash within their steps are contradictory samples, not a history.
        return bool((pairs & moved).any() and (flips.sum() >= _FLIPS or flips.max() + 1 >= _FLIPS))

    return shown(pairs) or (not found.plain.all() and shown(pairs & found.plain[found.codes[1:]]))


def one_per_step(found: Observations, ways: NDArray[np.int8]) -> tuple[Observations, list[str]]:
    """Keep the last of a name's sorted rows at each time, and say what that loses.

    A step has one value. Spreading the rows over later steps would invent times, and keeping them
    all would turn a door that is opened and shut within a minute into a contradiction.
    """
    tied = found.same_name() & (found.starts[1:] == found.starts[:-1])
    if not tied.any():
        return found, []
    last = np.append(~tied, True)
    steps = np.cumsum(last) - last
    kept = found.select(last)
    overruled = found.values != kept.values[steps]
    unordered = ways[found.codes] == 0
    notices = []
    if (lost := overruled & ~unordered & (found.values < UNKNOWN)).any():
        notices.append(
            f"a later event on the same name at the same time overrules "
            f"{tally(found.lines[lost].tolist())}; finer times would keep such brief changes"
        )
    if (unclear := overruled & unordered).any():
        values = kept.values.copy()
        values[steps[unclear]] = UNKNOWN
        kept = replace(kept, values=values)
        lines = found.lines[np.isin(steps, steps[unclear])].tolist()
        notices.append(
            f"events on one name at one time disagree in {tally(lines)}; the rows are not in time "
            "order, so the value is unknown until that name's next row"
        )
    return kept, notices
