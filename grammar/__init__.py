"""The notation: its grammar, its syntax tree and its printer."""

from grammar.errors import InputError, Place
from grammar.printer import show, show_name, show_value
from grammar.reader import parse, parse_formula, parse_query, parse_surprises
from grammar.times import read_time

__all__ = [
    "InputError",
    "Place",
    "parse",
    "parse_formula",
    "parse_query",
    "parse_surprises",
    "read_time",
    "show",
    "show_name",
    "show_value",
]
