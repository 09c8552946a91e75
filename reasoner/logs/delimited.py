r"""Split the text of a CSV file, and know the line of every row.

Polars splits the rows, but it is lenient about quotes and counts neither lines nor cells. So one
pass finds the *regular* lines, which have standard quotes and the usual number of cells. Among the
others, comments are taken out, cells are counted, and odd quotes are checked and rewritten.
Most files show at a glance that all their lines are regular, and are never split into lines.

>>> source = TextSource("# Doors\n5; door; on\n", "home.csv")
>>> source.lines.tolist(), source.row(0), str(source.place(2, 2))
([2], ['5', 'door', 'on'], 'home.csv:2:10')
"""

import io
import re
from collections.abc import Container, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice

import numpy as np
import polars as pl

from grammar.errors import InputError, Place
from reasoner.arrays import NO_INTS, Bools, Ints
from reasoner.logs.cells import TIMES, content, is_blank, is_comment
from reasoner.logs.sources import Sizes, categorical
from reasoner.run import checkpoint

_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'\s*"?sep=([,;\t|])', re.IGNORECASE)
_OPENING = re.compile(r'(?:^|[,;\t|]) *"[^"]*(?:""[^"]*)*$')
_SNIFFED = 50  # Lines on which each delimiter is tried.
_TOP = 200  # Lines that can be had without splitting the rest: enough to find the columns.
_WIDEST = 100  # Cells in a regular line. A pattern for more is slower than counting them.


def tidied(text: str) -> bytes:
    """Return text with one kind of line end, and without NUL padding or byte-order marks."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", " ").replace("\ufeff", "").encode(errors="replace")


def lines_of(data: bytes) -> pl.Series:
    """Split UTF-8 text into lines."""
    return pl.read_lines(data).to_series() if data else pl.Series([], dtype=pl.String)


def open_row(lines: Sequence[str]) -> int:
    """Return the index of a last row whose quoted cell is still open, or else that of the end."""
    start = len(lines)
    for i, line in enumerate(lines):
        if line.count('"') % 2:
            opens = start == len(lines) and _OPENING.search(line) and line.lstrip()[0] not in "{#%"
            start = i if opens else len(lines)
    return start


class TextSource:
    """The rows of a CSV file, by whichever delimiter brings out most times and values."""

    def __init__(self, text: str, file: str, first: int = 1, delimiter: str = "") -> None:
        """A later piece of a file has the number of its `first` line, and the file's delimiter."""
        self.file, self._first = file, first
        self.header: list[str] | None = None
        self._data = tidied(text)
        """Empty once the rows differ from the lines of the file."""
        self._top = list(islice(_each_line(self._data), _TOP))
        lines = _each_line(self._data)
        rows = (line[:2000] for line in lines if not (is_comment(line) or is_blank([line])))
        sample = list(islice(rows, _SNIFFED))
        declared = _DECLARED.match(text[:100].lstrip("\ufeff"))
        self.delimiter = mark = delimiter or (declared[1] if declared else _sniff(sample))
        self._width = max(2, len(_split("".join(sample[-1:]), mark)))
        self.comments: Sequence[tuple[int, list[str]]] = ()
        self.lines: Ints = np.arange(first, first + _plain_lines(self._data, mark, self._width))
        self._irregular = NO_INTS
        if not len(self.lines):
            self._find_rows()

    @cached_property
    def _texts(self) -> pl.Series:
        return lines_of(self._data)

    @cached_property
    def _rows(self) -> pl.Series:
        return self._texts

    def _find_rows(self) -> None:
        mark, texts = self.delimiter, self._texts
        self._width = min(_WIDEST, self._width)
        regular = texts.str.contains(_row_pattern(mark, self._width)).to_numpy()
        others = np.flatnonzero(~regular)
        odd = ~texts.gather(others).str.contains(_row_pattern(mark)).to_numpy()
        kept, self.comments = self._tidy_lines(others[odd].tolist())
        self.lines = np.flatnonzero(kept) + self._first
        self._irregular = np.flatnonzero(~regular[kept])
        if not kept.all():
            self._rows, self._data = self._rows.filter(kept), b""

    def row(self, index: int) -> list[str]:
        """Return the cells of one row."""
        return _split(self._line(index) if self._data else self._rows[index], self.delimiter)

    def split(self, width: int, repetitive: Container[int] = ()) -> tuple[list[pl.Series], Sizes]:
        """Return the first columns, and each row's cells, not counting empty ones past those."""
        mark, data = self.delimiter, self._data
        sizes = np.full(len(self.lines), self._width, np.uint32)
        if len(self._irregular):
            sizes[self._irregular] = self._sizes(self._rows.gather(self._irregular))
        # Polars takes the number of columns from the first line.
        if not data or sizes[0] != width:
            rows = pl.concat([pl.Series([mark.join("x" * width)]), self._rows])
            data = rows.str.join("\n").item().encode()
        schema = {str(i): categorical() if i in repetitive else pl.String() for i in range(width)}
        frame = pl.read_csv(
            data, has_header=False, separator=mark, schema=schema, truncate_ragged_lines=True
        )
        if (over := sizes > width).any():
            filled = self._rows.filter(over).str.replace(rf'(?:[{mark}][\s\x1a]*(?:"\s*")?)+$', "")
            sizes[over] = np.maximum(width, self._sizes(filled))
        columns = frame.tail(len(sizes)).get_columns()
        return [own.fill_null("") if own.has_nulls() else own for own in columns], sizes

    def join_tabs(self, headings: Sequence[str], samples: Sequence[Sequence[str]]) -> bool:
        """Take a run of tabs as one separator, if only that puts the cells under the headings."""
        named = sum(map(bool, headings))
        misfits = [
            row
            for row in samples
            if any(cell and not any(headings[i : i + 1]) for i, cell in enumerate(row))
        ]
        sizes = {sum(map(bool, row)) for row in misfits}
        if self.delimiter != "\t" or sizes != {named}:
            return False
        joined = self._rows.str.strip_chars().str.replace_all(r"\t[\t ]*", "\t")
        fits = joined.str.count_matches("\t", literal=True) == named - 1
        self._irregular, self._data = np.arange(len(self._rows)), b""
        before, self._rows = self._rows, joined.zip_with(fits, self._rows)
        return not self._rows.equals(before)

    def place(self, line: int, column: int = 0) -> Place:
        """Point at a cell of the row that starts on this line."""
        text = self._line(line - self._first)
        starts = [cell.start("cell") for cell in _cells(text, self.delimiter)]
        return Place(self.file, line, 1, text, starts[column] if starts[column:] else len(text))

    def _line(self, index: int) -> str:
        return self._top[index] if index < len(self._top) else str(self._texts[index])

    def _sizes(self, rows: pl.Series) -> Sizes:
        bare = rows.str.replace_all('"[^"]*"', "")
        return (bare.str.count_matches(self.delimiter, literal=True) + 1).to_numpy()

    def _tidy_lines(self, odd: list[int]) -> tuple[Bools, list[tuple[int, list[str]]]]:
        """Put odd quotes in standard form. Return which lines start a row, and the comments."""
        mark, kept = self.delimiter, np.ones(len(self._texts), bool)
        comments, mended = [], {}
        for i, text in zip(odd, self._texts.gather(odd)):
            checkpoint()
            if not kept[i] or not text.strip():
                kept[i] = False
            elif is_comment(text):
                kept[i] = False
                comments.append((i + self._first, _split(text, mark)))
            else:
                texts = self._lines_of_row(i)
                kept[i + 1 : i + len(texts)] = False
                cells = (cell.replace('"', '""') for cell in _split("\n".join(texts), mark))
                mended[i] = mark.join(f'"{cell}"' for cell in cells)
        if mended:
            self._rows = self._texts.clone().scatter(list(mended), list(mended.values()))
            self._data = b""
        return kept, comments

    def _lines_of_row(self, first: int) -> list[str]:
        """Return the lines of a row, and refuse a quote that swallows the rows below it."""
        mark, texts = self.delimiter, [self._texts[first]]
        *before, last = _cells(texts[0], mark)
        if not _is_open(last) or first + 1 == len(self._texts):
            return texts
        opening = texts[0].split(mark)
        timed = [i for i, cell in enumerate(opening) if content(cell) in TIMES]
        for index in range(first + 1, len(self._texts)):
            checkpoint()
            texts.append(self._texts[index])
            naive = texts[-1].split(mark)
            if len(naive) >= max(2, len(before)) and any(
                content(cell) in TIMES for i in timed[:1] for cell in naive[i : i + 1]
            ):
                break
            cells = list(_cells('"' + texts[-1], mark))
            if cells[0]["rest"].strip():
                break
            if not _is_open(cells[-1]):
                return texts
        raise InputError(
            "this quote is never closed",
            self.place(first + self._first).at(last.start("cell")),
            'close it, or write a quote inside a quoted cell as `""`',
        )


def _each_line(data: bytes) -> Iterator[str]:
    return (line.decode().removesuffix("\n") for line in io.BytesIO(data))


def _plain_lines(data: bytes, mark: str, width: int) -> int:
    """Count the lines, if all have `width` cells and none has a quote or a comment. Else give 0."""
    if any(sign in data for sign in b'"#%'):
        return 0
    usual = f"{mark * (width - 1)}\n".encode()
    marks = data.translate(None, bytes(set(range(256)) - set(usual)))
    marks += b"" if data.endswith(b"\n") else b"\n"
    count = len(marks) // width
    return count if marks == usual * count else 0


def _row_pattern(mark: str, width: int | None = None) -> str:
    """Match a line of cells with standard quotes that is neither empty nor like a comment."""
    quoted, bare = '"(?:[^"]|"")*"', f'[^"{mark}]*'
    first = rf'(?:{quoted}|[^\S{mark}]*[^\s"#%{mark}]{bare})'
    further = f"(?:[{mark}](?:{quoted}|{bare}))"
    if width:
        return f"^{first}?{further}{{{width - 1}}}$"
    return rf"^(?:{first}{further}*|[^\S{mark}]*{further}+)$"


@cache
def _cell_pattern(mark: str) -> re.Pattern[str]:
    quoted = '"(?P<quoted>[^"]*(?:""[^"]*)*)(?P<closed>"?)'
    return re.compile(f"(?:^|[{mark}]) *(?P<cell>(?:{quoted})?(?P<rest>[^{mark}]*))")


def _cells(text: str, mark: str) -> Iterator[re.Match[str]]:
    return _cell_pattern(mark).finditer(text)


def _is_open(cell: re.Match[str]) -> bool:
    return cell["closed"] == ""


def _split(text: str, mark: str) -> list[str]:
    return [(cell["quoted"] or "").replace('""', '"') + cell["rest"] for cell in _cells(text, mark)]


def _sniff(sample: list[str]) -> str:
    def score(mark: str) -> tuple[int, int]:
        rows = [_split(line, mark) for line in sample if mark in line]
        cells = [cell for row in rows if len(row) > 1 for cell in row]
        return sum(content(cell) not in ("text", "empty") for cell in cells), len(cells)

    return max(_DELIMITERS, key=score)
