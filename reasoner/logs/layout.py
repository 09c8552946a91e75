r"""Find the names and the values: by the options, else by the headings, else by the cells.

A *long* table has columns of names and one of values. In a *wide* one, each column is a name.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> read_log("on,door,18:15\n", "home.csv", LogOptions()).summary.split("with ")[1]
'times from column 3, names from column 2 and values from column 1'
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from grammar.errors import InputError
from reasoner.logs.cells import BOOLEANS, NAMELIKE, Meaning, folded, meaning, quoted
from reasoner.logs.columns import Column, Columns, labels
from reasoner.logs.head import SAMPLED
from reasoner.logs.headings import CODED, NAME, NAME_PART, ROW_NUMBER, TAG, VALUE, VERDICT
from reasoner.logs.names import Groups, completed, is_usual, tags
from reasoner.logs.stamps import RowTimes
from reasoner.logs.statements import Statements
from reasoner.logs.values import MOST_VALUES

_OVER = frozenset(("resolved", "recovered", "cleared", "ended"))


class Layout(NamedTuple):
    """The columns of names and of values."""

    name: list[Column]
    values: dict[Column, str]
    """Each column, with what it adds to the name: its heading in a wide table, and else nothing."""


class Roles:
    """Hands the columns that are not times their roles, or asks for the option that would."""

    def __init__(self, columns: Columns, times: RowTimes, said: Statements) -> None:
        self._columns, self._times, self._said = columns, times, said
        self._intervals = bool(times.end)
        self._rows = Groups(times.starts)

    def layout(self, name: list[Column], value: Column | None, wide: bool, stem: str) -> Layout:
        """Complete what the options give. A lone column with no heading is named `stem`."""
        columns = self._columns
        if not columns.headed:
            name, value = self._by_content(name, value)
            values = {value: "" if name else stem} if value else {}
        elif wide:
            values = {value: value.heading or stem} if value else self._each_column(asides=True)
        else:
            name, values = self._by_heading(name, value, stem)
        if not values and not self._intervals:
            raise InputError(
                "this table has no column of values",
                columns.place(),
                "name it with --value-column; values are words such as `on` and `off`, or 1 and 0",
            )
        return Layout(name, values)

    def _by_heading(self, given: list[Column], chosen: Column | None, stem: str) -> Layout:
        columns, said = self._columns, self._said
        columns.take(*filter(self._is_ignored, columns.free))
        usual = self._value_headings()
        name = given or self._usual_names(bool(chosen or usual))
        usual = [c for c in usual if c in columns.free and (name or c.content != "empty")]
        name = name or self._other_names(chosen, usual)
        if not (name or chosen or usual or (name := self._numbered_names())):
            return Layout([], self._each_column())

        asked = [column for column in columns.free if said.asks_for(column.heading)]
        value = chosen or self._value(usual, asked)
        values = {value: value.heading or stem} if value else {}
        values |= {column: column.heading for column in columns.take(*asked)}
        if not (values or usual or self._intervals):
            values = self._lone_value()
        if not given:
            name = completed(columns, self._times.starts, name, value, columns.free)
        if value and name:
            values[value] = ""
        if name[1:] and not given:
            columns.notices.append(
                f"names are made of {labels(name)}; --name-column chooses otherwise"
            )
        if not (name or chosen) and (unused := columns.holding(BOOLEANS)):
            columns.notices.append(
                f"beside {labels(list(values))}, no name is made of {labels(unused, 'or')}; "
                "--wide reads each column as a name"
            )
        return Layout(name, values)

    def _is_ignored(self, column: Column) -> bool:
        """A pattern such as `host*` is meant for names, and not for the column that holds them."""
        usual = is_usual(column) or column.key in VALUE + TAG
        return self._said.ignores(column.heading, patterns=not usual)

    def _value_headings(self) -> list[Column]:
        columns = self._columns
        if usual := columns.headed_by(VALUE):
            return usual
        booleans, tagged = columns.holding(BOOLEANS), tags(columns)
        if not booleans and not self._intervals:
            named = columns.headed_by(NAME) or self._name_parts(False) or tagged
            return columns.headed_by(CODED) if named else []
        # Beside `success` in words, columns of 0s and 1s are counters, as in a load test's results.
        verdicts = columns.headed_by(VERDICT)
        words = [column for column in columns.holding({"word"}) if not column.is_remark]
        if verdicts == words and len(booleans) > len(verdicts) == 1:
            named = [c for c in tagged if c.content == "text" and self._rows.repeat(c.codes)]
            return verdicts if named else []
        return []

    def _name_parts(self, has_values: bool) -> list[Column]:
        # In `time,link,probe` over 1s and 0s, the headings are names themselves.
        unlike = {"empty", "number", "word"} | (set() if has_values else BOOLEANS)
        return [c for c in self._columns.free if c.key in NAME_PART and c.content not in unlike]

    def _usual_names(self, has_values: bool) -> list[Column]:
        columns = self._columns
        if whole := columns.headed_by(NAME):
            return [columns.take_first(whole, "names", "--name-column")]
        parts = self._name_parts(has_values)
        if not has_values and len(columns.holding(BOOLEANS)) > 1:
            parts = [column for column in parts if column.codes.any()]
        if not parts and has_values:
            # Words make better names than numbers do.
            for column in sorted(tags(columns), key=lambda tag: tag.content != "text"):
                if is_usual(column) or self._rows.repeat(column.codes):
                    return columns.take(column)
        return columns.take(*parts)

    def _other_names(self, chosen: Column | None, usual: list[Column]) -> list[Column]:
        """Find a column of names that has no usual heading."""
        columns, said, rows = self._columns, self._said, self._rows
        asked = any(said.asks_for(column.heading) for column in columns.free)
        valued = bool(chosen or usual or asked or columns.holding(BOOLEANS))
        if self._intervals and not valued:
            if any(column.heading in said.declared for column in columns.every):
                return []
            return self._guess_names(columns.holding({"text"}) or columns.holding({"integer"}))
        words = [
            column
            for column in columns.holding({"text"})
            if all(column.samples)
            and not (column.key in VALUE or column.is_remark or said.is_variable(column.heading))
        ]
        if words and (usual or (chosen and chosen.key in VALUE)):
            return self._guess_names(words)
        if len(columns.filled()) + bool(chosen) < 2:
            return []

        turns = [column for column in words if rows.interleave(column.codes)]
        names = (
            [column for column in words if not said.defined.isdisjoint(column.samples)]
            or [column for column in words if rows.share_times(column.codes)]
            or (turns if valued else [])
        )
        if names:
            return self._guess_names(names)
        for column in [c for c in words if 0 < c.codes.max() < MOST_VALUES] if valued else turns:
            if not chosen:
                raise InputError(
                    f"{column.label} could hold names, or the values of one name",
                    columns.place(column),
                    "give it to --name-column if it says what each row is about, "
                    "or --wide if each column is a name",
                )
            columns.notices.append(
                f"{column.label} is not used; "
                "if it says what each row is about, give it to --name-column"
            )
        return []

    def _guess_names(self, fitting: list[Column]) -> list[Column]:
        return [self._columns.guess(fitting, "names", "--name-column")] if fitting else []

    def _guess_value(self, fitting: list[Column]) -> Column | None:
        return self._columns.guess(fitting, "values", "--value-column") if fitting else None

    def _numbered_names(self) -> list[Column]:
        """Find a column whose integers tell series apart, in what looks like a wide table."""
        columns = self._columns
        booleans = [column for column in columns.holding(BOOLEANS) if not column.is_id]
        numbers = [
            column
            for column in columns.holding({"integer", "bit"})
            if column not in booleans and not self._said.is_variable(column.heading)
        ]
        return completed(columns, self._times.starts, [], booleans[0], numbers) if booleans else []

    def _value(self, usual: list[Column], asked: list[Column]) -> Column | None:
        """Take the best of the usual headings, unless its cells fit worse than a Boolean column."""
        booleans = self._columns.holding(BOOLEANS)
        states = [
            c for c in usual if c.content == "text" or (c.content == "integer" and c.key in CODED)
        ]
        with_booleans = list(filter(_has_boolean, usual))
        likely = with_booleans or states
        if not usual or (booleans and not likely and usual[0].key not in ("value", "state")):
            return None if booleans[1:] and asked else self._guess_value(booleans)
        # A `value` of amounts beats a `status` in words, which then only grades each reading.
        if usual[0].key in ("value", "metricvalue") and usual[0].content != "empty":
            likely = with_booleans
        value = self._columns.take_first(likely or usual, "values", "--value-column")
        return None if self._intervals and self._says_if_over(value) else value

    def _lone_value(self) -> dict[Column, str]:
        """Take words or numbers beside a name as its values."""
        fitting = self._columns.holding({"text", "integer", "number"})
        fitting = [c for c in fitting if c.key not in ROW_NUMBER and not c.is_remark]
        declared = [column for column in fitting if column.heading in self._said.declared]
        return {value: ""} if (value := self._guess_value(declared or fitting)) else {}

    def _says_if_over(self, column: Column) -> bool:
        """Tell whether a column only says if each interval has ended, as in a list of incidents."""
        ended, ongoing = (
            set(map(folded, column.cells.filter(rows).unique()))
            for rows in (~self._times.open, self._times.open)
        )
        if ended == {"closed"} and ongoing == {"open"}:
            raise InputError(
                f"{column.label} could hold the values, "
                "or only say whether each interval has ended",
                self._columns.place(column),
                f"give it to --value-column, or write `ignore {column.label[1:]} in a scenario",
            )
        return ended <= _OVER and len(ongoing) < 2 and Meaning.FALSE not in map(meaning, ongoing)

    def _by_content(
        self, name: list[Column], value: Column | None
    ) -> tuple[list[Column], Column | None]:
        """Find the names and the values of a table with no header."""
        columns = self._columns
        if not value:
            fitting, filled = columns.holding(BOOLEANS), columns.filled()
            if not fitting and len(filled) > (self._intervals and not name):
                # Most rows may be on names that are not Boolean.
                fitting = [column for column in filled if _has_boolean(column, but=NAMELIKE)]
            if not fitting and not self._intervals:
                fitting = columns.holding({"integer", "number"}) or filled
            value = self._guess_value(fitting)
        if not name:
            fitting = columns.holding({"text"}) or columns.holding({"integer", "bit"})
            if (name := self._guess_names(fitting)) and name[0].content != "text":
                columns.notices.append(f"the numbers in {name[0].label} are taken as names")
        columns.notices += [f"{column.label} is not used" for column in columns.filled()]
        return name, value

    def _each_column(self, asides: bool = False) -> dict[Column, str]:
        """Return the columns of a wide table: with `asides`, even remarks and a constant `host`."""
        columns = self._columns
        names: dict[str, Column] = {}
        for column in columns.free:
            heading, key, content = column.heading, column.key, column.content
            numbering = key in ROW_NUMBER and (column.numbers_rows or content == "integer")
            aside = (column.is_remark or key in NAME_PART) and content in ("text", "empty")
            wanted = self._said.is_variable(heading) or not (numbering or (aside and not asides))
            if heading and wanted and names.setdefault(heading, column) is not column:
                raise InputError(
                    f"two columns are headed {quoted(heading)}",
                    columns.place(column),
                    "give each its own name, or remove one",
                )
            if not heading and not numbering and content != "empty":
                columns.notices.append(f"{column.label} has no heading, and is not used")
        return {column: heading for heading, column in names.items()}


def _has_boolean(column: Column, but: frozenset[str] = frozenset()) -> bool:
    # A log that is sorted by name may open with many rows of amounts.
    rows = np.linspace(0, len(column.cells) - 1, SAMPLED, dtype=np.int64).tolist()
    cells = map(folded, chain(column.samples, map(column.cells.item, rows)))
    return any(meaning(cell) <= Meaning.TRUE for cell in cells if cell not in but)
