"""What a text means, apart from where it says so."""

from grammar import parse
from grammar.syntax import Observations


def read(text):
    """Return the statements as written, without their places, and each observation on its own."""
    placed = []
    for statement in parse(text):
        if isinstance(statement, Observations):
            for row, place in enumerate(statement.places):
                placed.append((place, (statement.formula(row), statement.reliabilities[row])))
        else:
            placed.append((statement.place, statement._replace(place=None)))
    return [meaning for _, meaning in sorted(placed, key=lambda pair: pair[0])]
