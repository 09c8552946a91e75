"""What a question can be asked about, and how it is read.

>>> statements, logs = read(["[0] a", Rows([(5, "a", False)])], None)
>>> len(statements), len(logs)
(1, 1)
"""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, Protocol, TypeGuard, TypeVar, cast

from grammar import InputError, Place, parse
from grammar.syntax import Statement, Window
from reasoner.errors import LimitError
from reasoner.logs.options import LogOptions
from reasoner.results.histories import Fit
from reasoner.run import checkpoint
from reasoner.series import Log

Dated = TypeVar("Dated", bound=Statement | Window)

MAX_BYTES = 2**28
"""In one file, once it is unpacked."""

_LOG_SUFFIXES = (".csv", ".tsv", ".log", ".jsonl", ".ndjson", ".parquet")
_FILE_NAME = re.compile(r"[^][;=#\n]+")
_OBJECTS = re.compile(r'\s*\[?\s*\{\s*"')
_TABLE = re.compile(r'\s*(?:\{\s*"|(?:[^][{}=\n,;\t|]*[,;\t|][^][{}=\n]*(?:\n|$)){2})')


class ArrowTable(Protocol):
    """A table that offers its columns in Arrow's format, as those of pandas and polars do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@dataclass(frozen=True)
class Text:
    """Statements, or with `log` a table, and the name by which messages refer to them."""

    text: str
    name: str = "<text>"
    log: bool = False


@dataclass(frozen=True)
class LogFile:
    """A file that is a table of observations, whatever its suffix."""

    path: str | os.PathLike[str]


@dataclass(frozen=True)
class Rows:
    """Observations as tuples, as dicts by heading, or as a pandas, polars or Arrow table."""

    rows: Iterable[Mapping[str, object] | Sequence[object]] | ArrowTable
    name: str = "<rows>"


@dataclass(frozen=True)
class Hypotheses:
    """A table for `interpret`: dicts by heading, a data frame, or (name, supports, weight)."""

    rows: Iterable[Mapping[str, object] | Sequence[object]] | ArrowTable
    name: str = "<hypotheses>"


class Parquet(NamedTuple):
    """The contents of a Parquet file."""

    data: bytes
    name: str


Input = str | os.PathLike[str] | Text | LogFile | Rows | Hypotheses | Parquet | Fit
"""A `str` is text in the notation. A path is a file: a log if it has a log's suffix. A `Fit` stands
for the statements that it prints."""


def read(inputs: Iterable[Input], options: LogOptions | None) -> tuple[list[Statement], list[Log]]:
    """Return the statements of all inputs, and then the logs as those say to read them."""
    options = options or LogOptions()
    tables = list(map(_load, inputs))
    texts = list(filter(_is_notation, tables))
    tables = [source for source in tables if not _is_notation(source)]
    statements = in_zone([statement for text in texts for statement in _parse(text)], options)
    return statements, _read_logs(tables, options, statements) if tables else []


def read_hierarchy(
    inputs: Iterable[Input], options: LogOptions | None, required: bool
) -> tuple[list[Statement], list[Log], tuple[str, ...]]:
    """Read as `read` does, but tables of hypotheses too, and say how each of those was read.

    If hypotheses are `required`, then tables alone cannot all be logs.
    """
    sources = [source if isinstance(source, Hypotheses) else _load(source) for source in inputs]
    tabular = [source for source in sources if not _is_notation(source)]
    if not tabular:
        return *read(sources, options), ()
    from reasoner.hierarchy import table

    def hypotheses(source: Text | Rows | Hypotheses | Parquet) -> table.Table | None:
        if isinstance(source, Hypotheses):
            return table.from_rows(source.rows, source.name)
        if isinstance(source, Parquet):
            return table.from_parquet(*source)
        if isinstance(source, Rows) or not source.log:
            return None
        reader = table.from_json if _OBJECTS.match(source.text) else table.from_text
        return reader(normalised(source.text), source.name)

    found = list(map(hypotheses, sources))
    tables = list(filter(None, found))
    if required and not tables and len(tabular) == len(sources):
        raise table.missing(tabular[0].name)
    statements, logs = read([source for source, own in zip(sources, found) if not own], options)
    statements += table.declare(tables, statements)
    return statements, logs, tuple(own.summary for own in tables)


def in_zone(
    items: list[Dated], options: LogOptions | None, place: Place | None = None
) -> list[Dated]:
    """Put the stamps of statements, queries or surprises in the zone that the options name."""
    if options is None or options.zone is None:
        return items
    from reasoner.logs.zones import check_zone, localised

    check_zone(options.zone)
    return [cast(Dated, localised(item, options.zone, place)) for item in items]


def normalised(text: str) -> str:
    """Spell each accented letter in one way, so that names that look alike are alike."""
    return unicodedata.normalize("NFC", text)


def decode(stream: IO[bytes], name: str) -> str:
    """Return the text of a scenario or of an extension."""
    try:
        return _bytes(stream, name).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        place = Place(name, before.count("\n") + 1, len(before) - before.rfind("\n"))
        raise InputError("this file is not UTF-8 text", place, "save it as UTF-8") from None


def load(stream: IO[bytes], name: str, log: bool) -> Text | Parquet:
    """Return the contents of a file or of standard input."""
    if not log:
        return Text(decode(stream, name), name)
    data = _bytes(stream, name)
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(data, name)
    if data[:4] == data[-4:] == b"PAR1" or name.lower().endswith(".parquet"):
        return Parquet(data, name)
    return Text(decode_log(data, name), name, log=True)


def decode_log(data: bytes, name: str) -> str:
    """Return the text of a log, in whichever encoding fits."""
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    from charset_normalizer import from_bytes

    # No threshold of messiness: a table is mostly digits and punctuation.
    encodings = ["utf_8", "utf_16", "cp1252"]
    fitting = from_bytes(data, cp_isolation=encodings, threshold=99, preemptive_behaviour=False)
    text = min(fitting, key=lambda match: encodings.index(match.encoding), default=None)
    if text is None:
        raise InputError(
            "this file is not text in UTF-8, UTF-16 or Windows-1252",
            Place(name, 1),
            "save it as CSV in UTF-8",
        )
    return str(text)


def _bytes(stream: Any, name: str) -> bytes:
    data: bytes = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise LimitError(f"`{name}` is over {MAX_BYTES >> 20} MiB", None, "explain less at a time")
    return data


def _unpacked(data: bytes, name: str) -> bytes:
    import gzip
    import io
    import zlib

    try:
        return _bytes(gzip.open(io.BytesIO(data)), name)
    except (OSError, EOFError, zlib.error):
        raise InputError(
            "this gzip file is damaged or cut short", Place(name, 1), "copy or pack it again"
        ) from None


def _load(source: Input) -> Text | Rows | Parquet:
    if isinstance(source, Text | Rows | Parquet):
        return source
    if isinstance(source, Hypotheses):
        raise InputError("this input has hypotheses", Place(source.name, 1), "use `interpret`")
    if isinstance(source, str):
        return Text(source)
    if isinstance(source, Fit):
        return Text(source.to_text(full=True), "<fit>")
    if not isinstance(source, LogFile | os.PathLike):
        return Rows(source)
    name = os.fspath(source.path if isinstance(source, LogFile) else source)
    log = isinstance(source, LogFile) or is_log(name)
    try:
        with open(name, "rb") as stream:
            return load(stream, name, log)
    except (OSError, ValueError) as error:
        hint = "check the path; on the command line, statements go after `-e`"
        raise InputError(
            f"cannot read `{name}`: {getattr(error, 'strerror', error)}", None, hint
        ) from None


def _is_notation(source: object) -> TypeGuard[Text]:
    return isinstance(source, Text) and not source.log


def _parse(source: Text) -> list[Statement]:
    try:
        return parse(normalised(source.text), source.name, _progress)
    except InputError as error:
        if hint := _misplaced(source):
            raise InputError(error.message, error.place, hint) from None
        raise


def _misplaced(source: Text) -> str | None:
    """Say where a text belongs, if it looks like something other than statements."""
    if source.name.lower().endswith(".lp"):
        return "rules in ASP are an extension: give the file after `--with`"
    text = source.text[:4000].strip()
    if _FILE_NAME.fullmatch(text) and (is_log(text) or text.lower().endswith(".scn")):
        return f"give a file as `Path({text!r})`, or on the command line without `-e`"
    top = re.sub(r"(?m)^\s*[#%].*\n", "", source.text[:4000])
    if _TABLE.match(top) and not re.match(r"\s*[a-z]+ +[^(\s]", top):
        return "if this is a table of observations, give it after --log"
    return None


def _progress(count: int) -> None:
    checkpoint(f"reading statement {count:,}")


def _read_logs(
    tables: list[Text | Rows | Parquet], options: LogOptions, statements: list[Statement]
) -> list[Log]:
    # Most inputs have no log, and start-up counts.
    from reasoner.logs import reader, records
    from reasoner.logs.statements import Statements

    sources = [
        reader.text_source(normalised(table.text), table.name)
        if isinstance(table, Text)
        else records.from_rows(table.rows, table.name)
        if isinstance(table, Rows)
        else records.from_parquet(*table)
        for table in tables
    ]
    tables.clear()  # Their text is no longer needed, and may be large.
    return list(reader.read_logs(sources, options, Statements(statements)))


def is_log(name: str) -> bool:
    """Tell whether a file's name is that of a log."""
    return name.lower().removesuffix(".gz").endswith(_LOG_SUFFIXES)
