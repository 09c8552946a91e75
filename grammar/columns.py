"""Gather the observations of one form, and turn their words into columns.

A block keeps a few flat lists of strings and integers. It makes no container for each row, because
the garbage collector would walk all of those again and again.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, overload

from grammar.errors import InputError, Place, WordError
from grammar.forms import Filled, Form, Times, is_reversed
from grammar.precedence import Covered, Slot
from grammar.quantities import read_probability
from grammar.syntax import Atom, Comparison, Observations, StampedColumns
from grammar.words import read_value, unquote


class Places(Sequence[Place]):
    """The places of many statements in one file, each made when it is asked for."""

    def __init__(self, file: str, lines: list[int], columns: list[int], texts: list[str]) -> None:
        self.file, self.lines, self.columns, self.texts = file, lines, columns, texts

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
        self.form, self.file, self.times = form, file, times
        self.words: list[str] = []
        """Those of each row in turn."""
        self.written: list[Any] = []
        """The line, the column and the text of each row in turn."""

    def finish(self) -> Observations:
        """Return the columns, or raise `InputError` at the first mistake in them."""
        places = Places(self.file, self.written[::3], self.written[1::3], self.written[2::3])
        width = len(self.words) // len(places)
        columns = [self.words[word::width] for word in range(width)]
        try:
            stamped = [self._stamped(stamp, columns) for stamp in self.form.stamps]
            reliabilities = [1.0] * len(places)
            for word in self.form.fields.get("number", ()):
                reliabilities = list(map(cache(_reliability), columns[word]))
        except WordError:
            raise self._first_mistake(places, columns) from None
        return Observations(self.form.shape, stamped, reliabilities, places)

    def _stamped(self, stamp: Covered, columns: list[list[str]]) -> StampedColumns:
        starts = ends = self.times.column(columns[stamp.start])
        if stamp.end != stamp.start:
            ends = self.times.column(columns[stamp.end])
            if any(map(is_reversed, starts, ends)):
                raise WordError("an interval ends before it starts", "put the earlier time first")
        atoms = [_atoms(slot, columns) for slot in stamp.slots]
        return StampedColumns(starts, ends, stamp.shape, atoms)

    def _first_mistake(self, places: Places, columns: list[list[str]]) -> InputError:
        """Read row by row, since a column tells neither which mistake is the first nor where."""
        for place, words in zip(places, zip(*columns)):
            it = Filled(self.form, words, place, self.times)
            try:
                it.timed()
                if "number" in self.form.fields:
                    it.field("number", _reliability)
            except InputError as mistake:
                return mistake
        raise AssertionError("the columns have a mistake that no row has")


def _atoms(slot: Slot, columns: list[list[str]]) -> Sequence[Atom]:
    names = columns[slot.name]
    if slot.values:
        return list(map(cache(_comparison), names, *(columns[word] for word in slot.values)))
    return list(map(unquote, names)) if '"' in "".join(names) else names


def _reliability(word: str) -> float:
    return read_probability(word, "a reliability", 0.5)


def _comparison(name: str, *words: str) -> Comparison:
    values = tuple(map(read_value, words))
    if len(set(values)) < len(values):
        raise WordError("a value is listed twice", "list it once")
    return Comparison(unquote(name), values)
