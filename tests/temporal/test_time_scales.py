"""Small inputs whose answers must not depend on how values are encoded or how long a step is."""

from datetime import time

import pytest
from pytest import approx

import reasoner


def chance(formula, *inputs):
    return reasoner.query(*inputs, formulas=formula).queries[0].probability


def test_having_one_value_at_a_time_is_no_evidence():
    text = "variable valve in {ok, open, shut}; p(valve = ok) = 1"
    arrows = "eps(valve: ok -> open) = 0.01; eps(valve: ok -> shut) = 0.01"
    assert chance("[50] valve = ok", text, arrows) == approx(0.98**50)


def test_leaving_a_value_is_one_surprise(examples):
    (only,) = reasoner.explain(examples / "thermostat.scn").explanations
    assert [surprise[:4] for surprise in only.surprises] == [(0, 100, "mode", "heat")]


@pytest.mark.parametrize("clock", ["", " 00:00", " 00:00:00.000"])
def test_a_finer_stamp_changes_no_probability(clock):
    text = f"eps(a) = 0.04/h; [2026-03-01{clock}] a; [2026-03-03] a"
    assert chance("[2026-03-02] a", text) == approx(0.643522, abs=1e-6)


def test_a_rate_of_one_a_step_forces_nothing_on_a_clock():
    assert reasoner.count("eps(a) = 1/day; [2026-03-01] a; [2026-03-05] ~a").count == 1


@pytest.mark.parametrize(
    ("text", "window"),
    [("<f, 09:00:00, 17:00:00>", (time(9), time(17))), (f"[0] f & ~[0, {10**9}] f", (0, 10**9))],
)
def test_a_long_surprise_is_its_own_explanation(text, window):
    (only,) = reasoner.explain(text).explanations
    assert [surprise[:2] for surprise in only.surprises] == [window]
    assert only.probability > 0.99


def test_a_handover_is_cut_near_the_middle(examples):
    best = reasoner.explain(examples / "handover.scn").explanations[0]
    ((first, second),) = best.order
    assert (first.fluent, second.fluent, first.end) == ("~ups", "mains", time(12))
    assert best.probability == approx(0.5, abs=0.01)


def test_a_swap_may_come_at_each_step():
    text = "[08:00] a & ~b; [08:00, 08:10] a ^ b; [08:10] ~a & b"
    assert len(reasoner.explain(text).explanations) == 10


def test_a_late_query_widens_the_assumed_span():
    assert chance("[1000] raining", "[0] raining") > 0.99
