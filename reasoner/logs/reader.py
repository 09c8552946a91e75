r"""Read tables of observations.

The first rows show where a table starts (`head`) and where its times are (`time_columns`). Its
rows (`table`) and times (`stamps`) then show which columns hold names and values (`layout`), and
those are read name by name (`observations`).

>>> print(read_log("time,door\n5,open\n9,closed\n", "home.csv", LogOptions()).summary)
home.csv: 2 rows, read as samples, with times from `time` and a name for the column `door`
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import PureWindowsPath

import numpy as np

from grammar.errors import InputError, printable
from grammar.syntax import Pattern
from reasoner.logs import events
from reasoner.logs.cells import clean, counted, listed, quoted
from reasoner.logs.columns import Columns
from reasoner.logs.delimited import TextSource
from reasoner.logs.head import Head, find_head, no_observations
from reasoner.logs.headings import CHANGE_TIME
from reasoner.logs.layout import Layout, Roles
from reasoner.logs.names import lookalikes, row_names
from reasoner.logs.observations import Observations, Observer
from reasoner.logs.options import LogOptions
from reasoner.logs.readings import Reading, TableLog
from reasoner.logs.records import from_json
from reasoner.logs.sources import Integers, Source
from reasoner.logs.stamps import RowTimes
from reasoner.logs.statements import Statements
from reasoner.logs.table import Fault, Table
from reasoner.logs.time_columns import Group, find_times
from reasoner.logs.times import NANOSECONDS
from reasoner.logs.values import UNKNOWN, identity
from reasoner.run import checkpoint

_JSON_START = re.compile(r'[\s\ufeff]*\{\s*"')


def text_source(text: str, file: str) -> Source:
    """Return the rows of JSON Lines or of delimited text."""
    checkpoint(f"reading {file}")
    if _JSON_START.match(text) or file.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        return from_json(text, file)
    return TextSource(text, file)


def read_log(text: str, file: str, options: LogOptions) -> TableLog:
    """Read the text of one log with no scenario beside it, or raise `InputError`."""
    return read_logs([text_source(text, file)], options, Statements())[0]


def read_logs(sources: Sequence[Source], options: LogOptions, said: Statements) -> list[TableLog]:
    """Read logs so that they agree on the values of each name, or raise `InputError`."""
    if options.reading not in (None, "samples", "events"):
        raise InputError(f"{options.reading!r} is no reading", None, 'give "samples" or "events"')
    if options.epoch not in (None, *NANOSECONDS):
        raise InputError(f"{options.epoch!r} is no unit", None, 'give "s", "ms", "us" or "ns"')
    logs = [_read(source, options, said) for source in sources]
    named = [dict(zip(log.observations.names, log.observations.labels)) for log in logs]
    spelled: dict[str, dict[object, str]] = {}
    for name, labels in (item for names in named for item in names.items()):
        for label in labels if labels and name not in said.declared else ():
            spelled.setdefault(name, {}).setdefault(identity(label), label)
    said.seen = {name: tuple(labels.values()) for name, labels in spelled.items()}
    for i, names in enumerate(named):
        # A log may show only `off` of a name that is `heat` in another, or spell it `false`.
        if any(not set(names[n] or [""]) <= set(said.seen[n]) for n in names.keys() & said.seen):
            logs[i] = _read(sources[i], options, said)
    if logs and (unused := _unused_reads(said)):
        logs[0] = replace(logs[0], notices=[*logs[0].notices, *unused])
    return logs


def _read(source: Source, options: LogOptions, said: Statements) -> TableLog:
    columns = Columns(_head(source, options), source)
    name = [columns.given(text, "--name-column") for text in options.name_columns]
    value = None
    if options.value_column is not None:
        value = columns.given(options.value_column, "--value-column")
    start, end = find_times(columns, options)
    table = Table(source, columns.head, start[-1])
    checkpoint(f"reading the times in {source.file}")
    times = RowTimes(table, start, end, options)
    checkpoint(f"reading the values in {source.file}")
    stem = PureWindowsPath(re.sub(r"(?i)\.gz$", "", source.file)).stem.strip("<>") or "log"
    layout = Roles(columns, table, times, said, bool(end)).layout(name, value, options.wide, stem)
    # A wide table may leave off its last cells, as spreadsheets do, and so may an open interval.
    needed = [*start, *layout.name, *(i for i, part in layout.values.items() if not part)]
    table.require(1 + max(needed), 1 + max([*needed, *end, *layout.values]))

    observer = _observe(table, columns, layout, times, said, options.zone, stem)
    table.settle(options.skip_bad_rows)
    observer.account()
    notices = columns.notices + table.notices
    if observer.empty or not table.good.any():
        raise no_observations(source.file, "; ".join(notices or table.losses)[:300])
    stamps = times.stamps()
    found, rows = observer.observations(times, stamps.latest)
    notices += times.doubts(stamps) + lookalikes(found.names, said.defined | said.declared.keys())

    checkpoint(f"reading {source.file}: ordering its rows")
    way = events.way_of(times.starts if table.good.all() else times.starts[table.good])
    if not times.readable.all():
        timed = times.readable[rows]
        found = found.select(timed) if end else events.with_borrowed_times(found, timed, way)
    found, ways = events.in_order(found, way)
    reading, reason = _reading(layout, bool(end), columns.keys[start[-1]], found, options)
    if reason:
        notices.append(
            f"read as events, since {reason}: a value holds until that name's next row; "
            "--samples reads each row at its time only"
        )
    if reading == "events":
        found, losses = events.one_per_step(found, ways)
        notices += losses
    if not (found.values < UNKNOWN).any():
        raise no_observations(source.file, "; ".join(notices))
    open_lines = None
    if times.open.any():
        open_lines = np.zeros(table.lines[-1] + 1, bool)
        open_lines[table.lines] = times.open
    summary = f"{source.file}: {_summary(table, columns, layout, start, end, reading)}"
    notices = [printable(f"{source.file}: {notice}") for notice in notices]
    return TableLog(source.file, stamps, printable(summary), notices, reading, found, open_lines)


def _head(source: Source, options: LogOptions) -> Head:
    head = find_head(source, options)
    if isinstance(source, TextSource) and source.delimiter == "\t" and any(head.headings):
        first = int(np.searchsorted(source.lines, head.line, side="right"))
        rows = range(first, min(len(source.lines), first + len(head.samples[0])))
        if source.join_tabs(head.headings, [list(map(clean, source.row(i))) for i in rows]):
            return find_head(source, options)
    return head


def _observe(
    table: Table,
    columns: Columns,
    layout: Layout,
    times: RowTimes,
    said: Statements,
    zone: str | None,
    stem: str,
) -> Observer:
    names, codes = row_names(table, layout.name)
    # NumPy sorts 16-bit keys in linear time.
    by_name = np.argsort(codes.astype(np.uint16) if len(names) < 2**16 else codes, kind="stable")
    groups: dict[str, Integers] = dict(zip(names, np.split(by_name, np.cumsum(np.bincount(codes)))))
    if ignored := [name for name in groups if name and said.ignores(name)]:
        table.drop(np.concatenate([groups.pop(name) for name in ignored]))
        size = counted(int(table.dropped.sum()), "row")
        table.losses.append(f"{size} on {listed(list(map(quoted, ignored)), most=3)} (ignored)")
    if layout.values and not times.readable.all():
        empty = ~times.readable & ~table.dropped
        for i in (*layout.values, table.time):
            empty &= (table.columns[i].str.strip_chars() == "").to_numpy()
        if empty.any():
            table.drop(np.flatnonzero(empty))
            table.losses.append(f"{counted(int(empty.sum()), 'row')} with no time and no value")
    if layout.name and groups.pop("", None) is not None:
        nameless = Fault(layout.name[0], "this name is missing", "fill it in")
        table.reject(codes == names.index(""), lambda _: nameless)
    times.finish(zone, codes, by_name)
    observer = Observer(table, columns, said)
    for column, part in layout.values.items():
        observer.read(column, part, groups)
    if not layout.values:
        observer.read(None, "" if layout.name else stem, groups)
    return observer


def _reading(
    layout: Layout, intervals: bool, time_key: str, found: Observations, options: LogOptions
) -> tuple[Reading, str]:
    """Return how the rows are read, and why if that is the reader's choice of events."""
    if intervals:
        return "intervals" if layout.values else "on-periods", ""
    if options.reading:
        return options.reading, ""
    if time_key == CHANGE_TIME:
        return "events", "its times are headed `last_changed`"
    if layout.name and events.only_flips(found):
        return "events", "every row flips its name's value"
    return "samples", ""


def _summary(
    table: Table, columns: Columns, layout: Layout, start: Group, end: Group, reading: Reading
) -> str:
    shared = [i for i, part in layout.values.items() if not part or not columns.headed]
    wide = [i for i in layout.values if i not in shared]
    roles = {
        "starts from" if end else "times from": start,
        "ends from": end,
        "names from": layout.name,
        "values from": shared,
        f"a name for {'each of the columns' if wide[1:] else 'the column'}": wide,
    }
    used = [f"{role} {columns.labels(which, 'and')}" for role, which in roles.items() if which]
    losses = list(table.losses)
    taken = {i for which in roles.values() for i in which}
    unused = [i for i, kind in enumerate(columns.head.contents) if kind != "empty"]
    if unused := [i for i in unused if i not in taken]:
        labels = listed(list(map(columns.label, unused)), most=4)
        losses.append(f"the column{'s' * bool(unused[1:])} {labels}" if columns.headed else labels)
    text = f"{counted(len(table.lines), 'row')}, read as {reading}, with {listed(used)}"
    return text + (f"; left out: {'; '.join(losses)}" if losses else "")


def _unused_reads(said: Statements) -> list[str]:
    notices = []
    for subject, reads in said.reads.items():
        text = subject.text if isinstance(subject, Pattern) else subject
        if subject not in said.used and not said.ignores(text):
            known = {name.casefold(): name for name in said.offered[:50_000]}
            close = get_close_matches(text.casefold()[:200], known, 1)
            hint = f"; did you mean {quoted(known[close[0]])}?" if close else ""
            notices.append(printable(f"{reads[0].place}: no log has rows on {quoted(text)}{hint}"))
    return notices
