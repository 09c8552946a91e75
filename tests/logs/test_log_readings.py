"""Samples, events and intervals: over which steps each row holds."""

import random
from itertools import pairwise

import pytest
from log_helpers import notices, read, refusal, stretches

from grammar.times import LAST_TIME, MINUTE, SECOND
from reasoner.logs.options import LogOptions
from reasoner.logs.reader import read_log


def flips(count, name="a"):
    return "".join(f"{10 * i},{name},{i % 2}\n" for i in range(count))


def test_contradictory_samples_are_both_kept():
    assert stretches(read("5,a,on\n5,a,off\n")) == {"a": [(5, 5, True), (5, 5, False)]}


def test_an_event_holds_until_its_names_next_row_or_the_end_of_the_span():
    text = "2,a,on\n3,b,off\n5,a,unavailable\n7,a,off\n9,heat,21.5\n"
    assert stretches(read(text, reading="events")) == {
        "a": [(2, 4, True), (7, 9, False)],
        "b": [(3, 9, False)],
    }


def test_an_empty_cell_of_a_wide_table_is_no_event():
    log = read("time,a,b\n2,on,on\n4,,unknown\n6,off,\n", reading="events")
    assert stretches(log) == {"a": [(2, 5, True), (6, 6, False)], "b": [(2, 3, True)]}


def test_the_whole_inputs_step_ends_a_stretch():
    log = read("00:01,a,on\n00:02,a,off\n", reading="events")
    assert stretches(log, SECOND)["a"][0] == (MINUTE, 2 * MINUTE - SECOND, True)


def test_last_changed_means_events():
    text = "entity_id,state,last_changed\nlight.a,on,2\nlight.a,on,5\n"
    assert stretches(read(text)) == {"light.a": [(2, 4, True), (5, 5, True)]}
    assert notices(read(text)) == [
        "read as events, since its times are headed `last_changed`: a value holds until that "
        "name's next row; --samples reads each row at its time only"
    ]
    assert stretches(read(text, reading="samples")) == {"light.a": [(2, 2, True), (5, 5, True)]}


@pytest.mark.parametrize(
    ("text", "events"),
    [
        (flips(20), True),
        (flips(19), False),
        (flips(11) + flips(11, "b"), True),
        (flips(30) + "0,b,1\n10,b,1\n", False),
        (flips(30) + "0,b,1\n5,b,unknown\n10,b,1\n", True),
        (flips(30) + "0,a,0\n", True),
        ("time,a\n" + flips(30).replace("a,", ""), False),
    ],
    ids=["20", "19", "two names", "repeat", "outage", "duplicate", "wide"],
)
def test_rows_that_only_flip_are_events(text, events):
    log = read(text)
    assert stretches(log)["a"][0] == (0, 9 if events else 0, False)
    assert len(log.notices) == events


@pytest.mark.parametrize(("way", "line"), [(1, 2), (-1, 3)])
def test_of_two_events_in_one_step_the_later_holds(way, line):
    log = read("\n".join(["1,a,off", "5,a,on", "5,a,off", "9,a,on"][::way]), reading="events")
    assert stretches(log) == {"a": [(1, 4, False), (5, 8, False), (9, 9, True)]}
    assert notices(log) == [
        f"a later event on the same name at the same time overrules the row on line {line}; "
        "finer times would keep such brief changes"
    ]


def test_in_shuffled_rows_neither_is_the_later():
    log = read("5,a,on\n9,a,on\n1,a,off\n5,a,off\n", reading="events")
    assert stretches(log) == {"a": [(1, 4, False), (9, 9, True)]}
    assert notices(log) == [
        "events on one name at one time disagree in 2 rows, the first on line 1; the rows are not "
        "in time order, so the value is unknown until that name's next row"
    ]


@pytest.mark.parametrize("header", ["start,end,name,value\n", "From,To,Device,State\n", ""])
def test_an_interval_stops_short_of_its_end_but_lasts_a_step(header):
    log = read(header + "0,5,a,on\n7,7,a,off\n")
    assert stretches(log) == {"a": [(0, 4, True), (7, 7, False)]}


def test_a_name_is_false_outside_its_periods_by_a_neighbouring_row():
    a, b = read("start,end,name\n2,8,a\n3,5,a\n0,1,b\n10,12,a\n").series(1)
    assert list(zip(a.starts, a.ends, a.values, a.lines)) == [
        (0, 1, False, 2),
        (2, 7, True, 2),
        (3, 4, True, 3),
        (8, 9, False, 5),
        (10, 11, True, 5),
        (12, 12, False, 5),
    ]
    assert list(zip(b.starts, b.ends, b.values)) == [(0, 0, True), (1, 12, False)]


@pytest.mark.parametrize("seed", range(30))
def test_periods_agree_with_their_definition(seed):
    rng = random.Random(seed)
    rows = [(*sorted(rng.choices(range(20), k=2)), rng.choice("ab")) for _ in range(seed % 6 + 1)]
    span = range(min(row[0] for row in rows), max(row[1] for row in rows) + 1)
    said = stretches(read("start,end,name\n" + "".join(f"{s},{e},{n}\n" for s, e, n in rows)))
    assert {
        (name, t, value) for name in said for s, e, value in said[name] for t in range(s, e + 1)
    } == {
        (name, t, any(n == name and (s <= t < e or s == t) for s, e, n in rows))
        for _, _, name in rows
        for t in span
    }


def test_a_period_may_end_at_the_last_time():
    log = read(f"start,end,name\n0,{LAST_TIME},a\n")
    assert stretches(log) == {"a": [(0, LAST_TIME - 1, True), (LAST_TIME, LAST_TIME, False)]}


def test_an_interval_may_not_run_backwards():
    error = refusal("start,end,name\n23:50,00:10,a\n")
    assert error.message == "this interval ends before it starts"
    assert error.hint == "write dates as well, if it runs past midnight"


def public(data, name):
    return read_log((data / "logs" / name).read_text(encoding="utf-8"), name, LogOptions())


@pytest.mark.parametrize(("name", "changes"), [("api_report", 4), ("website_report", 2)])
def test_public_uptime_logs_are_samples(data, name, changes):
    rows = stretches(public(data, f"uptime/{name}.log"))[name]
    assert [start for start, _, _ in rows] == [end for _, end, _ in rows]
    assert (len(rows), sum(a[2] != b[2] for a, b in pairwise(rows))) == (2000, changes)


def test_public_home_log_is_events(data):
    log = public(data, "home/devices.csv")
    sizes = [(series.labels is None, len(series.starts)) for series in log.series(1)]
    assert sum(size for boolean, size in sizes if boolean) == 215
    assert sum(not boolean for boolean, _ in sizes) == 2
    assert "read as events" in log.notices[0]


@pytest.mark.parametrize(
    ("bad", "end"), [("5,a,onn", 4), ("5,a,on,x", 4), ("soon,a,off", 1), ("soon,b,off", 8)]
)
@pytest.mark.parametrize("way", [1, -1])
def test_a_skipped_event_ends_the_value_before_it(bad, end, way):
    text = "time,name,value\n" + "\n".join(["1,a,on", bad, "9,a,off"][::way])
    log = read(text, reading="events", skip_bad_rows=True)
    assert stretches(log) == {"a": [(1, end, True), (9, 9, False)]}


def test_a_skipped_event_ends_a_value_on_a_step_within_the_span():
    text = "00:01,a,on\n00:03:30,a,onn\n00:05,b,on\n00:09,b,onn\n"
    assert stretches(read(text, reading="events", skip_bad_rows=True)) == {
        "a": [(MINUTE, 3 * MINUTE, True)],
        "b": [(5 * MINUTE, 5 * MINUTE, True)],
    }


@pytest.mark.parametrize("empty", ["", "null", "NaT"])
def test_an_interval_with_no_end_lasts_to_the_end_of_the_log(empty):
    log = read(f"start,end,name\n2,{empty},a\n0,9,b\n")
    assert stretches(log) == {
        "a": [(0, 1, False), (2, 9, True)],
        "b": [(0, 8, True), (9, 9, False)],
    }


def test_only_samples_are_sampled():
    logs = [read("1,a,on"), read("1,a,on", reading="events"), read("start,end,name\n1,2,a")]
    assert [log.series(1)[0].sampled for log in logs] == [True, False, False]


def test_many_values_that_always_change_are_events_whatever_is_read_of_them():
    text = "time,name,value\n" + "".join(f"{10 * i},a,{'xyz'[i % 3]}\n" for i in range(21))
    assert stretches(read(text))["a"][0] == (0, 9, 0)
    assert stretches(read(text, "read a = x"))["a"][0] == (0, 9, True)


def test_amounts_that_always_change_are_samples():
    text = "time,name,value\n" + "".join(f"{10 * i},a,{i % 2 + 2}\n" for i in range(30))
    assert stretches(read(text, "read a > 2"))["a"][0] == (0, 0, False)
