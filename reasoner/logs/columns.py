r"""The columns of a table that have no role yet, and the ways to pick one of them.

>>> from reasoner.logs.head import find_head
>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.delimited import TextSource
>>> source = TextSource("time,Door,pump\n5,on,off\n", "home.csv")
>>> columns = Columns(find_head(source, LogOptions()), source)
>>> columns.given("door", "--value-column"), columns.holding({"word"})
(1, [2])
"""

from collections import Counter
from collections.abc import Container, Sequence

from grammar.errors import InputError, Place
from reasoner.logs.cells import listed, quoted
from reasoner.logs.head import Head
from reasoner.logs.headings import key
from reasoner.logs.sources import Source


class Columns:
    """Hands out each column, numbered from 0, at most once."""

    def __init__(self, head: Head, source: Source) -> None:
        self.head = head
        self.headed = any(head.headings)
        self.keys = list(map(key, head.headings))
        self.free = set(range(len(head.headings)))
        self.notices = list(head.notices)
        self._source = source
        self._uses = Counter(head.headings)

    def headed_by(self, keys: Sequence[str]) -> list[int]:
        """Return the free columns with one of these headings, in the order of `keys`."""
        found = (i for i in self.free if self.keys[i] in keys)
        return sorted(found, key=lambda i: (keys.index(self.keys[i]), i))

    def holding(self, contents: Container[str]) -> list[int]:
        """Return the free columns that mostly hold one of these."""
        return [i for i in sorted(self.free) if self.head.contents[i] in contents]

    def holding_anything(self) -> list[int]:
        """Return the free columns that are not empty."""
        return [i for i in sorted(self.free) if self.head.contents[i] != "empty"]

    def take(self, column: int) -> int:
        """Give a column its role."""
        self.free.discard(column)
        return column

    def take_first(self, fitting: Sequence[int], role: str, option: str) -> int:
        """Take the column with the best heading, unless another has the same one."""
        twins = [i for i in fitting if self.keys[i] == self.keys[fitting[0]]]
        if len(twins) > 1:
            raise self.unclear(twins, role, option)
        return self.take(fitting[0])

    def guess(self, fitting: Sequence[int], role: str, option: str) -> int:
        """Take the only column whose cells fit, and say so if its heading did not."""
        if len(fitting) > 1:
            raise self.unclear(fitting, role, option)
        if self.headed:
            self.notices.append(
                f"{self.label(fitting[0])} is taken to hold the {role}; {option} chooses otherwise"
            )
        return self.take(fitting[0])

    def given(self, text: str, option: str) -> int:
        """Take the column that an option names."""
        headings = self.head.headings
        text = str(text).strip()
        found = (
            [i for i, heading in enumerate(headings) if text and heading == text]
            or [i for i in range(len(headings)) if str(i + 1) == text]
            or [i for i, heading in enumerate(self.keys) if heading and heading == key(text)]
            or [i for i, heading in enumerate(headings) if text.endswith(f".{heading}")]
        )
        if not found:
            known = [i for i, heading in enumerate(headings) if heading]
            raise InputError(
                f"there is no column {quoted(text)} for {option}",
                self.place(),
                f"give {self.labels(known, 'or') + ', or ' if known else ''}"
                f"a number from 1 to {len(headings)}",
            )
        if len(found) > 1:
            raise InputError(
                f"two columns are headed {quoted(text)}",
                self.place(found[1]),
                f"give {option} a column's number",
            )
        if found[0] not in self.free:
            raise InputError(
                f"{self.label(found[0])} is given two roles",
                self.place(found[0]),
                f"give {option} another column",
            )
        return self.take(found[0])

    def unclear(self, fitting: Sequence[int], role: str, option: str) -> InputError:
        """Return the error for columns that fit a role equally well."""
        if role == "values" and self.headed:
            option += ", or read them all with --wide, and --name-column for a column of names"
        return InputError(
            f"the {role} could be in {self.labels(fitting, 'or')}",
            self.place(fitting[0]),
            f"say which with {option}" + ("" if self.headed else ", or add a header"),
        )

    def label(self, column: int) -> str:
        """Name a column in a message."""
        heading = self.head.headings[column]
        unique = heading and self._uses[heading] == 1
        return quoted(heading) if unique else f"column {column + 1}"

    def labels(self, columns: Sequence[int], conjunction: str) -> str:
        """Name some columns in a message."""
        return listed(list(map(self.label, columns)), conjunction)

    def place(self, column: int = 0) -> Place:
        """Point at the top of a column."""
        return self._source.place(self.head.line, column)
