"""The reports of `query`, `timeline` and `fit`, and what any report says of the rates."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from grammar.errors import printable
from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.text.layout import Room, paragraph, table
from reasoner.results.histories import Answers, Fit, Rates, Timeline

_VERDICTS = {
    "certain": "it holds in every history",
    "expected": "it holds unless something changed needlessly",
    "open": "minimal change does not settle it",
    "unexpected": "it takes a needless change",
    "impossible": "it holds in no history",
}
_ORIGINS = {
    "assumed": "Rates assumed, since none were given:",
    "estimated": "Rates estimated from the log's rows:",
}


def answers(result: Answers, room: Room) -> Iterator[list[str]]:
    """Yield each query's probability and verdict."""
    rows = [
        (
            words.percent(answer.log10_probability),
            printable(" ".join(answer.formula.split())),
            f"{answer.verdict}: {_VERDICTS[answer.verdict]}" if answer.verdict else "no verdict",
        )
        for answer in result.queries
    ]
    yield table(rows, right=1)
    if not result.timed_out and any(answer.verdict is None for answer in result.queries):
        yield paragraph(
            "There is no verdict near unreliable observations, or past the work budget."
        )
    yield from rate_remarks(result.rates, result.clock, room)


def timeline(result: Timeline, room: Room) -> Iterator[list[str]]:
    """Yield each variable's probabilities, with a run of equal ones on one line."""
    text = result.clock.text
    fluents, others = room.cut(list(result.fluents.items()), 200, "variable")
    for name, marginals in fluents:
        runs = [
            (p, list(run)) for p, run in groupby(marginals, lambda marginal: marginal.probability)
        ]
        shown, rest = room.cut(runs, 200, "line")
        rows: list[tuple[str, ...]] = []
        for p, run in shown:
            times = [
                text(marginal.time)
                for marginal in (run if len(run) < 3 or room.full else run[:: len(run) - 1])
            ]
            if len(times) < len(run):
                times = [f"{times[0]} to {times[1]}, at each of {len(run):,} times"]
            rows += [(words.chance(p), f"{'#' * round(10 * p):.<10}", time) for time in times]
        yield [words.name(name), *table(rows, right=1), *rest]
    yield others
    yield from rate_remarks(result.rates, result.clock, room)


def fit(result: Fit, _: Room) -> Iterator[list[str]]:
    """Yield statements that can be fed back in."""
    lines = ["# Maximum-likelihood rates."]
    for rates in result.fluents.values():
        name = words.name(rates.variable)
        if rates.source == "transient" and "p" in rates.fitted:
            lines.append(f"p({name}) = {rates.p:.6g}")
        for parameter, subject, value in (
            ("eps", name, rates.eps),
            ("eps_not", f"~{name}", rates.eps_not),
        ):
            statement = f"eps({subject}) = {words.rate(value, result.clock, 6)}"
            if parameter in rates.bounded:
                lines.append(f"{statement}  # never seen: half a change, since 0 would forbid it")
            elif rates.source != "transient":
                lines.append(statement if parameter in rates.fitted else f"# {statement}, as given")
    yield lines


def rate_remarks(all_rates: Sequence[Rates], clock: Clock, room: Room) -> Iterator[list[str]]:
    """Yield the rates that the input did not give, with variables that share theirs on one line."""
    for source, title in _ORIGINS.items():
        groups: dict[tuple[float, float], list[str]] = {}
        for rates in all_rates:
            if rates.source == source:
                groups.setdefault((rates.eps, rates.eps_not), []).append(rates.variable)
        shown, rest = room.cut(list(groups.items()), 10, "rate")
        rows = [
            (
                words.listed(list(map(words.name, names)), room.most(6)),
                f"{words.rate(eps, clock)} to false",
                f"{words.rate(eps_not, clock)} to true",
            )
            for (eps, eps_not), names in shown
        ]
        yield [title, *table(rows), *rest] if rows else []
