"""Input that has no effect, or is given in the wrong way, is told the right way."""

from pathlib import Path

import pytest

import reasoner
from reasoner import InputError, Rows, Text

EXAMPLES = Path(__file__).parent.parent / "examples"
UNIX = Rows([(1774462509, "up", True), (1774462569, "up", False)])
PUMP = Rows([(0, "pump", True), (9, "pump", False)])
NO_ROW = (
    "<text>:1:1: `reliability` is for a log's rows, and none is on `{}`; "
    "to doubt a statement, end it with `@ {}`"
)
NO_LOG = "<text>:1:1: `read` and `ignore` are for logs, and the input has none"


@pytest.mark.parametrize(
    ("inputs", "notices"),
    [
        (["reliability(a) = 0.6"], [NO_ROW.format("a", 0.6)]),
        (["reliability(~a) = 0.3", PUMP], [NO_ROW.format("a", 0.9)]),
        (["reliability(*) = ?"], [NO_ROW.format("*", 0.9)]),
        (["reliability(a*) = 0.8", PUMP], [NO_ROW.format("a*", 0.8)]),
        (["reliability(*) = 0.9; reliability(pump) = 0.99", PUMP], []),
        (["ignore a"], [NO_LOG]),
        (["read a > 3"], [NO_LOG]),
    ],
)
def test_a_statement_about_rows_that_has_none_gets_a_notice(inputs, notices):
    assert list(reasoner.explain("[0] a; [5] ~a; eps(*) = 0.01", *inputs).notices) == notices


@pytest.mark.parametrize(
    ("inputs", "hint"),
    [
        ([EXAMPLES / "targets.csv"], "use `reasoner interpret`"),
        ([Rows([{"hypothesis": "a", "supports": "x", "weight": 2}])], "use `reasoner interpret`"),
        (
            [EXAMPLES / "cats.scn", EXAMPLES / "not_a.lp"],
            "rules in ASP are an extension: give the file after `--with`",
        ),
        (
            ["examples/cats.scn"],
            "give a file as `Path('examples/cats.scn')`, or on the command line without `-e`",
        ),
        (
            ["my log.csv"],
            "give a file as `Path('my log.csv')`, or on the command line without `-e`",
        ),
        ([UNIX, "eps(up) = 1/h"], "if a log's times are Unix times, give `--epoch s`"),
        ([UNIX, "[2026-03-25 18:00Z] up"], "if a log's times are Unix times, give `--epoch s`"),
        (
            [Rows([(1774462509000, "up", True)]), "eps(up) = 1/h"],
            "if a log's times are Unix times, give `--epoch ms`",
        ),
        ([PUMP, "eps(pump) = 1/h"], "drop the unit, or write the stamps as clock times"),
        (
            ['[0] "web-1"; eps("web-*") = 0.1'],
            'in a pattern, quote the text and leave each `*` outside, as in `"web-"*`',
        ),
    ],
)
def test_a_hint_points_the_right_way(inputs, hint):
    with pytest.raises(InputError) as caught:
        reasoner.explain(*inputs)
    assert caught.value.hint == hint


def test_a_fit_is_an_input():
    log = Text("time,a\n0,on\n5,on\n9,off\n20,off\n21,on\n", "a.csv", log=True)
    fitted = reasoner.fit(log)
    (rates,) = reasoner.explain(log, fitted).rates
    assert rates.eps == pytest.approx(fitted.fluents["a"].eps, rel=1e-4)


def test_the_first_incident_has_a_start_only_after_an_earlier_observation():
    log = Text("start,end,service\n2026-03-01 10:00,2026-03-01 10:30,api\n", "a.csv", log=True)
    assert reasoner.explain(log).notices == (
        "a.csv: `api` is true from 2026-03-01 10:00, and the log says nothing of before, so that "
        "start is not among the changes; to count it, observe `~api` a step earlier",
    )
    result = reasoner.explain(log, "[2026-03-01 09:59] ~api")
    assert not result.notices
    assert [(own.became, f"{own.end:%H:%M}") for own in result.changes] == [
        (True, "10:00"),
        (False, "10:30"),
    ]
    seconds = {own.value: own.expected for own in reasoner.durations(log).durations}
    assert seconds[True] == pytest.approx(29.5 * 60, abs=1)  # It ends within the last minute.
