"""Long and noisy inputs, on which default settings must give the right answer."""

import json
from datetime import datetime, timezone
from pathlib import Path

import pytest
from pytest import approx

import reasoner

CASES = Path(__file__).with_name("cases")


def chance(formula, *inputs):
    (answer,) = reasoner.query(*inputs, formulas=formula).queries
    return answer.probability


def test_ten_failed_probes_are_an_outage():
    result = reasoner.explain(CASES / "asym.scn")
    assert [(c.variable, c.was, c.likeliest) for c in result.changes] == [
        ("link", True, (9, 10)),
        ("link", False, (19, 20)),
    ]
    assert all(c.probability > 0.985 for c in result.changes)
    assert "link became false" in str(result)
    assert "nothing" not in str(result).lower()


def test_a_lapse_at_no_likely_time_is_still_told():
    result = reasoner.explain("eps(a) = 0.001; eps(~a) = 0.5; [0] a; [100] a; ~[0, 100] a")
    assert result.round_trips == ((0, 100, "a", approx(1)),)
    assert "a changed and changed back between 0 and 100" in str(result)
    assert "nothing" not in str(result).lower()


def test_each_of_ten_episodes_has_both_culprits():
    falls = [c for c in reasoner.explain(CASES / "story10.scn").changes if c.was]
    assert [(c.variable, c.start, c.end, c.probability) for c in falls] == [
        (name, episode + start, episode + 20, approx(share, abs=0.01))
        for episode in range(0, 1000, 100)
        for name, start, share in [("a", 0, 0.8), ("b", 15, 0.2)]
    ]


def test_the_first_explanation_blames_the_likelier_culprit_ten_times():
    best = reasoner.explain(CASES / "story10.scn").explanations[0]
    assert [s.variable for s in best.surprises if s.was] == ["a"] * 10
    assert best.probability == approx(0.107, abs=0.005)


@pytest.mark.parametrize("episodes", [2, 3, 4])
def test_the_first_explanation_has_whole_windows_in_every_episode(episodes):
    first, *middle, last = (CASES / "story10.scn").read_text().splitlines()
    lines = middle[: len(middle) // 10 * episodes]
    best = reasoner.explain(first, *lines, last).explanations[0]
    assert best.probability == approx(0.8**episodes, rel=0.05)


def test_a_fast_variable_changed_and_changed_back():
    report = str(reasoner.explain("eps(*) = 0.3; [0] a; [20] a"))
    assert "a almost surely changed and changed back" in report
    assert "nothing" not in report.lower()


def test_a_pump_just_switched_off_stays_off():
    assert 0 < chance("[2026-02-11T09:00:01Z] switch.pump", CASES / "pump.csv") < 0.001


def test_having_been_seen_healthy_makes_no_culprit():
    log, model = CASES / "onerow.csv", CASES / "onerow.scn"
    assert chance("[106] path", log, model) > 0.99
    probes = [line for line in log.read_text().splitlines() if line not in ("0,a,1", "0,b,1")]
    for rows in (log, reasoner.Text("\n".join(probes), log=True)):
        result = reasoner.explain(rows, model)
        thirds = approx(dict.fromkeys("abc", 1 / 3), abs=0.01)
        assert {c.variable: c.probability for c in result.changes} == thirds
        assert {e.surprises[0].variable: e.probability for e in result.explanations[:3]} == thirds


def test_a_short_opening_is_a_glitch_and_a_long_one_is_real():
    model = "glitch(*) = 2/h lasting 200ms; eps(*) = 1/h; eps(~*) = 0.2/h"
    result = reasoner.explain(CASES / "flap.csv", model)
    moments = [datetime(2026, 2, 11, 10, minute, tzinfo=timezone.utc) for minute in (0, 30)]
    assert [c.became for c in result.changes] == [True, False]
    for change, moment in zip(result.changes, moments):
        assert change.start < moment <= change.end and change.probability > 0.98
        assert (change.end - change.start).total_seconds() < 5
    assert [(w.place.line, w.probability > 0.99) for w in result.wrong_readings] == [(3, True)]
    best = result.explanations[0]
    assert [s.was for s in best.surprises] == [False, True]
    assert [place.line for place in best.discarded] == [3]


def test_fit_on_polls_is_not_mirrored():
    rates = reasoner.fit(CASES / "fit_poll.csv").fluents["s0"]
    assert (rates.eps, rates.eps_not) == approx((0.012, 0.016), abs=0.001)


def test_fit_tells_interchangeable_variables_apart():
    fluents = reasoner.fit(CASES / "fit_symmetric.scn").fluents.values()
    slow, fast = sorted((rates.eps, rates.eps_not) for rates in fluents)
    assert slow == approx((0.0013, 0.0013), rel=0.2)
    assert fast == approx((0.25, 0.25), rel=0.1)


def test_a_noisy_sensor_leaves_the_other_parts_alone():
    def best_by_rack(*files):
        parts = reasoner.explain(*(CASES / file for file in files)).parts
        firsts = [part.explanations[0] for part in parts if part.explanations]
        return {
            s.variable: (first.probability, s.start, s.end)
            for first in firsts
            for s in first.surprises
            if s.variable.startswith("m")
        }

    alone = best_by_rack("racks.scn")
    beside = best_by_rack("racks.scn", "sensor2000.csv", "sensor.scn")
    assert len(alone) == 30
    assert beside == {rack: approx(best) for rack, best in alone.items()}
    assert beside["m29"][0] == approx(0.51, abs=0.01)


def test_two_lone_failures_on_a_ring_are_wrong_readings(cli):
    ran = cli("explain", CASES / "noisy100.csv", CASES / "noisy_ring.scn", "--json")
    document = json.loads(ran.out)
    assert (ran.status, document["changes"]) == (0, [])
    assert [reading["time"] for reading in document["wrong_readings"]] == [35, 92]
    best = document["explanations"][0]
    assert (best["surprises"], [row["line"] for row in best["discarded"]]) == ([], [37, 94])


def test_a_clash_of_3000_links_needs_them_all(cli):
    lines = ["[0] v0", *(f"[0] v{i} -> v{i + 1}" for i in range(3000)), "[0] ~v3000"]
    with pytest.raises(reasoner.Contradiction) as caught:
        reasoner.explain("\n".join(lines))
    assert [place.text for place in caught.value.statements] == lines
    assert cli("explain", "-e", "\n".join(lines)).status == 1


def test_a_lapse_shorter_than_a_cell_is_still_a_change():
    text = "eps(a) = 0.01/h; eps(~a) = 5/min; [09:00] a; [16:00] a; ~[09:00, 16:00] a"
    result = reasoner.explain(text, top=0)
    assert [trip[2:] for trip in result.round_trips] == [("a", approx(1))]
    assert "nothing" not in str(result) and not result.notices


def test_rivals_may_change_from_either_value():
    parity = " ^ ".join(f"x{i}" for i in range(12))
    (rivals,) = reasoner.explain(f"[0] {parity}; [1] ~({parity})", top=0).rivals
    assert (rivals.count, rivals.probability) == (24, approx(1))


def test_the_order_of_changes_is_shown_however_long_the_interval():
    report = str(reasoner.explain(f"[0] a & ~b; [0, {10**9}] a | b; [{10**9}] ~a"))
    assert "first b became true, then a became false" in report


def test_candidates_that_were_asked_for_are_shown():
    links = " & ".join(f"link{i}" for i in range(25))
    result = reasoner.explain(f"[0] {links}; [10] ~({links})", candidates=True, top=None)
    assert str(result).count("became false after 0, by 10  ") == 25


def test_a_glitch_is_no_surprise_to_an_extension():
    log = reasoner.Text("time,d\n0,0\n10,1\n11,0\n30,0\n", "d.csv", log=True)
    options = reasoner.LogOptions(reading="events")
    text = "eps(*) = 0.01; glitch(d) = 0.01 lasting 2"
    (best,) = reasoner.explain(text, log, logs=options, extensions="fewest").explanations
    assert (best.surprises, [place.line for place in best.discarded]) == ((), [3])


def test_tuples_of_words_are_a_time_a_name_and_a_value():
    (change,) = reasoner.explain(reasoner.Rows([(0, "mode", "idle"), (5, "mode", "heat")])).changes
    assert change[:5] == (0, 5, "mode", "idle", "heat")


def test_a_spell_that_has_not_ended_says_so():
    rows = reasoner.Rows([(t, "a", t < 20 or 24 < t < 50) for t in range(55)])
    lines = str(reasoner.explain(rows)).splitlines()
    assert lines[5].split() == ["100%", "a", "became", "false", "20", "25", "5", "steps"]
    assert lines[6].split() == ["100%", "a", "became", "false", "50", "to", "the", "end"]


def test_an_unlikely_blip_does_not_end_a_spell():
    values = "1" * 10 + "0" * 10 + "11" + "0" * 10 + "1" * 10
    rows = reasoner.Rows([(t, "a", x == "1") for t, x in enumerate(values)])
    result = reasoner.explain(rows, "eps(a) = 0.02; eps(~a) = 0.03; reliability(a) = 0.95")
    assert [change.probability > 0.5 for change in result.changes] == [True, False, False, True]
    (outage,) = [line for line in str(result).splitlines() if "steps" in line][:1]
    assert outage.endswith("8–11   30–33  about 22 steps")


def test_a_certain_log_of_single_rows_suggests_noise():
    rows = reasoner.Rows([(t, "a", t % 10 != 5) for t in range(200)])
    assert "20 of the 20 spells rest on a single row" in str(reasoner.explain(rows))
    assert "single row" not in str(reasoner.explain(rows, "reliability(*) = 0.9"))
