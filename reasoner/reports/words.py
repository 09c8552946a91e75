"""Numbers, names and changes as every report writes them.

>>> percent(math.log10(0.797)), percent(math.log10(0.99998)), percent(-400.3)
('79.7%', '99.998%', '5.01e-399%')
"""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from grammar.errors import Place, printable
from grammar.printer import show_name, show_value
from reasoner.clock import UNITS, Clock, Moment
from reasoner.results.explanations import Cause, Change, Surprise
from reasoner.results.histories import Value


def percent(log10_probability: float | None, exact: bool = True) -> str:
    """Write a probability so that the small keep their digits, and the nearly sure are not sure."""
    if log10_probability is None:
        return "?"
    if not exact:  # With no more digits than it deserves.
        share = 100 * 10**log10_probability
        tiny = -math.inf < log10_probability < -6
        return "≈" + (percent(log10_probability) if tiny else f"{_rough(share)}%")
    if log10_probability < -6:
        return "0%" if log10_probability == -math.inf else scientific(log10_probability + 2) + "%"
    share = 100 * 10**log10_probability
    if share < 1:
        return f"{share:.{2 - math.floor(math.log10(share))}f}%"
    if share < 99.95:
        return f"{share:.1f}%"
    if log10_probability == 0:
        return "100%"
    return f"{share:.{-math.floor(math.log10(100 - share))}f}%" if share < 99.9999 else ">99.9999%"


def _rough(share: float) -> str:
    return (
        f"{share:.0f}" if share >= 1 or not share else f"{share:.{-math.floor(math.log10(share))}f}"
    )


def chance(probability: float | None, exact: bool = True) -> str:
    """Write a plain probability as `percent` does."""
    if probability is None:
        return percent(None)
    return percent(math.log10(probability) if probability else -math.inf, exact)


def sure(own: Change | Surprise) -> str:
    """Write a change's probability, or nothing if it has none."""
    exact = isinstance(own, Surprise) or own.exact
    return "" if own.probability is None else chance(own.probability, exact)


def times(log10_ratio: float) -> str:
    """Write `1x`, `0.25x` or `3.10e-9x`."""
    plain = log10_ratio > -4 or log10_ratio == -math.inf
    return f"{10**log10_ratio:.3g}x" if plain else f"{scientific(log10_ratio)}x"


def scientific(log10_value: float) -> str:
    """Write a positive number, which may be beyond any float, to three digits."""
    exponent = math.floor(log10_value)
    mantissa, carry = f"{10 ** (log10_value - exponent):.2e}".split("e")
    return f"{mantissa}e{exponent + int(carry)}"


def digits(count: int) -> str:
    """Write an integer in full. `str` refuses those of over 4,300 digits."""
    return f"{Decimal(count):f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write `1 change`, `1,200 changes` or `about 1.63e4771 changes`."""
    number = f"{count:,}" if count < 10**15 else f"about {scientific(math.log10(count))}"
    return f"{number} {noun if count == 1 else plural or noun + 's'}"


def name(text: str) -> str:
    """Write a user's name as the notation does, and safely for a terminal."""
    return printable(show_name(text))


def where(place: Place) -> str:
    """Write `probes.csv:12`."""
    return f"{printable(place.file)}:{place.line}"


def listed(items: Sequence[str], most: int | None = 6) -> str:
    """Join some items, saying how many are left out."""
    if most is None or len(items) <= most:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"


def fluent(variable: str, own: Value) -> str:
    """Write `a`, `~a` or `mode = idle`."""
    if isinstance(own, str):
        return f"{name(variable)} = {value(own)}"
    return "~" * (not own) + name(variable)


def notation(surprise: Surprise, clock: Clock) -> str:
    """Write `<a, 0, 20>`."""
    start, end = clock.text(surprise.start), clock.text(surprise.end)
    return f"<{fluent(surprise.variable, surprise.was)}, {start}, {end}>"


def window(surprise: Surprise, clock: Clock) -> str:
    """Write `after 0, by 20`, or `at 20` where only one step is possible."""
    if clock.distance(surprise.start, surprise.end) == 1:
        return f"at {clock.text(surprise.end)}"
    return f"after {clock.text(surprise.start)}, by {clock.text(surprise.end)}"


def between(start: Moment, end: Moment, clock: Clock, after: Moment | None = None) -> str:
    """Write a window for a table, as in `09:10–09:25`, with no date that the time before has."""

    def short(moment: Moment, before: Moment | None) -> str:
        text = clock.text(moment)
        date = re.match(r".*[T ](?=\d\d?:\d\d)", text)
        same = date and before is not None and clock.text(before).startswith(date[0])
        return text[date.end() :] if date and same else text

    if clock.distance(start, end) == 1:
        return short(end, after)
    return f"{short(start, after)}{' – ' if clock.continuous else '–'}{short(end, start)}"


def lasting(least: int, most: int, clock: Clock, likeliest: int | None = None) -> str:
    """Write a length of time, as in `30 min`, `about 2.5 h` or `5 to 35 min, likeliest 20`.

    A figure that would be a fraction of the unit has its own, as in `1 min to 2.6 h`.
    """
    unit, scale = _unit(most, clock)

    def rounded(steps: float, united: bool = False) -> str:
        own, size = _unit(steps, clock) if 0 < steps * scale < 1 else (unit, scale)
        number = f"{steps * size:,.0f}" if steps * size >= 10 else f"{steps * size:.2g}"
        return f"{number} {own}" if united or own != unit else number

    if least == most:
        return f"{round(most * scale, 2):,.15g} {unit}"
    if most <= 1.2 * least:
        return f"about {rounded((least + most) / 2, united=True)}"
    text = f"{rounded(least)} to {rounded(most, united=True)}"
    if likeliest and most > 2 * least:
        text += f", likeliest {rounded(likeliest, united=' ' in rounded(least))}"
    return text


def unit_for(micros: float) -> str:
    """Return the unit in which a length of time reads best."""
    small = "ms" if micros < UNITS["s"] else "s"
    return next((unit for unit in ("day", "h", "min") if micros >= 2 * UNITS[unit]), small)


def _unit(steps: float, clock: Clock) -> tuple[str, float]:
    """Return the unit that suits a length of time, and how much of it a step is."""
    if not clock.continuous:
        return "step" if steps == 1 else "steps", 1
    unit = unit_for(steps * clock.step)
    unit = unit if UNITS[unit] >= clock.step or unit == "ms" else clock.unit() or unit
    scale = clock.step / UNITS[unit]
    return "days" if unit == "day" and steps * scale != 1 else unit, scale


def sentence(surprise: Surprise, clock: Clock, became: Value | None = None) -> str:
    """Write `a became false after 0, by 20`."""
    what = change(surprise.was) if became is None else f"became {value(became)}"
    return f"{name(surprise.variable)} {what} {window(surprise, clock)}"


def because(own: Change | Surprise) -> str:
    """Write `, through restart` or `, since ~power (60%)`, or nothing for a surprise."""
    causes = own.causes[:2] if isinstance(own, Change) else ()
    return "".join(f", {cause(c)}" + f" ({c.share:.0%})" * (c.share < 0.95) for c in causes)


def cause(own: Cause) -> str:
    """Write `through restart`, or `since ~power`."""
    return (
        f"through {name(own.action)}" if own.action else f"since {printable(own.condition or '')}"
    )


def nothing(causal: bool) -> str:
    """Write what an empty explanation says. Under actions or rules, things may still change."""
    return "no surprise" if causal else "no change"


def change(was: Value) -> str:
    """Write `became false`, or `left idle`."""
    return f"left {value(was)}" if isinstance(was, str) else f"became {value(not was)}"


def value(own: Value) -> str:
    """Write `true`, `false` or a user's value."""
    return printable(show_value(own)) if isinstance(own, str) else str(own).lower()


def rate(per_step: float, clock: Clock, precision: int = 3) -> str:
    """Write a rate as a statement would give it, with its unit on a clock."""
    unit = clock.unit()
    if unit is None:
        return f"{per_step:.{precision}g}"
    return f"{per_step * UNITS[unit] / clock.step:.{precision}g}/{unit}"
