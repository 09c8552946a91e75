"""Tell times of day that pass midnight from those that are merely out of order.

Take each step from row to row the shorter way round the clock. The rows pass midnight if they are
then in order, and end on another day than they began.

>>> crossing(np.array([22, 23, 0, 1]) * HOUR, np.zeros(4, int), np.arange(4))
2
"""

import numpy as np

from grammar.times import DAY, HOUR
from reasoner.arrays import Bools, Ints
from reasoner.logs.events import way_of
from reasoner.logs.sources import Cells

# Any three times are in order round the clock, so a few rows need a short step over midnight too.
_FEW = 4  # Steps within a day.
_SHORT = 4 * HOUR
_LATE = HOUR  # Rows that arrive a little late leave a log in order.


def crossing(times: Ints, names: Cells, rows: Ints) -> int | None:
    """Return the row at which midnight is passed, if it is.

    `rows` are the good rows by name, and within a name as the file has them.
    """
    if (times[1:] >= times[:-1]).all():
        return None
    written = np.sort(rows)
    steps = np.diff(times[written])
    if (steps <= 0).all() and np.count_nonzero(steps) > 1:  # Plainly newest first.
        return None
    same_name = names[rows[1:]] == names[rows[:-1]]
    row = _crossing(np.diff(times[rows]), rows, same_name)
    # Where a file is grouped by name, each name may run through the same whole day.
    if row is None and abs(_shorter(steps).sum()) < DAY - _SHORT:
        row = _crossing(steps, written, steps != 0)
    return row


def _shorter(steps: Ints) -> Ints:
    return np.where(np.abs(steps) > DAY // 2, steps - np.sign(steps) * DAY, steps)


def _crossing(steps: Ints, rows: Ints, counted: Bools) -> int | None:
    steps, later = steps[counted], rows[1:][counted]
    if (steps >= 0).all():
        return None
    shorter = _shorter(steps)
    way = way_of(np.append(0, shorter.cumsum()))
    days = way * (shorter - steps) // DAY
    if days.sum() <= 0 or (way * shorter < -_LATE).any():
        return None
    over = days > 0
    if np.count_nonzero(steps[days == 0]) < _FEW:
        over &= np.abs(shorter) <= _SHORT
    return int(later[over].min()) if over.any() else None
