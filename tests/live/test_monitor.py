"""Logs of each form, however their rows are grouped, and what cannot be watched."""

import json
from datetime import datetime

import pytest

from reasoner import Contradiction, InputError, LogOptions, Text, fit, query
from reasoner.live.monitor import Monitor

STEPS = "eps(*) = 0.01; eps(~*) = 0.02; reliability(*) = 0.95"
CLOCK = "eps(*) = 0.01/min; eps(~*) = 0.02/min; reliability(*) = 0.95"
JSON = [
    {"time": 1, "name": "a", "value": True},
    {"value": False, "note": "x", "name": "b", "time": 2},
    {"time": 4, "name": "a", "value": "off"},
]
LOGS = {
    "titles": (STEPS, "Doors\n\ntime;a;b\n1;on;off\n# c\n2;;on\nDoors\ntime;a;b\n9;off;\n", "9"),
    "no header": (STEPS, "1,a,on\n2,b,off\n7,a,off\n", "7"),
    "quoted": (STEPS, 'time,name,value,note\n1,a,on,"two\nlines"\n3,a,off,"x,\n\ny"\n', "3"),
    "json": (STEPS, "\n".join(map(json.dumps, JSON)), "4"),
    "new keys": (STEPS, '{"time": 1, "a": true}\n{"time": 3, "b": false}', "3"),
    "amounts": (STEPS, "time,a,heat\n1,on,20.5\n2,off,1\n3,off,0\n", "3"),
    "read": (STEPS + "; read heat > 20 as a", "time,heat\n1,20.5\n2,1\n3,0\n", "3"),
    "finer": (CLOCK, "time,a\n09:00,on\n09:10,off\n09:10:30,off\n09:11,on\n", "09:11"),
    "day first": (CLOCK, "time,a\n31/01/2026 23:50,on\n01/02/2026 00:10,0\n", "2026-02-01 00:10"),
    "unix": (CLOCK, "time,a\n1774462509.25,on\n1774462569,off\n", "2026-03-25T18:16:09Z"),
}


def told(monitor, lines):
    return [(own.time, own.variable, own.value) for own in monitor.read(lines)]


@pytest.mark.parametrize("form", LOGS)
@pytest.mark.parametrize("size", [1, 2, 100])
def test_a_log_is_read_as_query_reads_it(form, size):
    scenario, text, last = LOGS[form]
    monitor, lines = Monitor(scenario), text.splitlines()
    for start in range(0, len(lines), size):
        told(monitor, lines[start : start + size])
    monitor.close()
    found = {name: own.probabilities[True] for name, own in monitor.probabilities().items()}
    expected = query(scenario, Text(text, log=True), formulas=[f"[{last}] {n}" for n in found])
    assert "a" in found
    assert "b" in found or form != "new keys"
    assert "heat" not in found
    assert list(found.values()) == pytest.approx([own.probability for own in expected.queries])


def test_rows_from_python():
    monitor = Monitor(CLOCK)
    first, second = datetime(2026, 3, 1, 9), datetime(2026, 3, 1, 19, 0, 0, 250_000)
    (alert,) = monitor.feed([{"time": first, "name": "a", "value": True}])
    assert alert.record() == {
        "time": first,
        "variable": "a",
        "value": True,
        "was": None,
        "probability": pytest.approx(0.95 * 2 / (0.95 * 2 + 0.05)),
    }
    assert monitor.feed([]) == []
    (alert,) = monitor.feed([{"value": False, "name": "a", "time": second}])
    assert (alert.time, alert.value, alert.was) == (second, False, True)


@pytest.mark.parametrize("value", [1, "on", True])
def test_a_lone_triple_is_a_time_a_name_and_a_value(value):
    (alert,) = Monitor("eps(up) = 0.1").feed([(0, "up", value)])
    assert alert[:3] == (0, "up", True)


def test_the_hour_that_repeats_goes_on_forwards():
    monitor = Monitor("eps(*) = 1/h", logs=LogOptions(zone="Europe/Berlin"))
    told(monitor, ["time,a", "2026-10-25 02:50,on"])
    ((time, _, _),) = told(monitor, ["2026-10-25 02:10,off"])
    assert time.isoformat() == "2026-10-25T02:10:00+01:00"


def test_a_value_can_become_sure_by_time_alone():
    monitor = Monitor("eps(*) = 0.001; eps(~*) = 0.1")
    alerts = monitor.feed([(0, "a", False), (10, "b", True), (40, "b", True)])
    assert [(own.time, own.value, own.observed) for own in alerts if own.variable == "a"] == [
        (0, False, 0),
        (40, True, 0),
    ]


def test_a_transient_may_have_more_values_than_any_variable_that_is_reported():
    monitor = Monitor("variable wind in {calm, breeze, gale}; transient wind; eps(a) = 0.1")
    alerts = monitor.feed([(0, "a", True), (0, "wind", "gale")])
    assert [own[:3] for own in alerts] == [(0, "a", True)]


def test_a_failure_that_cannot_be_placed_gets_a_notice():
    monitor = Monitor("eps(*) = 0.001; define path = a & b")
    alerts = monitor.feed([(time, "path", time < 3) for time in range(20)])
    assert [own.value for own in alerts] == [True, True]
    assert monitor.notices[1:] == [
        f"7: `{name}` is in doubt: that it is still true has 50%" for name in "ab"
    ]


def test_events_at_one_time_may_resolve_each_other():
    scenario = "eps(*) = 0.01; define short = a; define long = a & b"
    monitor = Monitor(scenario, logs=LogOptions(reading="events"))
    monitor.feed([(0, "short", True), (0, "long", True)])
    assert monitor.feed([(5, "short", False)]) == []
    assert [own[:3] for own in monitor.feed([(5, "long", False)])] == [(5, "a", False)]
    monitor.feed([(7, "long", True)])
    with pytest.raises(Contradiction) as raised:
        monitor.feed([(8, "short", True)])
    assert raised.value.statements[0].line == 5


def test_an_event_may_hold_while_two_variables_swap():
    scenario = "eps(*) = 0.1/min; define one = a ^ b"
    monitor = Monitor(scenario, logs=LogOptions(reading="events"))
    alerts = monitor.feed([("09:00", "one", True), ("09:00", "a", True), ("09:05", "a", False)])
    assert [own[1:3] for own in alerts[2:]] == [("a", False), ("b", True)]
    assert monitor.notices[1].startswith("<rows>:3: two variables would have to change at one")


def test_a_skipped_event_ends_the_value_before_it():
    monitor = Monitor("eps(*) = 0.1", logs=LogOptions(reading="events", skip_bad_rows=True))
    for line in ("time,name,value", "0,a,on", "3,a,of", "3,b,on"):
        told(monitor, [line])
    assert monitor.probabilities()["a"].probabilities[True] == pytest.approx(0.9)


def test_a_file_is_rotated_before_its_first_row():
    monitor = Monitor("eps(*) = 0.1")
    assert list(monitor.read(["time,a"], first=1)) == []
    with pytest.raises(InputError) as raised:
        list(monitor.read(["time,a\r1,on", "2,of"], first=1))
    assert (monitor.time, raised.value.place.line) == (1, 3)


def test_the_alerts_before_an_error_are_kept():
    monitor = Monitor("eps(*) = 0.01")
    with pytest.raises(InputError, match="`maybe` is not a Boolean value"):
        monitor.feed([(0, "a", "on"), (1, "a", "off"), (2, "a", "maybe"), (3, "a", "on")])
    assert [own.time for own in monitor.alerts] == [0, 1]
    with pytest.raises(InputError):
        monitor.feed([(4, "a", "on")])


def test_late_and_bad_rows_are_counted(cli):
    rows = "time,a\n5,on\n3,off\n6,of\nx7,off\n4,off\n8,off\n"
    status, out, err = cli("watch", "-e", "eps(a) = 0.01", "-", "--skip-bad-rows", stdin=rows)
    assert (status, out) == (0, "5     100%  a is true\n8     100%  a is false, was true\n")
    assert err.splitlines()[1:] == [
        "notice: left out 2 bad rows so far, such as <stdin>:4: `of` is not a Boolean value",
        "notice: left out 1 late row so far, <stdin>:3: its time 3 is before 5 on line 2",
        "notice: left out 2 late rows so far, such as <stdin>:6: its time 4 is before 5 on line 2",
    ]


def test_a_contradiction_names_its_row(cli):
    status, out, err = cli("watch", "-e", "eps(a) = 0.01", "-", stdin="time,a\n5,on\n5,off\n")
    assert (status, out) == (1, "5     100%  a is true\n")
    assert err.splitlines()[1:] == [
        "error: the input contradicts itself: this cannot follow what came before",
        "  <stdin>:3: 5,off",
        "  = help: if rows can be wrong, say how often they are right: `reliability(a) = 0.99`",
    ]


ROWS = "time,name,value\n5,a,on\n"


@pytest.mark.parametrize(
    ("scenario", "rows", "message", "place"),
    [
        ("[0] a", "", "`watch` needs the rates of `a` given", "eps(a) = 0.001"),
        ("eps(a) = 0", "", "`watch` needs the rates of `a` given", "eps(~a) = 0.001"),
        ("eps(a) = 0.1", ROWS + "6,b,on", "`watch` needs the rates of `b` given", "<stdin>:3:1"),
        ("eps(a) = ?", "", "`watch` needs this number given", "<-e>:1:1"),
        ("eps(*) = 0.1; reliability(*) = ?", ROWS, "`watch` needs this number", "<-e>:1:15"),
        ("eps(*) = 0.1", ROWS + "6,m,idle", "`idle` is not a Boolean value", "variable m in"),
        ("eps(*) = 0.1", ROWS + "09:00,a,on", "`09:00` is another kind of time", "<stdin>:3:1"),
        ("eps(*) = 0.1; [9] a", ROWS, "this observation reaches past", "<-e>:1:15"),
        ("eps(*) = 0.1; ~[0, 3] a", "", "`watch` takes an interval only where", "<-e>:1:15"),
        ("eps(*) = 0.1", "start,end,name\n1,2,a", "a log of intervals cannot", "<stdin>:1:7"),
        ("eps(*) = 0.1", ROWS + "name,time,value", "this header differs", "<stdin>:3:1"),
        ("eps(*) = 0.1", ROWS + '6,a,"on', "this quote is never closed", "<stdin>:3:5"),
        ("eps(*) = 0.1", "some words\nand 2 more", "this log holds no observation", "<stdin>:1"),
    ],
)
def test_refusals(cli, scenario, rows, message, place):
    status, _, err = cli("watch", "-e", scenario, "-", stdin=rows)
    assert status == 2
    assert f"error: {message}" in err
    assert place in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-", "-q", "[3] a"], "this formula takes no stamp"),
        (["-", "-q", "a & typo"], "the input never mentions `typo`"),
        (["one.csv", "two.csv"], "`watch` follows one log, and was given 2"),
        ([], "`watch` follows one log, and was given none"),
        (["absent.csv"], "cannot read `absent.csv`: No such file or directory"),
    ],
)
def test_bad_arguments(cli, arguments, message):
    status, _, err = cli("watch", "-e", "eps(a) = 0.1", *arguments)
    assert (status, err.splitlines()[0]) == (2, f"error: {message}")


def test_a_new_name_cannot_join_a_system():
    monitor = Monitor("eps(*) = 0.01; eps(pump*) = 0.2 if hot; p(pump1) = 0.9")
    monitor.feed([(0, "pump1", True)])
    with pytest.raises(InputError, match="a pattern ties the new name `pump2`"):
        monitor.feed([(1, "pump2", True)])


RECOVERING = "eps(*) = 0.01; eps(~*) = 0.3"
ROUNDS = ["time,name,value", "0,a,1", "0,b,1", "10,a,1", "10,b,0", "20,a,1", "20,b,0"]


def test_rows_at_one_time_are_judged_together(cli):
    status, out, _ = cli("watch", "-e", RECOVERING, "-", stdin="\n".join(ROUNDS))
    assert (status, out.splitlines()) == (
        0,
        ["0     100%  a is true", "0     100%  b is true", "10     100%  b is false, was true"],
    )


def test_what_a_row_observes_is_told_at_once_and_the_rest_waits():
    monitor = Monitor(RECOVERING, formulas="a & b")
    each = [
        [own[:3] for own in monitor.read([line], more=True)]
        for line in [*ROUNDS, "30,a,1", "40,b,0", "50,a,1"]
    ]
    assert each[1:] == [
        [(0, "a", True)],
        [(0, "b", True), (0, "a & b", True)],
        [],
        [(10, "b", False), (10, "a & b", False)],
        [],
        [],
        [],
        [(30, "b", True), (30, "a & b", True), (40, "b", False)],
        [(40, "a & b", False)],
    ]
    assert [own[:3] for own in monitor.flush()] == [(50, "b", True), (50, "a & b", True)]
    assert monitor.flush() == []


WORDS = "time,a\n0,up\n5,broken\n9,up\n"


@pytest.mark.parametrize(
    ("scenario", "log", "values"),
    [
        ("", WORDS, ["up", "broken", "up"]),
        ("variable a in {idle, Broken, up}", WORDS, ["up", "Broken", "up"]),
        ("", WORDS.replace("broken", "stand by"), ["up", "stand by", "up"]),
        ("", "time,name,status\n0,a,200\n5,a,503\n9,a,200\n", ["200", "503", "200"]),
    ],
)
def test_what_fit_prints_will_do(scenario, log, values):
    table = Text(log, log=True)
    fitted = str(fit(scenario, table))
    assert [own.value for own in Monitor(scenario, fitted).read(log)] == values
    (answer,) = query(scenario, fitted, table, formulas=f'[5] a = "{values[1]}"').queries
    assert answer.verdict == "certain"


def test_a_value_that_fit_never_saw_is_pointed_out():
    fitted, later = str(fit(Text(WORDS, log=True))), WORDS + "12,idle\n"
    assert "variable a in {up, broken}" in fitted.splitlines()
    for ask in (
        lambda: list(Monitor(fitted).read(later)),
        lambda: query(fitted, Text(later, log=True), formulas="[3] a = up"),
    ):
        with pytest.raises(InputError, match="`idle` is not a value of `a`") as raised:
            ask()
        assert "add it to the `variable` statement" in raised.value.hint
