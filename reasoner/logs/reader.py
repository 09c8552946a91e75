r"""Read tables of observations.

1. A source yields cells as text (`delimited`, `records`).
2. The first rows show where the table starts (`head`) and where its times are (`time_columns`).
3. All rows (`table`) and their times (`stamps`) show where names and values are (`layout`).
4. Those are read name by name (`observations`), put in order (`events`), and become stretches of
   time once the step of the whole input is known (`readings`).

>>> print(read_log("time,door\n5,open\n9,closed\n", "home.csv", LogOptions()).summary)
home.csv: 2 rows, read as samples, with times from `time` and a name for the column `door`
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from grammar import show_name
from grammar.errors import InputError, printable
from reasoner.clock import NANOSECONDS, Clock, Stamps
from reasoner.logs import events
from reasoner.logs.cells import CLOCKS, counted, listed, quoted
from reasoner.logs.columns import Column, Columns, labels
from reasoner.logs.delimited import TextSource
from reasoner.logs.head import NoObservations, find_columns, no_observations
from reasoner.logs.headings import CHANGE_TIME, HYPOTHESIS, OF_A_HYPOTHESIS, START, TIME
from reasoner.logs.layout import Layout, Roles
from reasoner.logs.names import lookalikes
from reasoner.logs.observations import Observer
from reasoner.logs.options import LogOptions
from reasoner.logs.readings import Observations, Reading, TableLog
from reasoner.logs.records import from_json
from reasoner.logs.sources import Source
from reasoner.logs.stamps import RowTimes
from reasoner.logs.statements import Statements
from reasoner.logs.table import Table
from reasoner.logs.time_columns import find_times, suffixes
from reasoner.logs.values import UNKNOWN, identity
from reasoner.run import checkpoint

_JSON_START = re.compile(r'[\s\ufeff]*(?:\[\s*)?\{\s*"')


def text_source(text: str, file: str, first: int = 1) -> Source:
    """Return the rows of JSON Lines or of delimited text, whose `first` line has this number."""
    checkpoint(f"reading {file}")
    if _JSON_START.match(text) or file.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        return from_json(text, file, first)
    return TextSource(text, file, first)


def read_log(text: str, file: str, options: LogOptions) -> TableLog:
    """Read the text of one log with no scenario beside it, or raise `InputError`."""
    return read_logs([text_source(text, file)], options, Statements())[0]


def read_logs(sources: Sequence[Source], options: LogOptions, said: Statements) -> list[TableLog]:
    """Read logs so that they agree on the values of each name, or raise `InputError`."""
    check_options(options)
    logs = [_read(source, options, said) for source in sources]
    named = [dict(zip(log.observations.names, log.observations.labels)) for log in logs]
    spelled: dict[str, dict[object, str]] = {}
    for name, values in (item for names in named for item in names.items()):
        for value in values if values and name not in said.declared else ():
            spelled.setdefault(name, {}).setdefault(identity(value), value)
    said.seen = {name: tuple(values.values()) for name, values in spelled.items()}
    for i, names in enumerate(named):
        # A log may show only `off` of a name that is `heat` in another, or spell it `false`.
        if any(not set(names[n] or [""]) <= set(said.seen[n]) for n in names.keys() & said.seen):
            logs[i] = _read(sources[i], options, said)
    if logs and (unused := said.unused()):
        logs[0] = replace(logs[0], notices=[*logs[0].notices, *unused])
    return logs


def check_options(options: LogOptions) -> None:
    """Refuse what the command line would not have let through."""
    if options.reading not in (None, "samples", "events"):
        raise InputError(f"{options.reading!r} is no reading", None, 'give "samples" or "events"')
    if options.epoch not in (None, *NANOSECONDS):
        raise InputError(f"{options.epoch!r} is no unit", None, 'give "s", "ms", "us" or "ns"')


def stem_of(file: str) -> str:
    """Return the name of a lone column that has no heading."""
    return PureWindowsPath(re.sub(r"(?i)\.gz$", "", file)).stem.strip("<>") or "log"


def lay_out(
    source: Source, options: LogOptions, said: Statements
) -> tuple[Table, RowTimes, Layout]:
    """Give the columns their roles."""
    file, columns = source.file, find_columns(source, options)
    if options.time_column is None and options.start_column is None:
        _refuse_hypotheses(columns)
    name = [columns.given(text, "--name-column") for text in options.name_columns]
    value = None
    if options.value_column is not None:
        value = columns.given(options.value_column, "--value-column")
    start, end = find_times(columns, options)
    table = Table(columns, start[-1])
    checkpoint(f"reading the times in {file}")
    times = RowTimes(table, start + suffixes(columns, start), end + suffixes(columns, end), options)

    checkpoint(f"reading the values in {file}")
    layout = Roles(columns, times, said).layout(name, value, options.wide, stem_of(file))
    require_cells(table, start, end, layout)
    return table, times, layout


def _refuse_hypotheses(columns: Columns) -> None:
    timed = columns.headed_by(TIME + START) or columns.holding(CLOCKS)
    if columns.headed_by(HYPOTHESIS) and columns.headed_by(OF_A_HYPOTHESIS) and not timed:
        message = "this is a table of hypotheses, and not a log"
        raise InputError(message, columns.place(), "use `reasoner interpret`")


def require_cells(table: Table, start: list[Column], end: list[Column], layout: Layout) -> None:
    """Reject the rows that lack a cell which they need."""
    # A wide table may leave off its last cells, as spreadsheets do, and so may an open interval.
    needed = [*start, *layout.name, *(column for column, part in layout.values.items() if not part)]
    table.require(needed, [*needed, *end, *layout.values])


def _read(source: Source, options: LogOptions, said: Statements) -> TableLog:
    table, times, layout = lay_out(source, options, said)
    file, end = source.file, times.end
    observer = Observer(table, layout, times, said, stem_of(file))
    table.settle(options.skip_bad_rows)
    observer.account()
    notices = table.notices
    if not observer.found or not table.good.any():
        error = no_observations(file, "; ".join(notices or table.losses)[:300])
        # A later log may yet have the name, so only a likely slip is to blame.
        slips = said.unused(slips=True)
        raise NoObservations(error.message, error.place, slips[0]) if slips else error
    times.refuse_midnight()
    stamps = times.stamps()
    found, rows = observer.observations()
    notices += times.doubts(stamps) + lookalikes(found.names, said.defined | said.declared.keys())

    checkpoint(f"reading {file}: ordering its rows")
    way = events.way_of(times.starts if table.good.all() else times.starts[table.good])
    if not times.readable.all():
        timed = times.readable[rows]
        found = found.select(timed) if end else events.with_borrowed_times(found, timed, way)
    found, ways = events.in_order(found, way)
    reading, reason = _reading(layout, times, found, options)
    if reason:
        notices.append(
            f"read as events, since {reason}: a value holds until that name's next row; "
            "--samples reads each row at its time only"
        )
    if reading == "events":
        found, losses = events.one_per_step(found, ways)
        notices += losses
    if reading == "on-periods":
        notices += _true_at_first(found, stamps, said)
    if not (found.values < UNKNOWN).any():
        raise no_observations(file, "; ".join(notices))
    size = counted(len(table.lines), "row")
    summary = printable(f"{file}: {size}, {how_read(table, layout, times, reading)}")
    notices = [printable(f"{file}: {notice}") for notice in notices]
    return TableLog(file, stamps, summary, notices, reading, found)


def _reading(
    layout: Layout, times: RowTimes, found: Observations, options: LogOptions
) -> tuple[Reading, str]:
    """Return how the rows are read, and why if that is the reader's choice of events."""
    if times.end:
        return "intervals" if layout.values else "on-periods", ""
    if options.reading:
        return options.reading, ""
    if any(column.key == CHANGE_TIME for column in times.start):
        return "events", "its times are headed `last_changed`"
    if layout.name and events.only_flips(found):
        return "events", "every row flips its name's value"
    return "samples", ""


def _true_at_first(found: Observations, stamps: Stamps, said: Statements) -> list[str]:
    """Point out the on-periods whose start is no change, since the log has no time before it."""
    codes = found.codes[(found.starts == stamps.earliest) & (found.values == 1)]
    names = sorted({found.names[code] for code in codes.tolist()} - said.actions - said.observed())
    if not names:
        return []
    clock = Clock.of([stamps])
    notice = (
        f"{listed(list(map(quoted, names)), most=3)} {'are' if names[1:] else 'is'} true from "
        f"{clock.text(clock.moment(clock.first))}, and the log says nothing of before, "
        "so that start is not among the changes"
    )
    remedy = f"; to count it, observe `~{show_name(names[0])}` a step earlier"
    return [notice + remedy * (stamps.earliest != 0)]


def how_read(table: Table, layout: Layout, times: RowTimes, reading: Reading) -> str:
    """Say which columns have which roles, and what is left out."""
    wide = [column for column, part in layout.values.items() if part and table.columns.headed]
    roles = {
        "starts from" if times.end else "times from": times.start,
        "ends from": times.end,
        "names from": layout.name,
        "values from": [column for column in layout.values if column not in wide],
        f"a name for {'each of the columns' if wide[1:] else 'the column'}": wide,
    }
    used = [f"{role} {labels(columns)}" for role, columns in roles.items() if columns]
    losses = list(table.losses)
    taken = {column for columns in roles.values() for column in columns}
    if unused := [c for c in table.columns.every if c.content != "empty" and c not in taken]:
        which = labels(unused, most=4)
        named = all(column.label.startswith("`") for column in unused)
        losses.append(f"the column{'s' * bool(unused[1:])} {which}" if named else which)
    text = f"read as {reading}, with {listed(used)}"
    return text + (f"; left out: {'; '.join(losses)}" if losses else "")
