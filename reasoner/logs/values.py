"""Read the cells of one name as values: Boolean, one of several, or put to a `read` test.

A column has few distinct texts, its *vocabulary*, and `cells` are indices into that.

>>> words = Vocabulary(pl.Series(["OK", "Warning", "up", "unknown"]))
>>> found = words.states(np.array([0, 1, 2, 3]), coded=False, known=())
>>> found.labels, found.values.tolist()
(('OK', 'Warning'), [0, 1, 0, 254])
"""

import operator
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grammar import show_value
from grammar.syntax import Read
from reasoner.logs.cells import Meaning, clean, folded, listed, meaning, quoted

Codes = NDArray[np.uint8]
Cells = NDArray[np.uint32]

MOST_VALUES = 32
"""A name with more words than this is free text."""
UNKNOWN = 254
BAD = 255

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NESTED = re.compile(r'\{\s*["}]|\[\s*[]["{.0-9-]')  # A record or a list, unlike `[OK]`.
_EITHER_MARK = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_DECIMAL_COMMA = r"^[-+]?(?:[0-9]*|[0-9]{1,3}(?:\.[0-9]{3})+),[0-9]+(?:e[-+]?[0-9]+)?$"
_GROUPING_COMMA = r"^[-+]?[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?$"


class Values(NamedTuple):
    """What the cells of one name say."""

    values: Codes
    """As in `Series`, or `UNKNOWN`, or `BAD`."""
    labels: tuple[str, ...] | None = None
    complaint: Callable[[str], tuple[str, str]] | None = None
    """Gives the message and the hint for the text of a bad cell."""


LeftOut = Literal["numbers", "free text", "no value"]


def identity(text: str) -> bool | float | str:
    """Return what all spellings of a value have in common."""
    sense = meaning(text)
    if sense <= Meaning.TRUE:
        return sense == Meaning.TRUE
    return _integer(text) or folded(text)


class Vocabulary:
    """The distinct texts of a column, and what each means."""

    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts
        self.meanings: Codes = np.full(len(texts), Meaning.NUMBER, np.uint8)
        others = np.arange(len(texts))
        if len(texts) > MOST_VALUES:  # A sensor may have a million, which need no look each.
            others = np.flatnonzero(np.isin(self._amounts, (0, 1)) | np.isnan(self._amounts))
        self.meanings[others] = list(map(meaning, texts.gather(others)))
        self._truths = np.where(self.meanings <= Meaning.TRUE, self.meanings, np.uint8(UNKNOWN))
        self._boolean = bool(self.meanings.max() <= Meaning.EMPTY)

    def states(self, cells: Cells, coded: bool, known: Sequence[str]) -> Values | LeftOut:
        """Read cells as a Boolean or as the states that they spell, after those `known`."""
        if not known and (self._boolean or self.meanings[cells].max() <= Meaning.EMPTY):
            truths = self._truths.take(cells)
            return Values(truths) if truths[0] < UNKNOWN or truths.min() < UNKNOWN else "no value"
        meanings = self.meanings[cells]
        if not coded and (meanings == Meaning.NUMBER).any():
            return "numbers"
        booleans = [folded(text) for text in self._distinct(cells[meanings <= Meaning.TRUE])]
        spelled = {identity(label): label for label in known}
        labels: dict[object, str] = {}

        def slip(text: str) -> str | None:
            near = (word for word in booleans if _one_typo(folded(text), word))
            return next(near, None) if meaning(text) == Meaning.WORD else None

        def complaint(text: str) -> tuple[str, str]:
            if word := slip(text):
                hint = f"correct it to `{word}`, or list the name's values with `variable`"
                return f"{quoted(text)} is not a Boolean value", hint
            return _no_value(text)

        found = {}
        for text in self._distinct(cells):
            if _NESTED.match(text):
                return "free text"
            if meaning(text) == Meaning.NUMBER and not _integer(text):
                return "numbers"
            if meaning(text) != Meaning.MARK and not slip(text):
                found[text] = identity(text)
                labels.setdefault(found[text], spelled.get(found[text], _spelled(text)))
            if len(labels) > MOST_VALUES:
                return "numbers" if _integer(text) else "free text"
        if not labels:
            return "no value"
        boolean = not known and all(isinstance(key, bool) for key in labels)
        order: list[object] = [False, True] if boolean else list(labels)
        values = self._each(cells, lambda t: order.index(found[t]) if t in found else BAD)
        return Values(values, None if boolean else tuple(labels.values()), complaint)

    def declared(self, cells: Cells, name: str, labels: tuple[str, ...]) -> Values:
        """Read cells as the values that a `variable` statement lists."""
        exact = {folded(label): label for label in labels}
        alike = {identity(label): label for label in reversed(labels)}
        seen: dict[str, int] = {}

        def index(text: str) -> int:
            label = exact.get(folded(text), alike.get(identity(text)))
            if label is None or (label not in seen and len(seen) == UNKNOWN):
                return BAD
            return seen.setdefault(label, len(seen))

        # A scenario may declare `unknown` as a value like any other.
        values = self._each(cells, index, exact.keys().__contains__)
        choices = listed([f"`{show_value(label)}`" for label in labels], "or")
        hint = f"write {choices}, or add it to the `variable` statement"
        return Values(
            values, tuple(seen), lambda t: (f"{quoted(t)} is not a value of {quoted(name)}", hint)
        )

    def tested(self, cells: Cells, read: Read) -> Values:
        """Read cells as whether they pass a test."""
        if read.test in ("in", "not in"):
            wanted = set(map(identity, read.operands))
            amounts = _numbers(pl.Series(read.operands))
            is_number = self.meanings[cells] == Meaning.NUMBER
            values = np.isin(self._amounts[cells], amounts).astype(np.uint8)
            values[is_number & np.isnan(self._amounts[cells])] = BAD
            values[~is_number] = self._each(
                cells[~is_number],
                lambda text: BAD if meaning(text) == Meaning.MARK else identity(text) in wanted,
                set(map(folded, read.operands)).__contains__,
            )
            if read.test == "not in":
                values[values < UNKNOWN] ^= 1
            return Values(values, None, lambda t: _no_number(t, read))
        amounts, limits = self._amounts[cells], list(map(float, read.operands))
        if read.test in _ORDERS:
            values = _ORDERS[read.test](amounts, limits[0]).astype(np.uint8)
        else:
            values = ((limits[0] <= amounts) & (amounts <= limits[1])).astype(np.uint8)
        values[np.isnan(amounts)] = BAD
        values[np.isin(self.meanings[cells], (Meaning.UNKNOWN, Meaning.EMPTY))] = UNKNOWN
        return Values(values, None, lambda t: _no_number(t, read))

    @cached_property
    def _amounts(self) -> NDArray[np.float64]:
        return _numbers(self.texts)

    def _distinct(self, cells: Cells) -> list[str]:
        """Return the texts that are not gaps, in order of appearance."""
        cells = cells[~np.isin(self.meanings[cells], (Meaning.UNKNOWN, Meaning.EMPTY))]
        distinct, first = np.unique(cells, return_index=True)
        return self.texts.gather(distinct[np.argsort(first)]).to_list()

    def _each(
        self,
        cells: Cells,
        value: Callable[[str], int],
        named: Callable[[str], bool] = lambda _: False,
    ) -> Codes:
        """Give each cell the value of its text. Gaps are unknown, unless a statement names them."""
        distinct, inverse = np.unique(cells, return_inverse=True)
        gaps = np.isin(self.meanings[distinct], (Meaning.UNKNOWN, Meaning.EMPTY))
        texts = zip(self.texts.gather(distinct), gaps)
        found = [UNKNOWN if gap and not named(folded(t)) else value(t) for t, gap in texts]
        return np.array(found, np.uint8)[inverse]


def _numbers(texts: pl.Series) -> NDArray[np.float64]:
    """Return each text's number, or NaN. Others in the column settle `1,234` and `1.234`."""
    plain = texts.cast(pl.Float64, strict=False)
    if not texts.filter(plain.is_null()).str.contains(r"\d").any():
        return plain.fill_null(np.nan).to_numpy()
    texts = texts.str.normalize("NFKC").str.replace_all(r"[\s']", "").str.to_lowercase()
    either = texts.str.contains(_EITHER_MARK)
    comma = texts.str.contains(_DECIMAL_COMMA) & ~either
    grouped = texts.str.contains(_GROUPING_COMMA) & ~either & ~comma
    point = (texts.str.contains(r"^[^,.]*\.[^,.]*$") & ~either).any() or grouped.any()
    if comma.any() and not point:
        comma |= either | texts.str.contains(r"^[-+]?[0-9]{1,3}(?:\.[0-9]{3})+$")
    elif point and not comma.any():
        grouped |= either
    continental = texts.str.replace_all(".", "", literal=True).str.replace(",", ".")
    texts = continental.zip_with(comma, texts.str.replace_all(",", "").zip_with(grouped, texts))
    return texts.cast(pl.Float64, strict=False).fill_null(np.nan).to_numpy()


def _integer(text: str) -> str | None:
    """Return the digits of a whole number such as `200` or `200.0`."""
    whole, _, decimals = folded(text).removeprefix("+").partition(".")
    digits = whole.removeprefix("-")
    if digits.isdecimal() and len(digits) < 20 and decimals in ("", "0", "00", "000000"):
        return str(int(whole))
    return None


def _spelled(text: str) -> str:
    return _integer(text) or clean(text)


def _one_typo(word: str, other: str) -> bool:
    """Tell whether one letter is added, dropped or changed, or two neighbours are swapped."""
    if len(other) == 1:  # Every letter is one step from `1` or `t`.
        return (word, other) in (("o", "0"), ("l", "1")) or (len(word) == 2 and other in word)
    same = next((i for i, pair in enumerate(zip(word, other)) if len(set(pair)) > 1), None)
    if same is None:
        return abs(len(word) - len(other)) == 1
    left, right = word[same:], other[same:]
    return left[1:] in (right, right[1:]) or right in (right[0] + left, left[1::-1] + left[2:])


def _no_value(text: str) -> tuple[str, str]:
    return f"{quoted(text)} is not a value", "write a word, or `unknown` where there is none"


def _no_number(text: str, read: Read) -> tuple[str, str]:
    if pl.Series([clean(text)]).str.contains(_EITHER_MARK).item():
        message = f"{quoted(text)} could have decimals, or a mark between thousands"
        return message, "write it with a decimal point, or with digits only"
    if meaning(text) == Meaning.MARK:
        return _no_value(text)
    return (
        f"{quoted(text)} is not a number, as the `read` at {read.place} needs",
        "write digits with no unit, or `unknown` where there is no reading",
    )
