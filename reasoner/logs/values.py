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

from grammar import show_name, show_value
from grammar.syntax import Read
from reasoner.logs.cells import GAPS, Meaning, clean, folded, listed, meaning, quoted
from reasoner.logs.sources import Cells, Codes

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


def identity(text: str) -> bool | str:
    """Return what all spellings of a value have in common."""
    sense = meaning(text)
    if sense <= Meaning.TRUE:
        return sense == Meaning.TRUE
    return _integer(text) or folded(text)


class Vocabulary:
    """The distinct texts of a column, and what each means."""

    def __init__(self, texts: pl.Series) -> None:
        self._texts = texts
        # A column may have a million readings or ids. No Boolean and no gap has these digits,
        # other than in a colour code, so such texts need no look until a name asks for them.
        unread = texts.str.contains("^[^\x1b]*[2-9][^\x1b]*$").to_numpy()
        meanings = np.full(len(texts), Meaning.WORD, np.uint8)
        meanings[~unread] = list(map(meaning, texts.filter(~unread)))
        self.empty = meanings == Meaning.EMPTY
        self._gaps = np.isin(meanings, GAPS)
        self._truths = np.where(meanings <= Meaning.TRUE, meanings, np.uint8(BAD))
        self._truths[self._gaps] = UNKNOWN
        self._boolean = bool(self._truths.max() < BAD)  # Spares a look at each of many names.

    def states(self, cells: Cells, coded: bool, known: Sequence[str]) -> Values | LeftOut:
        """Read cells as a Boolean or as the states that they spell, after those `known`."""
        truths = self._truths[cells]
        if not known and (self._boolean or truths.max() < BAD):
            return Values(truths) if truths[0] < UNKNOWN or truths.min() < UNKNOWN else "no value"
        booleans = list(map(folded, self._distinct(cells[truths < UNKNOWN])[0]))
        spelled = {identity(label): label for label in known}

        def intended(text: str) -> str | None:
            near = (word for word in booleans if _one_typo(folded(text), word))
            return next(near, None) if meaning(text) == Meaning.WORD else None

        def complaint(text: str) -> tuple[str, str]:
            if word := intended(text):
                hint = f"correct it to `{word}`, or list the name's values with `variable`"
                return f"{quoted(text)} is not a Boolean value", hint
            return _no_value(text)

        labels: dict[bool | str, str] = {}
        values = []
        texts, distinct = self._distinct(cells)
        for text in texts:
            sense, key = meaning(text), identity(text)
            if _NESTED.match(text):
                return "free text"
            if sense == Meaning.NUMBER and not (coded and _integer(text)):
                return "numbers"
            if sense in GAPS or sense == Meaning.MARK or intended(text):
                values.append(UNKNOWN if sense in GAPS else BAD)
                continue
            labels.setdefault(key, spelled.get(key) or _integer(text) or clean(text))
            values.append(list(labels).index(key))
            if len(labels) > MOST_VALUES:
                return "numbers" if _integer(text) else "free text"
        if not labels:
            return "no value"
        if not known and all(isinstance(key, bool) for key in labels):
            return Values(truths, None, complaint)
        return Values(self._spread(distinct, values, cells), tuple(labels.values()), complaint)

    def booleans(self, cells: Cells, name: str) -> Values:
        """Read cells as true or false, where nothing says that the name has other values."""

        def complaint(text: str) -> tuple[str, str]:
            shown = show_name(name)
            return (
                f"{quoted(text)} is not a Boolean value",
                f"list the values first, as in `variable {shown} in "
                f"{{{show_value(clean(text)[:40])}, other}}`, or write `ignore {shown}`",
            )

        return Values(self._truths[cells], None, complaint)

    def declared(self, cells: Cells, name: str, labels: tuple[str, ...]) -> Values:
        """Read cells as the values that a `variable` statement lists."""
        exact = {folded(label): label for label in labels}
        alike = {identity(label): label for label in reversed(labels)}
        seen: dict[str, int] = {}

        def value(text: str) -> int:
            # A scenario may declare `unknown` as a value like any other.
            label = exact.get(folded(text), alike.get(identity(text)))
            if label is None or (label not in seen and len(seen) == UNKNOWN):
                return UNKNOWN if meaning(text) in GAPS else BAD
            return seen.setdefault(label, len(seen))

        def complaint(text: str) -> tuple[str, str]:
            choices = listed([f"`{show_value(label)}`" for label in labels], "or")
            hint = f"write {choices}, or add it to the `variable` statement"
            return f"{quoted(text)} is not a value of {quoted(name)}", hint

        return Values(self._each(cells, value), tuple(seen), complaint)

    def tested(self, cells: Cells, read: Read) -> Values:
        """Read cells as whether they pass a test."""
        amounts, limits = self._amounts[cells], _numbers(pl.Series(read.operands))
        others = np.isnan(amounts)
        if read.test in ("in", "not in"):
            wanted = set(map(identity, read.operands))

            def is_wanted(text: str) -> int:
                if identity(text) in wanted:
                    return True
                if meaning(text) in GAPS:
                    return UNKNOWN
                return BAD if meaning(text) in (Meaning.NUMBER, Meaning.MARK) else False

            others |= self._truths[cells] < UNKNOWN  # `1` is also a spelling of `on`.
            values = np.isin(amounts, limits).astype(np.uint8)
            values[others] = self._each(cells[others], is_wanted)
            if read.test == "not in":
                values[values < UNKNOWN] ^= 1
        else:
            if read.test in _ORDERS:
                values = _ORDERS[read.test](amounts, limits[0]).astype(np.uint8)
            else:
                values = ((limits[0] <= amounts) & (amounts <= limits[1])).astype(np.uint8)
            values[others] = np.where(self._gaps[cells[others]], UNKNOWN, BAD)
        return Values(values, None, lambda text: _no_number(text, read))

    @cached_property
    def _amounts(self) -> NDArray[np.float64]:
        return _numbers(self._texts)

    def _distinct(self, cells: Cells) -> tuple[pl.Series, Cells]:
        """Return the texts in order of appearance, and the cell that stands for each."""
        distinct = pl.Series(cells).unique(maintain_order=True)
        return self._texts.gather(distinct), distinct.to_numpy()

    def _spread(self, distinct: Cells, values: list[int], cells: Cells) -> Codes:
        """Give each cell the value that goes with it among the distinct ones."""
        table = np.empty(len(self._texts), np.uint8)
        table[distinct] = values
        return table[cells]

    def _each(self, cells: Cells, value: Callable[[str], int]) -> Codes:
        """Give each cell the value of its text."""
        texts, distinct = self._distinct(cells)
        return self._spread(distinct, list(map(value, texts)), cells)


def _numbers(texts: pl.Series) -> NDArray[np.float64]:
    """Return each text's number, or NaN. Others in the column settle `1,234` and `1.234`."""
    plain = texts.cast(pl.Float64, strict=False)
    if not texts.filter(plain.is_null()).str.contains(r"\d").any():
        return plain.fill_null(np.nan).to_numpy()
    texts = texts.str.normalize("NFKC").str.replace_all(r"[\s']", "").str.to_lowercase()
    texts = texts.str.replace("\u2212", "-", literal=True)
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
