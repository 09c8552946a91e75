"""Numbers, names and changes as every report writes them.

>>> percent(math.log10(0.797)), percent(math.log10(0.99998)), percent(-400.3)
('79.7%', '99.998%', '5.01e-401')
"""

import math
from collections.abc import Sequence
from decimal import Decimal

from grammar.errors import printable
from grammar.printer import show_name
from reasoner.clock import UNITS, Clock
from reasoner.results.explanations import Surprise


def percent(log10_probability: float | None) -> str:
    """Write a probability so that the small keep their digits, and the nearly sure are not sure."""
    if log10_probability is None:
        return "?"
    if log10_probability < -6:
        return "0%" if log10_probability == -math.inf else scientific(log10_probability)
    value = 100 * 10**log10_probability
    if value < 1:
        return f"{value:.{2 - math.floor(math.log10(value))}f}%"
    if value < 99.95:
        return f"{value:.1f}%"
    if log10_probability == 0:
        return "100%"
    return f"{value:.{-math.floor(math.log10(100 - value))}f}%" if value < 99.9999 else ">99.9999%"


def chance(probability: float | None) -> str:
    """Write a plain probability as `percent` does."""
    return percent(
        None if probability is None else math.log10(probability) if probability else -math.inf
    )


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


def listed(items: Sequence[str], most: int | None = 6) -> str:
    """Join some items, saying how many are left out."""
    if most is None or len(items) <= most:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"


def notation(surprise: Surprise, clock: Clock) -> str:
    """Write `<a, 0, 20>`."""
    fluent = "~" * (not surprise.was) + name(surprise.variable)
    return f"<{fluent}, {clock.text(surprise.start)}, {clock.text(surprise.end)}>"


def window(surprise: Surprise, clock: Clock) -> str:
    """Write `after 0, by 20`, or `at 20` where only one step is possible."""
    if clock.distance(surprise.start, surprise.end) == 1:
        return f"at {clock.text(surprise.end)}"
    return f"after {clock.text(surprise.start)}, by {clock.text(surprise.end)}"


def sentence(surprise: Surprise, clock: Clock) -> str:
    """Write `a became false after 0, by 20`."""
    return f"{name(surprise.variable)} became {truth(not surprise.was)} {window(surprise, clock)}"


def truth(value: bool) -> str:
    """Write `true` or `false`."""
    return "true" if value else "false"


def rate(per_step: float, clock: Clock, precision: int = 3) -> str:
    """Write a rate as a statement would give it, with its unit on a clock."""
    unit = clock.unit()
    if unit is None:
        return f"{per_step:.{precision}g}"
    return f"{per_step * UNITS[unit] / clock.step:.{precision}g}/{unit}"
