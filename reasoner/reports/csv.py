"""The likely changes as a table for a spreadsheet."""

import csv
import io
import re

from grammar.errors import printable
from reasoner.results.explanations import CHANGE_COLUMNS, Explanations


def table(result: Explanations) -> str:
    """Return a header, and a row for each likely change."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(CHANGE_COLUMNS)
    writer.writerows(map(_cell, row.values()) for row in result.records("changes"))
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        # A spreadsheet would run text that starts like a formula.
        formula = re.match(r"\s*[-=+@]", value) and not re.fullmatch(r"-\d+", value)
        return "'" * bool(formula) + printable(value)
    return value.isoformat() if hasattr(value, "isoformat") else value
