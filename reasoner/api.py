"""The questions that can be asked. The command line only wraps these.

>>> best = explain("[0] a; [15] b; [20] ~a | ~b", first_order=True).explanations[0]
>>> [(s.fluent, s.start, s.end) for s in best.surprises], round(best.probability, 3)
([('a', 0, 20)], 0.8)

They take any number of inputs (see `Input`) and, where they apply, these options:

- `top`: how many answers to list, or `None` for all.
- `only`: the names to speak of, defined ones too. `*` stands for any text.
- `exact`: where a part is too wide to sum, true refuses and by default it is approximated. False
  approximates even where there is no need.
- `extensions`: paths of `.lp` files, or names of ready ones such as `"fewest"`.
- `constants`: values for their constants, as terms: `{"k": 2, "who": '"a"'}`.
- `logs`: how to read tables, where their headings and dates do not say.
- `limit`: the work budget of each part, in answers listed.
- `timeout`: seconds, checked between steps. The result then has `timed_out` set and holds what was
  found; if nothing was, `Timeout` is raised.
- `executor`: any `concurrent.futures.Executor`, which gets the independent parts in batches.

They raise `InputError` for bad input, its subclass `LimitError` past a limit, and `Contradiction`.
Each imports its own machinery when called, so that no question waits for another's.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from grammar import InputError, parse_query, parse_surprises, syntax
from reasoner.arguments import LEFT_OUT, Declaration, checked, require_inputs
from reasoner.clock import Length, Moment
from reasoner.engine import rules
from reasoner.inputs import Input, in_zone, normalised, read, read_hierarchy
from reasoner.logs.options import LogOptions
from reasoner.model.grounding import Grounding, ground
from reasoner.model.model import Unsatisfiable
from reasoner.model.scenario import Scenario
from reasoner.results.base import Result, greatest
from reasoner.results.durations import Durations, Probes
from reasoner.results.explanations import Check, Count, Explanations, Surprise
from reasoner.results.histories import Answers, Fit, Timeline
from reasoner.results.interpretations import Interpretations
from reasoner.run import Executor, running

Constants = Mapping[str, int | str] | None
Extensions = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_Result = TypeVar("_Result", bound=Result)


@checked
def explain(
    *inputs: Input,
    top: int | None = 10,
    candidates: bool = False,
    first_order: bool = False,
    steps: bool = False,
    brief: bool = False,
    exact: bool | None = None,
    extensions: Extensions = (),
    constants: Constants = None,
    logs: LogOptions | None = None,
    limit: int | None = None,
    timeout: float | None = None,
    executor: Executor | None = None,
) -> Explanations:
    """List the likeliest compact explanations, or `candidates`, and find the likely changes.

    With `top=0` there are only the likely changes.
    `first_order` gives the paper's approximate probabilities, and `steps` adds its working.
    On a long log, `brief` ranks only the parts in doubt, which are all that the report shows.
    """
    from reasoner.temporal import explain

    _require_positive(top=top or None, limit=limit)
    with running(timeout, executor), _grounded(inputs, logs) as grounding:
        sources = _added(extensions, constants)
        asked = top, not candidates, bool(first_order), steps, brief, limit, sources, exact
        return _weighed(grounding, exact, lambda: explain.explain(grounding, *asked))


@checked
def count(
    *inputs: Input,
    extensions: Extensions = (),
    constants: Constants = None,
    logs: LogOptions | None = None,
    limit: int | None = None,
    timeout: float | None = None,
    executor: Executor | None = None,
) -> Count:
    """Count the candidates, exactly."""
    from reasoner.temporal import count

    _require_positive(limit=limit)
    with running(timeout, executor), _grounded(inputs, logs) as grounding:
        return _with_logs(count.count(grounding, limit, _added(extensions, constants)), grounding)


@checked
def check(
    *inputs: Input,
    surprises: str | Surprise | Iterable[str | Surprise],
    extensions: Extensions = (),
    constants: Constants = None,
    logs: LogOptions | None = None,
    limit: int | None = None,
    timeout: float | None = None,
) -> Check:
    """Tell whether `surprises` such as `"<a,0,15>, <c,5,20>"` explain, minimally and compactly.

    They may also be the `surprises` of an `Explanation`.
    """
    from reasoner.temporal import check

    _require_positive(limit=limit)
    with running(timeout), _grounded(inputs, logs) as grounding:
        given = [surprises] if isinstance(surprises, str | Surprise) else surprises
        windows, place = parse_surprises(normalised(", ".join(map(_surprise, given))))
        windows, added = in_zone(windows, logs, place), _added(extensions, constants)
        return _with_logs(check.check(grounding, windows, place, limit, added), grounding)


@checked
def query(
    *inputs: Input,
    formulas: str | Sequence[str],
    exact: bool | None = None,
    extensions: Extensions = (),
    constants: Constants = None,
    logs: LogOptions | None = None,
    limit: int | None = None,
    timeout: float | None = None,
) -> Answers:
    """Give each timed formula's probability and verdict."""
    from reasoner.temporal import query

    _require_positive(limit=limit)
    texts = [formulas] if isinstance(formulas, str) else formulas
    queries = in_zone([parse_query(normalised(text)) for text in texts], logs)
    with running(timeout), _grounded(inputs, logs, queries) as grounding:
        added = _added(extensions, constants)
        return _weighed(grounding, exact, lambda: query.query(grounding, limit, added, exact))


@checked
def timeline(
    *inputs: Input,
    every: Length | None = None,
    only: str | Sequence[str] = (),
    exact: bool | None = None,
    extensions: Extensions = (),
    constants: Constants = None,
    logs: LogOptions | None = None,
    limit: int | None = None,
    timeout: float | None = None,
    executor: Executor | None = None,
) -> Timeline:
    """Give each variable's probability at each of its relevant times, or `every` so often."""
    from reasoner.temporal import timeline

    _require_positive(limit=limit)
    with running(timeout, executor), _grounded(inputs, logs, only=only) as grounding:
        asked = every, limit, _added(extensions, constants), exact
        return _weighed(grounding, exact, lambda: timeline.timeline(grounding, *asked))


@checked
def durations(
    *inputs: Input,
    only: str | Sequence[str] = (),
    by: Length | None = None,
    exact: bool | None = None,
    logs: LogOptions | None = None,
    timeout: float | None = None,
    executor: Executor | None = None,
) -> Durations:
    """Give the time that each variable spent in each value, in all or `by` period.

    That is `"hour"`, `"day"`, `"week"`, `"month"`, a number of steps, or a length such as `"6h"`.
    """
    from reasoner.temporal import durations

    with running(timeout, executor), _grounded(inputs, logs, only=only) as grounding:
        return _weighed(grounding, exact, lambda: durations.durations(grounding, by, exact))


@checked
def next(
    *inputs: Input,
    at: Moment | str | None = None,
    only: str | Sequence[str] = (),
    exact: bool | None = None,
    logs: LogOptions | None = None,
    timeout: float | None = None,
) -> Probes:
    """Rank the names by how much a reading would say `at` a time, by default the next step."""
    from reasoner.temporal import probes

    stamps = [] if at is None else in_zone([_stamp(at)], logs)
    with running(timeout), _grounded(inputs, logs, stamps, only) as grounding:
        return _weighed(grounding, exact, lambda: probes.next_probe(grounding, exact))


@checked
def fit(
    *inputs: Input,
    exact: bool | None = None,
    logs: LogOptions | None = None,
    timeout: float | None = None,
) -> Fit:
    """Find the maximum-likelihood rates."""
    from reasoner.temporal import fit

    with running(timeout), _grounded(inputs, logs) as grounding:
        return _with_logs(fit.fit(grounding, exact), grounding)


@checked
def interpret(
    *inputs: Input,
    top: int | None = 10,
    level: int | None = None,
    alternatives: bool = True,
    optional: bool = False,
    ranking_only: bool = False,
    exact: bool | None = None,
    extensions: Extensions = (),
    constants: Constants = None,
    logs: LogOptions | None = None,
    limit: int | None = None,
    timeout: float | None = None,
    executor: Executor | None = None,
) -> Interpretations:
    """List the likeliest interpretations of a `level`, by default the top one.

    Without `alternatives` none are generated. If `optional`, sets need not be maximal.
    `ranking_only` skips the count, the probabilities and the marginals. Marginals that are out of
    reach are approximated: `exact=True` refuses instead, and `exact=False` always approximates.
    """
    from reasoner.hierarchy import interpret, selection, space

    require_inputs(inputs)
    _require_positive(top=top, limit=limit)
    with running(timeout, executor):
        statements, tables, summaries = read_hierarchy(inputs, logs, required=True)
        with _explaining_clashes(Scenario(statements, tables, claims=True)) as scenario:
            hierarchy = space.Hierarchy(statements, scenario, level, alternatives)
            asked = selection.Question(top, limit or selection.LIMIT, optional, ranking_only, exact)
            result = interpret.interpret(hierarchy, asked, _added(extensions, constants))
            return replace(result, logs=summaries)


@checked
def facts(
    *inputs: Input,
    level: int | None = None,
    alternatives: bool = True,
    optional: bool = False,
    logs: LogOptions | None = None,
    timeout: float | None = None,
) -> str:
    """Write the ASP facts of a hierarchy, or if the input has none, of a scenario."""
    from reasoner import export

    require_inputs(inputs)
    with running(timeout):
        statements, tables, _ = read_hierarchy(inputs, logs, required=False)
        hierarchical = any(isinstance(statement, Declaration) for statement in statements)
        with _explaining_clashes(Scenario(statements, tables, claims=hierarchical)) as scenario:
            if hierarchical:
                return export.hierarchy(statements, scenario, level, alternatives, optional)
            return export.scenario(scenario)


@contextmanager
def _grounded(
    inputs: Sequence[Input],
    logs: LogOptions | None,
    queries: Sequence[syntax.Observations] = (),
    only: str | Sequence[str] = (),
) -> Iterator[Grounding]:
    require_inputs(inputs)
    statements, tables = read(inputs, logs)
    names = list(map(normalised, [only] if isinstance(only, str) else only))
    scenario = Scenario(statements, tables, queries, only=names)
    observed = not scenario.empty
    foreign = [statement for statement in statements if isinstance(statement, Declaration)]
    if foreign and not observed and not queries:
        hint = "use `reasoner interpret`"
        raise InputError("this input has hypotheses, but no observations", foreign[0].place, hint)
    if foreign:
        scenario.notices.append(LEFT_OUT)
    elif not observed and not queries:
        hint = "add some, as in `[0] a`, or give a log"
        raise InputError("the input has no observations", None, hint)
    del statements, tables
    with _explaining_clashes(scenario):
        yield ground(scenario)


def _with_logs(result: _Result, grounding: Grounding) -> _Result:
    return replace(result, logs=grounding.scenario.summaries)


def _weighed(grounding: Grounding, exact: bool | None, ask: Callable[[], _Result]) -> _Result:
    """Ask a question that needs the rates, once those that are not given have been learnt."""
    from reasoner.temporal.learning import learn

    drift = learn(grounding, exact)
    result = _with_logs(ask(), grounding)
    return replace(result, drift=greatest([drift, result.drift]))


def _surprise(given: str | Surprise) -> str:
    from reasoner.reports.words import fluent

    if isinstance(given, str):
        return given
    return f"<{fluent(given.variable, given.was)}, {_written(given.start)}, {_written(given.end)}>"


def _written(time: Moment | str) -> str:
    return time.isoformat() if hasattr(time, "isoformat") else str(time)


def _stamp(time: Moment | str) -> syntax.Observations:
    text = _written(time)
    try:
        stamp = parse_query(f"[{text}] true")
        if len(stamp.stamped) == 1 and stamp.stamped[0].starts == stamp.stamped[0].ends:
            return stamp
        hint = "give one time"
    except InputError as error:
        hint = error.message
    raise InputError(f"`--at`: `{text}` is not a time", None, hint)


@contextmanager
def _explaining_clashes(scenario: Scenario) -> Iterator[Scenario]:
    try:
        yield scenario
    except Unsatisfiable:
        from reasoner.temporal.clash import clash

        raise clash(scenario) from None


def _added(extensions: Extensions, constants: Constants) -> rules.Extensions | None:
    sources = [extensions] if isinstance(extensions, str | os.PathLike) else list(extensions)
    if constants and not sources:
        raise InputError("constants are for an extension", None, "give its file after `--with`")
    return rules.Extensions(sources, constants or {}) if sources else None


def _require_positive(**numbers: int | None) -> None:
    for name, number in numbers.items():
        if number is not None and number < 1:
            raise InputError(f"`{name}` must be at least 1, not {number}")
