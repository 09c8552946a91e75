r"""Find the table in the first rows of a log: its header, and what its columns look like.

>>> columns = find_columns(TextSource("Doors\n\ntime,a\n18:15,on\n", "home.csv"), LogOptions())
>>> columns.line, [(column.heading, column.content) for column in columns.every]
(3, [('time', 'time of day'), ('a', 'word')])
"""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from grammar.errors import InputError, Place
from reasoner.logs.cells import (
    BOOLEANS,
    CLOCKS,
    NAMELIKE,
    TIMES,
    Content,
    clean,
    content,
    is_blank,
    quoted,
)
from reasoner.logs.columns import Column, Columns, counts_up
from reasoner.logs.delimited import TextSource
from reasoner.logs.headings import END, NAME, NAME_PART, START, TIME, VALUE, key
from reasoner.logs.options import LogOptions
from reasoner.logs.sources import Source

SAMPLED = 100  # Rows that settle what the columns are.
_USUAL = frozenset(TIME + START + END + NAME + NAME_PART + VALUE)


class _Row(NamedTuple):
    line: int
    cells: list[str]
    """Cleaned, and without the empty ones at the end."""
    contents: list[Content]

    def has(self, kinds: frozenset[Content], column: int) -> bool:
        return column < len(self.cells) and self.contents[column] in kinds

    def is_observation(self) -> bool:
        """Tell whether this has a time and also a value or a second time, as no title does."""
        known = [c for c in self.contents if c in TIMES or c in BOOLEANS]
        return len(known) > 1 and not TIMES.isdisjoint(known)


def find_columns(source: Source, options: LogOptions) -> Columns:
    """Tell the header and the rows from what stands above them."""
    every = (_row(line, source.row(i)) for i, line in enumerate(map(int, source.lines)))
    rows = list(islice((row for row in every if not is_blank(row.cells)), SAMPLED))
    header: _Row | None
    if source.header is not None:
        header = _row(0, source.header)
    else:
        header = _usual_header(rows, options) or _other_header(rows)
        header = header or _commented_header(source.comments, rows, options)
    body = _below(header, rows) if header else _without_titles(rows)
    skipped = {row.line for row in rows} - {row.line for row in body}
    notices = []
    while header and len(body) > 1 and source.header is None and _is_units(body[0]):
        notices.append(f"line {body[0].line} holds no time and no value, and is skipped as units")
        skipped.add(body.pop(0).line)
    if not body:
        raise no_observations(source.file)

    headings = header.cells if header else []
    if header and _lacks_first_heading(header, body):
        headings = ["", *headings]
    if isinstance(source, TextSource) and source.join_tabs(headings, [row.cells for row in body]):
        return find_columns(source, options)
    width = max(len(headings), _usual_width(body) if header else _widest(body))
    columns = _columns(headings + [""] * (width - len(headings)), body)
    line = header.line if header and header.line else body[0].line
    return Columns(source, line, columns, sorted(skipped), notices)


def prevailing(cells: list[str]) -> Content:
    """Tell what most cells look like."""
    counts = Counter(kind for kind in map(content, cells) if kind != "empty")
    if counts["integer"] or counts["number"]:
        counts["integer"] += counts.pop("bit", 0)
    if counts["moment"]:
        counts["moment"] += counts.pop("day", 0)
    return max(counts, key=lambda kind: (counts[kind], kind != "text"), default="empty")


class NoObservations(InputError):
    """A log says nothing, or nothing yet."""


def no_observations(file: str, reason: str = "") -> NoObservations:
    """Return the error for a log that says nothing."""
    return NoObservations(
        "this log holds no observation" + (reason and f": {reason}"),
        Place(file, 1),
        "a row needs a time and a value, as in `18:15,door,on`, "
        "split by commas, semicolons or tabs",
    )


def _row(line: int, cells: list[str]) -> _Row:
    cells = list(map(clean, cells))
    while cells and not cells[-1]:
        cells.pop()
    return _Row(line, cells, list(map(content, cells)))


def _usual_header(rows: list[_Row], options: LogOptions) -> _Row | None:
    """Return the row with most of the usual headings, among those that name a column of times."""
    given = (options.time_column, options.start_column)
    wanted = {*TIME, *START, *(key(name) for name in given if name and not name.isdecimal())} - {""}
    best, most = None, 0
    for row in rows:
        if len(row.cells) > 1 and CLOCKS.isdisjoint(row.contents):
            keys = list(map(key, row.cells))
            timed = [i for i, heading in enumerate(keys) if heading in wanted]
            fits = any(other.has(TIMES, i) for i in timed for other in rows)
            if fits or (timed and TIMES.isdisjoint(row.contents)):
                usual = sum(heading in _USUAL or heading in wanted for heading in keys)
                # Units may look like headings, as `TS` does under `TIMESTAMP`.
                twin = best and usual == most and _rank(row) > _rank(best) and best.cells[2:]
                if usual >= most and not (best and (twin or row.cells == best.cells)):
                    best, most = row, usual
                continue
        if best and row.is_observation():
            break
    return best


def _rank(header: _Row) -> int:
    keys = set(map(key, header.cells))
    return next((rank for rank, heading in enumerate(TIME) if heading in keys), 0)


def _other_header(rows: list[_Row]) -> _Row | None:
    """Return the row above the first observation, if it has a word over every column in use."""
    body = _without_titles(rows)
    above = [row for row in rows if body and row.line < body[0].line and len(row.cells) > 1]
    if not above or not TIMES.isdisjoint(above[-1].contents):
        return None
    header = above[-1]
    covers = all(
        i < len(header.cells) and header.cells[i] for i, c in enumerate(body[0].cells) if i and c
    )
    return header if covers or _USUAL.intersection(map(key, header.cells)) else None


def _commented_header(
    comments: Sequence[tuple[int, list[str]]], rows: list[_Row], options: LogOptions
) -> _Row | None:
    """Return a header such as `# time,door` or `#,time,door`."""
    body = _without_titles(rows)
    for line, cells in reversed(comments):
        if body and line < body[0].line:
            row = _row(line, [cells[0].lstrip("#% \t"), *cells[1:]])
            if len(row.cells) >= _usual_width(body) and _usual_header([row, body[0]], options):
                return row
    return None


def _below(header: _Row, rows: list[_Row]) -> list[_Row]:
    """Return the rows under the header, and any observations that sorting has put above it."""
    width = _usual_width([row for row in rows if row.line > header.line] or [header])
    return [
        row
        for row in rows
        if row.cells != header.cells
        and (
            row.line > header.line
            or (row.is_observation() and len(row.cells) == width and not row.cells[0].endswith(":"))
        )
    ]


def _without_titles(rows: list[_Row]) -> list[_Row]:
    """Return the rows from the first observation on, even if its time is spoilt."""
    observations = [row for row in rows if row.is_observation()]
    if not observations:
        observations = [row for row in rows if len(row.cells) > 1 and TIMES & set(row.contents)]
    if not observations:
        return []
    model = observations[0]
    time = next(i for i, kind in enumerate(model.contents) if kind in TIMES)
    words = {
        cell
        for row in observations
        for cell, c in zip(row.cells, row.contents)
        if c in ("text", "word")
    }

    def belongs(row: _Row) -> bool:
        if len(row.cells) < 2:
            return False
        if row.has(TIMES, time):
            return True
        spoilt = any(c.isdigit() for c in "".join(row.cells)) or not words.isdisjoint(row.cells)
        return spoilt and any(
            row.has(BOOLEANS, i) and model.has(BOOLEANS, i) for i in range(len(model.cells))
        )

    return rows[next(i for i, row in enumerate(rows) if belongs(row)) :]


def _is_units(row: _Row) -> bool:
    return len(row.cells) > 1 and set(row.contents) <= {"text", "empty"}


def _lacks_first_heading(header: _Row, body: list[_Row]) -> bool:
    """Tell whether the header starts over the second column, after row numbers, as R writes it."""
    if _usual_width(body) != len(header.cells) + 1:
        return False
    timed = [i for i, cell in enumerate(header.cells) if key(cell) in TIME + START]
    if not counts_up([row.cells[0] for row in body]):  # A subset of rows keeps its old numbers.
        return any(all(r.has(CLOCKS, i + 1) and not r.has(CLOCKS, i) for r in body) for i in timed)
    return any(row.has(CLOCKS | {"integer"}, i + 1) for i in timed for row in body)


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], -width))


def _widest(rows: list[_Row]) -> int:
    """Return the width without a header, where the last cell may be empty in most rows."""
    width = _usual_width(rows)
    valued = [len(row.cells) for row in rows if row.is_observation()]
    return max(width, min(valued, default=0))


def _columns(headings: list[str], body: list[_Row]) -> list[Column]:
    columns, uses = [], Counter(headings)
    for i, heading in enumerate(headings):
        samples = [row.cells[i] if i < len(row.cells) else "" for row in body]
        label = quoted(heading) if heading and uses[heading] == 1 else f"column {i + 1}"
        columns.append(Column(i, heading, label, samples, prevailing(samples)))
    for column in columns:
        if column.content == "word" and _holds_names(column, columns):
            column.content = "text"
    return columns


def _holds_names(column: Column, columns: list[Column]) -> bool:
    """Tell whether Boolean words are only names, as `f` is in `3,f,on` or beside `g`."""
    words = {cell.lower() for cell in column.samples if content(cell) == "word"}
    if not words <= NAMELIKE:
        return False
    beside_values = any(c.content in BOOLEANS or c.key in VALUE for c in columns if c is not column)
    if column.key in ("", *NAME_PART) and (beside_values or (words == {"f"} and not column.key)):
        return True
    return "text" in map(content, column.samples)
