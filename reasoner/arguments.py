"""What the API's functions and `Monitor` share in taking their arguments.

>>> require("top", "3")
Traceback (most recent call last):
grammar.errors.InputError: `top` must be a whole number, not `str`
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date, time, timedelta
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from typing import Any, ParamSpec, TypeVar

from grammar import InputError, syntax
from reasoner.inputs import Hypotheses, LogFile, Rows, Text
from reasoner.logs.options import LogOptions
from reasoner.results.explanations import Surprise
from reasoner.results.histories import Fit

Declaration = syntax.Evidence | syntax.Hypothesis | syntax.Conflict

LEFT_OUT = "hypotheses and evidence are for `interpret`, and are left out"
"""The notice of any other question whose input has a `Declaration`."""

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

_COLUMNS = ("time_column", "start_column", "end_column", "value_column")
_KINDS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("top", "level"), (Integral | None, "a whole number")),
    **dict.fromkeys(("every", "by"), (Real | str | timedelta | None, "a length of time")),
    **dict.fromkeys(_COLUMNS, (str | Integral | None, "a heading or a number")),
    **dict.fromkeys(("name", "text"), (str, "text")),
    "at": (Integral | str | date | time | None, "a time"),
    "constants": (Mapping | None, 'a dict such as `{"k": 2}`'),
    "limit": (Real | None, "a number"),
    "logs": (LogOptions | None, "a `LogOptions`, as in `LogOptions(wide=True)`"),
    "path": (str | PathLike, "a path"),
    "sure": (Real, "a probability"),
    "timeout": (Real | None, "a number of seconds"),
    "width": (Integral, "a whole number"),
    "zone": (str | None, 'a name such as "Europe/Berlin"'),
}
_LISTS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("formulas", "only", "lines"), (str, "text")),
    "extensions": (str | PathLike, "a path or a name"),
    "name_columns": (str | Integral, "a heading or a number"),
    "surprises": (str | Surprise, "text or a `Surprise`"),
}


def checked(function: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
    """Have a function refuse a keyword of the wrong type, before that fails somewhere deep."""

    @wraps(function)
    def call(*inputs: _Arguments.args, **keywords: _Arguments.kwargs) -> _Answer:
        keywords.update({name: _taken(name, value) for name, value in keywords.items()})
        return function(*inputs, **keywords)

    return call


def require(name: str, value: object) -> None:
    """Refuse a value that is not of the kind that goes by this name."""
    kind, what = _KINDS[name]
    if not isinstance(value, kind):
        raise _wrong_type(f"`{name}`", what, value)


def listed(name: str, value: object) -> tuple[Any, ...]:
    """Return the items of an argument that takes one of a kind, or several."""
    kind, what = _LISTS[name]
    if isinstance(value, kind | bytes) or not isinstance(value, Iterable):
        value = () if value is None else (value,)
    for item in (items := tuple(value)):
        if not isinstance(item, kind):
            raise _wrong_type(f"each of `{name}`", what, item)
    return items


def require_inputs(inputs: Iterable[object]) -> None:
    """Refuse what is no `Input`. The readers check each row."""
    for source in inputs:
        if isinstance(source, Text | LogFile | Rows | Hypotheses):
            for name in _KINDS.keys() & vars(source):
                require(name, getattr(source, name))
            if isinstance(source, Rows | Hypotheses):
                require_rows(source.rows)
        elif not (isinstance(source, PathLike | Fit) or _has_rows(source)):
            raise _wrong_type("an input", "text, a `Path` or a table", source)


def require_rows(rows: object) -> None:
    """Refuse what is neither a table nor a list of rows."""
    if not _has_rows(rows):
        raise _wrong_type("`rows`", "tuples, dicts or a table", rows)


def _wrong_type(subject: str, what: str, value: object) -> InputError:
    return InputError(f"{subject} must be {what}, not `{type(value).__name__}`")


def _has_rows(rows: object) -> bool:
    table = hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "collect")
    return table or isinstance(rows, Iterable)


def _taken(name: str, value: Any) -> Any:
    """Return a keyword's value in the form that the rest of the program expects."""
    if name in _LISTS:
        return listed(name, value)
    if name in _KINDS:
        require(name, value)
    if name == "executor" and value and not hasattr(value, "submit"):
        raise _wrong_type("`executor`", "a `concurrent.futures.Executor`", value)
    if name == "constants" and value:
        return {str(key): term for key, term in value.items()}
    if name == "logs" and value:
        own = {key: _taken(key, given) for key, given in vars(value).items()}
        own |= {key: str(own[key]) for key in _COLUMNS if own[key] is not None}
        return replace(value, **own | {"name_columns": tuple(map(str, own["name_columns"]))})
    # NumPy's numbers overflow, and are no `int` to the code that tells them from dates.
    return value.item() if isinstance(value, Real) and hasattr(value, "item") else value
