"""Check the names that a user's rules give to the vocabulary, so that none matches nothing unseen.

A mistake that is spelled out in the rule is an error. One that comes by way of a variable is a
notice, since a rule may well range over more than one input has.
"""

import difflib
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from grammar.errors import InputError
from reasoner.engine.solver.extension import Extension, Use
from reasoner.engine.solver.program import quote
from reasoner.engine.solver.recorder import Other, Term


class Problem(NamedTuple):
    """What is wrong with one argument."""

    argument: int
    message: str
    hint: str
    strict: bool = True
    """It is an error, if the argument is spelled out."""


def show(term: Term) -> str:
    """Write a term as clingo does."""
    if isinstance(term, Other):
        return term.text
    return quote(term) if isinstance(term, str) else str(term).lower()


def misnamed(
    use: Use, terms: tuple[Term | None, ...], names: Mapping[str, Collection[str]]
) -> Iterator[Problem]:
    """Yield the arguments that are not of their sort. `names` has those of each sort of name."""
    for i, (term, sort) in enumerate(zip(terms, use.sorts)):
        if term is None:
            continue
        if sort in ("time", "line", "number") and type(term) is not int:
            hint = "write a number" + "; on a clock, find it with `stamp(T, Text)`" * (
                sort == "time"
            )
            yield Problem(i, f"`{show(term)}` is not a {sort}", hint)
        elif sort in names and not isinstance(term, str):
            yield Problem(i, f"a {sort} is named by a string", f"write `{quote(show(term))}`")
        elif sort in names and isinstance(term, str) and term not in names[sort]:
            close = difflib.get_close_matches(term, names[sort], 1, 0)
            hint = f"did you mean `{quote(close[0])}`?" if close else "remove this rule"
            yield Problem(i, f"the input has no {sort} `{term}`", hint)


def report(extension: Extension, use: Use, problem: Problem) -> None:
    """Raise a problem, or note it."""
    argument, message, hint, strict = problem
    if strict and (use.spelled[argument] or use.derived):
        raise InputError(message, use.places[argument], hint)
    if not any(own.startswith(f"{use.places[argument]}:") for own in extension.notices):
        extension.notices[f"{use.places[argument]}: {message}; {hint}"] = None
