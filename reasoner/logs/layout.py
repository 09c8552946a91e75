r"""Give each column its role: by the options, else by its heading, else by what it holds.

>>> from reasoner.logs.head import find_head
>>> from reasoner.logs.sources import TextSource
>>> source = TextSource("on,door,18:15\n", "home.csv")
>>> layout = find_layout(find_head(source, LogOptions()), source, LogOptions())
>>> layout.start, layout.name, layout.values
((2,), (1,), {0: ''})
"""

from collections import Counter
from pathlib import PureWindowsPath
from typing import NamedTuple

from grammar.errors import InputError
from reasoner.logs.cells import BOOLEANS, Meaning, meaning, quoted
from reasoner.logs.columns import Columns
from reasoner.logs.head import Head
from reasoner.logs.headings import (
    CHANGE_TIME,
    NAME,
    NAME_PART,
    REMARK,
    ROW_NUMBER,
    START,
    TIME,
    VALUE,
)
from reasoner.logs.options import LogOptions
from reasoner.logs.sources import Source
from reasoner.logs.time_columns import find_times


class Layout(NamedTuple):
    """The columns in use, numbered from 0."""

    start: tuple[int, ...]
    """The time, or the start of an interval: one column, or a date and a time of day."""
    end: tuple[int, ...]
    """Empty unless the rows are intervals."""
    name: tuple[int, ...]
    """Empty where each column of values is a name."""
    values: dict[int, str]
    """The columns of values, each with the name that it stands for unless `name` gives that."""
    default_name: str
    """For intervals with neither names nor values."""
    marks_changes: bool
    """Whether the heading of the times says that the rows are events."""
    notices: list[str]


def find_layout(head: Head, source: Source, options: LogOptions) -> Layout:
    """Return the roles of the columns, or ask for the option that would settle them."""
    columns = Columns(head, source)
    name = [columns.given(text, "--name-column") for text in options.name_columns]
    value = None
    if options.value_column is not None:
        value = columns.given(options.value_column, "--value-column")
    start, end = find_times(columns, options)
    if columns.headed:
        # Under headings in another language, a value's heading cannot be told from a name.
        foreign = not any(columns.keys[i] in ("", *TIME, *START) for i in start)
        name, value = _by_heading(columns, name, value, foreign)
    wide = columns.headed and not name and value is None
    if wide and end and not columns.holding(BOOLEANS):
        wide = False
        if fitting := columns.holding({"text"}) or columns.holding({"integer"}):
            name = [columns.guess(fitting, "names", "--name-column")]
    elif not columns.headed:
        name, value = _by_content(columns, name, value, bool(end))

    stem = PureWindowsPath(source.file).stem.strip("<>") or "log"
    if value is not None:
        values = {value: "" if name else head.headings[value] or stem}
    else:
        values = _named_columns(columns) if wide else {}
    if not values and not end:
        raise InputError(
            "this table has no column of Boolean values",
            columns.place(),
            "name it with --value-column; values are words such as `on` and `off`, or 1 and 0",
        )
    marks_changes = columns.keys[start[-1]] == CHANGE_TIME
    return Layout(start, end, tuple(name), values, stem, marks_changes, columns.notices)


def _by_heading(
    columns: Columns, name: list[int], value: int | None, foreign: bool
) -> tuple[list[int], int | None]:
    """Find the names and the values of a long table; a wide one has neither column."""
    usual = columns.headed_by(VALUE)
    has_values = value is not None or bool(usual)
    name = name or _usual_names(columns, has_values)
    booleans = columns.holding(BOOLEANS)
    if not name:
        texts = [i for i in columns.holding({"text"}) if all(columns.head.samples[i])]
        texts = [i for i in texts if columns.keys[i] not in VALUE + REMARK]
        single = value is not None or len({*booleans, *usual}) == 1
        if not (single and texts and (has_values or foreign)):
            return [], value
        name = [columns.guess(texts, "names", "--name-column")]
    if value is not None:
        return name, value

    usual = [i for i in usual if i in columns.free]
    likely = [i for i in usual if _has_boolean(columns, i)]
    if usual and (likely or not booleans or columns.keys[usual[0]] in VALUE[:2]):
        return name, columns.take_first(likely or usual, "values", "--value-column")
    return name, columns.guess(booleans, "values", "--value-column") if booleans else None


def _usual_names(columns: Columns, has_values: bool) -> list[int]:
    head = columns.head
    # In `time,link,probe` over 1s and 0s, the headings are names themselves.
    unlike = {"word"} if has_values else BOOLEANS
    parts, ids = (
        [i for i in columns.headed_by(headings) if head.contents[i] not in unlike]
        for headings in (NAME_PART, ("id",))
    )
    if whole := columns.headed_by(NAME):
        name = columns.take_first(whole, "names", "--name-column")
        for i in parts:
            if len(set(zip(head.samples[name], head.samples[i]))) > len(set(head.samples[name])):
                columns.notices.append(
                    f"rows that differ only in {columns.label(i)} are on one name; "
                    "to part them, give --name-column for each column of the name"
                )
        return [name]
    parts = sorted(i for i in parts if head.contents[i] not in ("empty", "number"))
    if not has_values and len(columns.holding(BOOLEANS)) > 1:
        parts = [i for i in parts if len(set(head.samples[i])) > 1]
    if not parts and has_values:
        parts = [i for i in ids if len(set(head.samples[i])) < len(head.samples[i])]
    if len(parts) > 1:
        columns.notices.append(
            f"names are made of {columns.labels(parts, 'and')}; --name-column chooses otherwise"
        )
    return [columns.take(i) for i in parts]


def _by_content(
    columns: Columns, name: list[int], value: int | None, intervals: bool
) -> tuple[list[int], int | None]:
    """Find the names and the values of a table with no header."""
    if value is None:
        fitting = columns.holding(BOOLEANS)
        if not fitting and len(columns.holding_anything()) > (intervals and not name):
            # Most rows may be on names that are not Boolean.
            fitting = [i for i in columns.holding_anything() if _has_boolean(columns, i)]
        if fitting:
            value = columns.guess(fitting, "values", "--value-column")
        elif not intervals and (numbers := columns.holding({"integer", "number"})):
            value = columns.guess(numbers, "values", "--value-column")
    if not name and (fitting := columns.holding({"text"}) or columns.holding({"integer", "bit"})):
        name = [columns.guess(fitting, "names", "--name-column")]
        if columns.head.contents[name[0]] != "text":
            columns.notices.append(f"the numbers in {columns.label(name[0])} are taken as names")
    for i in columns.holding_anything():
        columns.notices.append(f"{columns.label(i)} is not used")
    return name, value


def _named_columns(columns: Columns) -> dict[int, str]:
    """Return the columns of a wide table."""
    head = columns.head
    names = {}
    for i in sorted(columns.free):
        if columns.keys[i] in ROW_NUMBER and (head.counts_rows(i) or head.contents[i] == "integer"):
            continue
        if head.headings[i]:
            names[i] = head.headings[i]
        elif head.contents[i] != "empty":
            columns.notices.append(f"{columns.label(i)} has no heading, and is not used")
    counts = Counter(names.values())
    for i in reversed(names):
        if counts[names[i]] > 1:
            raise InputError(
                f"two columns are headed {quoted(names[i])}",
                columns.place(i),
                "give each its own name, or remove one",
            )
    return names


def _has_boolean(columns: Columns, column: int) -> bool:
    return any(meaning(cell) <= Meaning.TRUE for cell in set(columns.head.samples[column]))
