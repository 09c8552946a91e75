"""Write the syntax tree back as text that parses to the same tree.

>>> from grammar import parse
>>> print(show(*parse("[0] not a OR (b ∧ c) → [5] c @ 0.9")))
[0] (~a | b & c) -> [5] c @ 0.9
"""

import math
import re
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from grammar.quantities import is_decimal
from grammar.syntax import (
    BINDING,
    Atom,
    Caused,
    Conflict,
    Definition,
    Do,
    Effect,
    Evidence,
    Formula,
    Glitch,
    Hypothesis,
    Ignore,
    Law,
    Observations,
    Operator,
    Pattern,
    Rate,
    Read,
    Stamped,
    Statement,
    Subject,
    Timed,
    Transient,
    Variable,
    fold,
)
from grammar.times import EPOCH, MICROSECOND, Time, write_moment
from grammar.words import BARE, RESERVED, SPELLINGS, is_integer, read_value

_ATOMIC = max(BINDING.values()) + 1


class _Piece(NamedTuple):
    """A formula's text, and how tightly its top connective binds."""

    text: str
    binding: int = _ATOMIC
    opposite: str | None = None
    """Its negation, where that has a spelling of its own, as `=` has in `!=`."""


def show_name(name: str) -> str:
    """Write a name, in quotes where it needs them."""
    if re.fullmatch(BARE, name) and name.casefold() not in RESERVED:
        return name
    return _quoted(name)


def show_value(value: str) -> str:
    """Write a value, in quotes where it needs them.

    >>> print(*map(show_value, ["idle", "true", "-7", "007", "stand by"]))
    idle true -7 "007" "stand by"
    """
    if re.fullmatch(BARE, value) or (is_integer(value) and read_value(value) == value):
        return value
    return _quoted(value)


def show(statement: Statement) -> str:
    """Write a statement, or a line for each row of a block of observations."""
    match statement:
        case Observations(reliabilities=reliabilities):
            return "\n".join(
                _timed(statement.formula(row)) + (f" @ {reliability!r}" if reliability < 1 else "")
                for row, reliability in enumerate(reliabilities)
            )
        case Rate(parameter, number=number, unit=unit, condition=condition):
            return f"{parameter}({_rated(statement)}) = {_rate(number, unit)}{_if(condition)}"
        case Law(action, outcomes, condition):
            listed = (
                _effects(effects) + f" with {p!r}" * (p != 1 or len(outcomes) > 1)
                for effects, p in outcomes
            )
            return f"action {show_name(action)} causes {', '.join(listed)}{_if(condition)}"
        case Do(time, actions):
            return f"[{_time(time)}] do {_names(actions)}"
        case Caused(effects, condition):
            return f"caused {_effects(effects)}{_if(condition)}"
        case Glitch(subject, number, unit, lasting):
            duration = f"{lasting.number!r}{lasting.unit or ''}"
            return f"glitch({_subject(subject)}) = {_rate(number, unit)} lasting {duration}"
        case Variable(names, values):
            return f"variable {_names(names)} in {_set(values)}"
        case Read(subject, alias=alias):
            renaming = "" if alias is None else f" as {show_name(alias)}"
            return f"read {_subject(subject)}{_test(statement)}{renaming}"
        case Ignore(subjects):
            return f"ignore {', '.join(map(_subject, subjects))}"
        case Definition(name, formula):
            return f"define {show_name(name)} = {show_formula(formula)}"
        case Transient(names):
            return f"transient {_names(names)}"
        case Evidence(names, probability):
            return f"evidence {_names(names)}" + (f" = {probability!r}" * (probability is not None))
        case Conflict(names):
            return f"conflict {_names(names)}"
        case Hypothesis(name, supports, needs, log_weight, claims):
            clauses = {
                "hypothesis": show_name(name),
                "from": _names(supports) or None,
                "needs": needs,
                "logweight": None if statement.odds else log_weight,
                "probability": 1 / (1 + math.exp(-(log_weight or 0))) if statement.odds else None,
                "claims": claims and _timed(claims),
            }
            return " ".join(f"{key} {value}" for key, value in clauses.items() if value is not None)


def show_formula(formula: Formula) -> str:
    """Write a stamp-free formula."""
    return _formula(formula).text


def _if(condition: Formula | None) -> str:
    return "" if condition is None else f" if {show_formula(condition)}"


def _effects(effects: tuple[Effect, ...]) -> str:
    return " & ".join(
        f"{show_name(name)} = {show_value(value)}"
        if isinstance(value, str)
        else "~" * (not value) + show_name(name)
        for name, value in effects
    )


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _names(names: tuple[str, ...]) -> str:
    return ", ".join(map(show_name, names))


def _set(values: tuple[str, ...]) -> str:
    return "{" + ", ".join(map(show_value, values)) + "}"


def _subject(subject: Subject) -> str:
    return subject.text if isinstance(subject, Pattern) else show_name(subject)


def _rated(rate: Rate) -> str:
    subject = _subject(rate.subject)
    if rate.source is None:
        return subject
    if rate.source is False:
        return f"~{subject}"
    if rate.target is None:
        return f"{subject} = {show_value(rate.source)}"
    return f"{subject}: {show_value(rate.source)} -> {show_value(rate.target)}"


def _rate(number: float | None, unit: str | None) -> str:
    return "?" if number is None else repr(number) + (f"/{unit}" if unit else "")


def _test(read: Read) -> str:
    operands = [text if is_decimal(text) else show_value(text) for text in read.operands]
    match read.test, operands:
        case None, _:
            return ""
        case "between", [low, high]:
            return f" in {low}..{high}"
        case "in", [operand]:
            return f" = {operand}"
        case "not in", [operand]:
            return f" != {operand}"
        case "in" | "not in", _:
            return f" {read.test} {{{', '.join(operands)}}}"
        case _:
            return f" {read.test} {operands[0]}"


def _atom(atom: Atom) -> _Piece:
    if isinstance(atom, str):
        return _Piece(show_name(atom))
    name = show_name(atom.name)
    if len(atom.values) > 1:
        text = f"{name} in {_set(atom.values)}"
        return _Piece(text, opposite=f"~({text})")
    value = show_value(atom.values[0])
    return _Piece(f"{name} = {value}", opposite=f"{name} != {value}")


def _formula(formula: Formula) -> _Piece:
    return fold(formula.shape, map(_atom, formula.atoms), _connect)


def _timed(formula: Timed) -> str:
    # A stamp would swallow a constant that follows it, unless parentheses end its reach.
    fenced = any(operator.connective in ("true", "false") for operator in formula.shape)
    atoms = (f"({_stamped(atom)})" if fenced else _stamped(atom) for atom in formula.atoms)
    return fold(formula.shape, map(_Piece, atoms), _connect).text


def _stamped(atom: Stamped) -> str:
    times = (atom.start,) if atom.start == atom.end else (atom.start, atom.end)
    return f"[{', '.join(map(_time, times))}] {_operand(_formula(atom.formula), BINDING['not'])}"


def _time(time: Time) -> str:
    if isinstance(time, int):
        return str(time)
    moment = EPOCH + time.micros * MICROSECOND + timedelta(seconds=time.offset)
    return write_moment(moment, time.pattern, time.precision, time.offset)


def _operand(piece: _Piece, binding: int) -> str:
    return piece.text if piece.binding >= binding else f"({piece.text})"


def _connect(operator: Operator, operands: list[_Piece]) -> _Piece:
    connective = operator.connective
    if connective == "atleast":
        listed = ", ".join(piece.text for piece in operands)
        # Unlike an `int`, a `Decimal` prints with any number of digits.
        opposite = f"atmost({Decimal(operator.bound - 1)}, {listed})" if operator.bound else None
        return _Piece(f"atleast({Decimal(operator.bound)}, {listed})", opposite=opposite)
    sign = SPELLINGS[connective][0]
    if not operands:
        return _Piece(sign)
    binding = BINDING[connective]
    if connective == "not":
        return _Piece(operands[0].opposite or sign + _operand(operands[0], binding), binding)
    grouped = {"xor": 0, "iff": 0, "implies": 1}.get(connective)
    texts = (_operand(piece, binding + (i != grouped)) for i, piece in enumerate(operands))
    return _Piece(f" {sign} ".join(texts), binding)
