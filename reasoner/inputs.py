"""What a question can be asked about, and how it is read.

>>> statements, logs = read(["[0] a", Rows([(5, "a", False)])], None)
>>> len(statements), len(logs)
(1, 1)
"""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from grammar import InputError, Place, parse
from grammar.syntax import Statement
from reasoner.errors import LimitError
from reasoner.logs.options import LogOptions
from reasoner.run import checkpoint
from reasoner.series import Log

MAX_BYTES = 2**28
"""In one file."""

_LOG_SUFFIXES = (".csv", ".tsv", ".log")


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
    """Observations as tuples, as mappings from heading to cell, or as a `pandas.DataFrame`."""

    rows: Iterable[Mapping[str, object] | Sequence[object]]
    name: str = "<rows>"


Input = str | os.PathLike[str] | Text | LogFile | Rows
"""A `str` is text in the notation. A path is a file: a log if it ends in .csv, .tsv or .log."""


def read(inputs: Iterable[Input], options: LogOptions | None) -> tuple[list[Statement], list[Log]]:
    """Return the statements and the logs of all inputs."""
    statements: list[Statement] = []
    logs: list[Log] = []
    for source in map(_load, inputs):
        if isinstance(source, Text) and not source.log:
            statements += parse(
                normalised(source.text),
                source.name,
                lambda n: checkpoint(f"reading statement {n:,}"),
            )
        else:
            logs.append(_read_log(source, options or LogOptions()))
    return statements, logs


def normalised(text: str) -> str:
    """Spell each accented letter in one way, so that names that look alike are alike."""
    return unicodedata.normalize("NFC", text)


def decode(stream: BinaryIO, name: str) -> str:
    """Return the text of a file or of standard input."""
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise LimitError(f"`{name}` is over {MAX_BYTES >> 20} MiB", None, "explain less at a time")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        place = Place(name, before.count("\n") + 1, len(before) - before.rfind("\n"))
        raise InputError("this file is not UTF-8 text", place, "save it as UTF-8") from None


def _load(source: Input) -> Text | Rows:
    if isinstance(source, Text | Rows):
        return source
    if isinstance(source, str):
        return Text(source)
    if not isinstance(source, LogFile | os.PathLike):
        return Rows(source)
    name = os.fspath(source.path if isinstance(source, LogFile) else source)
    try:
        with open(name, "rb") as stream:
            text = decode(stream, name)
    except (OSError, ValueError) as error:
        hint = "check the path; on the command line, statements go after `-e`"
        raise InputError(
            f"cannot read `{name}`: {getattr(error, 'strerror', error)}", None, hint
        ) from None
    return Text(text, name, isinstance(source, LogFile) or name.lower().endswith(_LOG_SUFFIXES))


def _read_log(source: Text | Rows, options: LogOptions) -> Log:
    from reasoner.logs import reader  # Most inputs have no log, and start-up counts.

    if isinstance(source, Text):
        text = normalised(source.text).replace("\r\n", "\n").replace("\r", "\n")
        return reader.read_log(text, source.name, options)
    rows: Any = source.rows
    if hasattr(rows, "to_dict"):
        indexed = rows.index.name is not None or rows.index.dtype.kind == "M"
        rows = (rows.reset_index() if indexed else rows).to_dict("records")
    return reader.read_rows(rows, options, source.name)
