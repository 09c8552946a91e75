r"""A table of hypotheses, as the statements that it stands for.

Its header names the columns `hypothesis`, `supports` and one kind of weight, and so also shows
what separates the cells. Supports that nothing else declares are evidence.

>>> table = from_text("Tracks\nHypothesis;Supports;Weight\nT1;d1 d2;2,5\n", "tracks.csv")
>>> [(h.name, h.supports, round(h.log_weight, 3), str(h.place)) for h in table.hypotheses]
[('T1', ('d1', 'd2'), 0.916, 'tracks.csv:3:1')]
"""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, TypeGuard

from grammar.declarations import WEIGHTS
from grammar.errors import InputError, Place, WordError, printable
from grammar.syntax import Evidence, Hypothesis, Statement
from reasoner.hierarchy import supports
from reasoner.logs.cells import clean, counted, is_blank, is_comment, listed, quoted
from reasoner.logs.headings import key

_HEADINGS = {
    **dict.fromkeys(("hypothesis", "hypotheses"), "hypothesis"),
    **dict.fromkeys(("supports", "support"), "supports"),
    **{kind: kind for kind in WEIGHTS},
}
_HINT = (
    "name the columns `hypothesis`, `supports` and one of `weight`, `logweight` and `probability`"
)
_TITLES = 50  # Lines that may stand above the header.
_ARRAY = re.compile(r'"(?:array\()?\[')
_SIGNS = str.maketrans(",\u2212\u2013", ".--")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class _Row(NamedTuple):
    place: Place
    cells: Sequence[Any]
    """Text, or from Python also a list of supports."""


class Table(NamedTuple):
    """The rows of one table."""

    hypotheses: list[Hypothesis]
    summary: str


def from_text(text: str, file: str) -> Table | None:
    """Read delimited text, if it has the header of a table of hypotheses."""
    for number, line in enumerate(re.split("\r\n?|\n", text, maxsplit=_TITLES)[:_TITLES]):
        for mark in ",;\t|" if re.search("(?i)hypothes|support", line) else "":
            header = line.lstrip("#% ").split(mark)
            if _is_header(header):
                rows = _split(re.split("\r\n?|\n", text.replace("\0", " ")), number, mark, file)
                return _read(next(rows), rows)
    return None


def from_rows(rows: Any, file: str) -> Table:
    """Read a data frame, mappings by heading, or tuples of a name, its supports and its weight."""
    if hasattr(rows, "reset_index"):
        rows = rows.reset_index(drop=rows.index.name is None).to_dict("records")
    elif hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "collect"):
        import polars as pl

        rows = (rows.collect() if isinstance(rows, pl.LazyFrame) else pl.DataFrame(rows)).to_dicts()
    given = [row._asdict() if hasattr(row, "_asdict") else row for row in rows]
    keyed = bool(given) and isinstance(given[0], Mapping)
    for line, row in enumerate(given, 1):
        if isinstance(row, str | bytes) or not isinstance(row, Mapping if keyed else Sequence):
            hint = "give only dicts or only tuples, or a pandas, polars or Arrow table"
            raise InputError(f"this row is of type `{type(row).__name__}`", Place(file, line), hint)
    header = list(dict.fromkeys(chain(*given))) if keyed else ["hypothesis", "supports", "weight"]
    if keyed:
        given = [[row.get(heading) for heading in header] for row in given]
    elif given and _is_header(list(map(str, given[0]))):
        header = given[0]
    typed = (_typed(row, Place(file, line)) for line, row in enumerate(given, 1))
    return _read(_typed(header, Place(file, 1)), typed)


def from_json(text: str, file: str) -> Table | None:
    """Read JSON Lines, if they have the keys of a table of hypotheses."""
    from reasoner.logs import records  # It imports polars, which delimited text can do without.

    source = records.from_json(text, file)
    if not source.header or not _is_header(source.header):
        return None
    columns = [column.to_list() for column in source.split(len(source.header))[0]]
    places = (Place(file, line) for line in source.lines.tolist())
    return _read(_typed(source.header, Place(file, 1)), map(_typed, zip(*columns), places))


def from_parquet(data: bytes, file: str) -> Table | None:
    """Read a Parquet file, if it has the columns of a table of hypotheses."""
    import polars as pl

    from reasoner.logs.records import parquet_frame

    with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        if not _is_header(list(pl.read_parquet_schema(data))):
            return None
    return from_rows(parquet_frame(data, file), file)  # Which has the message for a damaged file.


def missing(file: str) -> InputError:
    """Return the error for a table that has to hold the hypotheses, and has other headings."""
    return InputError("this table has no header of hypotheses", Place(file, 1), _HINT)


def declare(tables: Sequence[Table], statements: Sequence[Statement]) -> list[Statement]:
    """Return the tables' hypotheses, and the evidence that they declare by using it."""
    rows = [hypothesis for table in tables for hypothesis in table.hypotheses]
    known = {s.name for s in chain(rows, statements) if isinstance(s, Hypothesis)}
    used = dict.fromkeys(chain.from_iterable(row.supports for row in rows))
    if any(name.isdecimal() for name in known.intersection(used)):
        # Tracks and detections are often both numbered from 1, and are not the same things.
        used = dict.fromkeys(map(_numbered, used))
        rows = [row._replace(supports=tuple(map(_numbered, row.supports))) for row in rows]
    known.update(*(s.names for s in statements if isinstance(s, Evidence)))
    fresh = tuple(name for name in used if name not in known)
    return [*rows, Evidence(fresh, None, rows[0].place)] if rows else []


def _numbered(support: str) -> str:
    return f"#{support}" if support.isdecimal() else support


def _role(heading: str) -> str | None:
    role = _HEADINGS.get(key(heading))
    return "logweight" if role == "weight" and re.search(r"(?i)\b(log|ln)\b", heading) else role


def _is_header(cells: Sequence[str]) -> bool:
    roles = set(map(_role, cells)) - {None}
    return len(roles) > 1 and not roles.isdisjoint(("hypothesis", "supports"))


def _split(lines: list[str], first: int, mark: str, file: str) -> Iterator[_Row]:
    """Yield the rows from a line on, without the comments."""
    csv_rows = csv.reader(lines[first:], delimiter=mark, skipinitialspace=True)
    while (line := first + csv_rows.line_num + 1) <= len(lines):
        text = lines[line - 1]
        place = Place(file, line, 1, text)
        try:
            cells = next(csv_rows)
        except csv.Error:
            cells = []
        rest = lines[line : first + csv_rows.line_num]
        # NumPy writes an array on several lines, and indents all but the first.
        array = _ARRAY.search(text) and all(own.startswith(" ") for own in rest)
        if (rest and not array) or (text.strip() and not cells):
            hint = 'keep each row on one line, and write a quote inside a quoted cell as `""`'
            raise InputError(
                "this row has a quote that is never closed, or is too long", place, hint
            )
        yield _Row(place, cells)


def _typed(cells: Sequence[object], place: Place) -> _Row:
    def text(cell: object) -> str:
        if cell is None or str(cell) == "<NA>" or (isinstance(cell, float) and cell != cell):
            return ""
        if _is_list(cell) and not isinstance(cell, Mapping | Set):
            return supports.compound(map(text, cell))
        spelled = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
        return unicodedata.normalize("NFC", spelled)

    texts = [list(map(text, cell)) if _is_list(cell) else text(cell) for cell in cells]
    return _Row(place._replace(text=", ".join(map(str, texts)).replace("\n", " ")), texts)


def _is_list(cell: object) -> TypeGuard[Iterable[object]]:
    return isinstance(cell, Iterable) and not isinstance(cell, str | bytes)


def _read(header: _Row, rows: Iterable[_Row]) -> Table:
    roles, file = list(map(_role, header.cells)), header.place.file
    kinds = [role for role in roles if role in WEIGHTS]
    for what, found in (
        ("`hypothesis`", roles.count("hypothesis")),
        ("`supports`", roles.count("supports")),
        ("weights", len(kinds)),
    ):
        if found != 1:
            problem = f"this table has {'more than one' if found else 'no'} column of {what}"
            raise InputError(problem, header.place, _HINT)
    columns = [roles.index(role) for role in ("hypothesis", "supports", kinds[0])]
    places, names, lists, numbers, remarks = [], [], [], [], 0
    for place, cells in rows:
        if len(cells) != len(roles) or not (cells[columns[0]] and cells[columns[2]]):
            texts = list(map(clean, map(str, cells)))
            if is_blank(texts):
                continue
            if is_comment(texts[0]) or not (any(texts[1:]) or re.search(r"\d", texts[0])):
                remarks += 1
                continue
            _require_cells(texts, len(roles), columns, place)
        name, number = clean(str(cells[columns[0]])), clean(str(cells[columns[2]]))
        if is_comment(place.text) and not re.match(r"#\d", name):
            remarks += 1
        elif number[-1:].isdigit() or not (_role(number) or is_blank([name, number])):
            places.append(place)
            names.append(name)
            lists.append(cells[columns[1]] if len(cells) > columns[1] else "")
            numbers.append(number)
        elif _role(number) and list(map(_role, cells))[: len(roles)] != roles:
            problem = f"this header differs from the one on line {header.place.line}"
            raise InputError(problem, place, "save each table as a file of its own")
    if not places:
        raise InputError("this table has no hypothesis", header.place, "add a row for each")
    if re.fullmatch(r"(?i)(grand )?(totals?|sum):?", names[-1]) and len(lists[-1]) == 0:
        hint = "remove it, or if it is a hypothesis, give it another name"
        raise InputError("this row looks like a total", places[-1], hint)
    weights = _log_weights(numbers, kinds[0], places)
    hypotheses = [
        Hypothesis(name, own, None, weight, None, place, kinds[0] == "probability")
        for name, own, weight, place in zip(names, supports.read(lists, places), weights, places)
    ]
    unread = [quoted(cell) for cell, role in zip(header.cells, roles) if cell.strip() and not role]
    losses = [f"the column{'s' * (len(unread) > 1)} {listed(unread)}"] if unread else []
    losses += [f"{counted(remarks, 'line')} of text or comment"] * bool(remarks)
    summary = f"{file}: {counted(len(places), 'row')}, read as hypotheses, each with its {kinds[0]}"
    return Table(
        hypotheses, printable(summary + (f"; left out {listed(losses)}" if losses else ""))
    )


def _require_cells(cells: list[str], width: int, columns: Sequence[int], place: Place) -> None:
    if any(cells[width:]):
        problem = f"this row has {len(cells)} cells, but the table has {width} columns"
        hint = "split supports by spaces, and put quotes around a cell that holds a delimiter"
        raise InputError(problem, place, hint)
    for what, column in (("name", columns[0]), ("weight", columns[2])):
        if not any(cells[column : column + 1]):
            raise InputError(f"this row has no {what}", place, "fill it in, or remove the row")


def _log_weights(cells: Sequence[str], kind: str, places: Sequence[Place]) -> list[float]:
    commas = [i for i, cell in enumerate(cells) if "," in cell]
    if commas and (
        any("." in cell for cell in cells) or all(_THOUSANDS.fullmatch(cells[i]) for i in commas)
    ):
        raise InputError(
            f"the comma in {quoted(cells[commas[0]])} may mark decimals or thousands",
            _at(places[commas[0]], cells[commas[0]]),
            "write decimals with a point, and nothing between thousands",
        )
    found, read = [], WEIGHTS[kind]
    for cell, place in zip(cells, places):
        try:
            found.append(read(cell.translate(_SIGNS).removeprefix("+")))
        except WordError as error:
            raise InputError(error.message, _at(place, cell), error.hint) from None
    return found


def _at(place: Place, cell: str) -> Place:
    return place.at(max(0, place.text.rfind(cell)))
