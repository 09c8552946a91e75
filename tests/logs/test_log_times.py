"""A column of times is read one way throughout, and written back as it came."""

import random
from datetime import datetime, timedelta

import pytest
from log_helpers import moments, notices, read, refusal, stretches

from grammar.times import DAY, LAST_TIME, MINUTE, SECOND, read_time
from reasoner.clock import Clock


def column(*times):
    return "time;a\n" + "".join(f"{time};on\n" for time in times)


def iso(*times, **options):
    return [time for time, _ in moments(read(column(*times), **options))["a"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("18:15", "18:15:00"),
        ("12:05:09 AM", "00:05:09"),
        ("2026-03-25", "2026-03-25"),
        ("2026/03/25 18:15", "2026-03-25T18:15:00"),
        ("2026-03-25 18:15:09,250", "2026-03-25T18:15:09.250000"),
        ("2026-03-25T18:15:09Z", "2026-03-25T18:15:09+00:00"),
        ("2026-03-25 18:15 UTC", "2026-03-25T18:15:00+00:00"),
        ("2026-03-25T18:15-03:30", "2026-03-25T18:15:00-03:30"),
        ("20260325T181509Z", "2026-03-25T18:15:09+00:00"),
        ("01.02.2026", "2026-02-01"),
        ("25/03/26", "2026-03-25"),
        ("03/25/2026 12:15 PM", "2026-03-25T12:15:00"),
        ("25-Mar-2026 18:15", "2026-03-25T18:15:00"),
        ("March 25, 2026 at 06:15 PM", "2026-03-25T18:15:00"),
        ("Wed, 25 Mar 2026 18:15:09 +01:00", "2026-03-25T18:15:09+01:00"),
        ("Wed Mar 25 18:15:09 2026", "2026-03-25T18:15:09"),
    ],
)
def test_a_time_is_read_and_written_back(text, expected):
    assert iso(text) == [expected]
    clock = Clock.of([read(column(text)).stamps])
    assert clock.text(clock.moment(0)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3/25/2026 6:15\u202fpm", "2026-03-25T18:15:00"),
        ("1st Sept. 2026", "2026-09-01"),
        ("25/Mar/2026:18:15:09 +0100", "2026-03-25T18:15:09+01:00"),
        ("Wed Mar 25 2026 18:15:09 GMT+0100", "2026-03-25T18:15:09+01:00"),
        ("2026-03-25 18:15:09.123456789", "2026-03-25T18:15:09.123456"),
        ("2026-03-25 24:00", "2026-03-26T00:00:00"),
    ],
)
def test_looser_spellings(text, expected):
    assert iso(text) == [expected]


def test_dates_agree_with_the_grammar():
    rng = random.Random(1)
    texts = [
        (datetime(2, 1, 1) + timedelta(seconds=rng.uniform(0, 3e11))).isoformat()
        + rng.choice(["Z", "+05:45", "-08"])
        for _ in range(500)
    ]
    raw = [start for start, _, _ in stretches(read(column(*texts)))["a"]]
    assert raw == sorted(read_time(text).micros for text in texts)


@pytest.mark.parametrize(
    ("times", "precision", "pattern"),
    [
        (["5"], 1, ""),
        (["2026-03-25"], DAY, "%Y-%m-%d"),
        (["2026-03-25", "2026-03-25 18:15"], MINUTE, "%Y-%m-%d %H:%M"),
        (["18:15", "18:16:00"], SECOND, "%H:%M:%S"),
        (["18:15:00.5", "18:15:01.25"], SECOND // 100, "%H:%M:%S.%f"),
    ],
)
def test_precision_is_the_finest_written(times, precision, pattern):
    stamps = read(column(*times)).stamps
    assert (stamps.precision, stamps.pattern) == (precision, pattern)


def test_integers_are_exact_up_to_the_last_time():
    said = stretches(read(column(0, "12.0", f"{LAST_TIME - 1}.0", LAST_TIME)))
    assert [start for start, _, _ in said["a"]] == [0, 12, LAST_TIME - 1, LAST_TIME]


def test_offsets_list_changes_only():
    times = ["2026-03-29 01:00+01:00", "2026-03-29 01:30+01:00", "2026-03-29 03:00+02:00"]
    first, _, third = (read_time(time).micros for time in times)
    assert read(column(*times[::-1])).stamps.offsets == ((first, 3600), (third, 7200))


def test_one_date_anywhere_settles_day_and_month():
    assert iso(*["01/02/2026"] * 3000, "13/02/2026")[0] == "2026-02-01"
    assert iso(*["01/02/2026"] * 3000, "02/13/2026")[0] == "2026-01-02"
    assert iso("02/02/2026") == ["2026-02-02"]
    log = read("start,end,name\n01/02/2026,01/13/2026,a\n")
    assert moments(log) == {"a": [("2026-01-02", True), ("2026-01-13", False)]}


def test_otherwise_an_option_must():
    error = refusal(column("01/02/2026"), skip_bad_rows=True)
    assert error.message == (
        "day and month cannot be told apart in `01/02/2026`, or anywhere in its column"
    )
    assert error.hint == "say which comes first with --day-first or --month-first"
    assert iso("01/02/2026", day_first=True) == ["2026-02-01"]
    assert iso("01/02/2026", day_first=False) == ["2026-01-02"]


@pytest.mark.parametrize(
    ("good", "bad", "complaint"),
    [
        ("1", "-1", "is not a time"),
        ("1", "2.5", "is not a whole number of steps"),
        ("1", "1.000", "could have decimals, or a mark between thousands"),
        ("1", str(LAST_TIME + 1), "is past the last time, 2^63 - 1"),
        ("1", "18:15", "is another kind of time than the rest of its column"),
        ("18:15", "18:60", "is not on the calendar or the clock"),
        ("18:15", "13:15 PM", "is not on the calendar or the clock"),
        ("2026-02-28", "2026-02-29", "is not on the calendar or the clock"),
        ("2026-02-28", "26-02-28", "is not a time"),
        ("2026-02-28", "2026-02-28 10:00 CET", "is not a time"),
        ("2026-02-28 10:00Z", "0001-01-01 00:00+01", "is not on the calendar or the clock"),
        ("25.03.2026", "03.26.2026", "is no date with the day first"),
        (
            "25/03/2026",
            "03/26/2026",
            "has day and month the other way round from `25/03/2026` on line 2",
        ),
    ],
)
def test_bad_times(good, bad, complaint):
    error = refusal(column(good, good, bad))
    assert (error.place.line, error.message) == (4, f"`{bad}` {complaint}")


@pytest.mark.parametrize("header", ["time,name,value,date\n", "Uhrzeit,Name,Wert,Datum\n", ""])
def test_a_date_and_a_time_of_day_may_have_a_column_each(header):
    log = read(header + "23:50,a,on,25.03.2026\n00:10,a,off,26.03.2026\n")
    assert moments(log) == {"a": [("2026-03-25T23:50:00", True), ("2026-03-26T00:10:00", False)]}
    assert log.stamps.pattern == "%d.%m.%Y %H:%M"


def test_starts_and_ends_find_their_dates():
    expected = {"a": [("2026-03-25T09:00:00", True), ("2026-03-25T10:00:00", False)]}
    assert moments(read("date,start,end,name\n2026-03-25,9:00,10:00,a\n")) == expected
    text = "start time,end time,end date,start date,name\n9:00,8:00,2026-03-26,2026-03-25,a\n"
    assert moments(read(text))["a"][1] == ("2026-03-26T08:00:00", False)


def test_half_a_time_is_never_dropped_silently():
    assert refusal("date,time,a\n2026-03-25,18:15,on\n2026-03-26,,on\n").place.line == 3
    text = "date,time,name,value\n25 März 2026,18:15,a,on\n"
    assert refusal(text).message == "`date` cannot be read as the other half of `time`"
    assert moments(read(text, time_column="time")) == {"a": [("18:15:00", True)]}


@pytest.mark.parametrize(
    ("times", "notice"),
    [
        (
            ["18:00", "09:00"],
            "the times of day run backwards on line 3, and are all read as one day's; "
            "if the log passes midnight, write dates as well",
        ),
        (["25/03/26"], "dates such as `25/03/26` are read as ending in a two-digit year"),
        (
            ["20260331", "20260401"],
            "times such as 20260331 are read as plain steps; "
            "if they are dates, write them as `2026-03-25`",
        ),
    ],
)
def test_doubtful_times_get_a_notice(times, notice):
    assert notices(read(column(*times))) == [notice]


def test_columns_that_finish_a_time_are_part_of_it():
    text = "date,time,half,zone,a\n2026-03-25,11:00,AM,+01:00,on\n2026-03-25,1:00,PM,+01:00,off\n"
    assert moments(read(text)) == {
        "a": [("2026-03-25T11:00:00+01:00", True), ("2026-03-25T13:00:00+01:00", False)]
    }
    assert read(text).stamps.pattern == "%Y-%m-%d %I:%M %p %z"


def named(rows):
    return "time,name,value\n" + "".join(f"{row[1:]},{row[0]},on\n" for row in rows.split())


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ("a23:59 a00:00", 3),
        ("a23:59 b23:59 a00:00 b00:00", 4),
        ("a23:58 b23:59 c00:00 d00:01", 4),
        ("a00:01 a00:00 a23:59 a23:58", 4),
        ("a22:00 a23:00 a01:00 b22:00 b23:00 b01:00", 4),
        ("a18:00 a20:00 a22:00 a06:00 a07:00 a08:00", 5),
        (" ".join(f"a{hour % 24}:00" for hour in range(60)), 26),
        (" ".join(f"a23:{minute}" for minute in range(40, 59)) + " a00:00 a23:59 a00:01", 21),
    ],
)
def test_an_ordered_log_that_passes_midnight_is_refused(rows, line):
    error = refusal(named(rows), skip_bad_rows=True)
    assert (error.place.line, error.message, error.hint) == (
        line,
        f"`{rows.split()[line - 2][1:]}` may be on another day than the rows above it, "
        "or the rows may be out of order",
        "if the log passes midnight, write dates as well; "
        "if it is all one day's, sort it oldest first",
    )


@pytest.mark.parametrize(
    "rows",
    [
        "a00:00 a23:59",
        "a22:00 a07:00",
        "a23:59 a12:00 a00:00",
        "a23:30 b23:00 a01:00 b00:30",
        "a10:00 a22:00 a08:00",
        "a23:59 a00:00 a23:00 a12:00 a13:00",
        "a00:00 a23:59 b00:00 b23:59",
        "a22:10 a07:00 b22:20 b07:10 c22:30 c07:20 d22:40 d07:30 e22:50 e07:40",
        " ".join(f"{name}{hour}:00" for name in "ab" for hour in range(24)),
        " ".join(f"{name}{hour}:00" for name in "ab" for hour in reversed(range(24))),
        " ".join(f"a{hour}:00" for hour in random.Random(0).sample(range(24), 24)),
    ],
)
def test_any_other_order_is_of_one_day(rows):
    assert moments(read(named(rows))) == moments(read(named(" ".join(sorted(rows.split())))))
