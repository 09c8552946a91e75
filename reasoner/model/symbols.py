"""The names of an input, numbered: variables with their values, then definitions.

An *atom* says that a symbol's value is in a mask. Atoms come in pairs, so that `atom ^ 1` is the
negation. The pair of the symbol `s` and its first value is `2 * s`, so `2 * s + 1` says that a
Boolean is true. Other pairs follow as they are needed.

>>> from grammar import parse
>>> symbols = Symbols(["mode"], Definitions([]), parse("variable mode in {idle, heat, cool}"), [])
>>> atom = symbols.atom(Comparison("mode", ("heat",)), lambda: Place("-", 1))
>>> bin(symbols.masks[atom]), bin(symbols.masks[atom ^ 1])
('0b10', '0b101')
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress

from grammar import InputError, Place, show_name, show_value
from grammar.hints import closest
from grammar.syntax import Atom, Comparison, Variable
from grammar.words import locate
from reasoner.errors import LimitError
from reasoner.model.definitions import Definitions
from reasoner.model.model import FALSE, MAX_VALUES, TRUE
from reasoner.results.histories import Value
from reasoner.series import Series

BOOLEAN: tuple[Value, ...] = (False, True)


class Symbols:
    """Variables, then definitions, each sorted by name."""

    def __init__(
        self,
        names: Collection[str],
        definitions: Definitions,
        declarations: Iterable[Variable],
        rows: Iterable[Series],
    ) -> None:
        self.names = sorted(name for name in names if name not in definitions)
        self.variables = len(self.names)
        """How many of the symbols are variables."""
        self.names += sorted(definitions)
        self.index = dict(zip(self.names, range(len(self.names))))
        self.values = [BOOLEAN] * len(self.names)
        self._declared: dict[str, Variable] = {}
        self._logged: dict[str, Series] = {}
        for declaration in declarations:
            self._declare(declaration, definitions)
        for series in rows:
            self._learn(series, definitions)
        self.subjects = [0] * (2 * len(self.names))
        """The symbol of each atom."""
        self.subjects[::2] = self.subjects[1::2] = list(self.index.values())
        self.masks = [FALSE, TRUE] * len(self.names)
        self.masks[1::2] = [(1 << len(values)) - 2 for values in self.values]
        self._atoms: dict[tuple[int, int], int] = {}

    def _declare(self, declaration: Variable, definitions: Definitions) -> None:
        names, values, place = declaration
        if len(values) > MAX_VALUES:
            message = f"this variable has {len(values):,} values, and the limit is {MAX_VALUES}"
            raise LimitError(message, place, "merge some values, or split it into two variables")
        for name in names:
            earlier = self._declared.setdefault(name, declaration)
            if name in definitions:
                message = f"`{show_name(name)}` is defined, so it is true or false"
                raise InputError(message, locate(place, name), "rename one of the two")
            if set(earlier.values) != set(values):
                message = f"`{show_name(name)}` has other values at {earlier.place}"
                raise InputError(message, locate(place, name), "keep one of the two")
            self.values[self.index[name]] = earlier.values

    def _learn(self, series: Series, definitions: Definitions) -> None:
        """Take a name's values from its rows."""
        name, symbol = series.name, self.index[series.name]
        first = self._logged.setdefault(name, series)
        if series.labels is None and first.labels is None and name not in self._declared:
            return
        place = Place(series.file, series.lines.item(0))
        if series.labels is None or first.labels is None or name in definitions:
            other = self._declared.get(name) or definitions.get(name)
            raise InputError(
                f"`{show_name(name)}` is Boolean in one place and has several values in another: "
                f"here and at {other.place if other else first.file}",
                place,
                f"turn its rows into true and false, as in `read {show_name(name)} = ok`",
            )
        known = () if self.values[symbol] is BOOLEAN else self.values[symbol]
        for i, label in enumerate(series.labels):
            if _find(known, label) is not None:
                continue
            if name in self._declared:
                line = series.lines.item((series.values == i).argmax())
                raise InputError(
                    f"`{show_name(name)}` has no value `{show_value(label)}`",
                    place._replace(line=line),
                    f"add it to the `variable` statement at {self._declared[name].place}",
                )
            known += (label,)
        if len(known) > MAX_VALUES:
            message = f"the logs give `{show_name(name)}` more than {MAX_VALUES} values"
            raise LimitError(message, place, f"leave it out with `ignore {show_name(name)}`")
        self.values[symbol] = known

    def is_boolean(self, symbol: int) -> bool:
        """Tell whether a symbol is true or false, as against having values of its own."""
        return self.values[symbol] is BOOLEAN

    def find(self, symbol: int, value: str) -> int | None:
        """Return the number of a value. Letter case counts only where two differ in no more."""
        return _find(self.values[symbol], value)

    def value(self, symbol: int, value: str, place: Callable[[], Place]) -> int:
        """Return the number of a value that a statement names, or say what is wrong with it."""
        name, found = show_name(self.names[symbol]), self.find(symbol, value)
        if self.is_boolean(symbol):
            raise InputError(
                f"`{name}` is true or false, so it has no value `{show_value(value)}`",
                locate(place(), self.names[symbol]),
                f"write `{name}` or `~{name}`, or declare its values, as in "
                f"`variable {name} in {{{show_value(value)}, other}}`",
            )
        if found is None:
            values = ", ".join(show_value(str(known)) for known in self.values[symbol])
            hint = f"its values are {values}"
            if self.names[symbol] not in self._declared:
                declaration = f"variable {name} in {{{values}, {show_value(value)}}}"
                hint += f"; for one that no row has, write `{declaration}`"
            message = f"`{name}` has no value `{show_value(value)}`"
            raise InputError(message, locate(place(), value), hint)
        return found

    def atom(self, atom: Atom, place: Callable[[], Place]) -> int:
        """Return the number of an atom of the notation."""
        if isinstance(atom, Comparison):
            symbol = self.index[atom.name]
            values = {self.value(symbol, value, place) for value in atom.values}
            return self.within(symbol, sum(1 << value for value in values))
        symbol = self.index[atom]
        if self.values[symbol] is not BOOLEAN:
            raise self.not_boolean(symbol, place())
        return self.within(symbol, TRUE)

    def booleans(self) -> dict[Atom, int]:
        """Return the number of each atom that is the name of a Boolean."""
        atoms = zip(self.names, range(1, len(self.masks), 2))
        return dict(compress(atoms, [values is BOOLEAN for values in self.values]))

    def effect(self, name: str, value: Value, place: Place) -> tuple[int, int]:
        """Return the variable and the value that a statement causes."""
        symbol = self.index[name]
        if symbol >= self.variables:
            message = f"`{show_name(name)}` is defined, so nothing can cause it"
            raise InputError(message, locate(place, name), "set the variables that it uses")
        if isinstance(value, str):
            return symbol, self.value(symbol, value, lambda: place)
        if not self.is_boolean(symbol):
            raise self.not_boolean(symbol, place)
        return symbol, int(value)

    def not_boolean(self, symbol: int, place: Place) -> InputError:
        """Return the error for using a many-valued name as true or false."""
        name, first = show_name(self.names[symbol]), show_value(str(self.values[symbol][0]))
        hint = f"compare it, as in `{name} = {first}`"
        if self.names[symbol] in self._logged:
            hint += f", or make its rows true and false with `read {name} = {first}`"
        values = ", ".join(show_value(str(value)) for value in self.values[symbol])
        return InputError(
            f"`{name}` has the values {values}, so it is not true or false",
            locate(place, self.names[symbol]),
            hint,
        )

    def within(self, symbol: int, mask: int) -> int:
        """Return the atom that says that a symbol's value is in a mask."""
        for atom in (2 * symbol, 2 * symbol + 1):
            if self.masks[atom] == mask:
                return atom
        if (symbol, mask) not in self._atoms:
            for own in (mask, mask ^ (1 << len(self.values[symbol])) - 1):
                self._atoms[symbol, own] = len(self.masks)
                self.subjects.append(symbol)
                self.masks.append(own)
        return self._atoms[symbol, mask]


def _find(values: Sequence[Value], value: str) -> int | None:
    if value in values:
        return values.index(value)
    folded = value.casefold()
    alike = [i for i, own in enumerate(values) if isinstance(own, str) and own.casefold() == folded]
    return alike[0] if len(alike) == 1 else None


def require_known(names: Iterable[str], known: Collection[str], place: Place) -> None:
    """Refuse a question about a name that the input does not have."""
    for name in names:
        if name not in known:
            raise InputError(
                f"the input never mentions `{show_name(name)}`",
                locate(place, name),
                suggest(name, known, "ask about a name that it has"),
            )


def suggest(name: str, known: Collection[str], otherwise: str, likeness: float = 0.6) -> str:
    """Return a hint that names the closest known name, if one is close."""
    close = closest(name, sorted(known), likeness)
    return otherwise if close is None else f"did you mean `{show_name(close)}`?"
