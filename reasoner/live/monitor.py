"""Follow a log row by row, and say when a value has become sure.

>>> monitor = Monitor("eps(up) = 0.01; reliability(up) = 0.95")
>>> alerts = monitor.feed([(0, "up", True), (1, "up", False), (2, "up", False), (3, "up", False)])
>>> [(alert.time, alert.value, round(alert.probability, 3)) for alert in alerts]
[(0, True, 0.95), (2, False, 0.958)]
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from grammar import InputError, parse_formula, show_name, show_value
from grammar.errors import printable
from grammar.syntax import Glitch, Pattern
from reasoner.arguments import LEFT_OUT, Declaration, checked, listed, require_inputs, require_rows
from reasoner.clock import Clock, Moment, Stamps
from reasoner.errors import Contradiction
from reasoner.inputs import Input, normalised, read
from reasoner.live.agenda import Agenda, Clash
from reasoner.live.beliefs import WIDTH
from reasoner.live.detector import Detector, Found, estimate
from reasoner.live.evidence import Condition
from reasoner.live.filter import Filter, Impossible
from reasoner.live.following import LINE_BREAK
from reasoner.live.rows import after_events, take_samples
from reasoner.live.world import Outline, World
from reasoner.logs.growing import GrowingLog, Piece, Row, Tally
from reasoner.logs.options import LogOptions
from reasoner.logs.statements import Statements
from reasoner.model import glitches, noise
from reasoner.model.symbols import require_known
from reasoner.results.alerts import Alert, Estimate
from reasoner.results.histories import Value
from reasoner.run import checkpoint


class Monitor:
    """Takes scenarios as the other questions do, and then the rows of one log called `name`.

    It reports on each variable that persists, and on the stamp-free `formulas`. Past `width` joint
    states its figures are approximate. After an error it takes no more rows.
    """

    @checked
    def __init__(
        self,
        *inputs: Input,
        sure: float = 0.9,
        formulas: str | Sequence[str] = (),
        logs: LogOptions | None = None,
        name: str = "<rows>",
        width: int = WIDTH,
    ) -> None:
        require_inputs(inputs)
        if not 0.5 <= sure <= 1:
            raise InputError(f"`sure` must be from 0.5 to 1, not {sure}")
        options, self._width = logs or LogOptions(), width
        statements, tables = read(inputs, options)
        if tables:
            hint = "give the scenarios, and then the one log"
            raise InputError("`watch` follows one log", tables[0].stamps.place, hint)
        self._log = GrowingLog(name, options, Statements(statements))
        self.notices = self._log.notices
        """What was chosen or left out so far. The caller may empty the list."""
        self.alerts: list[Alert] = []
        """Those of the last call of `feed`, also if an error cut it short."""
        self.clock = Clock()
        self._late, self._detector = Tally("late row", self.notices), Detector(sure)
        own = [s for s in statements if not isinstance(s, Declaration)]
        if len(own) < len(statements):
            self.notices.append(LEFT_OUT)
        self._outline = outline = Outline(own)
        texts = [formulas] if isinstance(formulas, str) else formulas
        self._asked = {text.strip(): parse_formula(normalised(text)) for text in texts}
        self._known = outline.names.union(*(own.names for own, _ in self._asked.values()))
        """The names that are not new."""
        self._check(options)
        self._state: Filter | None = None
        self._failure: Exception | None = None
        self._pending: Contradiction | None = None
        """A contradiction that a further event at the same time may yet resolve."""
        self._events: dict[str, Value | None] = {}
        """The events at the time of the last row."""
        self._unjudged: tuple[Piece, Row] | None = None
        """The last row, until all alerts at its time have been given."""
        self._time, self._line, self._told = 0, 0, set[str]()

    @property
    def time(self) -> Moment | None:
        """That of the last row."""
        return self._moment(self._time) if self._state else None

    def feed(self, rows: Any, more: bool = False) -> list[Alert]:
        """Take further rows, of any kind that `Rows` does, and return their alerts.

        Rows at one time are judged together. If `more` may follow at the last row's time, alerts
        on what has not been observed at that time wait for a later row, or for `flush`.
        """
        require_rows(rows)
        self.alerts = []
        for alert in self._alerts(self._log.read_rows(rows), more):
            self.alerts.append(alert)
        return self.alerts

    def read(
        self, lines: Iterable[str], first: int | None = None, more: bool = False
    ) -> Iterator[Alert]:
        """Take whole lines of a log's text, and yield as `feed` returns. `first` renumbers them."""
        texts = (normalised(line.rstrip("\r\n")) for line in listed("lines", lines))
        own = [part for text in texts for part in LINE_BREAK.split(text)]
        return self._alerts(self._log.read_lines(own, first), more)

    def flush(self) -> list[Alert]:
        """Return the alerts that were waiting for more rows at the last row's time."""
        return list(self._alerts(iter(()), more=False))

    def probabilities(self) -> dict[str, Estimate]:
        """Return those of every variable and formula, at the time of the last row."""
        if (state := self._state) is None:
            return {}
        if self._pending:
            raise self._pending
        variables = filter(state.world.is_variable, sorted(self._known))
        subjects = {name: name for name in variables} | self._conditions
        return {key: estimate(state, subject) for key, subject in subjects.items()}

    def close(self) -> None:
        """Say that the log has ended, which completes the notices and may show a contradiction."""
        self._late.tell()
        self._log.close()
        if self._pending:
            raise self._pending
        if self._state is None:
            self.notices.append(printable(f"{self._log.file}: there was no row"))

    def _check(self, options: LogOptions) -> None:
        """Refuse bad statements and formulas at once, since the first row may be hours away."""
        outline = self._outline
        events = options.reading == "events" if options.reading else bool(outline.by_type[Glitch])
        world = World(outline, self._known, outline.likely_stamps(), events)
        for name in filter(world.is_variable, sorted(outline.names)):
            world.require_rates(name)
        for formula, place in self._asked.values():
            world.formulas.number(formula, place)
            for name in sorted(set(formula.names) - outline.names):
                if name in outline.actions:
                    require_known([name], outline.names, place)
                try:
                    world.require_rates(name)
                except InputError:
                    require_known([name], outline.names, place)
        Agenda(outline, world)

    def _alerts(self, pieces: Iterator[Piece], more: bool) -> Iterator[Alert]:
        if self._failure:
            raise self._failure
        try:
            for piece in pieces:
                yield from self._piece(piece)
            yield from self._judge(more)
        except (InputError, Contradiction) as error:
            self._failure = error
            yield from self._judge()
            raise

    def _piece(self, piece: Piece) -> Iterator[Alert]:
        if not piece.rows:
            return
        state = self._prepare(piece)
        for row in piece.rows:
            checkpoint()
            if row.time < self._time:
                self._late.add(1, self._lateness(row))
                continue
            if row.time > self._time:
                yield from self._judge()
            with self._blaming(piece, row):
                self._admit(state, row, piece)
                self._state = state = self._take(state, row, piece)
            self._time, self._line, self._unjudged = row.time, row.line, (piece, row)
            if state.restarts:
                self._tell(
                    f"{self._log.file}:{row.line}: this row fits none of the states in the beam, "
                    "so its variables start afresh; it may contradict earlier rows",
                    "restart",
                )

    def _judge(self, more: bool = False) -> Iterator[Alert]:
        """Yield the alerts at the last row's time, except those that wait for `more` rows."""
        state, last, self._unjudged = self._state, self._unjudged, None
        if not (state and last) or self._pending:
            return
        with self._blaming(*last):
            news = list(self._detector.look(state, self._conditions, more))
        self._unjudged = last if more else None
        while self._detector.doubted:
            self._tell_doubt(state, *self._detector.doubted.pop(0))
        for found in news:
            yield self._alert(state, found)

    def _prepare(self, piece: Piece) -> Filter:
        """Return the filter, in a world that has the names and the step of these rows."""
        state, first, stamps = self._state, piece.rows[0], piece.stamps
        names = {name for row in piece.rows for name, value in row.values if value is not None}
        names.difference_update(self._outline.actions)
        if state is None:
            self._stamps: Stamps = stamps._replace(earliest=first.time, latest=first.time)
            world = World(self._outline, self._known | names, self._stamps, self._log.events)
            self._agenda = Agenda(self._outline, world)
            self._agenda.require_before(first.time)
            self._before = state = Filter(world, self._width)
            self._time, self.clock = first.time, world.clock
            for own in world.unfit:
                assert isinstance(own.subject, Pattern)
                self._tell(f"{own.place}: no name fits `{own.subject.text}` so far")
            self._adopt(state, world)
            self._watch(state, sorted(self._known))
        elif stamps.precision < self.clock.step or not names <= state.world.names:
            if stamps.precision < self.clock.step:
                self._stamps = stamps._replace(earliest=self._stamps.earliest)
                if self._log.events or self._outline.actions:
                    self._tell(f"{stamps.place}: times are finer from here on, and so is the step")
            world = World(self._outline, state.world.names | names, self._stamps, self._log.events)
            for name in sorted(names - state.world.names):
                if world.system(name)[1:]:
                    line = next(row.line for row in piece.rows if name in dict(row.values))
                    raise InputError(
                        f"a pattern ties the new name `{show_name(name)}` to other variables, "
                        "which have moved on without it",
                        piece.source.place(line),
                        f"mention it in the scenario, as in `p({show_name(name)}) = 0.5`",
                    )
            self._adopt(state, world)
        # Only the offsets of these rows are kept, and that of the row before them.
        offsets = sorted({*self.clock.offsets[-1:], *stamps.offsets})
        self.clock = replace(state.world.clock, offsets=tuple(offsets))
        return state

    def _adopt(self, state: Filter, world: World) -> None:
        state.world = self._before.world = world
        self._conditions = {
            text: Condition(world.formulas.number(*own), world.formulas)
            for text, own in self._asked.items()
        }

    def _watch(self, state: Filter, names: list[str]) -> None:
        world = state.world
        persisting = [n for n in names if world.is_variable(n) and not world.is_transient(n)]
        self._detector.watch(state, persisting)
        for name in persisting:
            self._before.start(name)

    def _admit(self, state: Filter, row: Row, piece: Piece) -> None:
        """Begin to report on the names that this row is the first to have."""
        new = [n for n, x in row.values if n not in self._known and x is not None]
        if new := [name for name in new if name not in state.world.laws]:
            for name in new:
                state.world.require_rates(name, piece.source.place(row.line))
            self._known.update(new)
            self._watch(state, new)

    def _take(self, state: Filter, row: Row, piece: Piece) -> Filter:
        """Return the filter after a row."""
        if not self._log.events:
            take_samples(state, self._agenda, row.time, row.values)
            return state
        # An event ends its name's last one a step earlier, so each new one redoes that step.
        if row.time > self._time or self._state is None:
            if self._pending:
                raise self._pending
            self._agenda.run(state, row.time - self.clock.step)
            self._before, self._events = state, {}
        self._events.update(row.values)
        step = partial(after_events, self._before, self._agenda, row.time, self._events)
        after = step(at_steps=False)
        if not after and self.clock.continuous and (after := step(at_steps=True)):
            notice = "two variables would have to change at one instant, so here"
            self._tell(
                f"{self._log.file}:{row.line}: {notice} events hold at the steps only", notice
            )
        self._pending = None if after else self._clash(piece, row)
        if after:
            self._before.touched = set(after.touched)
        return after or state

    @contextmanager
    def _blaming(self, piece: Piece, row: Row) -> Iterator[None]:
        try:
            yield
        except Impossible:
            raise self._clash(piece, row) from None
        except InputError as error:
            place = error.place or piece.source.place(row.line)
            raise type(error)(error.message, place, error.hint) from None

    def _clash(self, piece: Piece, row: Row) -> Clash:
        name = show_name(row.values[0][0]) if len(row.values) == 1 else "*"
        hint = glitches.advice(name, self.clock) if self._log.events else noise.advice(name)
        return Clash([piece.source.place(row.line)], hint)

    def _lateness(self, row: Row) -> str:
        own, last = (self.clock.text(self._moment(time)) for time in (row.time, self._time))
        text = f"{self._log.file}:{row.line}: its time {own} is before {last} on line {self._line}"
        if self.clock.kind == "time of day":
            text += "; a log that passes midnight needs dates"
        return text

    def _alert(self, state: Filter, found: Found) -> Alert:
        subject, names, value, was, (chances, exact), formula = found
        if not exact:
            self._tell(
                f"figures marked `≈` are approximate: evidence has tied variables with over "
                f"{self._width:,} joint states, of which the likeliest are kept"
            )
        seen = [state.now if n in state.holding else state.seen.get(n) for n in names]
        last = max((time for time in seen if time is not None), default=None)
        observed = None if last is None else self._moment(last)
        now = self._moment(state.now)
        return Alert(now, subject, value, was, chances[value], exact, observed, formula)

    def _tell_doubt(self, state: Filter, name: str, value: Value) -> None:
        chances, exact = estimate(state, name)
        shown = show_value(value) if isinstance(value, str) else str(value).lower()
        self.notices.append(
            printable(
                f"{self.clock.text(self._moment(state.now))}: `{show_name(name)}` is in doubt: "
                f"that it is still {shown} has {'≈' * (not exact)}{chances[value]:.0%}"
            )
        )

    def _moment(self, time: int) -> Moment:
        return self.clock.moment((time - self.clock.origin) // self.clock.step)

    def _tell(self, notice: str, key: str = "") -> None:
        """Give a notice once."""
        if (key or notice) not in self._told:
            self._told.add(key or notice)
            self.notices.append(printable(notice))
