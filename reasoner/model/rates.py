"""The statements that give numbers to names, and which of them applies to each.

A name's own statement beats a pattern's, which beats that of `*`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from grammar import InputError, Place, show_name
from grammar.hints import QUOTING
from grammar.syntax import EVERY, Parameter, Pattern, Rate
from grammar.words import locate
from reasoner.clock import UNITS, Clock, epoch_hint
from reasoner.model.symbols import Symbols, suggest


class Key(NamedTuple):
    """What a statement gives, with values by their numbers. `~a` has the source 0."""

    parameter: Parameter
    source: int | None = None
    target: int | None = None


Statements = dict[Key, Rate]
_Key = TypeVar("_Key")


class RateTable:
    """The `p`, `eps` and `reliability` statements of an input, with rates for one step."""

    def __init__(self, statements: Iterable[Rate], symbols: Symbols, clock: Clock) -> None:
        self._symbols = symbols
        self.statements = [_per_step(statement, clock) for statement in statements]
        self._own: dict[str, list[Rate]] = defaultdict(list)
        self._patterns: list[Rate] = []
        seen: dict[object, Rate] = {}
        for rate in self.statements:
            if rate.condition is None:
                _keep(seen, rate[:4], rate)
            if isinstance(rate.subject, str):
                self._own[rate.subject].append(rate)
            else:
                self._patterns.append(rate)
        self._narrow = any(rate.subject != EVERY for rate in self._patterns)

    def check(self, known: Collection[str], transients: Collection[str]) -> None:
        """Refuse a statement about nothing, or about something that has no such number."""
        symbols = self._symbols
        for name, rates in self._own.items():
            for parameter, *_, place, _ in rates:
                if name not in known:
                    problem = "no observation or query uses `{}`"
                    hint = QUOTING if "*" in name else suggest(name, known, "remove this statement")
                elif symbols.index[name] >= symbols.variables and parameter != "reliability":
                    problem = "`{}` is defined, so it has no prior or rate of its own"
                    hint = "give them to the variables that it uses"
                elif name in transients and parameter == "eps":
                    problem = "`{}` is transient, so it has no rates"
                    hint = f"give `p({show_name(name)})` instead"
                else:
                    continue
                raise InputError(problem.format(show_name(name)), locate(place, name), hint)
            self._keyed(rates, symbols.index[name])
            list(self.conditional(symbols.index[name]))
        for rate in self._patterns:
            pattern = rate.subject
            assert isinstance(pattern, Pattern)
            fitting = (symbols.index[name] for name in known if pattern.matches(name))
            vague = pattern == EVERY and not isinstance(rate.source, str)
            if not vague and not any(self._key(rate, symbol) for symbol in fitting):
                raise InputError(
                    f"this statement applies to nothing: no name fits `{pattern.text}`"
                    + " and has such values" * (rate.source is not None),
                    locate(rate.place, pattern.text),
                    "names are case-sensitive, and `*` stands for any text",
                )

    def has_own(self, name: str) -> bool:
        """Tell whether anything but `*` may apply to a name."""
        return name in self._own or self._narrow

    def tiers(self, symbol: int) -> list[Statements]:
        """Return the statements that apply to a symbol: its own, the patterns', then `*`'s."""
        name = self._symbols.names[symbol]
        own = self._keyed(self._own.get(name, ()), symbol)
        fitting = [
            rate
            for rate in self._patterns
            if isinstance(rate.subject, Pattern)
            and rate.subject.matches(name)
            and self._key(rate, symbol) not in own
        ]
        return [
            own,
            self._keyed((rate for rate in fitting if rate.subject != EVERY), symbol),
            self._keyed((rate for rate in fitting if rate.subject == EVERY), symbol),
        ]

    def conditional(self, symbol: int) -> Iterator[tuple[int, Key, Rate]]:
        """Yield the rates with an `if` that apply to a symbol, with their tiers, the last first."""
        name = self._symbols.names[symbol]
        patterns = sorted(self._patterns, key=lambda rate: rate.subject != EVERY)
        for rate in [*patterns, *self._own.get(name, ())]:
            subject = rate.subject
            fits = isinstance(subject, str) or subject.matches(name)
            if rate.condition and fits and (key := self._key(rate, symbol)):
                yield isinstance(subject, Pattern) + (subject == EVERY), key, rate

    def _keyed(self, rates: Iterable[Rate], symbol: int) -> Statements:
        keyed: Statements = {}
        for rate in rates:
            if rate.condition is None and (key := self._key(rate, symbol)):
                _keep(keyed, key, rate, self._symbols.names[symbol])
        return keyed

    def _key(self, rate: Rate, symbol: int) -> Key | None:
        """Return what a statement gives a symbol. One that does not suit it is an error, unless
        it only came by way of a pattern."""
        symbols, own = self._symbols, isinstance(rate.subject, str)
        if not isinstance(rate.source, str):
            if symbols.is_boolean(symbol) or (rate.source is None and rate.parameter != "p"):
                return Key(rate.parameter, None if rate.source is None else 0)
            if own:
                raise symbols.not_boolean(symbol, rate.place)
            return None
        find: Callable[[str], int | None] = partial(symbols.find, symbol)
        if own:
            find = partial(symbols.value, symbol, place=lambda: rate.place)
        values = [find(value) for value in (rate.source, rate.target) if value is not None]
        return (
            None
            if None in values or len(set(values)) < len(values)
            else Key(rate.parameter, *values)
        )


def first(tiers: Iterable[Statements], *keys: Key) -> Rate | None:
    """Return the statement that applies: in the first tier that has one of the keys, the first."""
    return next((tier[key] for tier in tiers for key in keys if key in tier), None)


def _keep(seen: dict[_Key, Rate], key: _Key, rate: Rate, name: str = "") -> None:
    """Note a statement. A number overrides a `?`, and two numbers have to agree."""
    earlier = seen.setdefault(key, rate)
    if earlier.number is None:
        seen[key] = earlier if rate.number is None else rate
    elif rate.number is not None and abs(earlier.number - rate.number) > 1e-12 * rate.number:
        patterns = earlier.subject != rate.subject
        raise InputError(
            f"this gives {f'`{show_name(name)}` ' * patterns}another value than "
            f"`{earlier.place.text}` at {earlier.place}",
            rate.place,
            f"narrow one of the patterns, or give `{show_name(name)}` a statement of its own"
            if patterns
            else "keep one of the two",
        )


def _per_step(rate: Rate, clock: Clock) -> Rate:
    if rate.parameter != "eps" or not rate.number:
        return rate
    return rate._replace(number=per_step(rate.number, rate.unit, clock, rate.place), unit=None)


def per_step(number: float, unit: str | None, clock: Clock, place: Place) -> float:
    """Return a rate as a probability for each step, or on a clock as an intensity in steps."""
    suited = clock.unit()
    if (unit is None) != (suited is None):
        place = place.at(len(place.text) - len(place.text.rpartition("=")[2].lstrip()))
        if unit:
            hint = epoch_hint(clock.last) or "drop the unit, or write the stamps as clock times"
            raise InputError("this rate has a unit, but times are plain integers", place, hint)
        hint = f"write it as in `{number:g}/{suited}`; the units are ms, s, min, h and day"
        raise InputError("on a clock, a rate needs its unit", place, hint)
    # Beyond these, a float could not hold the rate times a gap. No answer tells the difference.
    return min(max(number * (clock.step / UNITS[unit]), 1e-307), 1e250) if unit else number
