"""What any report says of approximate figures, and of the rates that were not given."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from grammar.errors import printable
from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.text.layout import Room, paragraph, titled
from reasoner.results.base import Result
from reasoner.results.durations import Durations, Probes
from reasoner.results.histories import Arrow, Rates, Reliability, Timeline, Value

SOURCES = {
    "completed": "Rates filled in to suit those given:",
    "assumed": "Rates assumed, since none were given:",
    "estimated": "Rates estimated from the log's rows:",
    "fitted": "Rates fitted, for each `?`:",
}


def remarks(result: Timeline | Durations | Probes, room: Room) -> Iterator[list[str]]:
    """Yield the blocks that end a report."""
    yield from map(paragraph, approximate_remarks(result))
    yield from rate_remarks(result.rates, result.clock, room)


def approximate_remarks(result: Result) -> Iterator[str]:
    """Say why some figures are approximate, and how far they last moved."""
    if result.drift is not None:
        yield (
            "Figures marked ≈ are approximate: only the likelier histories were summed, as a part "
            "is too wide to sum whole or --approximate is given. The last tightening moved no "
            f"probability by more than {100 * result.drift:.2g} percentage points."
        )


def rate_remarks(
    all_rates: Sequence[Rates], clock: Clock, room: Room, sources: Collection[str] = SOURCES
) -> Iterator[list[str]]:
    """Yield the rates that the input did not give, with variables that share theirs on one line."""
    alike: dict[tuple[Arrow, ...], list[str]] = {}
    for rates in all_rates:
        alike.setdefault(rates.arrows, []).append(rates.variable)
    for source, title in SOURCES.items():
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
        yield titled(title, rows, rest, right=0)


def reliability_remarks(reliabilities: Sequence[Reliability], room: Room) -> list[str]:
    """List the reliabilities that were fitted, with names that share one on one line."""
    alike: dict[tuple[float, Value | None], list[str]] = {}
    for name, truth, probability in reliabilities:
        alike.setdefault((probability, truth), []).append(words.name(name))
    shown, rest = room.cut(list(alike.items()), 10, "reliability", "reliabilities")
    rows = [
        (
            words.chance(probability),
            words.listed(names, room.most(6))
            + ("" if truth is None else f", when it is {words.value(truth)}"),
        )
        for (probability, truth), names in shown
    ]
    return titled("Rows that are right, as fitted for each `?`:", rows, rest)


def proviso(arrow: Arrow) -> str:
    """Write ` if hot`, or nothing for a rate that has no condition."""
    return f" if {printable(arrow.condition)}" if arrow.condition else ""


def _towards(arrow: Arrow, clock: Clock) -> str:
    return f"{words.rate(arrow.rate, clock)} to {words.value(arrow.became)}{proviso(arrow)}"


def _arrow_cells(arrows: Sequence[Arrow], clock: Clock) -> Iterator[list[str]]:
    """Yield one row for a Boolean, and otherwise one for each value that is left."""
    if isinstance(arrows[0].was, bool):
        yield [_towards(arrow, clock) for arrow in arrows]
        return
    if len(arrows) > 1 and len({arrow[2::2] for arrow in arrows}) == 1 and arrows[0].rate:
        sizes = len({arrow.was for arrow in arrows})
        if len(arrows) == sizes * (sizes - 1):
            rate = words.rate(arrows[0].rate, clock)
            yield [f"{rate} from each value to each other{proviso(arrows[0])}"]
            return
    for was, own in groupby(arrows, lambda arrow: arrow.was):
        targets = [_towards(arrow, clock) for arrow in own]
        yield [f"from {words.value(was)}: {', '.join(targets)}"]
