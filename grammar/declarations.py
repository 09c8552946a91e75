"""Build each statement that is no observation from its form and its words."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Literal, cast

from grammar.errors import InputError, WordError
from grammar.forms import Filled, Meaning
from grammar.hints import usage
from grammar.quantities import (
    read_duration,
    read_number,
    read_probability,
    read_range,
    read_rate,
    read_threshold,
)
from grammar.syntax import (
    EVERY,
    Caused,
    Conflict,
    Definition,
    Do,
    Evidence,
    Formula,
    Glitch,
    Hypothesis,
    Ignore,
    Law,
    Outcome,
    Parameter,
    Pattern,
    Rate,
    Read,
    Statement,
    Subject,
    Test,
    Transient,
    Variable,
)
from grammar.words import is_numeral, is_pattern, read_value, unquote


def _subject(it: Filled, word: int) -> Subject:
    if word < 0:  # The `*` of `eps(not*)` is not a word by itself.
        return EVERY
    return Pattern(it.words[word]) if is_pattern(it.words[word]) else it.names[word]


def _quantity(it: Filled, role: str, reader: Callable[[str], Meaning]) -> Meaning:
    """Read a numeral together with the unit that may follow it as a word of its own."""
    unit = "".join(f" {it.words[word]}" for word in it.form.fields.get(f"{role} unit", ()))
    return it.field(role, lambda numeral: reader(numeral + unit))


def _rate(it: Filled) -> Rate:
    parameter, fields = cast(Parameter, it.form.kind), it.form.fields
    source: Literal[False] | str | None = False if "negated" in fields else None
    target = number = unit = None
    if "source" in fields:
        source = it.field("source", read_value)
    if "target" in fields and (target := it.field("target", read_value)) == source:
        hint = "name two different values, as in `eps(mode: heat -> cool) = 0.001`"
        raise it.error(fields["target"][0], "this arrow leads from a value to itself", hint)
    if "number" in fields:
        if parameter == "eps":
            number, unit = _quantity(it, "number", read_rate)
        else:
            what = "a probability" if parameter == "p" else "a reliability"
            number = it.field("number", lambda word: read_probability(word, what))
    subject = _subject(it, fields["subject"][0])
    return Rate(parameter, subject, source, target, number, unit, it.place, _condition(it))


def _condition(it: Filled) -> Formula | None:
    return it.formula() if "if" in it.form.fields else None


def _outcomes(it: Filled) -> tuple[Outcome, ...]:
    effects: list[list[tuple[int, bool | str]]] = [[]]
    chances: dict[int, float] = {}
    for (before, _), (role, word) in pairwise([("", -1), *it.form.roles]):
        if role == "or else":
            effects.append([])
        elif role == "effect":
            if any(it.names[word] == it.names[other] for other, _ in effects[-1]):
                raise it.error(word, f"`{it.words[word]}` is set twice", "set it once")
            effects[-1].append((word, before != "negated"))
        elif role == "setting":
            effects[-1][-1] = effects[-1][-1][0], it.read(word, read_value)
        elif role == "with":
            chances[len(effects) - 1] = it.read(word, read_probability)
            if (total := math.fsum(chances.values())) > 1 + 1e-9:
                hint = "they may add up to 1 at most; otherwise nothing is caused"
                raise it.error(word, f"the outcomes' probabilities add up to {total:g}", hint)
    for i, own in enumerate(effects if len(effects) > 1 else ()):
        if i not in chances:
            hint = (
                "join effects that happen together with `&`, or give each alternative its "
                "probability, as in `loaded with 1/2, ~loaded with 1/2`"
            )
            raise it.error(own[0][0], "this is one of several outcomes, but has no `with`", hint)
    return tuple(
        Outcome(tuple((it.names[word], value) for word, value in own), chances.get(i, 1.0))
        for i, own in enumerate(effects)
    )


def _caused(it: Filled) -> Caused:
    return Caused(_outcomes(it)[0].effects, it.formula(), it.place)


def _do(it: Filled) -> Do:
    if "end" in it.form.fields:
        hint = "write one `do` for each time, as in `[3] do shoot; [4] do shoot`"
        raise it.error(it.form.fields["end"][0], "an action is done at one time", hint)
    return Do(it.field("start", it.times.__getitem__), it.distinct("subject"), it.place)


def _glitch(it: Filled) -> Glitch:
    subject = _subject(it, it.form.fields["subject"][0])
    number, unit = _quantity(it, "number", read_rate)
    return Glitch(subject, number, unit, _quantity(it, "duration", read_duration), it.place)


def _variable(it: Filled) -> Variable:
    names, words = it.distinct("subject"), it.form.fields["value"]
    values = it.members(words, read_value)
    if len(values) < 2:
        raise it.error(words[0], "a variable needs at least two values", usage("variable"))
    return Variable(names, values, it.place)


_TESTS: dict[str, Test] = {
    "range": "between",  # A range also has an `in`, so it has to come first.
    "<": "<",
    "<=": "<=",
    ">": ">",
    ">=": ">=",
    "=": "in",
    "in": "in",
    "!=": "not in",
    "not in": "not in",
}


def _operand(word: str) -> str:
    return read_threshold(word) if is_numeral(word) else unquote(word)


def _read(it: Filled) -> Read:
    fields = it.form.fields
    subject = _subject(it, fields["subject"][0])
    test = next((test for role, test in _TESTS.items() if role in fields), None)
    alias = it.name("alias") if "alias" in fields else None
    if test is None and alias is None:
        end = it.place.at(len(it.place.text))
        raise InputError("a `read` needs a test, or a new name after `as`", end, usage("read"))
    if alias is not None and isinstance(subject, Pattern):
        message = "a pattern stands for many names, so it cannot be read `as` one"
        hint = "drop the `as`, or name one source, as in `read Light > 365 as lit`"
        raise it.error(fields["subject"][0], message, hint)
    if test == "between":
        return Read(subject, test, it.field("range", read_range), alias, it.place)
    return Read(subject, test, it.members(fields.get("value", ()), _operand), alias, it.place)


def _ignore(it: Filled) -> Ignore:
    return Ignore(tuple(_subject(it, word) for word in it.form.fields["subject"]), it.place)


def _definition(it: Filled) -> Definition:
    return Definition(it.name("subject"), it.formula(), it.place)


def _evidence(it: Filled) -> Evidence:
    names = it.distinct("subject")
    probability = it.field("number", read_probability) if "number" in it.form.fields else None
    return Evidence(names, probability, it.place)


def _needs(word: str) -> int:
    number = read_number(word)
    if number < 1 or not number.is_integer():
        raise WordError(f"`{word}` cannot be `needs`", "give a whole number")
    return int(number)


def _weight(word: str) -> float:
    number = read_number(word)
    if number <= 0:
        raise WordError(f"`{word}` cannot be `weight`", "give a number above 0")
    return math.log(number)


def _log_weight(word: str) -> float:
    number = read_number(word)
    if abs(number) > 1e12:
        raise WordError(f"`{word}` cannot be `logweight`", "stay within ±1e12")
    return number


def _log_odds(word: str) -> float:
    number = read_number(word)
    if not 0 < number < 1:
        raise WordError(f"`{word}` cannot be `probability`", "give a number above 0 and below 1")
    return math.log(number) - math.log1p(-number)


WEIGHTS = {"weight": _weight, "logweight": _log_weight, "probability": _log_odds}


def _hypothesis(it: Filled) -> Hypothesis:
    supports: tuple[str, ...] = ()
    needs = log_weight = None
    for role, words in it.form.fields.items():  # As written, so that the first mistake is reported.
        if role == "support":
            supports = it.distinct(role)
        elif role == "needs":
            needs = it.field(role, _needs)
        elif role != "subject":
            if log_weight is not None:
                raise it.error(words[0], "the weight is given twice", "give it once")
            log_weight = it.field(role, WEIGHTS[role])
    claims = it.timed() if it.form.shape else None
    odds = "probability" in it.form.fields
    return Hypothesis(it.name("subject"), supports, needs, log_weight, claims, it.place, odds)


BUILDERS: dict[str, Callable[[Filled], Statement]] = {
    "p": _rate,
    "eps": _rate,
    "reliability": _rate,
    "glitch": _glitch,
    "variable": _variable,
    "read": _read,
    "ignore": _ignore,
    "define": _definition,
    "transient": lambda it: Transient(it.listed("subject"), it.place),
    "action": lambda it: Law(it.name("subject"), _outcomes(it), _condition(it), it.place),
    "do": _do,
    "caused": _caused,
    "evidence": _evidence,
    "hypothesis": _hypothesis,
    "conflict": lambda it: Conflict(it.distinct("subject"), it.place),
}
