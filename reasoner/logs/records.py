r"""Tables whose cells have types: JSON Lines, Parquet, data frames and Python rows.

>>> source = from_json('\n{"time": 5, "tags": {"name": "door"}, "value": true}', "home.jsonl")
>>> source.header, source.row(0), source.lines.tolist()
(['time', 'name', 'value'], ['5', 'door', 'true'], [2])
"""

import io
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, time
from itertools import zip_longest
from typing import Any, NoReturn

import numpy as np
import polars as pl

from grammar.errors import InputError, Place
from reasoner.logs.cells import Meaning, meaning
from reasoner.logs.delimited import lines_of, tidied
from reasoner.logs.sources import FrameSource
from reasoner.run import checkpoint

_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_SURROUNDING = r"^\s*(?:#|//|```|[\[\]]?\s*$)"
_STRING = r'"(?:[^"\\]|\\.)*"'
_SCALAR = f"(?:{_STRING}|[-+.0-9a-zA-Z]+)"
_SHAPES = 8  # Each costs a pass over the lines that are left.


def from_json(text: str, file: str, first: int = 1) -> FrameSource:
    """Read an object from each line. A nested field is a column of its own."""
    data = tidied(text)
    texts = lines_of(data)
    unlike = _of_each_shape(texts)
    lines = np.arange(1, len(texts) + 1)
    if not unlike.str.contains(r"^\{.*\}$").all():
        # What surrounds the objects, where they were cut from a list or a page, says nothing.
        lines = lines[~texts.str.contains(_SURROUNDING).to_numpy()]
        texts = texts.str.strip_chars_end(", ")
        data = _joined(texts.gather(lines - 1))
        unlike = unlike.filter(~unlike.str.contains(_SURROUNDING)).str.strip_chars_end(", ")
    with suppress(ValueError, *_FAILURES):
        # The fullest object shows best in which order the keys are written.
        examples = _joined(unlike.gather(unlike.str.count_matches('":').arg_sort(descending=True)))
        schema = pl.scan_ndjson(examples, infer_schema_length=None).collect_schema()
        keys = re.findall(f"({_STRING})\\s*:".encode(), examples[:100_000])
        frame = pl.read_ndjson(data, schema=_textual(schema, list(map(json.loads, keys))))
        if len(frame) == len(lines):
            return FrameSource(frame, file, lines + (first - 1))
    # Polars names no line in its errors, and refuses the `NaN` that Python writes.
    objects = [_object(texts[line - 1], file, line + first - 1) for line in lines.tolist()]
    return FrameSource(_from_mappings(objects), file, lines + (first - 1))


def from_parquet(data: bytes, file: str) -> FrameSource:
    """Read a Parquet file, whose rows stand for lines."""
    return FrameSource(parquet_frame(data, file), file)


def parquet_frame(data: bytes, file: str) -> pl.DataFrame:
    """Return the table in a Parquet file, with its own types."""
    try:
        return pl.read_parquet(io.BytesIO(data))
    except (*_FAILURES, OSError):
        raise InputError(
            "this file is not Parquet, or is damaged", Place(file, 1), "export it again"
        ) from None


def from_rows(rows: Any, file: str, ordered: bool = False) -> FrameSource:
    """Read a pandas, polars or Arrow table, or else mappings or sequences.

    If `ordered`, a triple with text in the middle is a time, a name and a value.
    """
    if isinstance(rows, pl.LazyFrame):
        rows = rows.collect()
    if hasattr(rows, "reset_index"):
        return _from_pandas(rows, file)
    if hasattr(rows, "__arrow_c_stream__"):
        return FrameSource(pl.DataFrame(rows), file)
    given = [row._asdict() if hasattr(row, "_asdict") else row for row in rows]
    keyed = bool(given) and isinstance(given[0], Mapping)
    expected: Any = Mapping if keyed else Sequence | np.ndarray
    for line, row in enumerate(given, 1):
        if isinstance(row, str | bytes) or not isinstance(row, expected):
            raise InputError(
                f"this row is of type `{type(row).__name__}`",
                Place(file, line),
                "give only dicts or only tuples, or a pandas, polars or Arrow table",
            )
    if keyed:
        return FrameSource(_from_mappings(given), file)
    triples = all(len(row) == 3 and _is_name_and_value(*row[1:]) for row in given)
    triples |= ordered and all(len(row) == 3 and isinstance(row[1], str) for row in given)
    columns = list(map(_column, zip_longest(*given)))
    headings = ("time", "name", "value") if triples else map(str, range(len(columns)))
    return FrameSource(pl.DataFrame(dict(zip(headings, columns))), file, headed=triples)


def _is_name_and_value(first: object, second: object) -> bool:
    """The types tell what the text would not, for a name like `up`. Two words keep their order."""
    if not isinstance(first, str):
        return False
    if isinstance(second, str):
        return meaning(first) == Meaning.WORD
    return isinstance(second, bool | np.bool_)


def _of_each_shape(texts: pl.Series) -> pl.Series:
    """Drop lines that differ from an earlier one only in their values.

    Polars takes ten times as long to find the keys of a line as it does to match it.
    """
    examples: list[pl.Series] = []
    while len(texts) and len(examples) < _SHAPES and len(texts[0]) < 4000:
        examples.append(texts.head(1))
        parts = re.findall(rf"({_SCALAR}\s*:)|({_SCALAR})|(.)", texts[0])
        shape = (_SCALAR if value else pl.escape_regex(key + mark) for key, value, mark in parts)
        texts = texts.filter(~texts.str.contains(f"^{''.join(shape)}$"))
    return pl.concat([*examples, texts])


def _joined(texts: pl.Series) -> bytes:
    return str(texts.str.join("\n").item()).encode()


def _textual(fields: Mapping[str, Any], keys: list[str]) -> dict[str, Any]:
    """Ask for every field as text, since one may hold `true`, `21.5` and `"off"` in turn.

    Fields go in the order of `keys`: polars shuffles those of a large object, and with them the
    parts of a name.
    """
    textual: dict[str, Any] = {}
    for key in filter(fields.__contains__, dict.fromkeys([*keys, *sorted(fields)])):
        nested = fields[key] == pl.Struct
        textual[key] = pl.Struct(_textual(fields[key].to_schema(), keys)) if nested else pl.String
    return textual


def _object(text: str, file: str, line: int) -> Mapping[object, object]:
    def refuse(offset: int) -> NoReturn:
        raise InputError(
            "this line is not a JSON object",
            Place(file, line, 1, text, offset),
            "write one whole object on each line; `jq -c '.[]'` does that for a list of them",
        ) from None

    checkpoint()
    try:
        found = json.loads(text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError) as error:
        refuse(getattr(error, "pos", 0))
    return found if isinstance(found, dict) else refuse(0)


def _from_pandas(frame: Any, file: str) -> FrameSource:
    if any(frame.index.names) or frame.index.dtype.kind == "M" or frame.ndim == 1:
        frame = frame.reset_index(allow_duplicates=True)
    columns = {str(i): _from_series(frame.iloc[:, i]) for i in range(frame.shape[1])}
    source = FrameSource(pl.DataFrame(columns), file)
    source.header = list(map(_written, frame.columns))
    return source


def _from_series(column: Any) -> pl.Series:
    # Polars needs pyarrow for some types, and has none for a column of mixed objects.
    if column.dtype != object:
        with suppress(ImportError, TypeError, ValueError, *_FAILURES):
            return pl.Series(pl.from_pandas(column.rename(None)))
    return pl.Series(column.astype(str).where(column.notna(), "").tolist(), dtype=pl.String)


def _from_mappings(rows: Sequence[Mapping[object, object]]) -> pl.DataFrame:
    columns = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        cells = [row.get(key) for row in rows]
        if any(isinstance(cell, dict) and cell for cell in cells):
            # A field that is a record in some rows keeps its name for the others.
            inner = [c if isinstance(c, dict) else {} if c is None else {key: c} for c in cells]
            columns[_written(key)] = _from_mappings(inner).to_struct()
        else:
            columns[_written(key)] = _column(cells)
    return pl.DataFrame(columns)


def _column(cells: Iterable[object]) -> pl.Series:
    checkpoint()
    return pl.Series(list(map(_written, cells)), dtype=pl.String)


def _written(cell: object) -> str:
    if isinstance(cell, str):
        text = unicodedata.normalize("NFC", cell.replace("\0", " "))
        return text.encode(errors="replace").decode()
    if isinstance(cell, np.datetime64) and np.datetime_data(cell.dtype)[0] == "ns":
        cell = cell.astype("datetime64[us]")  # In nanoseconds, `item` gives a bare integer.
    if isinstance(cell, np.datetime64) and isinstance(cell.item(), int):
        return str(cell)
    if isinstance(cell, np.generic) and not isinstance(cell, np.timedelta64):
        cell = cell.item()
    if isinstance(cell, int):
        return str(cell) if cell.bit_length() < 256 else "inf"
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
    if isinstance(cell, datetime | time):
        micros = cell.microsecond
        unit = "microseconds" if micros % 1000 else "milliseconds" if micros else "seconds"
        return cell.isoformat(timespec=unit).replace("T", " ")
    return _written(cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell))
