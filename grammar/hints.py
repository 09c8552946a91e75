"""Word a syntax error: what was expected after what, and how such a statement is written.

>>> print(syntax_error("a value", Place("-", 1, 1, "[5] mode ="), 10).message)
expected a value after `=`
"""

import re
from collections.abc import Iterable
from itertools import islice

from grammar.errors import InputError, Place
from grammar.words import NUMERAL, OPENERS, SPACES, WORD, is_pattern

_EXAMPLES = {
    "p": "`p(a) = 0.7` or `p(mode = idle) = 0.8`",
    "eps": "`eps(~a) = 0.001`, `eps(mode = heat) = 0.01/min` or `eps(mode: heat -> cool) = ?`",
    "reliability": "`reliability(~a) = 0.99` or `reliability(mode = heat) = ?`",
    "glitch": "`glitch(door) = 2/h lasting 200ms`",
    "variable": "`variable mode in {idle, heat, cool}`",
    "read": '`read Light > 365 as lit`, `read code in 200..399` or `read "63" as kitchen`',
    "ignore": "`ignore debug_*, cpu`",
    "define": "`define path = l1 & l2`",
    "transient": "`transient x, y`",
    "action": "`action shoot causes ~alive & noise if loaded` or "
    "`action spin causes loaded with 1/2, ~loaded with 1/2`",
    "caused": "`caused ~walking if ~alive`",
    "evidence": "`evidence e = 0.7`",
    "hypothesis": "`hypothesis H from a, b needs 3`",
    "conflict": "`conflict A, B`",
}
QUOTING = 'in a pattern, quote the text and leave each `*` outside, as in `"web-"*`'
_TAKE_PATTERNS = ("p", "eps", "reliability", "glitch", "read", "ignore")
_TAKE_FORMULAS = ("define", "hypothesis")


def usage(kind: str) -> str:
    """Return the hint that shows how a kind of statement is written."""
    return f"write it as in {_EXAMPLES[kind]}"


def syntax_error(expected: str, place: Place, offset: int) -> InputError:
    """Return the error for a statement that stops making sense at `offset`."""
    text = place.text
    rest = text[offset:].lstrip(SPACES)
    before = text[:offset].rstrip(SPACES)
    previous = re.search(rf"(?:{WORD.pattern}|[-=<>&|!]+|.)\Z", before[-40:])
    message = f"expected {expected}" + (f" after `{previous[0]}`" if previous else "")
    return InputError(message, place.at(len(text) - len(rest)), _hint(expected, before, rest))


def _hint(expected: str, before: str, rest: str) -> str:
    first = WORD.match(before or rest)
    opener = first[0].lower().replace("ε", "eps") if first else ""
    following = WORD.match(rest)
    if following and is_pattern(following[0]) and opener not in _TAKE_PATTERNS:
        return (
            "a pattern can stand only in `p`, `eps`, `reliability`, `glitch`, `read` and `ignore`"
        )
    if rest[:1] in ('"', "'", "“", "”", "„", "‘"):
        return 'a quoted name is some text between two straight double quotes: `"front door"`'
    if opener in _TAKE_PATTERNS and _is_in_a_pattern(before, rest):
        return QUOTING
    test = re.match(rf"([<>]=?|[≤≥]) *({NUMERAL})", rest)
    if test and expected == "a connective" and (words := WORD.findall(before)):
        read = f"read {words[-1]} {test[1]} {test[2]} as flag"
        return f"a formula cannot test a number; make a Boolean of a log's numbers with `{read}`"
    if rest.startswith("?") and opener in ("p", "glitch"):
        return f"only `eps` and `reliability` can be estimated; {usage(opener)}"
    if re.match(r"(?i)\[[^][]*\]\s*do\s", before):
        return "write `[3] do shoot`; an action that may fail has `with 0.9` in its law"
    if opener not in _EXAMPLES or opener in _TAKE_FORMULAS or re.search(r"(?i)\sif\s", before):
        if expected in ("a value", "`{`", "`,` or `}`"):
            return "compare as in `mode = idle`, `mode != idle` or `mode in {heat, cool}`"
        if re.search(r"(?i)\bat(?:least|most)\s*\([^,()]*\Z", before):
            return "count formulas as in `atleast(2, a, b, c)` or `atmost(1, a, b, c)`"
    if opener in _EXAMPLES:
        return usage(opener)
    if close := closest(opener[:40], OPENERS, 0.7):
        return f"did you mean `{close}`, as in {_EXAMPLES[close]}?"
    if expected == "a surprise" or before.count("<") > before.count(">"):
        return "write a surprise as in `<a, 0, 5>`, `<~a, 0, 5>` or `<mode = idle, 0, 5>`"
    if before.count("[") > before.count("]"):
        return "write a stamp as in `[5]`, or `[5, 9]` for an interval"
    if expected == "a connective":
        return 'join formulas with `&` or `|`, end a statement with `;`, and quote a "long name"'
    return "write an observation as in `[5] a | c`"


def _is_in_a_pattern(before: str, rest: str) -> bool:
    """Tell whether a statement stops at a sign or a digit within a pattern, as in `web-*`."""
    after = re.match(r"(?:[-/@]|\d)[^\s,()]*", rest)
    return bool(after and "=" not in before and ("*" in after[0] or before.endswith("*")))


def closest(name: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    """Return the known name that this one may be a slip for, whatever their letter case.

    >>> closest("dor", ["Door", "pump"])
    'Door'
    """
    import difflib  # Only a mistake needs it, and start-up counts.

    folded = {other.casefold(): other for other in islice(known, 50_000)}
    close = difflib.get_close_matches(name.casefold()[:200], folded, 1, likeness)
    return folded[close[0]] if close else None
