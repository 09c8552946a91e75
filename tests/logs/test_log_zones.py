"""Unix times, time zones, and the hour that repeats."""

from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from log_helpers import moments, notices, read, refusal, stretches

from grammar.errors import InputError
from grammar.times import MINUTE, SECOND, read_time
from reasoner import inputs
from reasoner.logs.options import LogOptions

BERLIN = "Europe/Berlin"


def night(*rows, day="2026-10-25"):
    return "time,name,value\n" + "".join(f"{day} {row},on\n" for row in rows)


def clocks(text):
    return {
        name: [time[11:16] + time[19:22] for time, _ in rows]
        for name, rows in moments(read(text, zone=BERLIN)).items()
    }


@pytest.mark.parametrize(
    ("cell", "epoch", "expected", "precision"),
    [
        ("1772359200.781", None, "10:00:00.781000", 1000),
        ("1772359200781.5", None, "10:00:00.781500", 100),
        ("1772359200", "s", "10:00:00", SECOND),
        ("1.7723592e9", "s", "10:00:00", SECOND),
        ("1772359200781", "ms", "10:00:00.781000", 1000),
        ("1772359200781001", "us", "10:00:00.781001", 1),
        ("1772359200781001999", "ns", "10:00:00.781001", 1),
    ],
)
def test_unix_times(cell, epoch, expected, precision):
    log = read(f"time,a\n{cell},on\n", epoch=epoch)
    assert moments(log) == {"a": [(f"2026-03-01T{expected}+00:00", True)]}
    assert log.stamps.precision == precision


def test_whole_numbers_stay_steps_unless_one_has_a_fraction():
    assert read("time,a\n1772359200,on\n1772359201.0,on\n").stamps.kind == "integer"
    stamps = read("time,a\n1772359200,on\n1772359201.5,on\n").stamps
    assert stamps.latest - stamps.earliest == 1_500_000


def test_too_coarse_a_unit():
    error = refusal("time,a\n1772359200781,on\n", epoch="s")
    assert error.message == "`1772359200781` is past the year 9999 as a Unix time"
    assert error.hint == "give --epoch a finer unit"


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize(
    ("zone", "day"), [(BERLIN, (10, 24, 22)), ("America/New_York", (11, 1, 3))]
)
def test_the_files_order_settles_the_hour_that_repeats(zone, day, by_name, way):
    first = datetime(2026, *day, tzinfo=timezone.utc)
    rows = [(first + timedelta(minutes=7 * i), "ab"[i % 2]) for i in range(60)]
    text = "".join(
        f"{time.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M},{name},on\n"
        for time, name in sorted(rows, key=lambda row: row[by_name])[::way]
    )
    log = read(text, zone=zone)
    said = [(start, name) for name, own in stretches(log).items() for start, _, _ in own]
    assert (sorted(said), log.notices) == ([(t.timestamp() * SECOND, n) for t, n in rows], [])
    assert refusal(text).hint == (
        "give the log's time zone, as in --zone Europe/Berlin, or --zone UTC"
    )


def test_other_names_settle_it_for_a_name_with_one_row():
    assert clocks(night("01:00,a", "02:50,a", "02:10,a", "02:20,b", "03:00,a"))["b"] == ["02:20+01"]


def test_an_hourly_log_shows_the_hour_twice():
    assert clocks(night("01:00,a", "02:00,a", "02:00,a", "03:00,a")) == {
        "a": ["01:00+02", "02:00+02", "02:00+01", "03:00+01"]
    }


def test_where_nothing_settles_it_a_notice_says_so():
    assert notices(read(night("01:00,a", "02:30,a"), zone=BERLIN)) == [
        "the order of the rows does not settle the hour that repeats in Europe/Berlin for "
        "the row on line 3; its first pass is taken"
    ]


def test_an_interval_may_end_in_the_second_pass():
    log = read("start,end,name\n2026-10-25 02:50,2026-10-25 02:10,a\n", zone=BERLIN)
    assert log.stamps.latest - log.stamps.earliest == 20 * MINUTE


@pytest.mark.parametrize(
    "text",
    [
        night("01:50,a", "02:50,a", "02:10,a", day="2026-07-14"),
        night("01:50,a", "05:00,a", "02:10,a", "06:00,a"),
        night("01:50,a", "02:50,a", "02:10,b", "03:00,b"),
    ],
    ids=["another night", "too far back", "two names"],
)
def test_other_steps_back_are_only_disorder(text):
    assert read(text).stamps.kind == "date"


def test_a_time_that_the_clocks_skip():
    error = refusal(night("01:30,a", "02:30,a", day="2026-03-29"), zone=BERLIN)
    assert error.message == "`2026-03-29 02:30` falls in the hour that the clocks skip"


def test_a_scenario_is_in_the_zone_too():
    (block,), _ = inputs.read(["[2026-07-01 12:00, 2026-12-01] a"], LogOptions(zone=BERLIN))
    (stamped,) = block.formula(0).atoms
    assert stamped.start.micros == read_time("2026-07-01 10:00Z").micros
    assert stamped.end.micros == read_time("2026-11-30 23:00Z").micros


@pytest.mark.parametrize(
    ("scenario", "zone", "message", "hint"),
    [
        (
            "[2026-10-25 02:30] a",
            BERLIN,
            "`2026-10-25 02:30` comes twice in Europe/Berlin",
            "write `2026-10-25 02:30+02:00` or `2026-10-25 02:30+01:00`",
        ),
        ("", "europe/berln", "`europe/berln` is not a time zone", "did you mean `Europe/Berlin`?"),
        ("", "../x", "`../x` is not a time zone", "write one as `Europe/Berlin`"),
    ],
)
def test_mistakes_with_zones(scenario, zone, message, hint):
    with pytest.raises(InputError) as caught:
        inputs.read([scenario], LogOptions(zone=zone))
    assert (caught.value.message, caught.value.hint) == (message, hint)


def test_a_row_that_arrives_late_does_not_hide_the_change():
    text = night("00:10,a", "00:09,a", "01:50,a", "02:50,a", "02:05,a", "03:00,a")
    assert refusal(text).place.line == 6
    assert clocks(text)["a"][-2] == "02:05+01"


@pytest.mark.parametrize(
    ("heading", "offset"), [("Time (UTC)", "+00:00"), ("time_utc", "+00:00"), ("time", "+02:00")]
)
def test_a_heading_that_says_utc_beats_the_zone(heading, offset):
    log = read(f"{heading},a\n2026-07-01 10:00,on\n", zone=BERLIN)
    assert moments(log) == {"a": [(f"2026-07-01T10:00:00{offset}", True)]}
