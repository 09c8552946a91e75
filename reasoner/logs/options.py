"""What a user may settle about a log, where the reader would otherwise work it out.

>>> LogOptions(time_column="checked", name_columns=("host", "3")).skip_bad_rows
False
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class LogOptions:
    """How to read a log. A column is given by its heading, or by its number from 1."""

    time_column: str | None = None
    start_column: str | None = None
    end_column: str | None = None
    value_column: str | None = None
    name_columns: tuple[str, ...] = ()
    """The columns that make up a name, joined with `.`."""
    reading: Literal["samples", "events"] | None = None
    """Whether a row holds at its time only, or until the next row on its name."""
    day_first: bool | None = None
    """Whether `01/02/2026` is in February."""
    skip_bad_rows: bool = False
    wide: bool = False
    """Whether each column is a name, whatever its heading and its cells."""
    epoch: Literal["s", "ms", "us", "ns"] | None = None
    """The unit in which numeric times count from 1970, in UTC."""
    zone: str | None = None
    """Of the dates with no offset, in scenarios too, as in `Europe/Berlin`."""
