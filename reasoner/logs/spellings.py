"""The ways to write a time.

A cell's *mask* is its text with every digit turned into 0. A million times have a handful of
masks, so each mask is matched once, and its `Spelling` says where the digits of each field lie.

>>> spelling = spelling_of(mask("25 Mar 2026, 9:05 PM"))
>>> spelling.pattern, spelling.fields["year"], spelling.month
('%d %b %Y, %I:%M %p', (7, 11), 3)
"""

import re
from functools import lru_cache
from typing import NamedTuple

from grammar.times import DAY, MINUTE, SECOND, Kind

JOINT = "\x01"
"""Stands between cells of several columns that are read as one."""

_LONGEST = 80
# The standard library's names follow the locale, and logs do not.
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_OPENINGS = frozenset(name[:3] for name in _MONTHS + _WEEKDAYS)
_ZEROS = str.maketrans("123456789", "0" * 9)

_NUMBER = r"\+?(?P<whole>0+)(?:[.,](?P<decimals>0*))?(?P<exponent>e[-+]?0{1,3})?"
_FRACTION = r"(?:[.,](?P<fraction>0+))?"
_GAP = f"[ {JOINT}]*"
_HALF = rf"(?:{_GAP}(?P<half>[ap]\.?m\.?))?"
_CLOCK = rf"(?P<hour>00?):(?P<minute>00)(?::(?P<second>00){_FRACTION})?{_HALF}"
_ZONE = (
    rf"(?:{_GAP}(?P<utc>z|utc|gmt))?"
    rf"(?:{_GAP}(?P<offset>(?P<sign>[-+])(?P<hours>00?)(?::?(?P<minutes>00))?)(?P<aside> utc)?)?"
)
_THEN_CLOCK = rf"(?:(?:[t_:]|,? +|,| at | - | *{JOINT} *){_CLOCK}{_ZONE})?"
_WEEKDAY = r"(?:(?P<weekday>[a-z]{3,9})\.?,? +)?"
_DAY = r"(?P<day>00?)(?P<ordinal>st|nd|rd|th)?"
_MONTH = r"(?P<word>[a-z]{3,9})\.?"
_DATES = (
    r"(?P<year>0000)[-/.](?P<month>00?)[-/.](?P<day>00?)" + _THEN_CLOCK,
    r"(?P<left>00?)(?P<mark>[-/]|\. ?)(?P<right>00?)(?P=mark)(?P<year>0000|00)" + _THEN_CLOCK,
    r"(?P<year>0000)(?P<month>00)(?P<day>00)t(?P<hour>00)(?P<minute>00)"
    rf"(?:(?P<second>00){_FRACTION})?{_ZONE}",
    rf"{_WEEKDAY}{_DAY}\.?[-/ ]*{_MONTH}[-/, ]*(?P<year>0000|00){_THEN_CLOCK}",
    rf"{_WEEKDAY}{_MONTH}[-/ ]+{_DAY}[-/, ]+(?P<year>0000){_THEN_CLOCK}",
    rf"{_WEEKDAY}{_MONTH} +{_DAY} +{_CLOCK}{_ZONE} +(?P<year>0000)",
)


class Spelling(NamedTuple):
    """How the cells of one mask are read."""

    kind: Kind
    fields: dict[str, tuple[int, int]]
    """Where each field starts and ends. `left` and `right` are a day and a month, in some order."""
    words: dict[str, str]
    """The text of each field in the mask, in lower case."""
    precision: int = 1
    pattern: str = ""
    """For `strftime`, with `%<` and `%>` for `left` and `right`."""
    month: int = 0
    """The month, if it is a word."""


def mask(text: str) -> str:
    """Turn every digit into 0."""
    return text.translate(_ZEROS)


@lru_cache(maxsize=1024)
def spelling_of(masked: str) -> Spelling | None:
    """Return the spelling of the cells with this mask, or `None` if they are no times."""
    start, end = len(masked) - len(masked.lstrip()), len(masked.rstrip())
    if "0" not in masked or end - start > _LONGEST:
        return None
    if masked[start] not in "+0" and masked[start : start + 3].lower() not in _OPENINGS:
        return None  # Names such as `link_12` are common, and the forms are slow to compile.
    for form in (_NUMBER, _CLOCK, *_DATES):
        if match := re.compile(form, re.IGNORECASE | re.ASCII).fullmatch(masked, start, end):
            return _spelling(match)
    return None


def _spelling(match: re.Match[str]) -> Spelling | None:
    found = {field: text.lower() for field, text in match.groupdict().items() if text}
    fields = {field: match.span(field) for field in found}
    if "whole" in found:
        return Spelling("integer", fields, found)
    month = _number_of(found["word"], _MONTHS) if "word" in found else 0
    if month is None or ("weekday" in found and not _number_of(found["weekday"], _WEEKDAYS)):
        return None
    if found.get("mark") == "-" and len(found["year"]) == 2:
        return None  # `26-03-25` is as likely to start with its year as to end with it.

    kind: Kind = "date" if "year" in found else "time of day"
    if "utc" in found or "offset" in found:
        kind = "date with an offset"
    if "second" in found:
        precision = SECOND // 10 ** min(6, len(found.get("fraction", "")))
    else:
        precision = MINUTE if "minute" in found else DAY
    return Spelling(kind, fields, found, precision, _pattern(match, found), month)


def _pattern(match: re.Match[str], found: dict[str, str]) -> str:
    codes = {
        "weekday": "%A" if len(found.get("weekday", "")) > 3 else "%a",
        "year": "%y" if len(found.get("year", "")) == 2 else "%Y",
        "word": "%B" if len(found.get("word", "")) > 3 else "%b",
        "month": "%m",
        "day": "%d",
        "left": "%<",
        "right": "%>",
        "ordinal": "",
        "hour": "%I" if "half" in found else "%H",
        "minute": "%M",
        "second": "%S",
        "fraction": "%f",
        "half": "%p",
        "offset": "%z",
        "aside": "",
    }
    if "offset" not in found:
        codes["utc"] = "Z" if found.get("utc") == "z" else "%Z"
    pattern = match.string[: match.end()]
    for field in sorted(codes.keys() & found.keys(), key=match.start, reverse=True):
        pattern = pattern[: match.start(field)] + codes[field] + pattern[match.end(field) :]
    return " ".join(pattern.replace(JOINT, " ").split())


def _number_of(word: str, names: tuple[str, ...]) -> int | None:
    return next((i for i, name in enumerate(names, 1) if name.startswith(word)), None)
