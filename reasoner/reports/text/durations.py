"""The reports of `durations` and `next`."""

from collections import defaultdict
from collections.abc import Iterator

from reasoner.clock import UNITS, Clock
from reasoner.reports import words
from reasoner.reports.text.layout import Room, table
from reasoner.reports.text.remarks import remarks
from reasoner.results.durations import RANGE, Duration, Durations, Probes
from reasoner.results.histories import Value


def series(result: Durations) -> list[list[Duration]]:
    """Return the periods of each name's values, the longest first.

    A Boolean has only its rarer value, since the other takes the rest.
    """
    found: dict[tuple[str, Value], list[Duration]] = defaultdict(list)
    for own in result.durations:
        found[own.variable, own.value].append(own)
    totals = {key: sum(own.expected for own in periods) for key, periods in found.items()}
    longest: dict[str, float] = defaultdict(float)
    for name, value in list(found):
        if value is True:
            del found[name, totals[name, True] >= totals[name, False]]
    for name, value in found:
        longest[name] = max(longest[name], totals[name, value])
    return [
        found[key] for key in sorted(found, key=lambda key: (-round(longest[key[0]], 9), key[0]))
    ]


def length(own: Duration, clock: Clock) -> tuple[str, str]:
    """Write the expected time and its range, in one unit but for what is a fraction of it."""

    def written(time: float) -> tuple[str, str]:
        unit, size = _unit(own.high, clock)
        if 0 < time < size:
            unit, size = _unit(time, clock)
        time /= size
        return f"{time:,.0f}" if time >= 100 else f"{round(time, 3):.3g}", unit

    low, high = written(own.low), written(own.high)
    spread = f"{low[0]}{low[1] * (low[1] != high[1])} to {''.join(high)}"
    return "≈" * (not own.exact) + "".join(written(own.expected)), spread * (low != high)


def _unit(time: float, clock: Clock) -> tuple[str, float]:
    """Return what follows the figure for so many seconds or steps, and what divides it."""
    if not clock.continuous:
        return "", 1
    unit = words.unit_for(time * UNITS["s"]) if time > 0 else "s"
    return " days" if unit == "day" else f" {unit}", UNITS[unit] / UNITS["s"]


def share(own: Duration) -> str:
    """Write the expected share of the period."""
    return "≈" * (not own.exact) + words.chance(own.share)


def _negligible(own: Duration) -> bool:
    """Tell whether hardly any of the histories drawn had that value at all."""
    return own.low == 0 and own.high == own.expected and own.share < 1e-3


def headline(result: Durations) -> str:
    """Say what the figures are of."""
    if not result.durations:
        return "The input spans no time."
    clock = result.clock
    start, end = (clock.text(clock.moment(own)) for own in (clock.first, clock.last))
    return f"From {start} up to {end}{', in steps' * (not clock.continuous)}."


def durations(result: Durations, room: Room) -> Iterator[list[str]]:
    """Yield a row for each name, value and period."""
    yield [headline(result)]
    listed, clock = series(result), result.clock
    periodic = any(len(periods) > 1 for periods in listed)
    every = [own for periods in listed for own in periods]
    notable = every if room.full else [own for own in every if not _negligible(own)]
    shown, rest = room.cut(notable, 200, "row")
    if quiet := len(every) - len(notable):
        others = words.counted(quiet, "row")
        reason = "where that value most likely never occurred"
        rest.append(f"  ... {others} left out, {reason}; --full prints everything")
    rows = [("expected", "share", f"{RANGE:.0%} range", "what", "from" * periodic)]
    for own in shown:
        expected, spread = length(own, clock)
        what = f"{words.name(own.variable)} {words.value(own.value)}"
        rows.append((expected, share(own), spread, what, clock.text(own.start) * periodic))
    yield [*table(rows, right=3), *rest] if shown else rest
    yield from remarks(result, room)


def probes(result: Probes, room: Room) -> Iterator[list[str]]:
    """Yield the names, the most informative first."""
    time = result.clock.text(result.time)
    if result.probes and result.probes[0].bits > 0:
        yield [f"At {time}, a reading of {words.name(result.probes[0].name)} would say the most."]
    else:
        yield [f"At {time}, no reading would say anything new."]
    shown, rest = room.cut(result.probes, 10, "name")
    rows = [
        (
            f"{'≈' * (not exact)}{bits:.3g}",
            words.chance(probability, exact),
            words.fluent(name, value),
        )
        for name, bits, probability, value, exact in shown
    ]
    yield [*table([("bits", "probability", "of"), *rows], right=2), *rest] if rows else []
    yield from remarks(result, room)
