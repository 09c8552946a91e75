"""Compute every marginal with ProbLog, by knowledge compilation."""

from collections.abc import Iterator

from problog import get_evaluatable
from problog.program import PrologString

from benchmarks.peers.exchange import deliver, problem
from benchmarks.peers.trellis import Trellis, unroll


def program(trellis: Trellis) -> Iterator[str]:
    """Yield a ground program: a coin for each step, and evidence for each clause."""
    steps = {step.after: step for step in trellis.steps}
    for point in trellis.points.values():
        if step := steps.get(point):
            yield f"{step.change!r}::flip({point})."
            yield rf"x({point}) :- x({step.before}), \+flip({point})."
            yield rf"x({point}) :- \+x({step.before}), flip({point})."
        else:
            yield f"0.5::x({point})."
        yield f"query(x({point}))."
    for index, clause in enumerate(trellis.clauses):
        for n in clause:
            yield f"seen({index}) :- x({n})." if n > 0 else rf"seen({index}) :- \+x({-n})."
        yield f"evidence(seen({index}))."


def marginals(trellis: Trellis) -> list[float]:
    """Return the posterior of each point."""
    compiled = get_evaluatable().create_from(PrologString("\n".join(program(trellis))))
    posterior = {int(term.args[0]): value for term, value in compiled.evaluate().items()}
    return [posterior[point] for point in trellis.points.values()]


if __name__ == "__main__":
    deliver({"marginals": marginals(unroll(problem()))})
