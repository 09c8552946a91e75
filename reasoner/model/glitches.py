"""Glitches in logs of events or intervals.

The log shows the truth, inverted while a hidden two-state chain is on. That chain is one more
variable, whose rates are written here as statements like the user's own.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from grammar import InputError, show_name
from grammar.syntax import EVERY, Glitch, Pattern, Rate
from grammar.words import locate
from reasoner.clock import Clock
from reasoner.model.symbols import suggest
from reasoner.series import Series


def example(name: str, clock: Clock) -> str:
    """Write a statement to start from."""
    return f"glitch({name}) = {'2/h lasting 200ms' if clock.continuous else '0.01 lasting 2'}"


def advice(name: str, clock: Clock) -> str:
    """Say how to allow for an event that is wrong."""
    return f"if the log can flicker, say so: `{example(name, clock)}`"


class Glitches:
    """The names whose rows glitch, and the hidden variable of each."""

    def __init__(
        self,
        statements: Sequence[Glitch],
        rows: Sequence[Series],
        taken: Collection[str],
        clock: Clock,
    ) -> None:
        self.hidden: dict[str, str] = {}
        self.rates: list[Rate] = []
        names = (
            sorted({own.name for own in rows if not own.sampled and own.labels is None})
            if statements
            else []
        )
        for statement in statements:
            _check(statement, names, rows, clock)
        for name in names:
            if (glitch := _applying(statements, name)) and glitch.number:
                hidden = f"{name}~glitch"
                while hidden in taken:
                    hidden += "'"
                _, on, unit, (lasting, its_unit), place = glitch
                self.hidden[name] = hidden
                self.rates += [
                    Rate("eps", hidden, False, None, on, unit, place),
                    Rate("eps", hidden, None, None, 1 / lasting, its_unit, place),
                ]


def _fits(statement: Glitch, name: str) -> bool:
    subject = statement.subject
    return subject.matches(name) if isinstance(subject, Pattern) else subject == name


def _applying(statements: Sequence[Glitch], name: str) -> Glitch | None:
    """Return a name's own statement, else a pattern's, else that of `*`."""
    fitting = [own for own in statements if _fits(own, name)]
    tiers = [isinstance(own.subject, Pattern) + (own.subject == EVERY) for own in fitting]
    alike = [own for own, tier in zip(fitting, tiers) if tier == min(tiers)]
    for first, other in pairwise(alike):
        if other[1:4] != first[1:4]:
            raise InputError(
                f"this gives `{show_name(name)}` other glitches than "
                f"`{first.place.text}` at {first.place}",
                other.place,
                "keep one of the two",
            )
    return alike[0] if alike else None


def _check(statement: Glitch, names: Sequence[str], rows: Sequence[Series], clock: Clock) -> None:
    subject, _, _, lasting, place = statement
    text = subject.text if isinstance(subject, Pattern) else subject
    shown = text if isinstance(subject, Pattern) else show_name(text)
    if not any(_fits(statement, name) for name in names):
        hint = suggest(text, names, "it is for a Boolean in a log of events or intervals")
        if any(own.sampled and _fits(statement, own.name) for own in rows):
            hint = (
                f"for samples, write `reliability({shown}) = 0.99`; or read the log with `--events`"
            )
        raise InputError(
            f"no Boolean logged as events or intervals fits `{shown}`", locate(place, text), hint
        )
    if (lasting.unit is None) == clock.continuous or (lasting.unit is None and lasting.number < 1):
        problem = (
            "on a clock, a glitch's length needs its unit"
            if clock.continuous
            else "on integer time, a glitch lasts a number of steps from 1 up"
        )
        raise InputError(
            problem, locate(place, "lasting"), f"write it as in `{example(shown, clock)}`"
        )
