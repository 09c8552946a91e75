r"""Read a table of observations, from text or from Python rows.

The first rows show where the table starts (`head`) and what its columns are (`layout`). The rest
is gathered into columns (`table`), which are read whole (`stamps`, `observations`).

>>> log = read_log("time,door\n5,open\n9,closed\n", "home.csv", LogOptions())
>>> [(series.name, list(series.starts), series.values) for series in log.series(1)]
[('door', [5, 9], [True, False])]
"""

from collections.abc import Iterable, Mapping, Sequence

from grammar.errors import InputError, printable
from reasoner.clock import Stamps
from reasoner.logs.cells import Meaning
from reasoner.logs.events import in_order, one_per_step, only_flips
from reasoner.logs.head import find_head, no_observations
from reasoner.logs.layout import Layout, find_layout
from reasoner.logs.observations import Observations, lookalikes, observe
from reasoner.logs.options import LogOptions
from reasoner.logs.readings import Reading, TableLog
from reasoner.logs.sources import RowSource, Source, TextSource
from reasoner.logs.stamps import RowTimes
from reasoner.logs.table import Table
from reasoner.run import checkpoint
from reasoner.series import Log


def read_log(text: str, file: str, options: LogOptions) -> Log:
    """Read the text of a log, or raise `InputError`."""
    checkpoint(f"reading {file}")
    return _read(TextSource(text, file), options)


def read_rows(
    rows: Iterable[Mapping[str, object] | Sequence[object]],
    options: LogOptions,
    file: str = "<rows>",
) -> Log:
    """Read rows as if they were the lines of a log, counted from 1, or raise `InputError`."""
    checkpoint(f"reading {file}")
    return _read(RowSource(rows, file), options)


def _read(source: Source, options: LogOptions) -> Log:
    if options.reading not in (None, "samples", "events"):
        raise InputError(f"{options.reading!r} is no reading", None, 'give "samples" or "events"')
    layout, found, stamps, notices = _observe(source, options)
    checkpoint(f"reading {source.file}: ordering its rows")
    found, ways = in_order(found)
    reading, reason = _reading(layout, found, options)
    if reason:
        notices.append(
            f"read as events, since {reason}: a value holds until that name's next row; "
            "--samples reads each row at its time only"
        )
    if reading == "events":
        found, losses = one_per_step(found, ways)
        notices += losses
    if not (found.meanings <= Meaning.TRUE).any():
        raise no_observations(source.file, "; ".join(notices))
    notices = [printable(f"{source.file}: {notice}") for notice in notices]
    return TableLog(source.file, stamps, notices, reading, found)


def _observe(source: Source, options: LogOptions) -> tuple[Layout, Observations, Stamps, list[str]]:
    """Do all that needs the table's text, which is freed on return."""
    head = find_head(source, options)
    layout = find_layout(head, source, options)
    table = Table(source, head, layout)
    checkpoint(f"reading the times in {source.file}")
    times = RowTimes(table, layout, options.day_first)
    checkpoint(f"reading the values in {source.file}")
    found, left_out = observe(table, layout, times.starts, times.ends)
    table.settle(options.skip_bad_rows)
    notices = layout.notices + table.notices
    if left_out:
        which = "1 name that is" if len(left_out) == 1 else f"{len(left_out):,} names that are"
        notices.append(f"left out {which} not Boolean: `{'`, `'.join(left_out)}`")
        if (
            not layout.name
            and len(found.names) == 1
            and (found.starts[1:] == found.starts[:-1]).any()
        ):
            notices[-1] += "; if a column says what each row is about, give it to --name-column"
    if not len(found.codes):
        raise no_observations(source.file, "; ".join(notices)[:300])
    stamps = times.stamps()
    return layout, found, stamps, notices + times.doubts(stamps) + lookalikes(found.names)


def _reading(layout: Layout, found: Observations, options: LogOptions) -> tuple[Reading, str]:
    """Return how the rows are read, and why if that is the reader's choice of events."""
    if layout.end:
        return "intervals" if layout.values else "periods", ""
    if options.reading:
        return options.reading, ""
    if layout.marks_changes:
        return "events", "its times are headed `last_changed`"
    if layout.name and only_flips(found):
        return "events", "every row flips its name's value"
    return "samples", ""
