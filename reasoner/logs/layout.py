r"""Find the names and the values: by the options, else by the headings, else by the cells.

A *long* table has columns of names and one of values. In a *wide* one, each column is a name.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> read_log("on,door,18:15\n", "home.csv", LogOptions()).summary.split("with ")[1]
'times from column 3, names from column 2 and values from column 1'
"""

from collections import Counter
from typing import NamedTuple

from grammar.errors import InputError
from reasoner.logs.cells import BOOLEANS, NAMELIKE, Meaning, folded, meaning, quoted
from reasoner.logs.columns import Columns
from reasoner.logs.headings import CODED, NAME, NAME_PART, ROW_NUMBER, VALUE, VERDICT, is_remark
from reasoner.logs.names import Groups, codes_of, completed, is_id, is_usual, tags
from reasoner.logs.stamps import RowTimes
from reasoner.logs.statements import Statements
from reasoner.logs.table import Table
from reasoner.logs.values import MOST_VALUES

_OVER = frozenset(("resolved", "recovered", "cleared", "ended"))


class Layout(NamedTuple):
    """The columns of names and of values, numbered from 0."""

    name: list[int]
    values: dict[int, str]
    """Each column, with what it adds to the name: its heading in a wide table, and else nothing."""


class Roles:
    """Hands the columns that are not times their roles, or asks for the option that would."""

    def __init__(
        self, columns: Columns, table: Table, times: RowTimes, said: Statements, intervals: bool
    ) -> None:
        self._columns, self._head, self._table = columns, columns.head, table
        self._times, self._said, self._intervals = times, said, intervals

    def layout(self, name: list[int], value: int | None, wide: bool, stem: str) -> Layout:
        """Complete what the options give. A lone column with no heading is named `stem`."""
        columns, headings = self._columns, self._head.headings
        if not columns.headed:
            name, value = self._by_content(name, value)
            values = {} if value is None else {value: "" if name else stem}
        elif wide:
            values = (
                self._each_column(asides=True)
                if value is None
                else {value: headings[value] or stem}
            )
        else:
            name, values = self._by_heading(name, value, stem)
        if not values and not self._intervals:
            raise InputError(
                "this table has no column of values",
                columns.place(),
                "name it with --value-column; values are words such as `on` and `off`, or 1 and 0",
            )
        columns.free -= values.keys()
        return Layout(name, values)

    def _by_heading(self, given: list[int], value: int | None, stem: str) -> Layout:
        columns, head = self._columns, self._head
        columns.free -= {i for i in columns.free if head.headings[i] in self._said.ignored}
        usual = self._value_headings()
        chosen = value is not None
        name = given or self._usual_names(chosen or bool(usual))
        usual = [i for i in usual if i in columns.free]
        if not name:
            usual = [i for i in usual if head.contents[i] != "empty"]
            name = self._other_names(value, usual)
        if not (name or chosen or usual) and not (name := self._numbered_names()):
            return Layout([], self._each_column())

        asked = [i for i in sorted(columns.free) if self._said.asks_for(head.headings[i])]
        if not chosen:
            value = self._value(usual, asked)
        values = {} if value is None else {value: "" if name else head.headings[value] or stem}
        values |= {columns.take(i): head.headings[i] for i in asked if i != value}
        if not (values or usual or self._intervals):
            values = self._lone_value()
        if not given:
            name = completed(columns, self._table, self._times.starts, name, value)
        if value is not None and name:
            values[value] = ""
        if name[1:] and not given:
            columns.notices.append(
                f"names are made of {columns.labels(name, 'and')}; --name-column chooses otherwise"
            )
        if not (name or chosen) and (unused := columns.holding({"word", "bit"})):
            columns.notices.append(
                f"beside {columns.labels(list(values), 'and')}, no name is made of "
                f"{columns.labels(unused, 'or')}; --wide reads each column as a name"
            )
        return Layout(name, values)

    def _value_headings(self) -> list[int]:
        columns = self._columns
        if usual := columns.headed_by(VALUE):
            return usual
        booleans, tagged = columns.holding(BOOLEANS), tags(columns)
        if not booleans and not self._intervals:
            named = columns.headed_by(NAME) or self._name_parts(False) or tagged
            return columns.headed_by(CODED) if named else []
        # Beside `success` in words, columns of 0s and 1s are counters, as in a load test's results.
        verdicts = columns.headed_by(VERDICT)
        words = [i for i in columns.holding({"word"}) if not is_remark(columns.keys[i])]
        if verdicts == words and len(booleans) > len(verdicts) == 1:
            rows = Groups(self._times.starts)
            texts = (i for i in tagged if self._head.contents[i] == "text")
            return verdicts if any(rows.repeat(codes_of(self._table, [i])) for i in texts) else []
        return []

    def _name_parts(self, has_values: bool) -> list[int]:
        # In `time,link,probe` over 1s and 0s, the headings are names themselves.
        unlike = {"empty", "number", "word"} | (set() if has_values else BOOLEANS)
        return sorted(
            i for i in self._columns.headed_by(NAME_PART) if self._head.contents[i] not in unlike
        )

    def _usual_names(self, has_values: bool) -> list[int]:
        columns = self._columns
        if whole := columns.headed_by(NAME):
            return [columns.take_first(whole, "names", "--name-column")]
        parts = self._name_parts(has_values)
        if not has_values and len(columns.holding(BOOLEANS)) > 1:
            parts = [i for i in parts if codes_of(self._table, [i]).any()]
        if not parts and has_values:
            rows = Groups(self._times.starts)
            # Words make better names than numbers do.
            fitting = sorted(tags(columns), key=lambda i: self._head.contents[i] != "text")
            parts = [
                i
                for i in fitting
                if is_usual(columns, i) or rows.repeat(codes_of(self._table, [i]))
            ][:1]
        return [columns.take(i) for i in parts]

    def _other_names(self, value: int | None, usual: list[int]) -> list[int]:
        """Find a column of names that has no usual heading."""
        columns, head, said = self._columns, self._head, self._said
        words = [
            i
            for i in columns.holding({"text"})
            if not (columns.keys[i] in VALUE or is_remark(columns.keys[i]))
            and not (said.asks_for(head.headings[i]) or head.headings[i] in said.declared)
        ]
        valued = value is not None or bool(usual or columns.holding(BOOLEANS))
        valued = valued or any(said.asks_for(head.headings[i]) for i in columns.free)
        if self._intervals and not valued:
            if not said.declared.keys().isdisjoint(head.headings):
                return []
            fitting = columns.holding({"text"}) or columns.holding({"integer"})
            return [columns.guess(fitting, "names", "--name-column")] if fitting else []
        words = [i for i in words if all(head.samples[i])]
        if words and (usual or (value is not None and columns.keys[value] in VALUE)):
            return [columns.guess(words, "names", "--name-column")]
        if len(columns.holding_anything()) + (value is not None) < 2:
            return []

        rows = Groups(self._times.starts)
        cells = {i: codes_of(self._table, [i]) for i in words}
        turns = [i for i in words if rows.interleave(cells[i])]
        names = [i for i in words if not said.defined.isdisjoint(head.samples[i])]
        names = names or [i for i in words if rows.share_times(cells[i])]
        if names := names or (turns if valued else []):
            return [columns.guess(names, "names", "--name-column")]
        varied = [i for i in words if 0 < cells[i].max() < MOST_VALUES]
        doubtful = varied if valued else turns
        if doubtful and value is None:
            raise InputError(
                f"{columns.label(doubtful[0])} could hold names, or the values of one name",
                columns.place(doubtful[0]),
                "give it to --name-column if it says what each row is about, "
                "or --wide if each column is a name",
            )
        for i in doubtful:
            columns.notices.append(
                f"{columns.label(i)} is not used; "
                "if it says what each row is about, give it to --name-column"
            )
        return []

    def _numbered_names(self) -> list[int]:
        """Find a column whose integers tell series apart, in what looks like a wide table."""
        columns, headings = self._columns, self._head.headings
        booleans = [i for i in columns.holding(BOOLEANS) if not is_id(headings[i])]
        numbers = [
            i
            for i in columns.holding({"integer", "bit"})
            if i not in booleans
            and not (self._said.asks_for(headings[i]) or headings[i] in self._said.declared)
        ]
        if not booleans:
            return []
        return completed(columns, self._table, self._times.starts, [], booleans[0], numbers)

    def _value(self, usual: list[int], asked: list[int]) -> int | None:
        columns, contents = self._columns, self._head.contents
        booleans = columns.holding(BOOLEANS)
        likely = [i for i in usual if self._has_boolean(i)]
        coded = [i for i in usual if contents[i] == "integer" and columns.keys[i] in CODED]
        likely = likely or [i for i in usual if contents[i] == "text" or i in coded]
        if usual and (likely or not booleans or columns.keys[usual[0]] in ("value", "state")):
            numeric = columns.keys[usual[0]] in VALUE[:2] and contents[usual[0]] != "empty"
            first = usual if numeric and not any(map(self._has_boolean, usual)) else likely or usual
            value = columns.take_first(first, "values", "--value-column")
            return None if self._intervals and self._says_if_over(value) else value
        if booleans[1:] and asked:
            return None
        return columns.guess(booleans, "values", "--value-column") if booleans else None

    def _lone_value(self) -> dict[int, str]:
        """Take words or numbers beside a name as its values."""
        columns = self._columns
        fitting = columns.holding({"text", "integer", "number"})
        fitting = [i for i in fitting if columns.keys[i] not in ROW_NUMBER]
        fitting = [i for i in fitting if not is_remark(columns.keys[i])]
        fitting = [i for i in fitting if self._head.headings[i] in self._said.declared] or fitting
        return {columns.guess(fitting, "values", "--value-column"): ""} if fitting else {}

    def _says_if_over(self, column: int) -> bool:
        """Tell whether a column only says if each interval has ended, as in a list of incidents."""
        cells, is_open = self._table.columns[column], self._times.open
        ended, ongoing = (set(map(folded, cells.filter(m).unique())) for m in (~is_open, is_open))
        if ended == {"closed"} and ongoing == {"open"}:
            label = self._columns.label(column)
            raise InputError(
                f"{label} could hold the values, or only say whether each interval has ended",
                self._columns.place(column),
                f"give it to --value-column, or write `ignore {label[1:]} in a scenario",
            )
        if ended <= _OVER and all(meaning(word) != Meaning.FALSE for word in ongoing):
            return len(ongoing) < 2
        return False

    def _by_content(self, name: list[int], value: int | None) -> tuple[list[int], int | None]:
        """Find the names and the values of a table with no header."""
        columns = self._columns
        if value is None:
            fitting, filled = columns.holding(BOOLEANS), columns.holding_anything()
            if not fitting and len(filled) > (self._intervals and not name):
                # Most rows may be on names that are not Boolean.
                fitting = [i for i in filled if self._has_boolean(i, NAMELIKE)]
            if not fitting and not self._intervals:
                fitting = columns.holding({"integer", "number"}) or filled
            if fitting:
                value = columns.guess(fitting, "values", "--value-column")
        fitting = columns.holding({"text"}) or columns.holding({"integer", "bit"})
        if fitting and not name:
            name = [columns.guess(fitting, "names", "--name-column")]
            if self._head.contents[name[0]] != "text":
                columns.notices.append(
                    f"the numbers in {columns.label(name[0])} are taken as names"
                )
        columns.notices += [f"{columns.label(i)} is not used" for i in columns.holding_anything()]
        return name, value

    def _each_column(self, asides: bool = False) -> dict[int, str]:
        """Return the columns of a wide table: with `asides`, even remarks and a constant `host`."""
        columns, head = self._columns, self._head
        names = {}
        for i in sorted(columns.free):
            heading, key, content = head.headings[i], columns.keys[i], head.contents[i]
            numbering = key in ROW_NUMBER and (head.counts_rows(i) or content == "integer")
            aside = (is_remark(key) or key in NAME_PART) and content in ("text", "empty")
            wanted = self._said.asks_for(heading) or heading in self._said.declared
            if heading and (wanted or not (numbering or (aside and not asides))):
                names[i] = heading
            elif not heading and not numbering and content != "empty":
                columns.notices.append(f"{columns.label(i)} has no heading, and is not used")
        counts = Counter(names.values())
        for i in reversed(names):
            if counts[names[i]] > 1:
                raise InputError(
                    f"two columns are headed {quoted(names[i])}",
                    columns.place(i),
                    "give each its own name, or remove one",
                )
        return names

    def _has_boolean(self, column: int, but: frozenset[str] = frozenset()) -> bool:
        cells = set(map(folded, self._head.samples[column])) - but
        return any(meaning(cell) <= Meaning.TRUE for cell in cells)
