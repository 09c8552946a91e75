"""Records as a table for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from grammar.errors import printable
from reasoner.results.base import Record


def table(columns: Sequence[str], rows: Iterable[Record]) -> str:
    """Return a header, and these columns of each row."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        # A spreadsheet would run text that starts like a formula.
        formula = re.match(r"\s*[-=+@]", value) and not re.fullmatch(r"-\d+", value)
        return "'" * bool(formula) + printable(value)
    return value.isoformat() if hasattr(value, "isoformat") else value
