"""An input as a file of facts, headed by the command that runs it under plain clingo."""

import re
import shlex
from collections.abc import Iterable, Sequence

from grammar import InputError, Place
from grammar.syntax import Observations, Statement
from reasoner.engine.solver.program import encodings_folder
from reasoner.errors import LimitError
from reasoner.hierarchy import space
from reasoner.model.grounding import ground
from reasoner.model.scenario import Scenario
from reasoner.model.segments import CELLS, SHORTENED, WRITTEN
from reasoner.temporal import facts
from reasoner.temporal.histories import Histories

# Controls other than tabs and newlines, and the marks that reorder or break a line.
_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def scenario(source: Scenario) -> str:
    """Write facts whose minimal answer sets are the candidates."""
    grounding = ground(source)
    header = _header("candidate", [*facts.ENCODINGS, *["causes"] * source.caused])
    try:
        histories = Histories(grounding, WRITTEN)
    except LimitError:
        histories = Histories(grounding, SHORTENED)
        header += f"% {CELLS} steps stand for each stretch of the intervals, which are too long.\n"
    blocks = [*source.observations, *(own.block for own in source.readings)]
    places = (block.place(row) for block in blocks for row in range(len(block.rows)))
    return header + _harmless(facts.scenario_facts(histories), places)


def hierarchy(
    statements: Sequence[Statement],
    source: Scenario,
    level: int | None,
    alternatives: bool,
    optional: bool,
) -> str:
    """Write facts whose minimal answer sets are the interpretations."""
    levels = space.Hierarchy(statements, source, level, alternatives)
    optional = optional or levels.declarations.are_odds(len(levels.tiers) - 1)
    places = (own.place for own in statements if not isinstance(own, Observations))
    facts = _harmless(levels.space().facts(), places)
    return _header("interpretation", space.ENCODINGS, not optional) + facts


def _harmless(text: str, places: Iterable[Place]) -> str:
    """Refuse a character that a terminal would obey, since ASP has no other way to write it."""
    if not (found := _CONTROL.search(text)):
        return text
    start, character = text.rfind("\n", 0, found.start()) + 1, found[0]
    around = text[max(start, found.start() - 40) : found.end() + 40].partition("\n")[0]
    place = next((own for own in places if character in own.text), None)
    raise InputError(
        f"a fact would hold the control character `{character}`, as in `{around}`",
        place and place.at(place.text.index(character)),
        "take it out of that name, value or path; a log's name can be changed with `read ... as`",
    )


def _header(answer: str, encodings: Sequence[str], minimal: bool = True) -> str:
    options = "--heuristic=Domain --enum-mode=domRec " * minimal
    files = " ".join(f"$E/{name}.lp" for name in ("histories", *encodings))
    return (
        f"% One answer set for each {answer}. Save this as facts.lp, and run:\n"
        f"% E={shlex.quote(encodings_folder())}\n"
        f"% python -m clingo 0 {options}--project facts.lp {files}\n"
    )
