"""Records as a table for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from grammar.errors import printable
from reasoner.results.base import Record
from reasoner.results.interpretations import Interpretations


def table(columns: Sequence[str], rows: Iterable[Record]) -> str:
    """Return a header, and these columns of each row."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    return text.getvalue()


def hypotheses(result: Interpretations) -> str:
    """Return a row for each hypothesis, which says whether the best interpretation holds it."""
    best = {name for found in result.interpretations[:1] for name in found.hypotheses}
    rows = (h._asdict() | {"hypothesis": h.name, "best": h.name in best} for h in result.hypotheses)
    return table(("hypothesis", "best", "marginal", "exact"), rows)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        # A spreadsheet would run text that starts like a formula.
        formula = re.match(r"\s*[-=+@]", value) and not re.fullmatch(r"-\d+", value)
        return "'" * bool(formula) + printable(value)
    return value.isoformat() if hasattr(value, "isoformat") else value
