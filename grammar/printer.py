"""Write the syntax tree back as text that parses to the same tree.

>>> from grammar import parse
>>> print(show(*parse("[0] not a OR (b ∧ c) → [5] c @ 0.9")))
[0] (~a | b & c) -> [5] c @ 0.9
"""

import re
from datetime import timedelta

from grammar.syntax import (
    BINDING,
    Conflict,
    Connective,
    Definition,
    Evidence,
    Formula,
    Hypothesis,
    Observation,
    Rate,
    Stamped,
    Statement,
    Timed,
    Transient,
    fold,
)
from grammar.times import EPOCH, MICROSECOND, Time, write_moment
from grammar.words import BARE, RESERVED, SPELLINGS

_ATOMIC = max(BINDING.values()) + 1
_Piece = tuple[str, int]  # Text, and how tightly its top connective binds.


def show_name(name: str) -> str:
    """Write a name, in quotes where it needs them."""
    if re.fullmatch(BARE, name) and name.casefold() not in RESERVED:
        return name
    return '"' + name.replace('"', '""') + '"'


def show(statement: Statement) -> str:
    """Write a statement."""
    match statement:
        case Observation(formula, reliability):
            return _timed(formula) + (f" @ {reliability!r}" if reliability < 1 else "")
        case Rate(parameter, name, value, unit):
            subject = "*" if name is None else show_name(name)
            head = f"eps(~{subject})" if parameter == "eps_not" else f"{parameter}({subject})"
            return f"{head} = {value!r}" + (f"/{unit}" if unit else "")
        case Definition(name, formula):
            return f"define {show_name(name)} = {_formula(formula)[0]}"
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
                "logweight": log_weight,
                "claims": claims and _timed(claims),
            }
            return " ".join(f"{key} {value}" for key, value in clauses.items() if value is not None)


def _names(names: tuple[str, ...]) -> str:
    return ", ".join(map(show_name, names))


def _formula(formula: Formula) -> _Piece:
    return fold(formula.shape, ((show_name(name), _ATOMIC) for name in formula.names), _connect)


def _timed(formula: Timed) -> str:
    # A stamp would swallow a constant that follows it, unless parentheses end its reach.
    fenced = any(connective in ("true", "false") for connective, _ in formula.shape)
    atoms = (f"({_stamped(atom)})" if fenced else _stamped(atom) for atom in formula.atoms)
    return fold(formula.shape, ((atom, _ATOMIC) for atom in atoms), _connect)[0]


def _stamped(atom: Stamped) -> str:
    times = (atom.start,) if atom.start == atom.end else (atom.start, atom.end)
    return f"[{', '.join(map(_time, times))}] {_operand(_formula(atom.formula), BINDING['not'])}"


def _time(time: Time) -> str:
    if isinstance(time, int):
        return str(time)
    moment = EPOCH + time.micros * MICROSECOND + timedelta(seconds=time.offset)
    return write_moment(moment, time.pattern, time.precision, time.offset)


def _operand(piece: _Piece, binding: int) -> str:
    return piece[0] if piece[1] >= binding else f"({piece[0]})"


def _connect(connective: Connective, operands: list[_Piece]) -> _Piece:
    sign = SPELLINGS[connective][0]
    if not operands:
        return sign, _ATOMIC
    binding = BINDING[connective]
    if connective == "not":
        return sign + _operand(operands[0], binding), binding
    grouped = {"xor": 0, "iff": 0, "implies": 1}.get(connective)
    texts = (_operand(piece, binding + (i != grouped)) for i, piece in enumerate(operands))
    return f" {sign} ".join(texts), binding
