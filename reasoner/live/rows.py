"""What the rows of a log do to a filter: a sample is observed, and an event is held."""

from collections.abc import Iterable, Iterator, Mapping

from reasoner.live.agenda import Agenda
from reasoner.live.evidence import Evidence
from reasoner.live.filter import Filter, Impossible
from reasoner.results.histories import Value

Values = Iterable[tuple[str, Value | None]]
"""Names, each with its value or with `None` for an unknown one."""


def take_samples(state: Filter, agenda: Agenda, time: int, values: Values) -> None:
    """Advance a filter to a time, and observe these values there."""
    agenda.run(state, time)
    for _, evidence in _evidence(state, values):
        for own in evidence:
            state.observe(own)


def after_events(
    before: Filter, agenda: Agenda, time: int, events: Mapping[str, Value | None], at_steps: bool
) -> Filter | None:
    """Return what the events at a time make of the filter a step before, unless they cannot hold.

    With `at_steps`, the earlier events that go on need not hold on the way there.
    """
    after = before.copy()
    paused = {
        key: own
        for key, own in (after.holds.items() if at_steps else ())
        if isinstance(key, str) and key not in events
    }
    try:
        for name in [*events, *paused]:
            after.release(name)
        agenda.run(after, time)
        for name, evidence in [*paused.items(), *_evidence(after, events.items())]:
            after.hold(name, evidence)
    except Impossible:
        return None
    return after


def _evidence(state: Filter, values: Values) -> Iterator[tuple[str, list[Evidence]]]:
    """Yield what each known value says, and do the actions among them."""
    for name, value in values:
        if name in state.world.laws:
            state.doing.update([name] if value else [])
        elif value is not None:
            yield name, state.world.row(name, value)
