"""What a numeral means where it is no time: a number, a rate, a duration, a bound or a range.

>>> read_rate("1/480/min") == (1 / 480, "min")
True
>>> read_rate("3/15 minutes"), read_duration("200ms")
((0.2, 'min'), Duration(number=200.0, unit='ms'))
"""

import math
import re
from decimal import Context, Decimal, InvalidOperation

from grammar.errors import WordError
from grammar.syntax import Duration

_UNITS = {
    spelling: unit
    for unit, spellings in {
        "ms": ("ms", "msec", "msecs", "millisecond", "milliseconds"),
        "s": ("s", "sec", "secs", "second", "seconds"),
        "min": ("min", "mins", "minute", "minutes"),
        "h": ("h", "hr", "hrs", "hour", "hours"),
        "day": ("day", "days", "d"),
        "week": ("week", "weeks"),
    }.items()
    for spelling in spellings
}
_UNSIGNED = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_DECIMAL = re.compile(f"-?{_UNSIGNED}")
_QUANTITY = rf"(-?{_UNSIGNED})(?:/({_UNSIGNED}))?(?:(/| ?)(?P<unit>[^\W\d]+))?"
_QUIET = Context(traps=[])

_NUMBER_HINT = "write it as `0.01`, `1e-6` or `1/480`"
_RATE_HINT = "write a rate as `0.01`, or on a clock as `0.01/min` or `0.05/15min`"
_DURATION_HINT = "give a length above 0, as in `lasting 200ms`, or `lasting 2` on integer time"
_RANGE_HINT = (
    "write a range as in `read code in 200..399`, or a set as in `read code in {200, 204}`"
)


def is_decimal(text: str) -> bool:
    """Tell whether a text is a finite number as `float` and the notation both write it."""
    return bool(_DECIMAL.fullmatch(text)) and math.isfinite(float(text))


def read_number(text: str) -> float:
    """Read a decimal or a fraction."""
    return _quantity(text, _NUMBER_HINT, timed=False)[0]


def read_probability(text: str, what: str = "a probability", least: float = 0) -> float:
    """Read a number from `least` to 1."""
    number = read_number(text)
    if not least <= number <= 1:
        raise WordError(f"`{text}` cannot be {what}", f"give a number from {least} to 1")
    return number


def read_rate(text: str) -> tuple[float, str | None]:
    """Read a probability for each step, or a number for each unit of time."""
    number, unit, _ = _quantity(text, _RATE_HINT)
    if unit and "/" not in text:
        raise WordError(f"`{text}` is a length of time, not a rate", _RATE_HINT)
    if number < 0 or (number > 1 and not unit):
        hint = "give a probability for each step, from 0 to 1, or on a clock a rate as in `2/h`"
        raise WordError(f"`{text}` cannot be a rate", hint)
    return (number / 7, "day") if unit == "week" else (number, unit)


def read_duration(text: str) -> Duration:
    """Read a number of steps, or of units of time."""
    number, unit, slash = _quantity(text, _DURATION_HINT)
    if slash or number <= 0:
        raise WordError(f"`{text}` cannot be a duration", _DURATION_HINT)
    return Duration(number * 7, "day") if unit == "week" else Duration(number, unit)


def read_bound(text: str) -> int:
    """Read how many operands an `atleast` or an `atmost` speaks of."""
    if not text.isdecimal():
        hint = "give a whole number from 0 up, as in `atleast(2, a, b, c)`"
        raise WordError(f"`{text}` cannot be a number of formulas", hint)
    return int(Decimal(text))  # `int` alone refuses a text of many digits.


def read_threshold(text: str) -> str:
    """Check a number that a log's numbers are compared with, and return it as written."""
    if not is_decimal(text):
        hint = 'write a decimal, as in `read Light > -0.5`, or quote text, as in `read v = "1.2.3"`'
        raise WordError(f"`{text}` is not a number that a log can hold", hint)
    return text


def read_range(text: str) -> tuple[str, str]:
    """Check a range such as `200..399`, and return its ends as written."""
    low, _, high = text.replace(" ", "").partition("..")
    # Three dots could end one number or start the other.
    if high.startswith(".") or not (is_decimal(low) and is_decimal(high)):
        raise WordError(f"`{text}` is not a range", _RANGE_HINT)
    # Integers are compared exactly, since a float holds only some of those above 2^53.
    start, end = (
        Decimal(end) if end.lstrip("-").isdecimal() else float(end) for end in (low, high)
    )
    if start > end:
        hint = f"put the smaller number first, as in `{high}..{low}`"
        raise WordError("this range ends before it starts", hint)
    return low, high


def _quantity(text: str, hint: str, timed: bool = True) -> tuple[float, str | None, bool]:
    """Return a number, its unit, and whether a slash comes right before that."""
    if _DECIMAL.fullmatch(text) and 0 < (number := float(text)) < math.inf:
        return number, None, False  # By far the commonest case, which needs no exact arithmetic.
    match = re.fullmatch(_QUANTITY, "/".join(part.strip(" ") for part in text.split("/")))
    if not match or (match["unit"] and not timed):
        raise WordError(f"`{text}` is not a number", hint)
    top, bottom, before_unit, spelling = match.groups()
    unit = _UNITS.get(spelling.lower()) if spelling else None
    if spelling and not unit:
        raise WordError(
            f"`{spelling}` is not a unit of time; those are ms, s, min, h, day and week", hint
        )
    try:
        exact = Decimal(top)
        number = float(_QUIET.divide(exact, Decimal(bottom)) if bottom else exact)
    except InvalidOperation:
        number = math.inf
    if not math.isfinite(number) or (number == 0 and exact != 0):
        raise WordError(f"`{text}` is outside what a float can hold", hint)
    return number, unit, before_unit == "/"
