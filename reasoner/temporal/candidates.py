"""What the questions about candidates share: how finely to take intervals, and when to refuse."""

from collections.abc import Callable
from typing import TypeVar

from grammar import InputError
from reasoner.engine.parts import Submodel, require_stepwise
from reasoner.engine.plan import Plan, Request
from reasoner.engine.rules import Extensions
from reasoner.errors import LimitError
from reasoner.model.grounding import Grounding
from reasoner.model.model import Unsatisfiable
from reasoner.model.segments import SHORTENED, SUMMED, WRITTEN
from reasoner.temporal.histories import Histories, extend
from reasoner.temporal.theory import PERSISTENCE

Answer = TypeVar("Answer")


class NeedsEveryStep(Exception):
    """A dozen steps cannot stand for a long interval in this question."""


def at_the_steps(
    grounding: Grounding,
    question: Callable[[Histories], Answer],
    extensions: Extensions | None,
    apart: bool = False,
) -> Answer:
    """Ask a question about candidates: with long intervals shortened, or failing that in full."""
    for detail in (WRITTEN,) if extensions else (SHORTENED, WRITTEN):
        histories = (
            extend(grounding, extensions)
            if extensions
            else Histories(grounding, detail, apart=apart)
        )
        try:
            with histories.answering():
                require_stepwise(histories.model)
                return question(histories)
        except NeedsEveryStep:
            continue
        except Unsatisfiable:
            if not histories.network.cells:
                raise
            Histories(grounding, SUMMED).require_possible()
            if not any(segment.shortened for segment in histories.network.segments):
                break
    raise InputError(
        "only a lapse shorter than one step fits this input, "
        "and explanations are judged at the steps",
        min(own.place() for own in grounding.intervals if not own.required),
        f"the step is {grounding.scenario.clock.step_length()}; write one of the times more finely",
    )


def too_many(histories: Histories, part: Submodel, request: Request) -> LimitError:
    return LimitError(
        f"the part with {histories.describe(part)} is past the work budget, "
        f"which for its size is {Plan(part.model, PERSISTENCE, request).budget():,} candidates",
        None,
        "raise `--limit`, or use `explain` without `--all`, which lists the likeliest",
    )
