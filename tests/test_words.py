"""Figures and headlines read as they are meant."""

import pytest

import reasoner
from grammar.times import DAY, MINUTE, SECOND
from reasoner.clock import Clock
from reasoner.reports.text.durations import length
from reasoner.reports.words import lasting

MINUTES = Clock("time of day", step=MINUTE)


def test_the_headline_says_where_the_possible_changes_are(examples):
    report = reasoner.explain(examples / "cats.scn", top=0).to_text()
    assert report.splitlines()[0] == "1 change in a, and 1 possible change in b."


def test_names_that_share_a_fitted_reliability_share_a_line():
    names = ("pump_a", "pump_b")
    rows = [(t, name, (t < 50) != (t % 17 == 3)) for t in range(100) for name in names]
    report = reasoner.explain(reasoner.Rows(rows), "reliability(pump_*) = ?").to_text()
    assert report.splitlines()[-1].split(maxsplit=1)[1] == "pump_a, pump_b"


@pytest.mark.parametrize(
    ("least", "most", "clock", "likeliest", "text"),
    [
        (1, 156, MINUTES, None, "1 min to 2.6 h"),
        (1, 156, MINUTES, 90, "1 min to 2.6 h, likeliest 1.5 h"),
        (30, 4320, MINUTES, 300, "30 min to 3 days, likeliest 5 h"),
        (90, 156, MINUTES, None, "1.5 to 2.6 h"),
        (5, 35, MINUTES, 20, "5 to 35 min, likeliest 20"),
        (1, 360, Clock("time of day", step=SECOND), None, "1 s to 6 min"),
        (1, 1, Clock("time of day", step=SECOND), None, "1 s"),
        (250, 1500, Clock("time of day", step=SECOND // 1000), None, "250 ms to 1.5 s"),
        (1, 1, Clock("date", step=DAY), None, "1 day"),
        (1, 9, Clock(), None, "1 to 9 steps"),
    ],
)
def test_no_end_of_a_spell_is_a_fraction_of_its_unit(least, most, clock, likeliest, text):
    assert lasting(least, most, clock, likeliest) == text


@pytest.mark.parametrize(
    ("seconds", "texts"),
    [
        ((1800, 180, 9360), ("30 min", "3 min to 2.6 h")),
        ((5400, 0, 9360), ("1.5 h", "0 to 2.6 h")),
        ((9360, 9360, 9360), ("2.6 h", "")),
    ],
)
def test_no_duration_is_a_fraction_of_its_unit(seconds, texts):
    own = reasoner.durations("[09:00] a; [12:00] ~a").durations[0]
    own = own._replace(**dict(zip(("expected", "low", "high"), seconds)))
    assert length(own, MINUTES) == texts
