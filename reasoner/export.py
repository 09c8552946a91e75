"""An input as a file of facts, headed by the command that runs it under plain clingo."""

import shlex
from collections.abc import Sequence

from grammar.syntax import Statement
from reasoner.engine.solver.program import encodings_folder
from reasoner.errors import LimitError
from reasoner.hierarchy import space
from reasoner.model.grounding import ground
from reasoner.model.scenario import Scenario
from reasoner.model.segments import CELLS, SHORTENED, WRITTEN
from reasoner.temporal import facts
from reasoner.temporal.histories import Histories


def scenario(source: Scenario) -> str:
    """Write facts whose minimal answer sets are the candidates."""
    grounding = ground(source)
    header = _header("candidate", [*facts.ENCODINGS, *["causes"] * source.caused])
    try:
        histories = Histories(grounding, WRITTEN)
    except LimitError:
        histories = Histories(grounding, SHORTENED)
        header += f"% {CELLS} steps stand for each stretch of the intervals, which are too long.\n"
    return header + facts.scenario_facts(histories)


def hierarchy(
    statements: Sequence[Statement], source: Scenario, level: int | None, alternatives: bool
) -> str:
    """Write facts whose minimal answer sets are the interpretations."""
    levels = space.Hierarchy(statements, source, level, alternatives)
    odds = levels.declarations.are_odds(len(levels.tiers) - 1)
    return _header("interpretation", space.ENCODINGS, not odds) + levels.space().facts()


def _header(answer: str, encodings: Sequence[str], minimal: bool = True) -> str:
    options = "--heuristic=Domain --enum-mode=domRec " * minimal
    files = " ".join(f"$E/{name}.lp" for name in ("histories", *encodings))
    return (
        f"% One answer set for each {answer}. Save this as facts.lp, and run:\n"
        f"% E={shlex.quote(encodings_folder())}\n"
        f"% python -m clingo 0 {options}--project facts.lp {files}\n"
    )
