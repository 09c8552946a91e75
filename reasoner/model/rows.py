"""The rows of all logs, as observations: reliable ones, and readings with their sensors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from grammar import Place
from grammar.syntax import Rate
from reasoner.arrays import bounds
from reasoner.clock import Clock, Stamps
from reasoner.model import noise
from reasoner.model.blocks import Block, Readings
from reasoner.model.noise import Sensor
from reasoner.model.parameters import Tally
from reasoner.model.rates import RateTable
from reasoner.model.symbols import Symbols
from reasoner.results.histories import Reliability
from reasoner.series import Series


class Rows:
    """What the logs say, in steps and in the symbols' own values."""

    def __init__(
        self,
        logged: Sequence[tuple[Series, Stamps]],
        symbols: Symbols,
        rates: RateTable,
        clock: Clock,
    ) -> None:
        self._symbols, self._clock = symbols, clock
        self._series = sorted((self._own(series) for series, _ in logged), key=lambda s: s.name)
        self._by_name: dict[str, list[Series]] = defaultdict(list)
        for series in self._series:
            self._by_name[series.name].append(series)
        self._stamps: dict[str, list[Stamps]] = defaultdict(list)
        for series, stamps in logged:
            self._stamps[series.name].append(stamps)
        self.sensors: list[Sensor] = []
        self.noisy: dict[str, tuple[int, list[Rate | None]]] = {}
        """For each name whose rows may be wrong, its sensor and the statement for each value."""
        if any(rate.parameter == "reliability" for rate in rates.statements):
            for name in self._by_name:
                symbol = symbols.index[name]
                statements = noise.statements_for(rates.tiers(symbol), len(symbols.values[symbol]))
                if min(sensor := noise.sensor(name, statements)) < 1:
                    self.noisy[name] = self.add_sensor(sensor), statements
        self.observations: list[Block] = []
        self.readings: list[Readings] = []
        if self._series:
            self._sort_out()

    def add_sensor(self, sensor: Sensor) -> int:
        """Number a sensor."""
        self.sensors.append(sensor)
        return len(self.sensors) - 1

    def _own(self, series: Series) -> Series:
        origin, step = self._clock.origin, self._clock.step
        if (origin, step) != (0, 1):
            starts, ends = (series.starts - origin) // step, (series.ends - origin) // step
            series = series._replace(starts=starts, ends=ends)
        if series.labels is None:
            return series
        symbol = self._symbols.index[series.name]
        numbers = np.array([self._symbols.find(symbol, label) for label in series.labels], np.uint8)
        labels = tuple(map(str, self._symbols.values[symbol]))
        return series._replace(values=numbers[series.values], labels=labels)

    def _sort_out(self) -> None:
        """Make one block of what the rows surely say, and one of what they may have got wrong."""
        symbols, kinds = self._symbols, []
        for series in self._series:
            symbol = symbols.index[series.name]
            sensor = self.noisy[series.name][0] if series.name in self.noisy else -1
            for value in range(len(symbols.values[symbol])):
                said = sure = symbols.within(symbol, 1 << value)
                if sensor >= 0:
                    possible = noise.log_likelihoods(self.sensors[sensor], value) > -np.inf
                    mask = sum(1 << truth for truth in possible.nonzero()[0].tolist())
                    sure = -1 if possible.all() else symbols.within(symbol, mask)
                kinds.append((said, sure, sensor))
        lengths = np.array([len(series.starts) for series in self._series])
        sizes = np.array([len(symbols.values[symbols.index[s.name]]) for s in self._series])
        starts, ends, values = (np.concatenate(c) for c in zip(*(s[2:5] for s in self._series)))
        said, sure, sensors = np.array(kinds).T[:, bounds(sizes)[:-1].repeat(lengths) + values]
        firsts = bounds(lengths)

        def locate(row: int) -> Place:
            i = int(firsts.searchsorted(row, "right")) - 1
            return self._series[i].place(row - firsts.item(i), self._clock)

        if (rows := sure >= 0).any():
            block = Block.of_atoms(starts, ends, sure, locate)
            self.observations.append(block if rows.all() else block.select(rows))
        if (rows := sensors >= 0).any():
            block = Block.of_atoms(starts, ends, said, locate).select(rows)
            self.readings.append(Readings(block, sensors[rows], values[rows].astype(np.int64)))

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
