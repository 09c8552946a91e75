"""Gather the observations of one form, and turn their words into columns.

A block keeps a few flat lists of strings and integers. It makes no container for each row, because
the garbage collector would walk all of those again and again.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import overload

from grammar.errors import InputError, Place, WordError
from grammar.forms import Filled, Form, Times, is_reversed
from grammar.precedence import Covered, Slot
from grammar.quantities import read_probability
from grammar.syntax import Atom, Comparison, Observations, StampedColumns
from grammar.words import read_value, unquote


class Places(Sequence[Place]):
    """The places of many statements in one file, each made when it is asked for."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.lines: list[int] = []
        self.columns: list[int] = []
        self.texts: list[str] = []

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Place]:
        return map(partial(Place, self.file), self.lines, self.columns, self.texts)

    @overload
    def __getitem__(self, row: int) -> Place: ...
    @overload
    def __getitem__(self, row: slice) -> list[Place]: ...
    def __getitem__(self, row: int | slice) -> Place | list[Place]:
        if isinstance(row, slice):
            return [self[i] for i in range(len(self))[row]]
        return Place(self.file, self.lines[row], self.columns[row], self.texts[row])


class Batch:
    """The observations of one form, as read so far."""

    def __init__(self, form: Form, file: str, times: Times) -> None:
        self.form, self.times = form, times
        self.places = Places(file)
        self.words: list[str] = []

    def add(self, words: list[str], line: int, column: int, text: str) -> None:
        """Append a row."""
        self.words += words
        places = self.places
        places.lines.append(line)
        places.columns.append(column)
        places.texts.append(text)

    def finish(self) -> Observations:
        """Return the columns, or raise `InputError` at the first mistake in them."""
        try:
            stamped = [self._stamped(stamp) for stamp in self.form.stamps]
            return Observations(self.form.shape, stamped, self._reliabilities(), self.places)
        except WordError:
            raise self._first_mistake() from None

    def _column(self, word: int) -> list[str]:
        return self.words[word :: len(self.words) // len(self.places)]

    def _stamped(self, stamp: Covered) -> StampedColumns:
        starts = ends = list(map(self.times.__getitem__, self._column(stamp.start)))
        if stamp.end != stamp.start:
            ends = list(map(self.times.__getitem__, self._column(stamp.end)))
            if any(map(is_reversed, starts, ends)):
                raise WordError("an interval ends before it starts", "put the earlier time first")
        return StampedColumns(starts, ends, stamp.shape, list(map(self._atoms, stamp.slots)))

    def _atoms(self, slot: Slot) -> Sequence[Atom]:
        names = self._column(slot.name)
        if slot.values:
            return list(map(cache(_comparison), names, *map(self._column, slot.values)))
        return list(map(unquote, names)) if '"' in "".join(names) else names

    def _reliabilities(self) -> list[float]:
        if "number" not in self.form.fields:
            return [1.0] * len(self.places)
        return list(map(cache(_reliability), self._column(self.form.fields["number"][0])))

    def _first_mistake(self) -> InputError:
        """Read row by row, since a column tells neither which mistake is the first nor where."""
        width = len(self.words) // len(self.places)
        for row, place in enumerate(self.places):
            it = Filled(self.form, self.words[row * width : (row + 1) * width], place, self.times)
            try:
                it.timed()
                if "number" in self.form.fields:
                    it.field("number", _reliability)
            except InputError as mistake:
                return mistake
        raise AssertionError("the columns have a mistake that no row has")


def _reliability(word: str) -> float:
    return read_probability(word, "a reliability", 0.5)


def _comparison(name: str, *words: str) -> Comparison:
    values = tuple(map(read_value, words))
    if len(set(values)) < len(values):
        raise WordError("a value is listed twice", "list it once")
    return Comparison(unquote(name), values)
