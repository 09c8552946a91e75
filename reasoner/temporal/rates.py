"""Give every variable its chain: from statements, else from a log's rows, else by assumption."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from grammar import InputError, Place, show_name
from grammar.syntax import Parameter, Rate
from reasoner.clock import UNITS, Clock
from reasoner.series import Series
from reasoner.temporal.chains import Chain, complete


class RateTable:
    """The rate statements of an input, with their values for one step."""

    def __init__(self, statements: Iterable[Rate], clock: Clock) -> None:
        self._span = clock.span
        self.statements: dict[tuple[Parameter, str | None], Rate] = {}
        for statement in statements:
            rate = _per_step(statement, clock)
            earlier = self.statements.setdefault((rate.parameter, rate.name), rate)
            if abs(earlier.value - rate.value) > 1e-12 * rate.value:
                raise InputError(
                    f"this gives another value than `{earlier.place.text}` at {earlier.place}",
                    rate.place,
                    "keep one of the two",
                )

    def given(self, parameter: Parameter, name: str) -> Rate | None:
        """Return the statement that applies to a name, its own or else the one for `*`."""
        return self.statements.get((parameter, name)) or self.statements.get((parameter, None))

    def value(self, parameter: Parameter, name: str) -> float | None:
        """Return the value of that statement."""
        rate = self.given(parameter, name)
        return None if rate is None else rate.value

    def transient(self, name: str) -> Chain:
        """Return the chain of a variable that is drawn afresh at every point."""
        p = self.value("p", name)
        p = 0.5 if p is None else p
        return Chain(p, 1 - p, 0, 0, "transient")

    def chain(self, name: str, rows: Sequence[Series]) -> Chain:
        """Return the chain of a variable that has these rows in logs."""
        p, eps, eps_not = (
            self.value("p", name),
            self.value("eps", name),
            self.value("eps_not", name),
        )
        if rows and eps is None and eps_not is None:
            return complete(p, *estimate(rows), self._span)._replace(source="estimated")
        chain = complete(p, eps, eps_not, self._span)
        given = self.given("eps", name) or self.given("eps_not", name)
        if given and max(chain.eps, chain.eps_not) > 1:
            missing = f"eps({'~' * (eps_not is None)}{show_name(name)})"
            raise InputError(
                f"no stationary chain has this rate and p({show_name(name)}) = {chain.p:g}: "
                f"{missing} would be {max(chain.eps, chain.eps_not):.3g}",
                given.place,
                f"give `{missing}` too",
            )
        return chain


def estimate(rows: Sequence[Series]) -> tuple[float, float]:
    """Return the rates of turning false and true that a variable's rows suggest."""
    merged = sorted(
        row for series in rows for row in zip(series.starts, series.ends, series.values)
    )
    changes, steps = [0, 0], [0, 0]
    for (start, _, value), (following, _, then) in pairwise(merged):
        steps[value] += following - start
        changes[value] += value != then
    start, end, value = merged[-1]
    steps[value] += end - start
    return smoothed(changes[True], steps[True]), smoothed(changes[False], steps[False])


def smoothed(changes: float, steps: float) -> float:
    """Estimate a rate, adding half a change so that what was never seen is not forbidden."""
    return min(0.5, (changes + 0.5) / (steps + 1))


def _per_step(rate: Rate, clock: Clock) -> Rate:
    if rate.parameter not in ("eps", "eps_not") or rate.value == 0:
        return rate
    place = _at_value(rate.place)
    unit = clock.unit()
    if unit is None:
        if rate.unit:
            hint = "drop the unit, or write the stamps as clock times"
            raise InputError("this rate has a unit, but times are plain integers", place, hint)
        return rate
    if rate.unit is None:
        hint = f"write it as in `{rate.value:g}/{unit}`; the units are s, min, h and day"
        raise InputError("on a clock, a rate needs its unit", place, hint)
    value = rate.value * (clock.step / UNITS[rate.unit])
    if not 0 < value <= 1 + 1e-12:
        raise InputError(
            f"this rate comes to {value:.3g} for each step of {clock.step_length()}",
            place,
            "it must be above 0 and at most 1; a stamp with more digits makes the step shorter",
        )
    return rate._replace(value=min(1.0, value), unit=None)


def _at_value(place: Place) -> Place:
    return place.at(len(place.text) - len(place.text.rpartition("=")[2].lstrip()))
