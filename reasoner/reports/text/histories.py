"""The reports of `query`, `timeline` and `fit`."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter

from grammar.errors import printable
from reasoner.reports import words
from reasoner.reports.text.layout import Room, paragraph, table
from reasoner.reports.text.remarks import (
    SOURCES,
    approximate_remarks,
    proviso,
    rate_remarks,
    remarks,
)
from reasoner.results.histories import Answers, Fit, Rates, Timeline

_VERDICTS = {
    "certain": "it holds in every history",
    "expected": "it holds unless something changed needlessly",
    "open": "minimal change does not settle it",
    "unexpected": "it takes a needless change",
    "impossible": "it holds in no history",
}
_KEPT = "This speaks only of the histories of the candidates that the extension keeps."


def answers(result: Answers, room: Room) -> Iterator[list[str]]:
    """Yield each query's probability and verdict."""
    rows = [
        (
            words.percent(answer.log10_probability, answer.exact),
            printable(" ".join(answer.formula.split())),
            f"{answer.verdict}: {_VERDICTS[answer.verdict]}" if answer.verdict else "no verdict",
        )
        for answer in result.queries
    ]
    yield table(rows, right=1)
    yield [_KEPT] * result.extended
    yield from map(paragraph, approximate_remarks(result))
    if not result.timed_out and any(answer.verdict is None for answer in result.queries):
        yield paragraph(
            "There is no verdict near unreliable observations, or past the work budget."
        )
    formulas: dict[tuple[Rates, ...], list[str]] = {}
    for answer, (_, formula, _) in zip(result.queries, rows):
        formulas.setdefault(answer.rates or result.rates, []).append(formula)
    if len(formulas) == 1:
        yield from rate_remarks(next(iter(formulas)), result.clock, room)
        return
    yield from rate_remarks(result.rates, result.clock, room, SOURCES.keys() - {"assumed"})
    for rates, own in formulas.items():
        for title, *lines in filter(None, rate_remarks(rates, result.clock, room, {"assumed"})):
            yield [f"{title[:-1]}, for {words.listed(own, room.most(3))}:", *lines]


def timeline(result: Timeline, room: Room) -> Iterator[list[str]]:
    """Yield each variable's probabilities, with a run of equal ones on one line."""
    text = result.clock.text
    fluents, others = room.cut(list(result.fluents.items()), 200, "variable")
    for name, marginals in fluents:
        keyed = [(_alike(p, result.is_exact(name, time)), time) for time, p in marginals]
        runs = [(key, list(run)) for key, run in groupby(keyed, itemgetter(0))]
        shown, rest = room.cut(runs, 200, "line")
        rows: list[tuple[str, ...]] = []
        for (p, exact), run in shown:
            times = [
                text(time)
                for _, time in (run if len(run) < 3 or room.full else run[:: len(run) - 1])
            ]
            if len(times) < len(run):
                times = [f"{times[0]} to {times[1]}, at each of {len(run):,} times"]
            cells = [words.chance(own, exact) for own in p]
            cells += [f"{'#' * round(10 * p[0]):.<10}"] * isinstance(marginals[0][1], float)
            rows += [(*cells, time) for time in times]
        if marginals and isinstance(first := marginals[0][1], Mapping):
            rows.insert(0, (*map(words.value, first), ""))
        figures = len(first) if marginals and isinstance(first, Mapping) else 1
        yield [words.name(name), *table(rows, right=figures), *rest]
    yield others
    yield [_KEPT] * result.extended
    yield from remarks(result, room)


def _alike(own: float | Mapping[str, float], exact: bool) -> tuple[list[float], bool]:
    """Return what the times of one run share. Approximate figures differ only in whole percent."""
    figures = list(own.values()) if isinstance(own, Mapping) else [own]
    return figures if exact else [round(figure, 2) for figure in figures], exact


def fit(result: Fit, _: Room) -> Iterator[list[str]]:
    """Yield statements that can be fed back in."""
    about = "" if result.exact else "≈"
    value = f"{about}{result.log_likelihood + 0:.6g}"
    lines = [f"# {about}Maximum-likelihood rates. The log-likelihood is {value}."]
    lines += [f"# {line}" for own in approximate_remarks(result) for line in paragraph(own)]
    for rates in result.fluents.values():
        if rates.p is None and len(rates.prior) > 1:  # `watch` cannot learn values from its rows.
            values = ", ".join(words.value(x) for x, _ in rates.prior)
            lines.append(f"variable {words.name(rates.variable)} in {{{values}}}")
        if "p" in rates.fitted:
            # One value is left to take the rest, so that rounding cannot make them add up to more.
            lines += [f"p({words.fluent(rates.variable, x)}) = {p:.6g}" for x, p in rates.prior[1:]]
        for arrow in rates.arrows:
            subject = words.fluent(rates.variable, arrow.was)
            if isinstance(arrow.was, str):
                was, became = words.value(arrow.was), words.value(arrow.became)
                subject = f"{words.name(rates.variable)}: {was} -> {became}"
            statement = (
                f"eps({subject}) = {words.rate(arrow.rate, result.clock, 6)}{proviso(arrow)}"
            )
            if arrow.key in rates.bounded:
                lines.append(f"{statement}  # never seen: half a change, since 0 would forbid it")
            else:
                lines.append(statement if arrow.key in rates.fitted else f"# {statement}, as given")
    for name, truth, probability in result.reliabilities:
        subject = words.name(name) if truth is None else words.fluent(name, truth)
        lines.append(f"reliability({subject}) = {probability:.6g}")
    yield lines
