"""The rows of all logs, as observations: what they surely say, and what they may have got wrong."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar import InputError, Place, show_name
from grammar.syntax import ATOM, Operator, Pattern, Rate
from reasoner.arrays import Bools, Ints, bounds
from reasoner.clock import Clock, Stamps
from reasoner.model import glitches, noise
from reasoner.model.blocks import Block, Readings, StampedColumn
from reasoner.model.model import FALSE
from reasoner.model.noise import Sensor
from reasoner.model.parameters import Tally
from reasoner.model.rates import RateTable
from reasoner.model.symbols import Symbols
from reasoner.results.histories import Reliability
from reasoner.series import Series

_NONE = -1  # In place of an atom or a sensor.


class LogRows:
    """What the logs say, in steps and in the symbols' own values. Rows are numbered throughout."""

    def __init__(
        self,
        logged: Sequence[tuple[Series, Stamps]],
        symbols: Symbols,
        rates: RateTable,
        hidden: Mapping[str, str],
        clock: Clock,
    ) -> None:
        """`hidden` has the variable that stands for the glitches of each name that has them."""
        self._symbols, self._clock, self.hidden = symbols, clock, hidden
        self.series = sorted((self._own(series) for series, _ in logged), key=lambda s: s.name)
        self.firsts = bounds(np.array([len(series.starts) for series in self.series], np.int64))
        """The number of each series' first row."""
        self._by_name: dict[str, list[Series]] = defaultdict(list)
        for series in self.series:
            self._by_name[series.name].append(series)
        self._stamps: dict[str, list[Stamps]] = defaultdict(list)
        for series, stamps in logged:
            self._stamps[series.name].append(stamps)
        self.sensors: list[Sensor] = []
        self.noisy: dict[str, tuple[int, list[Rate | None]]] = {}
        """For each name whose samples may be wrong, its sensor and the statement for each value."""
        self._find_sensors(rates)
        self.observations: list[Block] = []
        self.glitching: list[Block] = []
        """Those of them that show the truth inverted during a glitch."""
        self.readings: list[Readings] = []
        if self.series:
            self._sort_out()

    def _own(self, series: Series) -> Series:
        origin, step = self._clock.origin, self._clock.step
        if (origin, step) != (0, 1):
            starts = (series.starts - origin) // step
            ends = starts if series.sampled else (series.ends - origin) // step
            series = series._replace(starts=starts, ends=ends)
        if series.labels is None:
            return series
        symbol = self._symbols.index[series.name]
        numbers = np.array([self._symbols.find(symbol, label) for label in series.labels], np.uint8)
        labels = tuple(map(str, self._symbols.values[symbol]))
        return series._replace(values=numbers[series.values], labels=labels)

    def _find_sensors(self, rates: RateTable) -> None:
        statements = [rate for rate in rates.statements if rate.parameter == "reliability"]
        sampled = {series.name for series in self.series if series.sampled} if statements else set()
        for rate in statements:
            subject = rate.subject
            names = (
                list(filter(subject.matches, self._by_name))
                if isinstance(subject, Pattern)
                else [subject] * (subject in self._by_name)
            )
            if names and sampled.isdisjoint(names) and rate.number != 1:
                shown = subject.text if isinstance(subject, Pattern) else show_name(subject)
                glitch = f"write `{glitches.example(shown, self._clock)}`, or "
                boolean = all(own.labels is None for own in self._by_name[names[0]])
                raise InputError(
                    f"`reliability` is for samples, but `{show_name(names[0])}` "
                    "is logged as events or intervals",
                    rate.place,
                    f"{glitch if boolean else 'remove it, or '}read the log with `--samples`",
                )
        for name in sorted(sampled):
            symbol = self._symbols.index[name]
            own = noise.statements_for(rates.tiers(symbol), len(self._symbols.values[symbol]))
            if min(sensor := noise.sensor(name, own)) < 1:
                self.noisy[name] = self.add_sensor(sensor), own

    def add_sensor(self, sensor: Sensor) -> int:
        """Number a sensor."""
        self.sensors.append(sensor)
        return len(self.sensors) - 1

    def _meanings(self, series: Series) -> Iterator[tuple[int, int, int, int]]:
        """Yield for each value that a row may report: that atom, the one that it surely implies,
        its sensor, and the atom that says that there is no glitch."""
        symbols = self._symbols
        symbol, noisy = symbols.index[series.name], series.sampled and series.name in self.noisy
        for value in range(len(symbols.values[symbol])):
            said = symbols.within(symbol, 1 << value)
            if noisy:
                sensor = self.noisy[series.name][0]
                possible = noise.log_likelihoods(self.sensors[sensor], value) > -np.inf
                mask = sum(1 << truth for truth in possible.nonzero()[0].tolist())
                yield said, _NONE if possible.all() else symbols.within(symbol, mask), sensor, _NONE
            elif not series.sampled and series.name in self.hidden:
                yield (
                    said,
                    _NONE,
                    _NONE,
                    symbols.within(symbols.index[self.hidden[series.name]], FALSE),
                )
            else:
                yield said, said, _NONE, _NONE

    def _sort_out(self) -> None:
        meanings = [list(self._meanings(series)) for series in self.series]
        starts = ends = _joined([series.starts for series in self.series])
        if not all(series.sampled for series in self.series):
            ends = _joined([series.ends for series in self.series])
        values = _joined([series.values for series in self.series])
        kinds = bounds(np.array(list(map(len, meanings))))[:-1].repeat(np.diff(self.firsts))
        kinds += values
        said, sure, sensors, calm = np.array([own for listed in meanings for own in listed]).T

        def block(atoms: Ints, chosen: Ints) -> Iterator[tuple[Block, Bools | slice]]:
            if (chosen != _NONE).any() and (rows := (chosen != _NONE)[kinds]).any():
                whole = Block.of_atoms(starts, ends, atoms[kinds], self.place)
                yield (whole, slice(None)) if rows.all() else (whole.select(rows), rows)

        self.observations += [own for own, _ in block(sure, sure)]
        for own, rows in block(said, sensors):
            self.readings.append(Readings(own, sensors[kinds[rows]], values[rows].astype(np.int64)))
        for own, rows in block(calm, calm):
            # The truth is as the row says exactly while there is no glitch.
            atoms = np.stack([said, calm], axis=1)[kinds[rows]]
            either = StampedColumn(*own.stamped[0][:2], (ATOM, ATOM, Operator("iff", 2)), atoms)
            self.glitching.append(own._replace(stamped=[either]))
            self.readings.append(Readings(own, 0 * own.rows + _NONE, 0 * own.rows + 1))
        self.observations += self.glitching

    def locate(self, row: int) -> tuple[Series, int]:
        """Return a row's series, and its place there."""
        i = bisect_right(self.firsts.data, row) - 1
        return self.series[i], row - self.firsts.item(i)

    def place(self, row: int) -> Place:
        """Return where a row stands, with what it says in the notation."""
        series, i = self.locate(row)
        return series.place(i, self._clock)

    def hint(self, row: int) -> str:
        """Say how to allow for a row that is wrong."""
        series = self.locate(row)[0]
        name = show_name(series.name)
        if series.sampled:
            return noise.advice(name)
        if series.labels is None:
            return glitches.advice(name, self._clock)
        return f"if rows can be wrong, read them with `--samples` and `reliability({name}) = 0.99`"

    def are_noisy(self, name: str) -> bool:
        """Tell whether some of a name's rows may be wrong."""
        return name in self.noisy or name in self.hidden

    def tally(self, name: str) -> Tally | None:
        """Count a variable's own rows, if it has any."""
        size = len(self._symbols.values[self._symbols.index[name]])
        return Tally.of(self._by_name[name], size) if name in self._by_name else None

    def span(self, name: str) -> int:
        """Return the steps that the logs with a name's rows span, at least 1."""
        own = self._stamps[name]
        length = max(stamps.latest for stamps in own) - min(stamps.earliest for stamps in own)
        return max(1, length // self._clock.step)

    def report(self, sensors: Sequence[Sensor]) -> Iterator[Reliability]:
        """Yield the reliabilities that a `?` asked for."""
        for name, (sensor, statements) in self.noisy.items():
            values = self._symbols.values[self._symbols.index[name]]
            for rate in dict.fromkeys(own for own in statements if own and own.number is None):
                value = statements.index(rate)
                truth = None if rate.source is None else values[value]
                yield Reliability(name, truth, sensors[sensor][value])


def _joined(columns: list[NDArray[Any]]) -> NDArray[Any]:
    return np.concatenate(columns) if columns[1:] else columns[0]
