"""The reports of `query`, `timeline` and `fit`, and what any report says of the rates."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from grammar.errors import printable
from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.text.layout import Room, paragraph, table
from reasoner.results.base import Result
from reasoner.results.histories import Answers, Arrow, Fit, Rates, Reliability, Timeline

_VERDICTS = {
    "certain": "it holds in every history",
    "expected": "it holds unless something changed needlessly",
    "open": "minimal change does not settle it",
    "unexpected": "it takes a needless change",
    "impossible": "it holds in no history",
}
_KEPT = "This speaks only of the histories of the candidates that the extension keeps."
_ORIGINS = {
    "completed": "Rates filled in to suit those given:",
    "assumed": "Rates assumed, since none were given:",
    "estimated": "Rates estimated from the log's rows:",
    "fitted": "Rates fitted, for each `?`:",
}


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
    yield from rate_remarks(result.rates, result.clock, room, _ORIGINS.keys() - {"assumed"})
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
    yield from map(paragraph, approximate_remarks(result))
    yield from rate_remarks(result.rates, result.clock, room)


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
        if "p" in rates.fitted:
            # One value is left to take the rest, so that rounding cannot make them add up to more.
            lines += [f"p({words.fluent(rates.variable, x)}) = {p:.6g}" for x, p in rates.prior[1:]]
        for arrow in rates.arrows:
            subject = words.fluent(rates.variable, arrow.was)
            if isinstance(arrow.was, str):
                was, became = words.value(arrow.was), words.value(arrow.became)
                subject = f"{words.name(rates.variable)}: {was} -> {became}"
            statement = f"eps({subject}) = {words.rate(arrow.rate, result.clock, 6)}{_if(arrow)}"
            if arrow.key in rates.bounded:
                lines.append(f"{statement}  # never seen: half a change, since 0 would forbid it")
            else:
                lines.append(statement if arrow.key in rates.fitted else f"# {statement}, as given")
    for name, truth, probability in result.reliabilities:
        subject = words.name(name) if truth is None else words.fluent(name, truth)
        lines.append(f"reliability({subject}) = {probability:.6g}")
    yield lines


def approximate_remarks(result: Result) -> Iterator[str]:
    """Say why some figures are approximate, and how far they last moved."""
    if result.drift is not None:
        yield (
            "Figures marked ≈ are approximate: only the likelier histories were summed, as a part "
            "is too wide to sum whole or --approximate is given. The last tightening moved no "
            f"probability by more than {100 * result.drift:.2g} percentage points."
        )


def rate_remarks(
    all_rates: Sequence[Rates], clock: Clock, room: Room, sources: Collection[str] = _ORIGINS
) -> Iterator[list[str]]:
    """Yield the rates that the input did not give, with variables that share theirs on one line."""
    alike: dict[tuple[Arrow, ...], list[str]] = {}
    for rates in all_rates:
        alike.setdefault(rates.arrows, []).append(rates.variable)
    for source, title in _ORIGINS.items():
        groups: dict[tuple[Arrow, ...], list[str]] = {}
        for arrows, names in alike.items() if source in sources else ():
            if own := tuple(arrow for arrow in arrows if arrow.source == source):
                groups.setdefault(own, []).extend(names)
        shown, rest = room.cut(list(groups.items()), 10, "rate")
        rows = [
            (words.listed(list(map(words.name, names)), room.most(6)) * (not i), *cells)
            for arrows, names in shown
            for i, cells in enumerate(_arrow_cells(arrows, clock))
        ]
        yield [title, *table(rows), *rest] if rows else []


def reliability_remarks(reliabilities: Sequence[Reliability], room: Room) -> list[str]:
    """List the reliabilities that were fitted."""
    shown, rest = room.cut(reliabilities, 10, "reliability", "reliabilities")
    rows = [
        (
            words.chance(p),
            words.name(name) + ("" if truth is None else f", when it is {words.value(truth)}"),
        )
        for name, truth, p in shown
    ]
    return (
        ["Rows that are right, as fitted for each `?`:", *table(rows, right=1), *rest]
        if rows
        else []
    )


def _if(arrow: Arrow) -> str:
    return f" if {printable(arrow.condition)}" if arrow.condition else ""


def _towards(arrow: Arrow, clock: Clock) -> str:
    return f"{words.rate(arrow.rate, clock)} to {words.value(arrow.became)}{_if(arrow)}"


def _arrow_cells(arrows: Sequence[Arrow], clock: Clock) -> Iterator[list[str]]:
    """Yield one row for a Boolean, and otherwise one for each value that is left."""
    if isinstance(arrows[0].was, bool):
        yield [_towards(arrow, clock) for arrow in arrows]
        return
    if len(arrows) > 1 and len({arrow[2::2] for arrow in arrows}) == 1 and arrows[0].rate:
        sizes = len({arrow.was for arrow in arrows})
        if len(arrows) == sizes * (sizes - 1):
            rate = words.rate(arrows[0].rate, clock)
            yield [f"{rate} from each value to each other{_if(arrows[0])}"]
            return
    for was, own in groupby(arrows, lambda arrow: arrow.was):
        targets = [_towards(arrow, clock) for arrow in own]
        yield [f"from {words.value(was)}: {', '.join(targets)}"]
