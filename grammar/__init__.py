"""The notation: its grammar, its syntax tree and its printer."""

from grammar.errors import InputError, Place
from grammar.times import ClockTime, read_time

__all__ = ["ClockTime", "InputError", "Place", "read_time"]
