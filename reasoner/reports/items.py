"""What the text report and the page both work out about explanations."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from grammar import Place
from reasoner.results.explanations import Explanation, Surprise


class Atom(NamedTuple):
    """What an extension has abduced or shown."""

    role: str
    text: str


Item = Surprise | Place | Atom


def items_of(explanation: Explanation) -> list[Item]:
    """Return its surprises, its discarded observations, and an extension's atoms."""
    atoms = [Atom("abduced", text) for text in explanation.abduced]
    atoms += [Atom("shown", text) for text in explanation.shown]
    return [*explanation.surprises, *explanation.discarded, *atoms]


def difference(
    items: Sequence[Item], first: Sequence[Item]
) -> tuple[list[Item], list[Item]] | None:
    """Return what `items` loses and gains against `first`, if that is the shorter thing to say."""
    own, theirs = set(items), set(first)
    lost, gained = [i for i in first if i not in own], [i for i in items if i not in theirs]
    return (lost, gained) if len(lost) + len(gained) < len(items) else None


def needless(log10_minimal: float) -> float:
    """Return the probability that the candidates leave, or 0 if that is only rounding."""
    return -math.expm1(log10_minimal * math.log(10)) if log10_minimal < -1e-12 else 0.0
