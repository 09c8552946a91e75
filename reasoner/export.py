"""An input as a file of facts, headed by the command that runs it under plain clingo."""

import shlex
from collections.abc import Sequence

from grammar.syntax import Statement
from reasoner.core.solver.program import encodings_folder
from reasoner.hierarchy.space import Hierarchy
from reasoner.temporal.extended import scenario_facts
from reasoner.temporal.grounding import ground
from reasoner.temporal.network import Network
from reasoner.temporal.scenario import Scenario


def scenario(source: Scenario) -> str:
    """Write facts whose minimal answer sets are the candidates."""
    network = Network(ground(source), whole=True)
    return _header("candidate", "surprises", "scenario") + scenario_facts(network)


def hierarchy(
    statements: Sequence[Statement], source: Scenario, level: int | None, alternatives: bool
) -> str:
    """Write facts whose minimal answer sets are the interpretations."""
    space = Hierarchy(statements, source, level, alternatives).space(whole=True)
    return _header("interpretation", "interpretations", "hierarchy") + space.facts()


def _header(answer: str, *encodings: str) -> str:
    files = " ".join(f"$E/{name}.lp" for name in ("clauses", "minimal", *encodings))
    return (
        f"% One answer set for each {answer}. Save this as facts.lp, and run:\n"
        f"% E={shlex.quote(encodings_folder())}\n"
        f"% python -m clingo 0 --heuristic=Domain --enum-mode=domRec --project facts.lp {files}\n"
    )
