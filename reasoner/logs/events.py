r"""Recognise a log of changes, and put its rows in the order in which they happened.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> log = read_log("1,door,on\n5,door,off\n", "home.csv", LogOptions(reading="events"))
>>> list(log.series(1)[0].ends)
[4, 5]
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reasoner.logs.cells import Meaning
from reasoner.logs.observations import Observations
from reasoner.logs.table import Integers, tally

_FLIPS = 20
_MOSTLY = 9  # Rows are in order if this many go one way in time for each that goes the other.


def in_order(found: Observations) -> tuple[Observations, NDArray[np.int8]]:
    """Sort by name, then time, then the way in which that name's rows run through the file.

    Also return that way for each name: 1 for oldest first, -1 for newest first, 0 for neither.
    """
    whole = _ways(found.starts, np.zeros(len(found.starts), np.int32), 1, 1)[0]
    # NumPy sorts 16-bit keys in linear time.
    keys = found.codes.astype(np.uint16) if len(found.names) < 2**16 else found.codes
    found = found.select(np.argsort(keys, kind="stable"))
    ways = _ways(found.starts, found.codes, len(found.names), whole)
    if ((found.starts[1:] < found.starts[:-1]) & found.same_name()).any() or (ways < 0).any():
        ties = np.where(ways[found.codes] < 0, -found.lines, found.lines)
        found = found.select(np.lexsort((ties, found.starts, found.codes)))
    return found, ways


def only_flips(found: Observations) -> bool:
    """Tell whether enough sorted rows change their name's value, and none repeats it."""
    known = found.meanings <= Meaning.TRUE
    pairs = found.same_name() & known[1:] & known[:-1]
    same = found.meanings[1:] == found.meanings[:-1]
    moved = found.starts[1:] != found.starts[:-1]
    if (pairs & same & moved).any():
        return False
    flips = np.bincount(found.codes[1:][pairs & ~same], minlength=1)
    # Rows that only clash within their steps are contradictory samples, not a history.
    return bool((pairs & moved).any() and (flips.sum() >= _FLIPS or flips.max() + 1 >= _FLIPS))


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
    overruled = found.meanings != kept.meanings[steps]
    unordered = ways[found.codes] == 0
    notices = []
    if (lost := overruled & ~unordered & (found.meanings <= Meaning.TRUE)).any():
        notices.append(
            f"a later event on the same name at the same time overrules "
            f"{tally(found.lines[lost].tolist())}; finer times would keep such brief changes"
        )
    if (unclear := overruled & unordered).any():
        meanings = kept.meanings.copy()
        meanings[steps[unclear]] = Meaning.UNKNOWN
        kept = replace(kept, meanings=meanings)
        lines = found.lines[np.isin(steps, steps[unclear])].tolist()
        notices.append(
            f"events on one name at one time disagree in {tally(lines)}; the rows are not in time "
            "order, so the value is unknown until that name's next row"
        )
    return kept, notices


def _ways(times: Integers, codes: NDArray[np.int32], names: int, still: int) -> NDArray[np.int8]:
    """Return the way in which each name's times run, or `still` if they never move."""
    same = codes[1:] == codes[:-1]
    up, down = (
        np.bincount(codes[1:][same & moves], minlength=names)
        for moves in (times[1:] > times[:-1], times[1:] < times[:-1])
    )
    cases = [up + down == 0, up >= _MOSTLY * down, down >= _MOSTLY * up]
    return np.select(cases, [still, 1, -1], 0).astype(np.int8)
