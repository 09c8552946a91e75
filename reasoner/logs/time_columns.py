r"""Find the columns that say when: a time, or a start and an end, each perhaps beside its date.

>>> from reasoner.logs.delimited import TextSource
>>> from reasoner.logs.head import find_columns
>>> source = TextSource("door,time,date\non,18:15,2026-03-25\n", "home.csv")
>>> start, end = find_times(find_columns(source, LogOptions()), LogOptions())
>>> labels(start), end
('`date` and `time`', [])
"""

import re

from grammar.errors import InputError
from reasoner.logs.cells import BOOLEANS, CLOCKS, TIMES
from reasoner.logs.columns import Column, Columns, labels
from reasoner.logs.headings import DATE, END, NAME, NAME_PART, RECOVERY, START, TIME, VALUE
from reasoner.logs.options import LogOptions
from reasoner.logs.spellings import JOINT, mask, spelling_of

_SUFFIX = re.compile(r"[AP]M|[ap]m|UTC|GMT|Z|(?:UTC|GMT)?[-+][01][0-9]:?[0-5][0-9]")
_EITHER = "--time-column, or --start-column and --end-column"


def find_times(columns: Columns, options: LogOptions) -> tuple[list[Column], list[Column]]:
    """Take the columns that spell the time or the start, and those of the end if there is one."""
    given = _given(columns, options)
    found = given or _by_heading(columns) or _by_content(columns)
    start, *ends = (_with_date(columns, column) for column in found)
    end = ends[0] if ends else []
    columns.take(*start, *end)
    if not given and len(start) == 1:
        _refuse_half_times(columns, start[0], "--start-column" if end else "--time-column")
    return start, end


def _given(columns: Columns, options: LogOptions) -> list[Column]:
    if options.start_column is None and options.end_column is None:
        time = options.time_column
        return [] if time is None else [columns.given(time, "--time-column")]
    if options.time_column is not None:
        raise InputError("a log has either times or intervals", None, f"give {_EITHER}")
    found = []
    for text, option, usual in (
        (options.start_column, "--start-column", START),
        (options.end_column, "--end-column", END),
    ):
        if text is not None:
            found.append(columns.given(text, option))
        elif fitting := columns.headed_by(usual):
            found += columns.take(fitting[0])
        else:
            message = "an interval needs both a start and an end"
            raise InputError(message, columns.place(), f"add {option}")
    return found


def _by_heading(columns: Columns) -> list[Column]:
    def rank(column: Column) -> tuple[bool, bool]:
        # Beside a `datetime`, a `time` of plain numbers is a duration.
        return column.content not in CLOCKS, column.content not in TIMES

    times, starts, ends = (sorted(columns.headed_by(keys), key=rank) for keys in (TIME, START, END))
    timed = bool(times) and times[0].content in TIMES
    if timed and not starts and (ends := list(filter(_is_surely_an_end, ends))):
        return [columns.guess(times[:1], "starts", "--time-column"), *columns.take(ends[0])]
    if starts and ends:
        bounds = starts[0].content in CLOCKS
        if not timed or (bounds and not _is_range(times[0], starts[0], ends[0])):
            return [
                columns.take_first(starts, "starts", "--start-column"),
                columns.take_first(ends, "ends", "--end-column"),
            ]
    if times and (timed or not columns.holding(CLOCKS)):
        return [columns.take_first(times, "times", "--time-column")]
    return []


def _is_surely_an_end(column: Column) -> bool:
    """With no start beside it, a `to` over integers is more likely a node than a time."""
    if column.content == "empty":
        return column.key in RECOVERY
    return column.content in CLOCKS or (column.content == "integer" and column.key == "end")


def _is_range(time: Column, start: Column, end: Column) -> bool:
    """Tell whether a start and an end are only the range of the query that found the samples."""
    if time.content != start.content:
        return False
    rows = set(zip(start.samples, time.samples, end.samples))
    ranges = {(first, last) for first, _, last in rows}
    if len(ranges) == 1 and len(rows) > 1:
        return True
    # Dates that start with the year compare as text.
    within = all(first <= moment <= last for first, moment, last in rows)
    inside = any(first < moment < last for first, moment, last in rows)
    plainly_a_time = time.key in ("timestamp", "datetime", "time")
    return within and inside and (len(ranges) < len(rows) or plainly_a_time)


def _by_content(columns: Columns) -> list[Column]:
    found, first = _timelike(columns), columns.every[0]
    clocks = found[0].content in CLOCKS
    contents = [column.content for column in columns.every]
    if columns.headed:
        found = [column for column in found if column.key or not column.numbers_rows] or found
    elif clocks and first.numbers_rows:
        columns.take(first)
    elif not clocks and contents[:2] == ["bit", "integer"] and columns.holding({"text"}):
        found = [first, *found]  # Every interval may start at 0 or 1.

    if len(found) == 1 and clocks and not found[0].heading:
        return columns.take(*found)
    if len(found) == 1:
        return [columns.guess(found, "times", "--time-column")]
    if len(found) == 2 and (bounds := _as_bounds(columns, *found)):
        columns.notices.append(
            f"{labels(bounds)} are taken as the start and the end of an interval; "
            "--time-column chooses otherwise"
        )
        return columns.take(*bounds)
    in_usual_order = contents[1:-1] in ([], ["text"]) and found == [first, columns.every[-1]]
    if in_usual_order and not clocks:
        columns.notices.append(
            f"{first.label} is taken to hold the times; --time-column chooses otherwise"
        )
        return columns.take(first)
    raise columns.unclear(found, "times", _EITHER)


def _timelike(columns: Columns) -> list[Column]:
    """Return the columns of clock times, or else of the numbers most like steps."""
    # A date that goes with a time of day is not a time of its own.
    dates = [date for c in columns.holding({"time of day"}) for date in _with_date(columns, c)[:-1]]
    found = [column for column in columns.holding(CLOCKS) if column not in dates]
    for content in ("integer", "number", "bit"):
        numbers = columns.holding({content})
        found = found or [c for c in numbers if c.key not in NAME + NAME_PART + VALUE]
    if not found:
        raise InputError(
            "this table has no column of times",
            columns.place(),
            "write times as `20`, `18:15` or `2026-03-25 18:15`; --time-column names their column",
        )
    return found


def _as_bounds(columns: Columns, left: Column, right: Column) -> list[Column]:
    """Return two columns as start and end, if one is never after the other."""
    if left.content not in CLOCKS:
        # Integers may also number the rows, or the devices.
        numbering = left.numbers_rows and columns.holding(BOOLEANS)
        if right.index != left.index + 1 or numbering or not columns.holding({"text"}):
            return []
    pairs = [
        ((len(a), a), (len(b), b))
        for a, b in zip(left.samples, right.samples)
        if (a.isdecimal() and b.isdecimal()) or (mask(a) == mask(b) and a[:4].isdecimal())
    ]
    if all(a <= b for a, b in pairs):
        return [left, right]  # Other spellings are compared once they have been read.
    return [right, left] if all(a >= b for a, b in pairs) else []


def _refuse_half_times(columns: Columns, column: Column, option: str) -> None:
    """Stop rather than use a date or a time of day whose other half is there, but unreadable."""
    halves = {"time of day": DATE, "day": ("time", "hour")}.get(column.content, ())
    for half in columns.headed_by(halves):
        if half.content in ("text", "integer", "number"):
            raise InputError(
                f"{half.label} cannot be read as the other half of {column.label}",
                columns.place(half),
                "write dates as `2026-03-25` and times of day as `18:15`, "
                f"or use {column.label} alone by giving it to {option}",
            )


def _with_date(columns: Columns, column: Column) -> list[Column]:
    """Return a column together with the one that holds the other half of its time, date first."""
    others = sorted(columns.free, key=lambda other: abs(other.index - column.index))
    stem = column.key.removesuffix("time").removesuffix("date")
    unusual = column.key not in TIME + START + END
    if column.content == "time of day":
        for other in others:
            if other.content in ("day", "moment") and other.key in (stem + "date", *DATE):
                return [other, column]
        for other in others:
            if other.content == "day" and (unusual or abs(other.index - column.index) == 1):
                return [other, column]
    elif column.content == "day":
        for other in others:
            if other.content == "time of day" and (unusual or other.key in (stem + "time", "hour")):
                return [column, other]
    return [column]


def suffixes(columns: Columns, time: list[Column]) -> list[Column]:
    """Take the columns right after a time that finish it, with `AM` or `PM` or with an offset."""
    if not time or time[-1].content not in ("time of day", "moment"):
        return []
    found: list[Column] = []
    for column in columns.every[max(part.index for part in time) + 1 :]:
        whole = JOINT.join(part.samples[0] for part in [*time, *found, column])
        if column not in columns.free or not all(map(_SUFFIX.fullmatch, column.samples)):
            break
        if spelling_of(mask(whole)):
            found += columns.take(column)
    return found
