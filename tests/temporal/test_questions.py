"""`timeline` on a grid, `durations` and `next`, against all histories and against `query`."""

import csv
import io
import json
import math
import random
from datetime import datetime, timedelta

import numpy as np
import pytest
from brute_force import domain
from causal_world import drawn
from pytest import approx

import reasoner
from reasoner import InputError
from reasoner.engine.sums import Sums

KINDS = pytest.mark.parametrize(
    "kind", [{"extras": True}, {"many": True, "edges": True}, {"causal": True}], ids=str
)
SERVICE = """
eps(*) = 0.004; eps(~*) = 0.03; define up = db & (web1 | web2)
[0] db & web1 & web2; [70] ~up; [90] up @ 0.9; [200] ~web1; [260] up
"""


def worlds(seeds, kind):
    found = [drawn(seed, **kind) for seed in seeds]
    return [world for world in found if world.times and world.weights.any()]


def has(world, name, value, t):
    if name in world.definitions:
        return world.holds(("at", t, t, name)) == value
    return world.has(name, value, t)


def names(world):
    return [*world.times, *world.definitions]


def chance(text, formula):
    return reasoner.query(text, formulas=formula, limit=1).queries[0].probability


@KINDS
def test_a_grid(seeds, kind):
    for world in worlds(seeds, kind):
        result = reasoner.timeline(world.text(), every=2, only=names(world))
        clock = result.clock
        assert list(result.fluents) == names(world)
        for marginals in result.fluents.values():
            assert [own.time for own in marginals] == list(range(clock.first, clock.last + 1, 2))
        for row in result.records():
            where = has(world, row["variable"], row.get("value", True), row["time"])
            assert row["probability"] == approx(world.probability(where), abs=1e-12), world.text()


@KINDS
@pytest.mark.parametrize("summed", ["by a diagram", "densely"])
def test_durations(seeds, kind, summed, monkeypatch):
    if summed == "densely":
        monkeypatch.setattr(Sums, "_sparse", None)
    checked = 0
    for seed, world in enumerate(worlds(seeds[: len(seeds) // 2], kind)):
        result = reasoner.durations(world.text(), only=names(world), by=[None, 2][seed % 2])
        for own in result.durations:
            steps = range(own.start, own.end)
            time = sum(has(world, own.variable, own.value, t) * 1 for t in steps)
            assert own.expected == approx(time @ world.weights / world.weights.sum(), abs=1e-9)
            inside = world.probability((own.low <= time) & (time <= own.high))
            assert inside > 0.8 and own.low <= own.expected <= own.high, (world.text(), own)
            checked += 1
    assert checked > len(seeds)


@pytest.mark.parametrize(
    "text",
    [
        SERVICE,
        "variable m in {a, b, c}; eps(m) = 0.01; [0] m = a; [90] m != a; [150] m = c",
        "eps(*) = 0.003; [0] a & ~b; [0, 120] a | b; [120] ~a; [150] ~b",
        "eps(*) = 0.002; eps(b) = 0.1 if ~a; [0] a & b; [130] ~b; [160] b",
        "eps(*) = 0.3; [0] a; [200] ~a | b; define c = a ^ b",
    ],
)
def test_long_gaps_equal_sums_over_every_step(text):
    every = reasoner.timeline(text, every=1, only="*").records()
    for own in reasoner.durations(text, only="*", by=100).durations:
        value = True if isinstance(own.value, bool) else own.value
        total = sum(
            row["probability"]
            for row in every
            if (row["variable"], row.get("value", True)) == (own.variable, value)
            and own.start <= row["time"] < own.end
        )
        total = own.end - own.start - total if own.value is False else total
        assert own.expected == approx(total, rel=1e-6, abs=1e-6), own


def test_the_grid_equals_query():
    for time, p in reasoner.timeline(SERVICE, every=37, only="up").fluents["up"]:
        assert p == approx(chance(SERVICE, f"[{time}] up"))


def test_a_defined_name_has_the_times_of_its_variables():
    (found,) = reasoner.timeline(SERVICE, only="up").fluents.values()
    assert [own.time for own in found] == [0, 70, 90, 200, 260]
    assert found[3].probability == approx(chance(SERVICE, "[200] up"))


def test_the_grid_under_an_extension():
    text = "[0] a & b & c; [6] ~a | ~b; [6] ~a | ~c; define both = a & b"
    found = reasoner.timeline(text, every=3, only="both", extensions="fewest").fluents["both"]
    assert [own.probability for own in found] == approx([1, 0.5, 0], abs=1e-3)


def test_the_cost_does_not_follow_the_time_scale():
    gap = 10**15
    text = f"eps(*) = 1e-24; [0] a & b; [{gap}] ~a & b; define c = a & b"
    for own in reasoner.durations(text, only=["a", "c"]).durations:
        assert own.expected == approx(gap / 2, rel=1e-6)
        assert (own.low, own.high) == approx((0.05 * gap, 0.95 * gap), abs=0.02 * gap)


def test_the_range_holds_the_truth_nine_times_in_ten():
    rng, hits = random.Random(0), []
    rows, truths, up = [], [], True
    for t in range(40_000):
        truths.append(up)
        if t % 50 == 0:
            rows.append((t, "up", up != (rng.random() < 0.05)))
        up = up != (rng.random() < (0.004 if up else 0.01))
    text = "eps(up) = 0.004; eps(~up) = 0.01; reliability(up) = 0.95"
    for own in reasoner.durations(text, reasoner.Rows(rows), by=400).durations:
        if own.value is False:
            hits.append(own.low <= truths[own.start : own.end].count(False) <= own.high)
    assert len(hits) == 100 and 0.82 <= np.mean(hits) <= 0.98


def test_many_distinct_gaps():
    rng = random.Random(0)
    times = np.cumsum([rng.randint(10**6, 2 * 10**6) for _ in range(1000)]).tolist()
    rows = reasoner.Rows([(t, "a", True) for t in times])
    down = reasoner.durations("eps(a) = 1e-7", rows).durations[0].expected
    rate, gaps = 2e-7, np.diff(times)
    away = (gaps * (1 + np.exp(-rate * gaps)) + 2 * np.expm1(-rate * gaps) / rate) / 2
    assert down == approx((away / (1 + np.exp(-rate * gaps))).sum(), rel=1e-5)


def test_days_follow_the_local_calendar():
    text = (
        "eps(*) = 1e-9/h; [2026-03-28T12:00+01:00, 2026-03-29T06:00+02:00] up\n"
        "[2026-03-29T07:00+02:00, 2026-04-01T12:00+02:00] ~up"
    )
    days = [own for own in reasoner.durations(text, by="day").durations if own.value]
    assert [own.start.isoformat()[5:] for own in days[:3]] == [
        "03-28T12:00:00+01:00",
        "03-29T00:00:00+01:00",
        "03-30T00:00:00+02:00",
    ]
    assert [own.expected / 3600 for own in days] == approx([12, 5.5, 0, 0, 0])
    assert days[1].share == approx(5.5 / 23)
    for by, starts in (("week", [28, 30]), ("month", [28, 1]), (timedelta(hours=72), [28, 31])):
        found = reasoner.durations(text, by=by).durations
        assert [own.start.day for own in found if own.value] == starts


@pytest.mark.parametrize("stamp", ["{}", "{}:00.5", "2026-03-01 {}", "2026-03-01T{}+05:30"])
def test_hours_begin_on_the_local_hour(stamp):
    text = f"[{stamp.format('09:40')}] up; [{stamp.format('11:10')}] up"
    starts = [own.start for own in reasoner.durations(text, by="hour").durations if own.value]
    assert [f"{own:%H:%M:%S.%f}" for own in starts[1:]] == ["10:00:00.000000", "11:00:00.000000"]


@pytest.mark.parametrize(
    ("text", "by", "message"),
    [
        ("[0] a; [9] a", "hour", "`--by hour` needs times of day, and the input has none"),
        ("[2026-03-01] a", "hour", "`--by hour` needs times of day, and the input has none"),
        ("[09:00] a; [09:30] a", "hourly", "`--by`: `hourly` is no period"),
    ],
)
def test_bad_periods(text, by, message):
    with pytest.raises(reasoner.InputError) as caught:
        reasoner.durations(text, by=by)
    assert caught.value.message == message


def test_a_clock_is_integrated_between_its_steps():
    text = "eps(*) = 0.01/min; [09:00] a & b; [09:03] ~a & b; [09:05] ~a; define c = a & b"
    fine = text.replace("09:00", "09:00:00.0")
    for name in "ac":
        coarse, exact = (reasoner.durations(own, only=name).durations[1] for own in (text, fine))
        assert coarse.expected == approx(exact.expected, rel=1e-9 if name == "a" else 0.01)
        assert coarse.expected == approx(90, rel=0.02)


def entropy(chances):
    return -sum(p * math.log2(p) for p in chances if p > 0)


@KINDS
def test_next(seeds, kind):
    for seed, world in enumerate(worlds(seeds, kind)):
        time = seed % (world.horizon + 1)
        result = reasoner.next(world.text(), at=time, only=names(world))
        assert [own.bits for own in result.probes] == approx(
            sorted((own.bits for own in result.probes), reverse=True)
        )
        for name, bits, probability, value, _ in result.probes:
            values = [False, True] if name in world.definitions else domain(name)
            chances = {x: world.probability(has(world, name, x, time)) for x in values}
            assert probability == approx(chances[value], abs=1e-12), world.text()
            assert bits == approx(entropy(chances.values()), abs=1e-9), world.text()


def test_next_allows_for_noise_and_keeps_to_the_logs_names():
    rows = reasoner.Rows([(1, "r1", False), (2, "r2", False), (3, "r3", True)])
    text = """eps(*) = 0.01; [0] a & b & c; reliability(r1) = 0.9; reliability(~r1) = 0.7
    define r1 = a & b; define r2 = b & c; define r3 = a; define spare = b"""
    result = reasoner.next(text, rows)
    assert result.time == 4 and {own.name for own in result.probes} == {"r1", "r2", "r3"}
    for name, bits, probability, _, _ in result.probes:
        p = reasoner.query(text, rows, formulas=f"[4] {name}").queries[0].probability
        hit, miss = (0.9, 0.7) if name == "r1" else (1, 1)
        reading = p * hit + (1 - p) * (1 - miss)
        noise = p * entropy([hit, 1 - hit]) + (1 - p) * entropy([miss, 1 - miss])
        assert (probability, bits) == approx((p, entropy([reading, 1 - reading]) - noise))


def test_next_of_a_definition_with_many_variables():
    links = [f"l{i}" for i in range(14)]
    text = f"eps(*) = 0.01; [0] {' & '.join(links)}; [3] ~l0 | ~l1; define most = atleast(13, "
    text += ", ".join(links) + ")"
    found = {own.name: own.probability for own in reasoner.next(text).probes}
    assert len(found) == 15 and found["most"] == approx(chance(text, "[4] most"))


def test_formats(cli, tmp_path):
    table = cli("timeline", "-e", SERVICE, "--every", "130", "--only", "up", "--csv").out
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [(row["variable"], row["time"]) for row in rows] == [
        ("up", t) for t in ("0", "130", "260")
    ]
    page = tmp_path / "page.html"
    for by in ([], ["--by", "100"]):
        ran = cli("durations", "-e", SERVICE, "--only", "up", "--json", "--html", page, *by)
        down = json.loads(ran.out)["durations"][0]
        assert down.keys() >= {"variable", "value", "start", "end", "expected", "low", "high"}
        assert 'class="expected"' in page.read_text() and 'class="spread"' in page.read_text()
    (best, *_) = json.loads(cli("next", "-e", SERVICE, "--json").out)["probes"]
    assert best["name"] == "web1" and best.keys() >= {"bits", "probability"}


@pytest.mark.parametrize(
    ("ask", "options", "message"),
    [
        ("timeline", {"every": "5min"}, "has a unit, but the input's times are integers"),
        ("timeline", {"every": "often"}, "is not a number"),
        ("timeline", {"every": 0}, "cannot be a duration"),
        ("timeline", {"every": "1.5"}, "not a whole number of steps"),
        ("timeline", {"every": 1}, "the limit is 2,000,000"),
        ("timeline", {"only": "upp"}, "never mentions `upp`"),
        ("durations", {"by": "day"}, "needs dates"),
        ("durations", {"by": 1}, "over 10,000 periods"),
        ("next", {"at": "09:00"}, "is a time of day"),
        ("next", {"at": "soon"}, "is not a time"),
        ("next", {"at": "1, 2"}, "is not a time"),
        ("next", {"at": datetime(2026, 1, 1)}, "is a date"),
    ],
)
def test_bad_options(ask, options, message):
    with pytest.raises(InputError, match=message):
        getattr(reasoner, ask)("[0] up; [1000000000] ~up", **options)


def test_an_input_that_spans_no_time():
    assert "spans no time" in str(reasoner.durations("[3] a | b"))


def test_the_range_of_very_many_short_links_is_that_of_their_sum():
    rows = [(10 * i, "a", i // 5 % 2 == 0) for i in range(3001)]
    down = reasoner.durations("eps(*) = 1e-9", reasoner.Rows(rows)).durations[0]
    spread = 1.645 * (600 * (10**2 - 1) / 12) ** 0.5  # Each change is at one of ten steps.
    assert down.expected == approx(15_000)
    assert (15_000 - down.low, down.high - 15_000) == approx((spread, spread), rel=0.1)


def test_rows_that_may_glitch_need_no_quadrature(monkeypatch):
    start = datetime(2026, 1, 1)
    events = [(0, True), (200, False), (202, True), (600, False), (640, None), (700, True)]
    rows = reasoner.Rows([(start + timedelta(seconds=t), "d", value) for t, value in events])
    text = "glitch(d) = 6/h lasting 3s; eps(d) = 9/h; eps(~d) = 20/h; [2026-01-01 00:01:10] d"
    events = reasoner.LogOptions(reading="events")
    true = [p for _, p in reasoner.timeline(rows, text, every=1, logs=events).fluents["d"]]
    monkeypatch.delattr("reasoner.temporal.durations.rule")
    found = reasoner.durations(rows, text, by=350, logs=events).durations
    halves = [sum(true[i : i + 350]) + (true[i + 350] - true[i]) / 2 for i in (0, 350)]
    assert [own.expected for own in found if own.value] == approx(halves, abs=0.01)


def test_names_are_added_up_alike_in_models_of_their_own(monkeypatch):
    together = reasoner.durations(SERVICE, only="*").durations
    monkeypatch.setattr("reasoner.temporal.durations._POINTS", 1)
    apart = reasoner.durations(SERVICE, only="*").durations
    assert [own[:4] for own in apart] == [own[:4] for own in together]
    assert [own.expected for own in apart] == approx([own.expected for own in together])
