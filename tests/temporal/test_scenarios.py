"""Rates, clock time, numbers at the edges, and what is wrong with a scenario."""

import math
from datetime import datetime, time, timedelta, timezone

import pytest
from pytest import approx

import reasoner
from reasoner import Contradiction, InputError, LimitError


def changes(*inputs, **options):
    explanations = reasoner.explain(*inputs, **options).explanations
    return [[(s.fluent, s.start, s.end) for s in e.surprises] for e in explanations]


def answer(text, formula):
    return reasoner.query(text, formulas=formula).queries[0]


@pytest.mark.parametrize(
    ("given", "chain"),
    [
        ("", (0.5, 1e-4, 1e-4)),
        ("p(a) = 0.8", (0.8, 4e-5, 1.6e-4)),
        ("eps(a) = 0.01", (0.5, 0.01, 0.01)),
        ("eps(~*) = 0.01; p(*) = 0.2", (0.2, 0.04, 0.01)),
        ("eps(*) = 0.5; eps(a) = 0.01; eps(~a) = 0.03", (0.75, 0.01, 0.03)),
        ("eps(a) = 0", (0.5, 0, 1e-4)),
        ("eps(a) = 0; eps(~a) = 0.1", (0.5, 0, 0.1)),
        ("eps(a) = 0; eps(~a) = 0", (0.5, 0, 0)),
        ("p(a) = 1", (1, 1e-4, 2e-4)),
        ("p(a) = 1; eps(a) = 0.1", (1, 0.1, 1e-4)),
    ],
)
def test_what_is_missing_is_filled_in(given, chain):
    (rates,) = reasoner.explain("[0] a; [10] a | ~a", given).rates
    assert (rates.p, rates.eps, rates.eps_not) == approx(chain)


def test_filling_in_forbids_nothing():
    assert changes("eps(dead) = 0; [0] ~dead; [5] dead") == [[("~dead", 0, 5)]]
    assert changes("p(*) = 1; [0] a; [5] ~a") == [[("a", 0, 5)]]
    assert changes("eps(a) = 1e-300; eps(~a) = 0.5; [0] ~a") == [[]]


def test_a_forbidden_change_goes_before_minimising():
    text = "[0] a & b & c; [5] ~a | ~b & ~c; eps(a) = 0"
    assert changes(text) == [[("b", 0, 5), ("c", 0, 5)]]


def test_length_of_time_costs_nothing():
    last = 2**63 - 1
    assert changes(f"[0] a; [{10**18}] ~a") == [[("a", 0, 10**18)]]
    assert changes(f"define d = a & ~b; [0, {last - 1}] d; [7] b | c; [{last}] ~a") == [
        [("a", last - 1, last)]
    ]
    assert [m.time for m in reasoner.timeline(f"[3, {last}] a").fluents["a"]] == [3, last]


def test_unlikely_is_not_impossible():
    text = "eps(*) = 1e-300; [0] a & b & c"
    found = answer(text, "[1] ~a & ~b & ~c")
    assert (found.probability, found.log10_probability, found.verdict) == (
        0,
        approx(-900),
        "unexpected",
    )
    first, second = reasoner.explain(text, "[1] ~a | ~b & ~c").explanations
    assert (first.probability, second.log10_probability) == (approx(1), approx(-300))
    assert "1.00e-298%" in str(reasoner.explain(text, "[1] ~a | ~b & ~c"))
    stays = answer("eps(a) = 0.5; [0] a", f"[0, {10**18}] a")
    assert (stays.log10_probability, stays.verdict) == (
        approx(-(10**18) * math.log10(2)),
        "expected",
    )


@pytest.mark.parametrize(("eps", "eps_not"), [(1e-300, 1e-300), (1e-3, 1e-20), (1e-12, 1e-12)])
def test_a_brief_lapse_keeps_its_digits(eps, eps_not):
    text = f"eps(a) = {eps}; eps(~a) = {eps_not}; [0] a; [100] a"
    ways = sum((100 - k) * (1 - eps) ** -(k + 1) for k in range(1, 100))
    expected = math.log10(ways) + math.log10(eps) + math.log10(eps_not)
    assert answer(text, "<a, 0, 100>").log10_probability == approx(expected, abs=1e-6)


def test_a_rate_of_1_keeps_its_parity_over_any_gap():
    assert answer("eps(*) = 1; [0] a", f"[{10**18 + 1}] a").verdict == "impossible"
    assert answer("eps(*) = 1; [0] a", f"[{10**18}] a").verdict == "certain"


def test_a_chain_of_definitions_is_ordinary():
    lines = ["define d0 = a", *(f"define d{i + 1} = ~(d{i} & true)" for i in range(5000))]
    assert changes("\n".join(lines), "[0] d5000; [5] ~a; [9] d5000 | false") == [
        [("a", 0, 5), ("~a", 5, 9)]
    ]


def test_shared_definitions_are_not_copied_out():
    lines = ["define d0 = a | b", *(f"define d{i + 1} = d{i} & d{i}" for i in range(200))]
    assert reasoner.count("\n".join(lines), "[0] a & b; [1] ~d200; [2] d200").count == 2


def test_deep_and_long_formulas():
    deep = "".join(f"a{i} {'&|'[i % 2]} (" for i in range(1200)) + "z" + ")" * 1200
    assert changes(f"[0] {deep}; [1] ~a0") == [[("a0", 0, 1)]]
    assert changes("[0] " + " -> ".join(f"a{i}" for i in range(3000))) == [[]]


def test_umbrella(examples):
    rain = reasoner.timeline(examples / "umbrella.scn").fluents["rain"]
    assert [round(m.probability, 4) for m in rain] == [
        0.6469,
        0.8673,
        0.8204,
        0.3075,
        0.8204,
        0.8673,
    ]


def test_one_glitch_is_weighed_against_two_changes(examples):
    best = reasoner.explain(examples / "sensor.scn").explanations[0]
    assert [(s.fluent, s.end) for s in best.surprises] == [("up", 50), ("~up", 80)]
    assert [place.text for place in best.discarded] == ["[20] ~up @ 0.95"]


@pytest.mark.parametrize("width", ["narrow", "wide"])
def test_a_fault_from_the_start_is_named(request, width):
    if width == "wide":
        request.getfixturevalue("wide")
    result = reasoner.explain("p(*) = 0.001; eps(*) = 0.01; [0] x | y; [5] x | y | z; [0] w")
    assert result.explanations[0].surprises == ()
    assert [(s.variable, s.value, s.time) for s in result.suspects] == [(n, True, 0) for n in "wxy"]


def test_clock_time(examples):
    result = reasoner.explain("eps(*) = 0.06/h; [18:00] a; [18:15] b; [18:20] ~a | ~b")
    plain = reasoner.explain(examples / "cats.scn")
    # A clock runs continuously, where integer times take steps.
    assert result.explanations[0].probability == approx(plain.explanations[0].probability, rel=1e-4)
    assert result.explanations[0].surprises[0][:2] == (time(18), time(18, 20))
    assert "a became false after 18:00, by 18:20" in str(result)
    assert result.to_json()["explanations"][0]["surprises"][0]["to"] == "18:20:00"


def test_offsets_are_kept_as_written():
    result = reasoner.explain("[2026-03-29 01:30+01:00] a; [2026-03-29 03:30+02:00] ~a")
    (surprise,) = result.explanations[0].surprises
    assert surprise.end == datetime(2026, 3, 29, 3, 30, tzinfo=timezone(timedelta(hours=2)))
    assert result.clock.span == 60
    assert "after 2026-03-29 01:30+01:00, by 2026-03-29 03:30+02:00" in str(result)


def test_times_of_day_that_run_backwards_get_a_notice():
    assert "midnight" in reasoner.explain("[23:50] a\n[00:10] ~a").notices[0]


def test_a_query_widens_the_assumed_span_and_may_look_before_time_0():
    text = "[10:00] a; [10:10] a"
    before, after = (answer(text, f"[{t}] a").probability for t in ("09:00", "11:10"))
    assert before == approx(after) == approx(0.5 + 0.5 * math.exp(-2 * 0.001 / 70 * 60))


def test_a_contradiction_quotes_rates_and_definitions():
    with pytest.raises(Contradiction) as caught:
        reasoner.explain("p(a) = 0.3\neps(a) = 0\ndefine d = ~a\n[0] a\n[3] b\n[5] d")
    assert str(caught.value) == (
        "the input contradicts itself: these statements cannot all hold\n"
        "  <text>:2: eps(a) = 0\n"
        "  <text>:3: define d = ~a\n"
        "  <text>:4: [0] a\n"
        "  <text>:6: [5] d"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[0] a; p(a) = 0.1; p(a) = 0.2",
            "this gives another value than `p(a) = 0.1` at <text>:1:8",
        ),
        ("[0] door; eps(Door) = 0.1", "no observation or query uses `Door`"),
        (
            "[0] a; p(a) = 0.9; eps(a) = 0.5",
            "no stationary chain has this rate and p(a) = 0.9: eps(~a) would be 4.5",
        ),
        ("[0] a; eps(a) = 1/min", "this rate has a unit, but times are plain integers"),
        ("[18:00] a; eps(a) = 0.1", "on a clock, a rate needs its unit"),
        ("[18:00] a; [5] a", "this time is an integer, but <text>:1:1 has a time of day"),
        ("define a = b; define b = ~a", "`a` is defined in terms of itself: a -> b -> a"),
        ("define a = b; define a = c", "`a` is already defined at <text>:1:1"),
        ("define a = b; eps(a) = 0.1", "`a` is defined, so it has no prior or rate of its own"),
        ("define a = b; transient a", "`a` is defined, so it cannot be transient"),
        ("transient a; eps(a) = 0.1", "`a` is transient, so it has no rates"),
        ("[0] a @ 0.9", "`a` is under an unreliable observation, so it needs a rate"),
        ("evidence e = 0.5", "this input has hypotheses, but no observations"),
    ],
)
def test_errors(text, message):
    with pytest.raises(InputError) as caught:
        reasoner.explain(text)
    assert caught.value.message == message
    assert caught.value.place and caught.value.hint


@pytest.mark.parametrize(
    ("text", "formula", "message"),
    [
        ("[0] a", "[1] b", "the input never mentions `b`"),
        ("[10:00] a", "[10:00:30] a", "this time falls between two steps"),
        ("[10:00] a", "[5] a", "this time is an integer, but the input has a time of day"),
        ("[0] a; p(a) = 1", "[-1] a", "`a` is not stationary, so it has no past before time 0"),
    ],
)
def test_errors_in_queries(text, formula, message):
    with pytest.raises(InputError) as caught:
        answer(text, formula)
    assert caught.value.message == message


@pytest.mark.parametrize(
    "formula", ["[0, 1000000] a | b", "~[0, 1000000] a", "[0, 1000000] a @ 0.9"]
)
def test_a_long_interval_over_any_formula_is_answered(formula):
    assert reasoner.count(formula).count == 1


def test_a_long_interval_that_must_be_written_out_is_refused():
    with pytest.raises(LimitError, match="the limit is 200,000"):
        reasoner.count("eps(a) = 1; [0, 1000000] a | b")
