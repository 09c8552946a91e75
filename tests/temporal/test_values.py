"""Variables with several values, counting formulas and name patterns, worked out by hand."""

import json
import math
import random
from datetime import time
from itertools import permutations

import pytest
from pytest import approx

import reasoner

VALUES = ("idle", "heat", "cool")
MODE = "variable mode in {idle, heat, cool}"


def chance(formula, *inputs):
    (answer,) = reasoner.query(*inputs, formulas=formula).queries
    return answer.probability


def arrow(rates, source, target):
    return chance(f"[1] mode = {target}", MODE, rates, f"[0] mode = {source}")


def windows(explanation):
    return [(s.fluent, s.start, s.end) for s in explanation.surprises]


EVERY_RATE = "eps(mode: idle -> heat) = 0.1; eps(mode = idle) = 0.4; eps(mode) = 0.6; eps(*) = 0.8"
ONE_ARROW = "eps(mode: idle -> heat) = 0.1; eps(*) = 0.8"


@pytest.mark.parametrize(
    ("rates", "source", "target", "expected"),
    [
        pytest.param(EVERY_RATE, "idle", "heat", 0.1, id="its own statement"),
        pytest.param(EVERY_RATE, "idle", "cool", 0.4 / 2, id="its source's"),
        pytest.param(EVERY_RATE, "heat", "idle", 0.6 / 2, id="its variable's"),
        pytest.param(ONE_ARROW, "idle", "cool", 0, id="0 beside an arrow from its source"),
        pytest.param(ONE_ARROW, "heat", "idle", 0, id="0 beside any arrow"),
        pytest.param("eps(*) = 0.8", "idle", "cool", 0.8 / 2, id="the star's"),
        pytest.param(
            "eps(mode = idle) = 0.4; eps(*) = 0.8", "heat", "cool", 0.8 / 2, id="no arrow is given"
        ),
        pytest.param("[50] other", "idle", "cool", 0.001 / 50 / 2, id="assumed"),
        pytest.param(EVERY_RATE, "idle", "idle", 1 - 0.1 - 0.2, id="staying takes the rest"),
    ],
)
def test_an_arrow_has_the_first_rate_that_exists(rates, source, target, expected):
    assert arrow(rates, source, target) == approx(expected)


CYCLE = """eps(mode: idle -> heat) = 0.1
eps(mode: heat -> cool) = 0.2
eps(mode: cool -> idle) = 0.4
"""


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        pytest.param(
            CYCLE + "p(mode = idle) = 0.2; p(mode = heat) = 0.3; p(mode = cool) = 0.5",
            [0.2, 0.3, 0.5],
            id="its own statement",
        ),
        pytest.param(CYCLE + "p(mode = idle) = 0.8", [0.8, 0.1, 0.1], id="a share of the rest"),
        pytest.param(CYCLE, [4 / 7, 2 / 7, 1 / 7], id="stationary"),
        pytest.param(
            "eps(mode: idle -> heat) = 0.1; eps(mode: cool -> heat) = 0.2",
            [1 / 3] * 3,
            id="the stationary one is not positive",
        ),
        pytest.param(
            "eps(mode: idle -> heat) = 0.1; eps(mode: heat -> idle) = 0.2",
            [1 / 3] * 3,
            id="the stationary one is not unique",
        ),
        pytest.param("", [1 / 3] * 3, id="nothing is given"),
    ],
)
def test_a_value_has_the_first_prior_that_exists(given, expected):
    text = f"{MODE}\n{given}\n[0] mode in {{idle, heat, cool}}"
    assert [chance(f"[0] mode = {value}", text) for value in VALUES] == approx(expected)


def test_assumed_rates_take_in_the_times_of_each_query_alone():
    def in_heat(t, span):
        return (1 - (1 - 1.5 * 0.001 / span) ** t) / 3

    asked = ["[5] mode = heat", "[1000] mode = heat"]
    answers = reasoner.query(MODE, "[0] mode = idle; [10] other", formulas=asked).queries
    assert [a.probability for a in answers] == approx([in_heat(5, 10), in_heat(1000, 1000)])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("mode != idle", 0.8),
        ("mode in {idle, cool}", 0.7),
        ("~mode = idle", 0.8),
        ("~mode in {idle, cool} & a", 0.3 * 0.1),
        ("mode = heat -> mode = cool", 0.7),
        ("mode = heat & mode = cool", 0),
        ("atleast(2, a, b, mode = cool)", 0.1 * 0.4 + (0.1 * 0.6 + 0.9 * 0.4) * 0.5),
        ("atmost(1, a, b, mode = cool)", 0.9 * 0.6 + (0.1 * 0.6 + 0.9 * 0.4) * 0.5),
        ("atleast(2, a, a, b)", 0.1),
        ("atleast(0, a, b)", 1),
        ("atmost(0, a, b)", 0.9 * 0.6),
    ],
)
def test_comparisons_and_counting(formula, expected):
    priors = "p(mode = idle) = 0.2; p(mode = heat) = 0.3; p(a) = 0.1; p(b) = 0.4"
    text = "[0] mode = idle | a | b | true"
    assert chance(f"[0] {formula}", MODE, priors, text) == approx(expected)


def test_values_are_names_quoted_text_or_integers():
    text = 'variable v in {ok, "not found", 500}; eps(v) = 0.2; [0] v = "not found"; [1] v != ok'
    assert chance("[1] v = 500", text) == approx(0.1 / 0.9)


def test_the_new_words_are_still_names():
    assert reasoner.count("[0] variable & in; [1] ~variable | ~in; [2] atleast | atmost").count == 2


LINKS = "[0] link_a & link_b & pump"


def test_a_name_beats_a_pattern_which_beats_the_star():
    names = ("link_a", "link_b", "pump")
    rates = "eps(*) = 0.3; eps(link_*) = 0.2; eps(link_a) = 0.1"
    assert [chance(f"[1] ~{name}", rates, LINKS) for name in names] == approx([0.1, 0.2, 0.3])
    rates, down = rates.replace("(", "(~"), "[0] ~link_a & ~link_b & ~pump"
    assert [chance(f"[1] {name}", rates, down) for name in names] == approx([0.1, 0.2, 0.3])
    priors = "p(*) = 0.3; p(link_*) = 0.2; p(link_a) = 0.1; [0] link_a | link_b | pump | true"
    assert [chance(f"[0] {name}", priors) for name in names] == approx([0.1, 0.2, 0.3])


def test_patterns_in_reliability():
    names = ("link_a", "link_b", "pump")
    rows = reasoner.Rows([(0, name, True) for name in names])
    text = (
        "eps(*) = 0.1; reliability(*) = 0.7; reliability(link_*) = 0.8; reliability(link_a) = 0.9"
    )
    assert [chance(f"[0] {name}", text, rows) for name in names] == approx([0.9, 0.8, 0.7])


def test_a_pattern_covers_a_variable_with_several_values():
    assert arrow("eps(mo*) = 0.2; eps(*) = 0.8", "idle", "heat") == approx(0.1)


def test_two_patterns_must_agree_on_a_name():
    assert chance("[1] ~link_a", "eps(link_*) = 0.2; eps(li*) = 0.2", LINKS) == approx(0.2)
    with pytest.raises(reasoner.InputError):
        reasoner.explain("eps(link_*) = 0.2; eps(li*) = 0.1", LINKS)


def test_a_candidate_sums_over_the_next_value():
    result = reasoner.explain(MODE, EVERY_RATE, "[0] mode = idle; [1] mode != idle")
    ((surprise,),) = (e.surprises for e in result.explanations)
    assert (surprise.variable, surprise.was, surprise.fluent) == ("mode", "idle", "mode=idle")
    assert result.explanations[0].probability == approx(1)


def test_json(cli):
    text = f"{MODE}; {EVERY_RATE}; [0] mode = idle & a; [1] mode != idle"
    (explanation,) = json.loads(cli("explain", "-e", text, "--json").out)["explanations"]
    (surprise,) = explanation["surprises"]
    assert [surprise[k] for k in ("fluent", "from", "to")] == ["mode=idle", 0, 1]
    assert surprise["probability"] == approx(1)
    assert json.loads(cli("timeline", "-e", text, "--json").out)["fluents"] == {
        "a": [{"time": 0, "probability": 1}],
        "mode": [
            {"time": 0, "values": approx({"idle": 1, "heat": 0, "cool": 0})},
            {"time": 1, "values": approx({"idle": 0, "heat": 1 / 3, "cool": 2 / 3})},
        ],
    }


@pytest.mark.parametrize("atom", ['surprise("mode", "heat", 0, 50)', 'holds("mode", 50, "cool")'])
def test_extensions_see_values(examples, tmp_path, atom):
    (tmp_path / "late.lp").write_text(f":- {atom}.")
    result = reasoner.explain(examples / "thermostat.scn", extensions=tmp_path / "late.lp")
    assert list(map(windows, result.explanations)) == [[("mode=heat", 50, 100)]]


def test_fit_recovers_the_arrows_and_can_be_given_back():
    rates = dict(zip(permutations(VALUES, 2), [0.05, 0.01, 0.02, 0.08, 0.04, 0.015]))
    rng, history = random.Random(0), ["idle"]
    for _ in range(12_000):
        leaving = [rates.get((history[-1], value), 0) for value in VALUES]
        history += rng.choices([*VALUES, history[-1]], [*leaving, 1 - sum(leaving)])
    text = "\n".join(f"[{t}] mode = {history[t]}" for t in range(0, len(history), 2))
    fitted = str(reasoner.fit(MODE, text))
    for (source, target), rate in rates.items():
        error = 4 / math.sqrt(rate * history.count(source))
        assert arrow(fitted, source, target) == approx(rate, rel=error)
    assert reasoner.count(MODE, text, fitted).count == 1


def test_a_valve_sticks_for_good(examples):
    found = chance("[50] valve = ok", examples / "valve.scn", "p(valve = ok) = 1")
    assert found == approx(0.98**50)


def test_a_thermostat_has_one_explanation(examples):
    result = reasoner.explain(examples / "thermostat.scn")
    assert (result.count, windows(result.explanations[0])) == (1, [("mode=heat", 0, 100)])
    assert "<mode = heat, 0, 100>" in str(result)


@pytest.mark.parametrize("finer", ["", " 00:00", " 00:00:00", " 00:00:00.000"])
def test_a_finer_stamp_moves_no_probability(finer):
    text = f"eps(a) = 0.04/h; [2026-03-01{finer}] a; [2026-03-03] a"
    assert chance("[2026-03-02] a", text) == approx(0.643522, abs=1e-6)


def test_a_change_a_day_is_no_contradiction():
    result = reasoner.explain("eps(a) = 1/day; [2026-03-01] a; [2026-03-05] ~a")
    assert (result.count, result.explanations[0].probability) == (1, approx(1))


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("<pump, 09:00:00, 17:00:00>", ("pump", time(9), time(17))),
        ("[0] f & ~[0, 1000000000] f", ("f", 0, 10**9)),
    ],
)
def test_a_window_that_is_free_throughout_is_listed_whole(text, window):
    best = reasoner.explain(text).explanations[0]
    assert windows(best) == [window]
    assert best.probability > 0.99


def test_a_handover_splits_near_noon(examples):
    best = reasoner.explain(examples / "handover.scn").explanations[0]
    on, off = best.surprises
    assert (on.fluent, on.start, off.fluent, off.end) == ("~ups", time(8), "mains", time(16))
    assert time(11) < on.end < time(13) and time(11) < off.start < time(13)
    assert best.probability == approx(0.5, rel=0.05)


def test_a_swap_has_an_explanation_for_each_step():
    result = reasoner.explain("[08:00] a & ~b; [08:00, 08:10] a ^ b; [08:10] ~a & b")
    assert result.count == len(result.explanations) == 10


def test_one_observation_persists_up_to_a_far_query():
    assert chance("[1000] raining", "[0] raining") > 0.99
