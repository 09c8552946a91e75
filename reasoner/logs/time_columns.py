r"""Find the columns that say when: a time, or a start and an end, each perhaps beside its date.

>>> from reasoner.logs.head import find_head
>>> from reasoner.logs.delimited import TextSource
>>> source = TextSource("door,time,date\non,18:15,2026-03-25\n", "home.csv")
>>> find_times(Columns(find_head(source, LogOptions()), source), LogOptions())
((2, 1), ())
"""

from grammar.errors import InputError
from reasoner.logs.cells import CLOCKS, TIMES
from reasoner.logs.columns import Columns
from reasoner.logs.headings import DATE, END, NAME, NAME_PART, RECOVERY, START, TIME, VALUE
from reasoner.logs.options import LogOptions
from reasoner.logs.spellings import mask

Group = tuple[int, ...]
"""One column, or that of a date and that of a time of day."""

_PLAIN_END = ("end", "integer")
_EITHER = "--time-column, or --start-column and --end-column"


def find_times(columns: Columns, options: LogOptions) -> tuple[Group, Group]:
    """Take the columns of the time or start, and those of the end if there is one."""
    given = _given(columns, options)
    found = given or _by_heading(columns) or _by_content(columns)
    groups = [_with_date(columns, column) for column in found]
    columns.free.difference_update(*groups)
    if not given and len(groups[0]) == 1:
        _refuse_half_times(columns, found[0], "--start-column" if found[1:] else "--time-column")
    return groups[0], groups[1] if groups[1:] else ()


def _given(columns: Columns, options: LogOptions) -> list[int]:
    bounds = (
        (options.start_column, "--start-column", START),
        (options.end_column, "--end-column", END),
    )
    if options.start_column is None and options.end_column is None:
        time = options.time_column
        return [] if time is None else [columns.given(time, "--time-column")]
    if options.time_column is not None:
        raise InputError("a log has either times or intervals", None, f"give {_EITHER}")
    found = []
    for text, option, usual in bounds:
        if text is not None:
            found.append(columns.given(text, option))
        elif fitting := columns.headed_by(usual):
            found.append(columns.take(fitting[0]))
        else:
            raise InputError(
                "an interval needs both a start and an end", columns.place(), f"add {option}"
            )
    return found


def _by_heading(columns: Columns) -> list[int]:
    contents = columns.head.contents
    times, starts, ends = (
        # Beside a `datetime`, a `time` of plain numbers is a duration.
        sorted(
            columns.headed_by(usual),
            key=lambda i: (contents[i] not in CLOCKS, contents[i] not in TIMES),
        )
        for usual in (TIME, START, END)
    )
    timed = bool(times) and contents[times[0]] in TIMES
    if timed and not starts:
        # A lone `to` over integers is more likely a node than a time.
        for i in ends:
            recovery = columns.keys[i] in RECOVERY and contents[i] == "empty"
            if recovery or contents[i] in CLOCKS or (columns.keys[i], contents[i]) == _PLAIN_END:
                return [columns.guess(times[:1], "starts", "--time-column"), columns.take(i)]
    sampled = timed and starts and ends and _is_range(columns, times[0], starts[0], ends[0])
    if starts and ends and not sampled and (not timed or contents[starts[0]] in CLOCKS):
        return [
            columns.take_first(starts, "starts", "--start-column"),
            columns.take_first(ends, "ends", "--end-column"),
        ]
    if times and (timed or not columns.holding(CLOCKS)):
        return [columns.take_first(times, "times", "--time-column")]
    return []


def _is_range(columns: Columns, time: int, start: int, end: int) -> bool:
    """Tell whether a start and an end are only the range of the query that found the samples."""
    head = columns.head
    if head.contents[time] != head.contents[start]:
        return False
    rows = set(zip(head.samples[start], head.samples[time], head.samples[end]))
    ranges = {(first, last) for first, _, last in rows}
    if len(ranges) == 1 and len(rows) > 1:
        return True
    # Dates that start with the year compare as text.
    within = all(first <= moment <= last for first, moment, last in rows)
    inside = any(first < moment < last for first, moment, last in rows)
    return within and inside and (len(ranges) < len(rows) or columns.keys[time] in TIME[1:4])


def _by_content(columns: Columns) -> list[int]:
    head = columns.head
    spoken_for = set(columns.headed_by(NAME + NAME_PART + VALUE))
    clocks = columns.holding(CLOCKS)
    # A date that goes with a time of day is not a time of its own.
    dates = {_with_date(columns, i)[0] for i in clocks if head.contents[i] == "time of day"}
    found = [i for i in clocks if i not in dates or head.contents[i] == "time of day"]
    for kind in ("integer", "number", "bit"):
        found = found or [i for i in columns.holding({kind}) if i not in spoken_for]
    if not found:
        raise InputError(
            "this table has no column of times",
            columns.place(),
            "write times as `20`, `18:15` or `2026-03-25 18:15`; --time-column names their column",
        )
    if columns.headed and found[1:]:
        found = [i for i in found if columns.keys[i] or not head.counts_rows(i)] or found
    elif not columns.headed and clocks and head.counts_rows(0):
        columns.take(0)
    elif (
        not (columns.headed or clocks)
        and head.contents[:2] == ["bit", "integer"]
        and columns.holding({"text"})
    ):
        found = [0, *found]  # Every interval may start at 0 or 1.
    if len(found) == 1 and not head.headings[found[0]] and clocks:
        return [columns.take(found[0])]
    if len(found) == 1:
        return [columns.guess(found, "times", "--time-column")]
    if len(found) == 2 and (bounds := _as_bounds(columns, *found)):
        columns.notices.append(
            f"{columns.labels(bounds, 'and')} are taken as the start and the end of an interval; "
            "--time-column chooses otherwise"
        )
        return [columns.take(i) for i in bounds]
    in_usual_order = head.contents[1:-1] in ([], ["text"]) and found == [0, len(head.contents) - 1]
    if in_usual_order and not clocks:
        columns.notices.append(
            f"{columns.label(0)} is taken to hold the times; --time-column chooses otherwise"
        )
        return [columns.take(0)]
    raise columns.unclear(found, "times", _EITHER)


def _as_bounds(columns: Columns, left: int, right: int) -> list[int]:
    """Return two columns as start and end, if one is never after the other."""
    head = columns.head
    if head.contents[left] not in CLOCKS:
        # Integers may also number the rows, or the devices.
        numbering = head.counts_rows(left) and columns.holding({"word", "bit"})
        if right != left + 1 or numbering or not columns.holding({"text"}):
            return []
    pairs = [
        ((len(a), a), (len(b), b))
        for a, b in zip(head.samples[left], head.samples[right])
        if (a.isdecimal() and b.isdecimal()) or (mask(a) == mask(b) and a[:4].isdecimal())
    ]
    if all(a <= b for a, b in pairs):
        return [left, right]  # Other spellings are compared once they have been read.
    return [right, left] if all(a >= b for a, b in pairs) else []


def _refuse_half_times(columns: Columns, column: int, option: str) -> None:
    """Stop rather than use a date or a time of day whose other half is there, but unreadable."""
    contents = columns.head.contents
    halves = {"time of day": DATE, "day": ("time", "hour")}.get(contents[column], ())
    for i in columns.headed_by(halves):
        if contents[i] in ("text", "integer", "number"):
            raise InputError(
                f"{columns.label(i)} cannot be read as the other half of {columns.label(column)}",
                columns.place(i),
                "write dates as `2026-03-25` and times of day as `18:15`, "
                f"or use {columns.label(column)} alone by giving it to {option}",
            )


def _with_date(columns: Columns, column: int) -> Group:
    """Return a column together with the one that holds the other half of its time."""
    contents, keys = columns.head.contents, columns.keys
    others = sorted(columns.free - {column}, key=lambda i: (abs(i - column), i))
    stem = keys[column].removesuffix("time").removesuffix("date")
    unknown = keys[column] not in TIME + START + END
    if contents[column] == "time of day":
        for i in others:
            if contents[i] in ("day", "moment") and keys[i] in (stem + "date", *DATE):
                return i, column
        for i in others:
            if contents[i] == "day" and (unknown or abs(i - column) == 1):
                return i, column
    elif contents[column] == "day":
        for i in others:
            if contents[i] == "time of day" and (unknown or keys[i] in (stem + "time", "hour")):
                return column, i
    return (column,)
