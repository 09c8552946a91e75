"""The page of `timeline`: a lane for each variable, with its probability over time."""

from collections.abc import Mapping, Sequence

from reasoner.clock import Clock
from reasoner.reports.html import chances
from reasoner.reports.html.chances import Chances
from reasoner.reports.html.lanes import MOST, Lanes, margin_for
from reasoner.reports.html.view import ROOM, WIDTH, Picture, View
from reasoner.reports.text.remarks import approximate_remarks, rate_remarks
from reasoner.reports.words import counted, value
from reasoner.results.histories import Distribution, Marginal, Timeline, Value

_ROOMY = 8  # Lanes, up to which each is drawn tall.


def timeline(result: Timeline) -> View:
    """Lay out every variable that has a probability."""
    fluents = {
        name: _chances(entries)._replace(exact=name not in result.approximate)
        for name, entries in result.fluents.items()
        if entries
    }
    missing = len(result.fluents) - len(fluents)
    subjects = {"being true" if own.boolean else "each value" for own in fluents.values()}
    subject = ", or of ".join(sorted(subjects)) or "being true"
    left_out = [f"Left out, with no probability: {counted(missing, 'variable')}."] * bool(missing)
    return View(
        "Probability over time",
        f"{counted(len(fluents), 'variable')}: the probability of {subject}, given the input.",
        picture=_picture(fluents, result.clock) if fluents else None,
        tables=list(rate_remarks(result.rates, result.clock, ROOM)),
        remarks=[*left_out, *approximate_remarks(result)],
    )


def _chances(entries: Sequence[Marginal | Distribution]) -> Chances:
    columns: dict[Value, list[float]] = {}
    for _, own in entries:
        if isinstance(own, Mapping):
            for label, probability in own.items():
                columns.setdefault(label, []).append(probability)
        else:
            columns.setdefault(True, []).append(own)
    return Chances([entry.time for entry in entries], columns, [False] * len(entries))


def _picture(fluents: Mapping[str, Chances], clock: Clock) -> Picture:
    names, notes = list(fluents), []
    if len(names) > MOST:
        notes.append(f"Of {len(names):,} variables, the {MOST} that vary the most are drawn.")
        kept = set(sorted(names, key=lambda name: -fluents[name].swing)[:MOST])
        names = [name for name in names if name in kept]
    labels = (value(x) for name in names for x in fluents[name].columns if isinstance(x, str))
    times = {name: fluents[name].times for name in names}
    lanes = Lanes(clock, times, WIDTH, max(44, margin_for(labels)), chances.LAYERS)
    rise = 56 if len(names) <= _ROOMY else 28
    for name in lanes.fitting(names):
        own = fluents[name]
        if own.boolean:
            chances.curve(lanes, own, lanes.add(name, rise + 22) + 11, rise)
            continue
        row = 24 if len(own.columns) <= _ROOMY and len(names) <= _ROOMY else 14
        top = lanes.add(name, row * len(own.columns) + 14) + 9
        chances.rows(lanes, own, top, row, row - 4)
    return lanes.picture("Each variable's probability over time", chances.KEY, notes)
