"""The picture of a log: for each variable its spells, its probability and its readings.

A name that is read but is no variable, such as a path through a network, gets a lane of readings
below those. Of a great many, the lanes go to what changed, and to the names that show it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reasoner.reports import words
from reasoner.reports.html import chances, readings, spell_row, traces
from reasoner.reports.html.chances import Chances
from reasoner.reports.html.lanes import Lanes, margin_for, merged
from reasoner.reports.html.readings import STRIP
from reasoner.reports.html.view import WIDTH, Picture
from reasoner.reports.spells import Spell
from reasoner.results.explanations import Explanations, Reading, RoundTrip, Track
from reasoner.results.histories import Value

_CHANGED = 40  # Lanes for variables that may have changed.
_VARIABLES = 12  # Lanes, up to which the other variables are drawn too.
_NAMES = 16  # Lanes for other names that were read.
_ROOMY = 3  # Variables, up to which each is drawn tall.
_KEY = (*spell_row.KEY, *chances.KEY, "unknown", *traces.KEY, *readings.KEY)
_LAYERS = (*spell_row.LAYERS, "unknown", *chances.LAYERS, *traces.LAYERS, *readings.LAYERS)


class _Variable(NamedTuple):
    track: Track
    spells: Sequence[Spell]
    trips: Sequence[RoundTrip]
    readings: Sequence[Reading]

    @property
    def weight(self) -> float:
        """How surely it changed at all, to the nearest percent."""
        figures = [spell.begin.probability or 1 for spell in self.spells]
        return round(max([*figures, *(trip.probability for trip in self.trips)], default=0), 2)


def picture(result: Explanations, spells: Sequence[Spell]) -> Picture | None:
    """Draw the `spells` over what they were inferred from, if anything was observed."""
    variables = _variables(result, spells)
    others = {name: rows for name, rows in result.readings.items() if name not in variables}
    drawn, names, notes = _chosen(list(variables.values())), _telling(others), []
    if not drawn:
        return None
    if len(drawn) < len(variables):
        notes.append(
            f"Drawn: {len(drawn)} of {len(variables):,} variables, first those that most surely "
            "changed, then those with the most wrong readings."
        )
    if len(names) < len(others):
        notes.append(
            f"The readings of {len(names)} of {len(others):,} other names are drawn: those with "
            "the most unusual readings that were right, then with the most that were wrong."
        )

    read = {name: own.readings for name, own in drawn.items()} | {n: others[n] for n in names}
    times = {name: [t for own in rows for t in own[:2]] for name, rows in read.items()}
    for name, own in drawn.items():
        times[name] += own.track.times
    labels = {x for own in drawn.values() for x in own.track.labels}
    labels.update(reading.value for name in names for reading in others[name])
    margin = margin_for(["spells of false", *map(words.value, labels)])
    lanes = Lanes(result.clock, times, WIDTH, margin, _LAYERS, to_scale=True)
    for name in lanes.fitting([*drawn, *names]):
        if name in drawn:
            _variable_lane(lanes, drawn[name], 44 if len(drawn) <= _ROOMY else 22)
        else:
            _name_lane(lanes, name, others[name])
    return lanes.picture("Spells, probability and readings for each variable", _KEY, notes)


def _variables(result: Explanations, spells: Sequence[Spell]) -> dict[str, _Variable]:
    own_spells, trips = defaultdict(list), defaultdict(list)
    for spell in spells:
        own_spells[spell.begin.variable].append(spell)
    for trip in result.round_trips:
        trips[trip.variable].append(trip)
    tracks = {track.variable: track for track in result.tracks if track.times}
    return {
        name: _Variable(track, own_spells[name], trips[name], result.readings.get(name, ()))
        for name, track in tracks.items()
    }


def _chosen(variables: Sequence[_Variable]) -> dict[str, _Variable]:
    """Return the variables to draw: those that changed, the earliest first, and then some more."""
    changed = [own for own in variables if own.spells or own.trips]
    changed = sorted(changed, key=lambda own: (-own.weight, -len(own.spells)))[:_CHANGED]
    changed.sort(key=lambda own: (own.spells[0].begin if own.spells else own.trips[0]).start)
    quiet = [own for own in variables if not own.spells and not own.trips]
    if len(variables) > _VARIABLES:  # Arbitrary flat lanes would only bury the evidence below.
        quiet = [own for own in quiet if readings.wrong(own.readings)] or ([] if changed else quiet)
    quiet.sort(key=lambda own: -len(readings.wrong(own.readings)))
    return {own.track.variable: own for own in changed + quiet[: max(0, _VARIABLES - len(changed))]}


def _telling(read: Mapping[str, Sequence[Reading]]) -> list[str]:
    """Return the names to draw, in their own order. In a network, those whose probes failed."""
    if len(read) <= _NAMES:
        return list(read)
    [(usual, _)] = Counter(own.value for rows in read.values() for own in rows).most_common(1)

    def interest(name: str) -> tuple[int, int]:
        unusual = [own for own in read[name] if own.value != usual]
        return len(unusual) - len(readings.wrong(unusual)), len(readings.wrong(read[name]))

    best = sorted(read, key=interest, reverse=True)[:_NAMES]
    kept = {name for name in best if any(interest(name))} or set(best)
    return [name for name in read if name in kept]


def _variable_lane(lanes: Lanes, variable: _Variable, rise: int) -> None:
    """Stack the spells, the probability or what is forced, the readings and the wrong ones."""
    track, spells, trips, read = variable
    known = Chances.of(track)
    weighed = any(own and x is None for own, x in zip(track.chances, track.values))
    weighed = weighed or bool(read and known.times)
    bar = 14 if len(track.labels) <= 8 else 9
    pitch = bar + 5 + 6 * bool(read)

    above = spell_row.HEIGHT + 12 if spells or trips else 0
    if not weighed:
        middle = traces.height(track)
    else:
        middle = rise + 22 if known.boolean else pitch * len(track.labels) + 10
    # Beside rows of probabilities, each value's readings go right under its own.
    strips = [] if weighed and not known.boolean else _values(read)
    below = _strips_height(strips, read)
    top = lanes.add(track.variable, above + middle + below)

    if above:
        spell_row.draw(lanes, track, spells, trips, top + 18)
    top += above
    floors = _strips(lanes, strips, top + middle)
    if not weighed:
        traces.draw(lanes, track, top)
    elif known.boolean:
        chances.curve(lanes, known, top + 11, rise)
    else:
        chances.rows(lanes, known, top + 9, pitch, bar)
        floors = {x: top + 9 + pitch * i + bar + 6 for i, x in enumerate(track.labels)}
    if weighed and len(known.times) < len(track.times):
        _unknown(lanes, track, top + middle / 2)
    if read:
        readings.draw(lanes, read, floors, top + middle + below - 8, STRIP if strips else 5)


def _name_lane(lanes: Lanes, name: str, read: Sequence[Reading]) -> None:
    values = _values(read)
    height = max(30, 6 + _strips_height(values, read))
    top = lanes.add(name, height)
    readings.draw(lanes, read, _strips(lanes, values, top + 6), top + height - 8)


def _values(read: Sequence[Reading]) -> list[Value]:
    """Return the values that were read, with true above false."""
    values = dict.fromkeys(reading.value for reading in read)
    return [x for x in (True, False) if x in values] or list(values)


def _strips_height(values: Sequence[Value], read: Sequence[Reading]) -> int:
    count = len(values) + bool(readings.wrong(read))
    return (STRIP + 5) * count + 5 if count else 0


def _strips(lanes: Lanes, values: Sequence[Value], top: float) -> dict[Value, float]:
    """Label a strip for each value, and return their floors."""
    floors = {x: top + (STRIP + 5) * (i + 1) - 3 for i, x in enumerate(values)}
    for x, floor in floors.items():
        lanes.caption(floor - STRIP / 2, "read " * isinstance(x, bool) + words.value(x))
    return floors


def _unknown(lanes: Lanes, track: Track, y: float) -> None:
    """Mark the times whose probability was not worked out."""
    times = [t for t, x, p in zip(track.times, track.values, track.chances) if x is None and not p]
    for left, right in merged((own[:2] for own in lanes.axis.bins(times)), 7):
        lanes.canvas.stroke("unknown", left - 2.5, right + 2.5, y)
