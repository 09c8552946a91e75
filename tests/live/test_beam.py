"""Past the width, figures are marked, close to the exact ones, and never a false contradiction."""

import random

import pytest

from benchmarks.watching import probed, ring
from reasoner import Contradiction, Text, query
from reasoner.live.monitor import Monitor

LINKS = [f"l{i}" for i in range(14)]


@pytest.mark.parametrize("links", [13, 14])
def test_a_beam_is_close_to_query(links):
    rng = random.Random(links)
    scenario, table = probed(ring(links, rng), 40, 0.05, rng, (0.002, 0.05))
    monitor = Monitor(scenario)
    list(monitor.read(table.splitlines()))
    found = monitor.probabilities()
    formulas = [f"[{monitor.time}] {name}" for name in found]
    exact = query(scenario, Text(table, log=True), formulas=formulas[:4], limit=1).queries
    assert not all(own.exact for own in found.values())
    for own, answer in zip(found.values(), exact):
        assert own.probabilities[True] == pytest.approx(answer.probability, abs=0.002)


@pytest.mark.parametrize("p", [0.5, 0.6])
def test_a_beam_over_even_chances_is_not_biased(p):
    formula = f"atleast(13, {', '.join(f'l{i}' for i in range(24))})"
    monitor = Monitor(f"eps(*) = 0.1; p(*) = {p}; define most = {formula}", formulas="most")
    monitor.feed([(0, "other", True)])
    expected = query(f"p(*) = {p}; [0] {formula} | true", formulas=f"[0] {formula}")
    chances, exact = monitor.probabilities()["most"]
    assert not exact
    assert chances[True] == pytest.approx(expected.queries[0].probability, abs=0.04)


def test_a_row_whose_explanation_was_dropped_is_no_contradiction():
    scenario = f"""
        eps(l*) = 0.1; eps(rare) = 1e-30; eps(~rare) = 0.1; eps(rarer) = 1e-40; eps(~rarer) = 0.1
        define noisy = rare & rarer & ({" | ".join(LINKS)}); reliability(noisy) = 0.9
        define both = rare & rarer"""
    monitor = Monitor(scenario)
    monitor.feed([(0, "noisy", True)])
    (alert,) = monitor.feed([(1, "both", False)])
    assert (alert.variable, alert.value, alert.exact) == ("rare", False, False)
    assert alert.record()["exact"] is False
    assert sum("approximate" in notice for notice in monitor.notices) == 1


def test_a_narrow_beam_never_contradicts_a_true_history(seeds):
    for seed in seeds[:10]:
        rng = random.Random(seed)
        scenario, table = probed(ring(12, rng), 60, 0, rng, (0.02, 0.1))
        monitor = Monitor(scenario, width=8)
        list(monitor.read(table.splitlines()))
        assert monitor.time == 60


def test_what_cannot_hold_in_any_state_is_a_contradiction_in_a_beam_too():
    monitor = Monitor(f"eps(*) = 0.1; define any = {' | '.join(LINKS)}; define never = l0 & ~l0")
    monitor.feed([(0, "any", True)])
    with pytest.raises(Contradiction):
        monitor.feed([(1, "never", True)])
